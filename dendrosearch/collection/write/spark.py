"""Indexing on a cluster, however the sources are split.

A task indexes what it reads if that makes a few segments. Less than one, or what goes beyond the
few, it sets aside in small spools, and other tasks then each take enough spools for a segment.
"""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from dendrosearch.base.arrays import Array, Strings, offsets_of
from dendrosearch.base.blocks import spans_between
from dendrosearch.base.errors import SparkError
from dendrosearch.base.parallel.workers import current_workers, distribute, in_groups
from dendrosearch.base.progress import log, stage
from dendrosearch.collection.contents import Reading, SegmentFiles, WorkingSegment
from dendrosearch.collection.write.recorded_sources import BY_HAND, RECORDS, RecordedSources
from dendrosearch.collection.write.segments import open_segments, write_segment
from dendrosearch.data.documents import Document, Sources
from dendrosearch.data.formats.spark_frames import is_spark_frame
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.dispatch import stated_form
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.paths import is_missing, is_stream
from dendrosearch.data.sources.reader import FoundSource, SourceReader
from dendrosearch.data.sources.skipped import Notes
from dendrosearch.distributed.executors import Executors
from dendrosearch.distributed.shared_arrays import set_aside
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.segment import SEGMENT_CHARACTERS, encode_fields, rough_size
from dendrosearch.store.addresses import is_address
from dendrosearch.store.transaction import Transaction

SPOOL_CHARACTERS = SEGMENT_CHARACTERS // 10
BYTES_PER_READER = 4_000_000
_SEGMENTS_PER_READER = 3


class Spool(NamedTuple):
    rows: Strings  # one, in JSON
    size: int  # in characters

    def documents(self) -> Iterator[Document]:
        for row in map(Document._make, json.loads(self.rows[0])):
            fields, vector = json.loads(str(row.fields)), bytes.fromhex(str(row.vector))
            yield row._replace(fields=fields, vector=vector)


Batch = Spool | SegmentFiles


def write_spooled(
    transaction: Transaction,
    analyzer: Analyzer,
    recorded: RecordedSources,
    sources: Sources,
    options: ReadSettings,
) -> list[WorkingSegment]:
    spooler = _Spooler(transaction, analyzer, recorded)
    if is_spark_frame(sources):
        batches = spooler.frame(sources, SourceReader(options))
    else:
        reader = SourceReader(options)
        batches = spooler.spool(recorded.by_hand(reader, sources, RECORDS))
        for reading in recorded.record(reader, options):
            batches += spooler.files(reading)

    def index(own: list[Spool]) -> SegmentFiles:
        documents = [document for spool in own for document in spool.documents()]
        return write_segment(transaction, analyzer, documents)

    shares: list[Any] = []  # in order, since the last document with an id wins
    for kind, run in groupby(batches, type):
        own: list[Any] = list(run)
        shares += in_groups(own, attrgetter("size"), SEGMENT_CHARACTERS) if kind is Spool else own
    waiting = [share for share in shares if isinstance(share, list)]
    written = iter(distribute(index, waiting, "Indexing documents"))
    return open_segments(
        transaction, [next(written) if isinstance(own, list) else own for own in shares]
    )


class _Read(NamedTuple):
    """What one task has read."""

    batches: list[Batch]
    notes: Notes
    ids: Array = np.zeros(0, np.uint64)  # digests of those that a table's piece has


class _Spooler(NamedTuple):
    transaction: Transaction
    analyzer: Analyzer
    recorded: RecordedSources

    def write(self, documents: Iterable[Document]) -> list[Batch]:
        batches: list[Batch] = []
        for own in in_groups(documents, rough_size, SEGMENT_CHARACTERS):
            is_enough = 3 * sum(map(rough_size, own)) > SEGMENT_CHARACTERS
            if is_enough and len(batches) < _SEGMENTS_PER_READER:
                batches.append(write_segment(self.transaction, self.analyzer, own))
            else:
                batches += self.spool(own)
        return batches

    def spool(self, documents: Iterable[Document]) -> list[Batch]:
        spools: list[Batch] = []
        for batch in in_groups(documents, rough_size, SPOOL_CHARACTERS):
            encoded = ({"fields": encode_fields(d.fields), "vector": d.vector.hex()} for d in batch)
            rows = [[*(each._asdict() | own).values()] for each, own in zip(batch, encoded)]
            spool = Spool(Strings.of([json.dumps(rows)]), sum(map(rough_size, batch)))
            spools.append(set_aside(spool))
        return spools

    def files(self, reading: Reading) -> list[Batch]:
        if any(map(is_stream, reading.paths)):
            return self.spool(self.recorded.again(reading))
        reader = SourceReader(reading.options, self.recorded.on_file(reading))
        cut = list(map(reader.in_pieces, reader.listed(reading.paths)))
        shares: list[list[FoundSource]] = []
        for is_whole, files in groupby(cut, lambda pieces: len(pieces) == 1):
            listed = chain.from_iterable(files)
            shares += in_groups(listed, lambda own: own.cost, BYTES_PER_READER if is_whole else 0)
        read = partial(self._read, reading)
        results = distribute(read, shares, "Reading documents")
        settled: list[_Read] = []
        for _, group in groupby(zip(shares, results), lambda pair: pair[0][0].path):
            own_shares, own_results = zip(*group)
            is_cut = own_shares[0][0].piece is not None
            pieces = [share[0] for share in own_shares]
            settled += self._as_one_file(reading, pieces, own_results) if is_cut else own_results
        return self._gather(reader, settled, reading.key)

    def frame(self, frame: Any, reader: SourceReader) -> list[Batch]:
        def read(number: int, rows: Iterator[dict[str, Any]]) -> _Read:
            own = SourceReader(reader.options)
            documents = own.from_memory(rows, f"{RECORDS}/{number}")
            return _Read(self.write(self.recorded.stamped(own, documents, BY_HAND)), own.notes)

        executors = current_workers()
        assert isinstance(executors, Executors)
        with stage("Reading documents"):
            return self._gather(reader, executors.map_partitions(read, frame), BY_HAND)

    def _read(self, reading: Reading, share: list[FoundSource]) -> _Read:
        paths = (each.path for each in share if not is_address(each.path))
        if unseen := next(filter(is_missing, paths), None):
            raise SparkError(
                f"An executor cannot see {unseen}; the sources must be in an object store, or on "
                "storage that the driver and every executor have at that path."
            )
        piece, options = share[0].piece, reading.options
        # A piece's bad record may only show that it was cut in the wrong place.
        own = SourceReader(options | {"skip_bad": True} if piece else options)
        batches = self.write(self.recorded.stamped(own, own.read(share), reading.key))
        return _Read(batches, own.notes, _digests(piece.ids if piece else ()))

    def _as_one_file(
        self, reading: Reading, pieces: list[FoundSource], results: Sequence[_Read]
    ) -> Sequence[_Read]:
        """Make the results of a file's pieces what one reader would have given."""
        first, problems = pieces[0], [own for each in results for own in each.notes.skipped]
        form = stated_form(File.at(first.path, size=first.size), first.is_named, reading.options)
        if problems and form == "csv":
            log.info("%s has a row that may be bad, so one task reads all of it.", first.path)
            return distribute(partial(self._read, reading), [[first._replace(piece=None)]])
        for problem in problems:
            Notes(reading.options["skip_bad"]).bad(problem)

        def read_again(work: tuple[FoundSource, Array]) -> _Read:
            """Read a piece knowing which of its ids came earlier, as those name other rows."""
            (found, repeated), reader = work, SourceReader(reading.options | {"skip_bad": True})
            assert found.piece
            deque(reader.read([found]), maxlen=0)
            ids = list(found.piece.ids)
            found.piece.ids = set(compress(ids, np.isin(_digests(ids), repeated)))
            return self._read(reading, [found])

        digests = np.concatenate([each.ids for each in results])
        is_repeat = np.ones(len(digests), np.bool_)
        is_repeat[np.unique(digests, return_index=True)[1]] = False
        spans = spans_between(offsets_of([len(each.ids) for each in results]))
        repeats = {at: digests[s][is_repeat[s]] for at, s in enumerate(spans) if is_repeat[s].any()}
        again = distribute(read_again, [(pieces[at], own) for at, own in repeats.items()])
        return list((dict(enumerate(results)) | dict(zip(repeats, again))).values())

    def _gather(self, reader: SourceReader, results: list[_Read], key: int) -> list[Batch]:
        for result in results:
            reader.notes.take_over(result.notes)
        last = self.spool(self.recorded.stamped(reader, reader.finish(), key))
        return [batch for result in results for batch in result.batches] + last


def _digests(ids: Iterable[str]) -> Array:
    return np.fromiter((xxh3_64_intdigest(own.encode(errors="replace")) for own in ids), np.uint64)
