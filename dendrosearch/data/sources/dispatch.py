"""Reading one file, in the format that its name or its start shows."""

import re
from collections.abc import Iterable

from dendrosearch.base.options import defaults
from dendrosearch.data.documents import Document
from dendrosearch.data.formats import headers, literature, mail, markup, office, pdf, smart, trec
from dendrosearch.data.formats.embase import is_embase
from dendrosearch.data.formats.json_records import Record, json_records
from dendrosearch.data.formats.spreadsheets import parquet_records, read_workbook
from dendrosearch.data.formats.xml_records import xml_records
from dendrosearch.data.options import BY_SUFFIX, ReadSettings
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.pieces import Piece
from dendrosearch.data.sources.records import NoText, RecordReader
from dendrosearch.data.sources.skipped import Notes
from dendrosearch.data.sources.text import Text, whole

_WHOLE_FILES = {"pdf": pdf.read_pdf, **office.READERS}
_STARTS = {"smart": smart.is_smart, "mail": mail.is_mail, "html": markup.is_html}
# Read as plain text, these would fill the index with their syntax.
_UNREAD = re.compile(r"\.(svg|e?ps|doc|ppt|zip|tar|png|jpe?g|gif|webp|mp[34]|mov|css|js|map|dtd)")
# Topics and judgments, as the test collections name them and as they start.
_TEST_NAME = re.compile(
    r"(?i)(^|/)(.+\.(qry|rel|rel\.old)|\w*qrels?([./].+)?|query\.text"
    r"|(queries|topics)([._-][^/]*)?\.(jsonl|tsv|csv))$"
)
_TEST_START = re.compile(r"(?i)\s*<top>|(?:\S+[ \t]+Q?0[ \t]+\S+[ \t]+-?\d.{0,60}\n){3}")
_CONTROLS = re.compile(b"[\0-\x08\x0e-\x1a]")
_JSON_START = re.compile(rb'\W{0,9}[{\[][\s{]*"')


def stated_form(file: File, is_named: bool, options: ReadSettings) -> str | None:
    return (options["format"] if is_named else None) or BY_SUFFIX.get(file.suffix)


def read(
    file: File, is_named: bool, options: ReadSettings, notes: Notes, piece: Piece | None = None
) -> Iterable[Document]:
    """Give a file's documents, or a piece's. One that holds none raises NoText."""
    form = stated_form(file, is_named, options)
    reader = RecordReader(options, notes, piece=piece)
    if not form and _UNREAD.fullmatch(file.suffix):
        newer = f"; save it as {file.suffix}x" * (file.suffix in (".doc", ".ppt"))
        raise NoText(f"Cannot read {file.label}: {file.suffix} files are not read{newer}.")
    if not is_named and _TEST_NAME.search(file.name):  # a topic would be its own best hit
        notes.test_files.append(file.name)
    elif form == "excel":
        yield from read_workbook(file, reader)
    elif form == "parquet":
        yield from reader.documents(parquet_records(file, piece), file.name, file.label)
    elif form in _WHOLE_FILES:
        yield _WHOLE_FILES[form](file).document(file.name)
    else:
        with (piece.of(file) if piece else file).open() as stream:
            if form == "json" or (not form and is_named and _JSON_START.match(stream.peek(64))):
                reader = RecordReader(options, notes, is_table=False, piece=piece)
                yield from reader.documents(json_records(stream), file.name, file.label)
            else:
                text = Text(stream)
                form = form or _sniff(file, text, is_named, options)
                yield from _from_text(file, text, form, reader)


def _from_text(file: File, text: Text, form: str, reader: RecordReader) -> Iterable[Document]:
    if form == "csv":  # a name that web pages and Embase's lists of fields get too
        form = "html" if markup.is_html(text.head) else "embase" if is_embase(text.head) else form
    records: Iterable[Record] = ()
    match form:
        case "text":
            return [markup.read_plain(whole(text.chunks(), "")).document(file.name)]
        case "markdown":
            return [markup.read_markdown(whole(text.chunks(), ""), file.name).document(file.name)]
        case "html":
            return [markup.read_web_page(text.raw(), file.name).document(file.name)]
        case "mail":
            return mail.mail_documents(file, text.raw(), _attached)
        case "trec":
            return trec.trec_documents(file.label, text.chunks(), reader.notes.bad)
        case "smart":
            documents = list(smart.smart_documents(whole(text.chunks(), "")))
            reader.notes.smart_files[file.name] = smart.with_citations(documents)
        case "topics":
            reader.notes.test_files.append(file.name)
        case "csv":
            records = headers.separated_records(file, text, reader.options)
        case "xml":
            records = xml_records(file.label, text.raw())
        case _:
            records = literature.literature_records(form, file, text)
    return reader.documents(records, file.name, file.label)


def _sniff(file: File, text: Text, is_named: bool, options: ReadSettings) -> str:
    start = text.start[:4096]
    if b"\0" in start and len(_CONTROLS.findall(start)) > len(start) / 20:  # not just a stray NUL
        raise NoText(f"Cannot read {file.label}: it is in no format that is known here.")
    head = text.head
    is_listed = file.name.endswith(("topics.txt", "queries.txt")) and "\t" in head[:99]
    if not is_named and (is_listed or _TEST_START.match(head) or "<topic number=" in head[:2000]):
        return "topics"
    if trec.is_trec(head, is_xml := file.suffix == ".xml" or head.startswith("<?xml")):
        return "trec"
    known = (form for form, starts in _STARTS.items() if starts(head))
    form = next(known, None) or literature.literature_format(head) or "xml" * is_xml
    return form or ("csv" if headers.is_table(head, options, is_named) else "text")


def _attached(file: File, form: str | None) -> Iterable[Document]:
    return read(file, True, defaults(ReadSettings) | {"format": form}, Notes(skips_bad=True))
