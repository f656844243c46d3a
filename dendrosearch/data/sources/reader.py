"""From whatever users point at, to one stream of documents."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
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
from dendrosearch.data.formats.whoosh_index import index_names, whoosh_records
from dendrosearch.data.options import BY_SUFFIX, ReadSettings
from dendrosearch.data.passages.splitting import parts_of
from dendrosearch.data.sources import dispatch, paths
from dendrosearch.data.sources.files import COMPRESSED_SUFFIXES, File, Unreadable
from dendrosearch.data.sources.folders import ARCHIVE_SUFFIXES, Finder
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.pieces import Piece, pieces_of
from dendrosearch.data.sources.records import NoColumn, NoText, RecordReader, as_record
from dendrosearch.data.sources.skipped import Notes
from dendrosearch.data.vectors import with_vector
from dendrosearch.store.addresses import Address, is_address

_SECONDS_ALONE = 0.7  # about what other processes take to start
_BYTES_PER_SHARE, _LARGEST_SHARED = 1_000_000, 20_000_000


class FoundSource(NamedTuple):
    """A file, an archive, a Whoosh index or a data set that is still to be read."""

    path: str
    name: str
    is_named: bool  # by the user, and not just in a folder
    size: int = 0  # of a regular file
    piece: Piece | None = None  # if only that is to be read

    @property
    def cost(self) -> int:
        """The work of reading it, in bytes. Opening a file is worth a few thousand."""
        return self.size + 4000

    @property
    def is_small(self) -> bool:
        """Whether another process can read it, and hand all its documents over at once."""
        is_packed = self.path.lower().endswith((*ARCHIVE_SUFFIXES, *COMPRESSED_SUFFIXES))
        is_private = self.is_named and paths.is_stream(self.path)
        return 0 < self.size < _LARGEST_SHARED and not (is_packed or is_private)


class SourceReader:
    """Reads paths, an iterable of dicts or a DataFrame, and tells `on_file` of each file first."""

    def __init__(self, options: ReadSettings, on_file: Callable[[str], None] | None = None) -> None:
        self.options = options = completed(ReadSettings, options)
        self.notes, self._on_file = Notes(options["skip_bad"]), on_file
        self._finder = Finder(options, self.notes.passed_over.append)
        self.paths: list[Any] = []  # those that `from_memory` met

    def documents(self, sources: Sources) -> Iterator[Document]:
        yield from self.from_memory(sources)
        yield from self.from_paths(paths.named_paths(self.paths))

    def from_memory(self, sources: Sources, name: str = "input") -> Iterator[Document]:
        """Read what cannot be read a second time: records, and standard input."""
        given: list[Any] = []

        def records() -> Iterator[Record]:
            for number, item in enumerate(paths.items_of(sources), 1):
                if isinstance(item, dict):
                    yield "Record", number, item
                elif paths.is_path(item):
                    given.append(item)
                else:
                    # The chunks of one text share its metadata, so an id there must cost no rows.
                    reader.is_table |= hasattr(item, "page_content")
                    yield "Record", number, as_record(item)

        reader = RecordReader(self.options, self.notes, is_table=hasattr(sources, "itertuples"))
        try:
            yield from self._from(name, reader.documents(records(), name, ""))
        except OSError as error:
            raise InputError(f"Cannot read the records: {error}.") from error
        self.paths = [path for path in given if os.fspath(path) != paths.STANDARD_INPUT]
        if len(self.paths) < len(given):
            file = File(name, "standard input", lambda: nullcontext(sys.stdin.buffer))
            yield from self._file(file, is_named=True)

    def from_paths(self, named: paths.NamedPaths) -> Iterator[Document]:
        yield from self.read(self.listed(named))
        yield from self.finish()

    def listed(self, named: paths.NamedPaths) -> Iterator[FoundSource]:
        for source, name in named.items():
            if is_address(source):
                yield from self._in_store(Address(source), name)
                continue
            is_folder = Path(source).is_dir() and not source.startswith(paths.DATASET)
            if is_folder and index_names(source):
                for file in Path(source).iterdir() if self._on_file else ():
                    self._on_file(str(file))  # type: ignore[misc]
                yield FoundSource(source, as_id(name or Path(source).name), is_named=True)
                continue
            files = self._finder.in_folder(source, name) if is_folder else [(source, name)]
            for path, own in files:
                if self._on_file:
                    self._on_file(path)
                yield FoundSource(path, as_id(own), not is_folder, File.size_at(path))

    def _in_store(self, address: Address, name: str) -> Iterator[FoundSource]:
        if self._on_file:
            self._on_file(address.url)
        try:
            size = address.size()
        except FileNotFoundError:
            size = 0  # and reading it will say that it is missing
        if size is not None:
            yield FoundSource(address.url, as_id(name), True, size)
        else:
            for path, own, size in self._finder.in_store(address, name):
                yield FoundSource(path, as_id(own), False, size)

    def in_pieces(self, found: FoundSource) -> list[FoundSource]:
        """Cut a large table into pieces. Anything else stays whole."""
        file = File.at(found.path, found.name, found.size)
        with suppress(BadRecord, Unreadable):  # reading it whole will say what is wrong
            form = dispatch.stated_form(file, found.is_named, self.options)
            if pieces := pieces_of(file, found.size, form):
                return [found._replace(piece=piece) for piece in pieces]
        return [found]

    def read(self, found: Iterable[FoundSource]) -> Iterator[Document]:
        """Read the files in order. Once that has taken a while, other processes help."""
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
        """Give the documents that were held back, and then log what was left out."""
        files, self.notes.smart_files = self.notes.smart_files, {}
        for name, documents in kept_apart(files).items():
            yield from self._from(name, documents)
        self.notes.report()

    def _read_alone(self, found: Iterable[FoundSource]) -> Iterator[Document]:
        for path, name, is_named, size, piece in found:
            if (is_dataset := path.startswith(paths.DATASET)) or (not size and Path(path).is_dir()):
                reader = RecordReader(self.options, self.notes, is_table=not is_dataset)
                takes_stems = self.options["takes_whoosh_stems"]
                records = dataset_records(path) if is_dataset else whoosh_records(path, takes_stems)
                yield from self._from(name, reader.documents(records, name, path))
            else:
                yield from self._file(
                    File.at(path, name, size), is_named, piece, may_be_archive=True
                )

    def _file(
        self, file: File, is_named: bool, piece: Piece | None = None, may_be_archive: bool = False
    ) -> Iterator[Document]:
        notes, skipped_before = self.notes, len(self.notes.skipped)
        is_chosen = is_named or self.options["include"] or "/part-" in f"/{file.name}"
        try:
            if may_be_archive and file.suffix in ARCHIVE_SUFFIXES:
                for member in self._finder.in_archive(file):
                    yield from self._file(member, is_named=False)
                return
            if file.suffix == ".json" and not is_chosen:  # far more often settings than documents
                notes.passed_over.append(file.label)
            else:
                documents = dispatch.read(file, is_named, self.options, notes, piece)
                yield from self._from(file.name, documents)
        except BadRecord as error:
            notes.bad(f"{file.label}: {error}")
        except (Unreadable, NoColumn, NoText) as error:
            if is_named and not isinstance(error, Unreadable):
                raise
            if not isinstance(error, NoText):
                notes.bad(str(error).removesuffix("."))
            elif file.suffix in BY_SUFFIX:  # it could have had some
                log.warning("Passed over a table. %s", error)
                notes.unread.append(file.name)
            else:
                notes.passed_over.append(file.label)
        notes.unread += [file.name] * (len(notes.skipped) > skipped_before)

    def _from(self, source: str, documents: Iterable[Document]) -> Iterator[Document]:
        field, is_required = self.options["vector_field"], self.options["needs_vectors"]
        of_path, unit = path_fields(source), self.options["split"]
        for own in documents:
            try:
                if of_path or own.source != source:
                    fields = with_path_fields(own.fields, of_path) if of_path else own.fields
                    own = Document(own.id, own.title, own.text, fields, source, outline=own.outline)
                own = with_vector(own, field, is_required) if field else own
                if unit:
                    yield from parts_of(own, unit)
                else:
                    yield own
            except BadRecord as error:
                self.notes.bad(f"{source}: {error}")


def _read_share(options: ReadSettings, found: list[FoundSource]) -> tuple[list[Document], Notes]:
    reader = SourceReader(options)
    return list(reader._read_alone(found)), reader.notes
