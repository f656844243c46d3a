"""From whatever users point at, to one stream of documents."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.progress import log
from dendrosearch.data import jsonl
from dendrosearch.data.documents import (
    BadRecord,
    Document,
    ReadOptions,
    RecordReader,
    Sources,
    as_id,
)
from dendrosearch.data.files import format_suffix, is_binary, read_text
from dendrosearch.data.folders import files_below
from dendrosearch.data.mail import is_mail, mail_documents
from dendrosearch.data.smart import is_smart, smart_documents, with_citations
from dendrosearch.data.tables import frame_records
from dendrosearch.store.transaction import is_collection_folder

# Read as plain text, these would fill the index with their syntax.
UNREAD_SUFFIXES = {
    ".csv", ".tsv", ".htm", ".html", ".xml", ".svg", ".rtf", ".pdf", ".ps", ".eps", ".doc", ".docx",
    ".xls", ".xlsx", ".parquet", ".zip", ".tar", ".tgz", ".png", ".jpg", ".jpeg", ".gif", ".webp",
    ".mp3", ".mp4", ".mov",
}  # fmt: skip

# As the test collections name them. Indexed, a topic would be its own best hit.
_TOPICS_OR_JUDGMENTS = re.compile(
    r".+\.(qry|rel|rel\.old)|(\w*qrels?)(\..+)?|queries\.jsonl|query\.text", re.I
)


class SourceReader:
    """Reads paths, an iterable of dicts or a DataFrame, and notes what it left out."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self.column_choices: dict[str, None] = {}
        self._passed_over: list[Path] = []
        self._evaluation_files: list[str] = []
        self._skipped: list[str] = []
        self._smart_files: dict[str, list[Document]] = {}

    def documents(self, sources: Sources) -> Iterator[Document]:
        paths: list[Path] = []

        def records() -> Iterator[tuple[int, object]]:
            for number, item in enumerate(_items(sources), 1):
                if isinstance(item, str | os.PathLike):
                    paths.append(Path(item))
                else:
                    yield number, item

        try:
            yield from self._records(records(), lambda record: record, "input", "Record")
        except OSError as error:
            raise InputError(f"Cannot read the records: {error}.") from error
        for path, name, was_asked_for in self._files(paths):
            yield from self._file(path, as_id(name), was_asked_for)
        yield from self._smart_documents()
        self._report()

    def _files(self, paths: list[Path]) -> Iterator[tuple[Path, str, bool]]:
        """Each file, its name below the folder that holds every source, and if it is a source."""
        for path in paths:
            if not os.path.exists(path):  # noqa: PTH110 (takes a name that is too long)
                raise InputError(f"Cannot read {path!s:.200}: there is no such file or folder.")
            if is_collection_folder(path):
                raise InputError(f"{path} is a collection, not a folder of documents.")
        absolute = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (keeps links)
        folders = [path if path.is_dir() else path.parent for path in absolute]
        for path, location in zip(paths, absolute):
            name = location.relative_to(os.path.commonpath(folders))
            if not path.is_dir():
                yield path, name.as_posix(), True
                continue
            for file in files_below(path, self._passed_over.append):
                yield file, name.joinpath(*file.parts[len(path.parts) :]).as_posix(), False

    def _file(self, path: Path, name: str, was_asked_for: bool) -> Iterator[Document]:
        suffix = format_suffix(path)
        if not was_asked_for and _TOPICS_OR_JUDGMENTS.fullmatch(path.name):
            self._evaluation_files.append(name)
        # A stray .json file in a folder is far more often settings than documents.
        elif suffix in jsonl.SUFFIXES and (was_asked_for or suffix != ".json"):
            if (array := jsonl.whole_array(path)) is not None:
                yield from self._records(
                    enumerate(array, 1), lambda item: item, name, f"{path}, item"
                )
            else:
                yield from self._records(
                    jsonl.numbered_lines(path), jsonl.parse, name, f"{path}, line"
                )
        elif suffix in UNREAD_SUFFIXES | jsonl.SUFFIXES or is_binary(text := read_text(path)):
            if was_asked_for:
                raise InputError(f"Cannot read {path}: it is not JSON, SMART or plain text.")
            self._passed_over.append(path)
        elif is_smart(text):
            self._smart_files[name] = with_citations(list(smart_documents(text)))
        else:
            folder = name.rpartition("/")[0]
            for document in (
                mail_documents(name, text) if is_mail(text) else [Document(name, "", text, {})]
            ):
                yield (
                    document._replace(fields=document.fields | {"folder": folder})
                    if folder
                    else document
                )

    def _records(
        self,
        items: Iterable[tuple[int, Any]],
        parse: Callable[[Any], object],
        name: str,
        place: str,
    ) -> Iterator[Document]:
        reader = RecordReader(name, self._options, self.column_choices)
        for number, item in items:
            try:
                yield reader.document(parse(item), number)
            except BadRecord as error:
                problem = f"{place} {number}: {error}"
                if not self._options.skip_bad:
                    raise InputError(f"{problem}; fix it, or pass --skip-bad.") from None
                self._skipped.append(problem)

    def _smart_documents(self) -> Iterator[Document]:
        """SMART files each count from 1, so there a shared id does not mean the same document."""
        ids = [{document.id for document in file} for file in self._smart_files.values()]
        clash = len(set().union(*ids)) < sum(map(len, ids))
        if clash:
            log.info(
                "The SMART files share record numbers, so each id starts with its file's name."
            )
        for name, documents in self._smart_files.items():
            for document in documents:
                yield _below(name, document) if clash else document

    def _report(self) -> None:
        if self._passed_over:
            count, example = counted(len(self._passed_over), "item"), self._passed_over[0]
            log.warning(
                "Passed over %s (hidden, linked or in another format), such as %s.", count, example
            )
        if self._evaluation_files:
            log.warning(
                "Passed over topics and judgments: %s.", ", ".join(self._evaluation_files[:10])
            )
        if self._skipped:
            count = counted(len(self._skipped), "bad record")
            log.warning("Skipped %s. The first was %s.", count, self._skipped[0])


def _below(name: str, document: Document) -> Document:
    links = {
        key: [f"{name}:{link}" for link in held]
        for key, held in document.fields.items()
        if key == "links"
    }
    return document._replace(id=f"{name}:{document.id}", fields=document.fields | links)


def _items(sources: Any) -> Iterable[object]:
    if isinstance(sources, str | os.PathLike | Mapping):
        return [sources]
    if hasattr(sources, "itertuples"):  # a pandas DataFrame
        return frame_records(sources)
    if not isinstance(sources, Iterable):
        raise InputError("Sources must be paths, an iterable of dicts or a DataFrame.")
    return sources
