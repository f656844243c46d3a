"""Reading one file, in the format that its name or its start shows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from itertools import chain, islice

from dendrosearch.base.errors import InputError
from dendrosearch.base.options import defaults
from dendrosearch.data.documents import Document
from dendrosearch.data.formats import headers, literature, mail, markup, office, pdf, smart, trec
from dendrosearch.data.formats.json_records import Record, json_records
from dendrosearch.data.formats.spreadsheets import parquet_records, read_workbook
from dendrosearch.data.formats.xml_records import xml_records
from dendrosearch.data.options import BY_SUFFIX, ReadSettings
from dendrosearch.data.sources.files import File, Unreadable
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.records import NoText, RecordReader
from dendrosearch.data.sources.skipped import Notes
from dendrosearch.data.sources.text import Text, is_binary

_WHOLE_FILES = {"pdf": pdf.read_pdf, **office.READERS}
_STARTS = {"trec": trec.is_trec, "smart": smart.is_smart, "mail": mail.is_mail,
           "html": markup.is_html, **literature.STARTS}  # fmt: skip
# Read as plain text, these would fill the index with their syntax.
_UNREAD = re.compile(r"\.(svg|e?ps|doc|ppt|zip|tar|png|jpe?g|gif|webp|mp[34]|mov|css|js|map|dtd)")
# Topics and judgments, as the test collections name them and as they start.
_TEST_NAME = re.compile(
    r"(?i)(^|/)(.+\.(qry|rel|rel\.old)|\w*qrels?([./].+)?|query\.text"
    r"|(queries|topics)([._-][^/]*)?\.(jsonl|tsv|csv))$"
)
_TEST_START = re.compile(r"(?i)\s*<top>|(?:\S+[ \t]+Q?0[ \t]+\S+[ \t]+-?\d.{0,60}\n){3}")


class NotDocuments(InputError):
    """A file of topics or judgments. Indexed, a topic would be its own best hit."""


@dataclass(frozen=True)
class FileReader:
    options: ReadSettings
    notes: Notes

    def documents(self, file: File, is_named: bool) -> Iterator[Document]:
        """Raises NoText for a file that holds no documents in any known format."""
        form = (self.options["format"] if is_named else None) or BY_SUFFIX.get(file.suffix)
        if not is_named and _TEST_NAME.search(file.name):
            raise NotDocuments(file.name)
        if not form and _UNREAD.fullmatch(file.suffix):
            newer = f"; save it as {file.suffix}x" * (file.suffix in (".doc", ".ppt"))
            raise NoText(f"Cannot read {file.label}: {file.suffix} files are not read{newer}.")
        try:
            if form == "excel":
                as_table = partial(self.from_records, label=file.label)
                yield from read_workbook(file, self.options, as_table)
            elif form == "parquet":
                yield from self.from_records(parquet_records(file), file.name, file.label)
            elif form in _WHOLE_FILES:
                yield _WHOLE_FILES[form](file).document(file.name)
            else:
                with file.open() as stream:
                    yield from self._from_text(file, stream, form, is_named)
        except BadRecord as error:
            raise Unreadable(f"{file.label}: {error}.") from None

    def from_records(
        self, records: Iterable[Record], name: str, label: str, is_table: bool = True
    ) -> Iterator[Document]:
        sample = list(islice(records := iter(records), RecordReader.SAMPLED))
        reader = RecordReader(name, self.options, self.notes, is_table)
        reader.check([record for _, _, record in sample])
        for unit, number, record in chain(sample, records):
            try:
                yield reader.document(record, number)
            except BadRecord as error:
                self.notes.bad(f"{label}{', ' * bool(label)}{unit} {number}: {error}")

    def _from_text(
        self, file: File, stream: BufferedReader, form: str | None, is_named: bool
    ) -> Iterable[Document]:
        is_json = not form and is_named and re.match(rb'\W{0,9}[{\[][\s{]*"', stream.peek(64))
        if form == "json" or is_json:
            return self.from_records(json_records(stream), file.name, file.label, is_table=False)
        text = Text(stream)
        form = "html" if form == "csv" and markup.is_html(text.head) else form
        match form := form or self._sniff(file, text, is_named):
            case "text":
                return [markup.read_plain(text.whole()).document(file.name)]
            case "markdown":
                return [markup.read_markdown(text.whole(), file.name).document(file.name)]
            case "html":
                return [markup.read_web_page(text.raw(), file.name).document(file.name)]
            case "mail":
                return mail.mail_documents(file, text.raw(), _attached)
            case "trec":
                return trec.trec_documents(file.label, text.chunks(), self.notes.bad)
            case "smart":
                documents = smart.with_citations(list(smart.smart_documents(text.whole())))
                self.notes.smart_files[file.name] = documents
                return []
            case "csv":
                records = headers.separated_records(file, text, self.options)
            case "xml":
                records = xml_records(file.label, text.raw())
            case _:
                records = literature.literature_records(form, file, text)
        return self.from_records(records, file.name, file.label)

    def _sniff(self, file: File, text: Text, is_named: bool) -> str:
        if is_binary(text.start[:4096]):
            raise NoText(f"Cannot read {file.label}: it is in no format that is known here.")
        head = text.head
        is_listed = file.name.endswith(("topics.txt", "queries.txt")) and "\t" in head[:99]
        if not is_named and (
            is_listed or _TEST_START.match(head) or "<topic number=" in head[:2000]
        ):
            raise NotDocuments(file.name)
        if form := next((form for form, starts in _STARTS.items() if starts(head)), None):
            return form
        if file.suffix == ".xml" or head.startswith("<?xml"):
            return "xml"
        return "csv" if headers.is_table(head, self.options, is_named) else "text"


def _attached(file: File) -> Iterator[Document]:
    """A table that is attached to a message is only more of its words."""
    form = "text" if BY_SUFFIX.get(file.suffix) in ("csv", "json") else None
    return FileReader(defaults(ReadSettings) | {"format": form}, Notes(skips_bad=True)).documents(
        file, True
    )
