"""From whatever users point at, to one stream of documents."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.processes import Processes
from dendrosearch.base.progress import log
from dendrosearch.base.workers import in_groups
from dendrosearch.data.documents import Document, Sources, as_id
from dendrosearch.data.files import COMPRESSED_SUFFIXES, File, Unreadable
from dendrosearch.data.folders import ARCHIVE_SUFFIXES, Finder
from dendrosearch.data.formats.extras import library, parsing
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.limits import BadRecord
from dendrosearch.data.places import (
    DATASET,
    STANDARD_INPUT,
    Places,
    is_stream,
    items_of,
    named_places,
)
from dendrosearch.data.reading import BY_SUFFIX, FileReader, NotDocuments
from dendrosearch.data.records import NoColumn, NoText, ReadOptions
from dendrosearch.data.tables import is_path
from dendrosearch.data.vectors import with_vector

_SECONDS_ALONE = 0.7  # about what other processes take to start
_BYTES_PER_SHARE, _LARGEST_SHARED = 1_000_000, 20_000_000
# As the test collections name them.
_TOPICS_OR_JUDGMENTS = re.compile(
    r"(^|/)(.+\.(qry|rel|rel\.old)|\w*qrels?([./].+)?|queries\.(jsonl|tsv)|query\.text)$", re.I
)


class Found(NamedTuple):
    """A file, an archive or a data set that is still to be read."""

    place: str
    name: str
    is_named: bool  # by the user, and not just in a folder
    size: int = 0  # of a regular file

    @property
    def cost(self) -> int:
        """In bytes. Opening a file takes about as long as reading a few thousand."""
        return self.size + 4000

    @property
    def is_small(self) -> bool:
        """Whether another process can read it, and hand all its documents over at once."""
        is_packed = self.place.lower().endswith((*ARCHIVE_SUFFIXES, *COMPRESSED_SUFFIXES))
        is_private = self.is_named and is_stream(self.place)
        return 0 < self.size < _LARGEST_SHARED and not (is_packed or is_private)


class SourceReader:
    """Reads paths, an iterable of dicts or a DataFrame, and notes what it left out."""

    def __init__(self, options: ReadOptions, on_file: Callable[[str], None] | None = None) -> None:
        """`on_file` is told of each file before it is read."""
        self._on_file = on_file
        self.options, self._files = options, FileReader(options, self._on_bad)
        self._passed_over: list[str] = []
        self._finder = Finder(options.include, options.exclude, self._passed_over.append)
        self._evaluation_files: list[str] = []
        self.skipped: list[str] = []
        self.unread: list[str] = []  # the files and archives that may hold more than they gave
        self.paths: list[Any] = []  # those that `unplaced` met

    @property
    def column_choices(self) -> list[str]:
        return list(self._files.column_choices)

    def documents(self, sources: Sources) -> Iterator[Document]:
        yield from self.unplaced(sources)
        yield from self._smart_documents()
        yield from self.placed(named_places(self.paths))

    def unplaced(self, sources: Sources, name: str = "input") -> Iterator[Document]:
        """The documents that cannot be read a second time: records, and standard input."""
        given: list[Any] = []

        def records() -> Iterator[Record]:
            for number, item in enumerate(items_of(sources), 1):
                if is_path(item):
                    given.append(item)
                else:
                    yield "Record", number, item

        try:
            yield from self._from(name, self._files.from_records(records(), name, ""))
        except OSError as error:
            raise InputError(f"Cannot read the records: {error}.") from error
        self.paths = [path for path in given if os.fspath(path) != STANDARD_INPUT]
        if len(self.paths) < len(given):
            yield from self._file(File.of_standard_input(name), is_named=True)

    def placed(self, places: Places) -> Iterator[Document]:
        yield from self.read(self.listed(places))
        yield from self.finish()

    def listed(self, places: Places) -> Iterator[Found]:
        for place, name in places.items():
            is_folder = Path(place).is_dir() and not place.startswith(DATASET)
            files = (
                self._finder.in_folder(Path(place), name) if is_folder else [(place, as_id(name))]
            )
            for path, own in files:
                if self._on_file:
                    self._on_file(path)
                yield Found(path, own, not is_folder, File.size_at(path))

    def read(self, found: Iterable[Found]) -> Iterator[Document]:
        """Once it has taken a while, other processes help with the small files."""
        alone_until = time.monotonic() + _SECONDS_ALONE
        with Processes() as helpers:
            for is_small, run in groupby(found, lambda each: each.is_small and helpers.count > 1):
                shares = in_groups(run, lambda each: each.cost, _BYTES_PER_SHARE)
                for share in shares:
                    if not is_small or time.monotonic() < alone_until:
                        yield from self._read_alone(share)
                        continue
                    read = partial(_read_share, self.options)
                    for documents, other in helpers.map(read, chain([share], shares)):
                        self.take_over(other)
                        yield from documents

    def _read_alone(self, found: Iterable[Found]) -> Iterator[Document]:
        for place, name, is_named, size in found:
            if place.startswith(DATASET):
                yield from self._from(name, self._dataset(place, name))
            else:
                yield from self._file_or_archive(File.of_size(place, size, name), is_named)

    def take_over(self, other: "SourceReader") -> None:
        """What another reader, which had a share of the files, has noted and held back."""
        self._passed_over += other._passed_over
        self._evaluation_files += other._evaluation_files
        self.skipped += other.skipped
        self.unread += other.unread
        self._files.column_choices |= other._files.column_choices
        self._files.smart_files |= other._files.smart_files

    def finish(self) -> Iterator[Document]:
        """The documents that were held back. Then it says what was left out."""
        yield from self._smart_documents()
        self._report()

    def _file_or_archive(self, file: File, is_named: bool) -> Iterator[Document]:
        if file.suffix not in ARCHIVE_SUFFIXES:
            yield from self._file(file, is_named)
            return
        try:
            for member in self._finder.in_archive(file, file.name):
                yield from self._file(member, is_named=False)
        except Unreadable as error:
            self._on_unread(file, error)

    def _on_unread(self, file: File, error: InputError) -> None:
        self._on_bad(str(error).removesuffix("."))
        self.unread.append(file.name)

    def _file(self, file: File, is_named: bool) -> Iterator[Document]:
        skipped_before = len(self.skipped)
        try:
            if not is_named and _TOPICS_OR_JUDGMENTS.search(file.name):
                raise NotDocuments(file.name)
            # A stray .json file is far more often settings than documents.
            if not is_named and file.suffix == ".json" and not self.options.include:
                raise NoText(file.label)
            yield from self._from(file.name, self._files.documents(file, is_named))
            if len(self.skipped) > skipped_before:
                self.unread.append(file.name)
        except (Unreadable, NoColumn) as error:
            if is_named and isinstance(error, NoColumn):
                raise
            self._on_unread(file, error)
        except NotDocuments:
            self._evaluation_files.append(file.name)
        except NoText as error:
            if is_named:
                raise
            if BY_SUFFIX.get(file.suffix) and file.suffix != ".json":  # it could have had some
                log.warning("Passed over a table. %s", error)
                self.unread.append(file.name)
            else:
                self._passed_over.append(file.label)

    def _dataset(self, place: str, name: str) -> Iterator[Document]:
        datasets = library("ir_datasets", place)

        def records() -> Iterator[Record]:
            with parsing("data set of ir_datasets"):
                documents: Iterable[Any] = datasets.load(place.removeprefix(DATASET)).docs_iter()
                for number, document in enumerate(documents, 1):
                    yield "document", number, document._asdict()

        try:
            yield from self._files.from_records(records(), name, place)
        except BadRecord as error:
            raise InputError(f"Cannot read {place}: {error}.") from None

    def _from(self, source: str, documents: Iterable[Document]) -> Iterator[Document]:
        field, is_required = self.options.vector_field, self.options.needs_vectors
        for document in documents:
            try:
                own = Document(*document[:4], source)
                yield with_vector(own, field, is_required) if field else own
            except BadRecord as error:
                self._on_bad(f"{source}: {error}")

    def _on_bad(self, problem: str) -> None:
        if not self.options.skip_bad:
            raise InputError(f"{problem}; fix it, or pass --skip-bad.") from None
        self.skipped.append(problem)

    def _smart_documents(self) -> Iterator[Document]:
        """SMART files each count from 1, so there a shared id does not mean the same document."""
        files, self._files.smart_files = self._files.smart_files, {}
        ids = [{document.id for document in file} for file in files.values()]
        clash = len(set().union(*ids)) < sum(map(len, ids))
        if clash:
            log.info(
                "The SMART files share record numbers, so each id starts with its file's name."
            )
        for name, documents in files.items():
            yield from self._from(
                name, (with_prefix(f"{name}:", each) if clash else each for each in documents)
            )

    def _report(self) -> None:
        for label in self._passed_over:
            log.debug("Passed over %s.", label)
        for problem in self.skipped:
            log.debug("Skipped %s.", problem)
        if self._passed_over:
            count = counted(len(self._passed_over), "item")
            reason = "hidden, linked or in another format; `dendrosearch -v` lists them"
            log.warning("Passed over %s (%s), such as %s.", count, reason, self._passed_over[0])
        if self._evaluation_files:
            log.warning(
                "Passed over topics and judgments: %s.", ", ".join(self._evaluation_files[:10])
            )
        if self.skipped:
            count = counted(len(self.skipped), "bad record")
            log.warning("Skipped %s. The first was %s.", count, self.skipped[0])


def _read_share(options: ReadOptions, found: list[Found]) -> tuple[list[Document], SourceReader]:
    reader = SourceReader(options)
    return list(reader._read_alone(found)), reader


def with_prefix(prefix: str, document: Document) -> Document:
    """Put something before its id, and before those that it links to."""
    links = document.fields.get("links")
    changed = {"links": [f"{prefix}{link}" for link in links]} if isinstance(links, list) else {}
    return document._replace(id=prefix + document.id, fields=document.fields | changed)
