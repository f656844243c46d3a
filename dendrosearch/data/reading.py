"""Reading one file, in the format that its name or its start shows."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import Document
from dendrosearch.data.files import File, Unreadable
from dendrosearch.data.formats import (
    json_records,
    mail,
    markup,
    office,
    separated,
    smart,
    spreadsheets,
    trec,
)
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.limits import MAX_DOCUMENT, BadRecord, check_size
from dendrosearch.data.records import NoText, ReadOptions, RecordReader
from dendrosearch.data.text import decode, is_binary, text_chunks, whole_text

BY_SUFFIX = {
    **dict.fromkeys(json_records.SUFFIXES, "json"),
    ".csv": "csv", ".tsv": "csv", ".xlsx": "excel", ".xlsm": "excel", ".parquet": "parquet",
    ".html": "html", ".htm": "html", ".xhtml": "html", ".md": "markdown", ".markdown": "markdown",
    ".eml": "mail", ".mbox": "mail", ".pdf": "pdf", ".docx": "word",
}  # fmt: skip

_USUAL_PAGE = 1 << 16  # bytes
# Read as plain text, these would fill the index with their syntax.
_UNREAD_SUFFIXES = {
    ".svg", ".rtf", ".ps", ".eps", ".doc", ".xls", ".ods", ".odt", ".ppt", ".pptx", ".zip", ".tar",
    ".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp3", ".mp4", ".mov", ".css", ".js", ".map", ".dtd",
}  # fmt: skip
_TOPICS_OR_JUDGMENTS = re.compile(
    r"\s*<top>|.{0,2000}<topic number=|(?:\S+[ \t]+Q?0[ \t]+\S+[ \t]+-?\d.{0,60}?\n){3}",
    re.I | re.DOTALL,
)


class NotDocuments(InputError):
    """A file of topics or judgments. Indexed, a topic would be its own best hit."""


class FileReader:
    def __init__(self, options: ReadOptions, on_bad: Callable[[str], None]) -> None:
        self._options, self._on_bad = options, on_bad
        self.column_choices: dict[str, None] = {}
        self.smart_files: dict[str, list[Document]] = {}  # held back, since their ids may clash

    def documents(self, file: File, is_named: bool) -> Iterator[Document]:
        """Raises NoText for a file that holds no documents in any known format."""
        form = (self._options.format if is_named else None) or BY_SUFFIX.get(file.suffix)
        if not form and file.suffix in _UNREAD_SUFFIXES:
            raise NoText(f"Cannot read {file.label}: {_no_reader(file.suffix)}.")
        try:
            if form == "excel":
                for name, records in spreadsheets.excel_sheets(file, self._options):
                    yield from self.from_records(records, name, file.label)
            elif form == "parquet":
                yield from self.from_records(
                    spreadsheets.parquet_records(file), file.name, file.label
                )
            elif form in ("pdf", "word"):
                yield _whole(file, (office.read_pdf if form == "pdf" else office.read_word)(file))
            else:
                with file.open() as stream:
                    yield from self._from_text(file, stream, form, is_named)
        except BadRecord as error:
            raise Unreadable(f"{file.label}: {error}.") from None

    def from_records(self, records: Iterable[Record], name: str, label: str) -> Iterator[Document]:
        reader = RecordReader(name, self._options, self.column_choices)
        for unit, number, record in records:
            try:
                if isinstance(record, BadRecord):
                    raise record
                yield reader.document(record, number)
            except BadRecord as error:
                self._on_bad(
                    f"{label}, {unit} {number}: {error}" if label else f"{unit} {number}: {error}"
                )

    def _from_text(
        self, file: File, stream: io.BufferedReader, form: str | None, is_named: bool
    ) -> Iterator[Document]:
        if form == "json" or (
            not form and is_named and re.match(rb'\W{0,9}[{\[][\s{]*"', stream.peek(64))
        ):
            yield from self.from_records(json_records.json_records(stream), file.name, file.label)
            return
        if form == "html":
            yield _whole(file, markup.read_html(_declared_text(stream), file.name))
            return
        if not form and is_binary(stream.peek(4096)[:4096]):
            raise NoText(f"Cannot read {file.label}: it is in no format that is known here.")
        chunks = text_chunks(stream)
        head = next(chunks, "")
        chunks, form = chain([head], chunks), form or self._sniff(file, head, is_named)
        if form == "csv":
            records = separated.separated_records(file, chunks, self._options)
            yield from self.from_records(records, file.name, file.label)
        elif form == "trec":
            for document in trec.trec_documents(chunks):
                if isinstance(document, BadRecord):
                    self._on_bad(f"{file.label}: {document}")
                else:
                    yield document
        elif form == "smart":
            self.smart_files[file.name] = smart.with_citations(
                list(smart.smart_documents(whole_text(chunks)))
            )
        elif form == "mail":
            yield from (_in_folder(file, each) for each in mail.mail_documents(file.name, chunks))
        elif form in ("html", "markdown"):
            read = markup.read_html if form == "html" else markup.read_markdown
            yield _whole(file, read(whole_text(chunks), file.name))
        else:
            yield _whole(file, markup.read_plain(whole_text(chunks)))

    def _sniff(self, file: File, head: str, is_named: bool) -> str:
        if not is_named and _TOPICS_OR_JUDGMENTS.match(head[:4096]):
            raise NotDocuments(file.name)
        for form, test in (
            ("trec", trec.is_trec),
            ("smart", smart.is_smart),
            ("mail", mail.is_mail),
        ):
            if test(head):
                return form
        if re.match(r"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)", head):
            return "html"
        if file.suffix == ".xml":
            raise NoText(f"Cannot read {file.label}: it is XML, but not TREC documents or XHTML.")
        return "csv" if is_named and separated.has_known_header(head, self._options) else "text"


def _declared_text(stream: io.BufferedReader) -> str:
    from bs4.dammit import EncodingDetector

    content = stream.read(_USUAL_PAGE)  # a read sets aside as much memory as it asks for
    content += stream.read(MAX_DOCUMENT) if len(content) == _USUAL_PAGE else b""
    check_size(len(content), "it")
    return decode(content, EncodingDetector.find_declared_encoding(content, is_html=True))


def _no_reader(suffix: str) -> str:
    newer = {".xls": ".xlsx", ".ods": ".xlsx", ".doc": ".docx", ".odt": ".docx", ".rtf": ".docx"}
    return f"{suffix} files are not read" + (
        f"; save it as {newer[suffix]}" if suffix in newer else ""
    )


def _whole(file: File, page: markup.Page) -> Document:
    return _in_folder(
        file, Document(file.name, " ".join(page.title.split()), page.text, page.fields)
    )


def _in_folder(file: File, document: Document) -> Document:
    folder = file.name.rpartition("/")[0]
    return document._replace(fields=document.fields | {"folder": folder}) if folder else document
