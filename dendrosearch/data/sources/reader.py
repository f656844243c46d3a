"""From whatever users point at, to one stream of documents."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from dendrosearch.base.errors import InputError
from dendrosearch.base.options import completed
from dendrosearch.base.parallel.processes import Processes
from dendrosearch.base.parallel.workers import in_groups
from dendrosearch.base.progress import log
from dendrosearch.data.documents import Document, Sources, as_id
from dendrosearch.data.formats.datasets import dataset_records
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.partitions import path_fields, with_path_fields
from dendrosearch.data.formats.smart import kept_apart
from dendrosearch.data.options import BY_SUFFIX, ReadSettings
from dendrosearch.data.sources import paths
from dendrosearch.data.sources.dispatch import FileReader, NotDocuments
from dendrosearch.data.sources.files import COMPRESSED_SUFFIXES, File, Unreadable
from dendrosearch.data.sources.folders import ARCHIVE_SUFFIXES, Finder
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.records import NoColumn, NoText
from dendrosearch.data.sources.skipped import Notes
from dendrosearch.data.vectors import with_vector

_SECONDS_ALONE = 0.7  # about what other processes take to start
_BYTES_PER_SHARE, _LARGEST_SHARED = 1_000_000, 20_000_000


class FoundSource(NamedTuple):
    """A file, an archive or a data set that is still to be read."""

    path: str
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
        is_packed = self.path.lower().endswith((*ARCHIVE_SUFFIXES, *COMPRESSED_SUFFIXES))
        is_private = self.is_named and paths.is_stream(self.path)
        return 0 < self.size < _LARGEST_SHARED and not (is_packed or is_private)


class SourceReader:
    """Reads paths, an iterable of dicts or a DataFrame, and notes what it left out."""

    def __init__(self, options: ReadSettings, on_file: Callable[[str], None] | None = None) -> None:
        """`on_file` is told of each file before it is read."""
        self.options = options = completed(ReadSettings, options)
        self.notes, self._on_file = Notes(options["skip_bad"]), on_file
        self._files = FileReader(options, self.notes)
        self._finder = Finder(
            list(options["include"]), list(options["exclude"]), self.notes.passed_over.append
        )
        self.paths: list[Any] = []  # those that `from_memory` met

    def documents(self, sources: Sources) -> Iterator[Document]:
        yield from self.from_memory(sources)
        yield from self._held_back()
        yield from self.from_paths(paths.named_paths(self.paths))

    def from_memory(self, sources: Sources, name: str = "input") -> Iterator[Document]:
        """The documents that cannot be read a second time: records, and standard input."""
        given: list[Any] = []

        def records() -> Iterator[Record]:
            for number, item in enumerate(paths.items_of(sources), 1):
                if paths.is_path(item):
                    given.append(item)
                else:
                    yield "Record", number, item

        try:
            is_frame = hasattr(sources, "itertuples")
            yield from self._from(name, self._files.from_records(records(), name, "", is_frame))
        except OSError as error:
            raise InputError(f"Cannot read the records: {error}.") from error
        self.paths = [path for path in given if os.fspath(path) != paths.STANDARD_INPUT]
        if len(self.paths) < len(given):
            yield from self._file(File.of_standard_input(name), is_named=True)

    def from_paths(self, named: paths.NamedPaths) -> Iterator[Document]:
        yield from self.read(self.listed(named))
        yield from self.finish()

    def listed(self, named: paths.NamedPaths) -> Iterator[FoundSource]:
        for source, name in named.items():
            is_folder = Path(source).is_dir() and not source.startswith(paths.DATASET)
            files = self._finder.in_folder(source, name) if is_folder else [(source, name)]
            for path, own in files:
                if self._on_file:
                    self._on_file(path)
                yield FoundSource(path, as_id(own), not is_folder, File.size_at(path))

    def read(self, found: Iterable[FoundSource]) -> Iterator[Document]:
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
                    for documents, notes in helpers.map(read, chain([share], shares)):
                        self.notes.take_over(notes)
                        yield from documents

    def finish(self) -> Iterator[Document]:
        """The documents that were held back. Then it says what was left out."""
        yield from self._held_back()
        self.notes.report()

    def _read_alone(self, found: Iterable[FoundSource]) -> Iterator[Document]:
        for path, name, is_named, size in found:
            file = File.at(path, name, size)
            if path.startswith(paths.DATASET):
                records = dataset_records(path)
                yield from self._from(name, self._files.from_records(records, name, path, False))
            elif file.suffix not in ARCHIVE_SUFFIXES:
                yield from self._file(file, is_named)
            else:
                try:
                    for member in self._finder.in_archive(file):
                        yield from self._file(member, is_named=False)
                except Unreadable as error:
                    self._on_unread(file, error)

    def _file(self, file: File, is_named: bool) -> Iterator[Document]:
        notes, skipped_before = self.notes, len(self.notes.skipped)
        try:
            # A stray .json file is far more often settings than documents.
            is_chosen = is_named or self.options["include"] or "/part-" in f"/{file.name}"
            if file.suffix == ".json" and not is_chosen:
                raise NoText(file.label)
            yield from self._from(file.name, self._files.documents(file, is_named))
            notes.unread += [file.name] * (len(notes.skipped) > skipped_before)
        except NotDocuments:
            notes.test_files.append(file.name)
        except Unreadable as error:
            self._on_unread(file, error)
        except (NoColumn, NoText) as error:
            if is_named:
                raise
            if isinstance(error, NoColumn):
                self._on_unread(file, error)
            elif file.suffix in BY_SUFFIX and file.suffix != ".json":  # it could have had some
                log.warning("Passed over a table. %s", error)
                notes.unread.append(file.name)
            else:
                notes.passed_over.append(file.label)

    def _on_unread(self, file: File, error: InputError) -> None:
        self.notes.bad(str(error).removesuffix("."))
        self.notes.unread.append(file.name)

    def _from(self, source: str, documents: Iterable[Document]) -> Iterator[Document]:
        field, is_required = self.options["vector_field"], self.options["needs_vectors"]
        of_path = path_fields(source)
        for own in documents:
            try:
                if of_path or own.source != source:
                    fields = with_path_fields(own.fields, of_path) if of_path else own.fields
                    own = Document(own.id, own.title, own.text, fields, source, outline=own.outline)
                yield with_vector(own, field, is_required) if field else own
            except BadRecord as error:
                self.notes.bad(f"{source}: {error}")

    def _held_back(self) -> Iterator[Document]:
        files, self.notes.smart_files = self.notes.smart_files, {}
        for name, documents in kept_apart(files).items():
            yield from self._from(name, documents)


def _read_share(options: ReadSettings, found: list[FoundSource]) -> tuple[list[Document], Notes]:
    reader = SourceReader(options)
    return list(reader._read_alone(found)), reader.notes
