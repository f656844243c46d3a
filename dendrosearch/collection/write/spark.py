"""Indexing on a cluster, in two steps so that neither depends on how the sources are split.

Executors read the files or partitions, of whatever sizes, into small spools. Then each takes
enough spools for a segment.
"""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dendrosearch.base.errors import SparkError
from dendrosearch.base.parallel.workers import current_workers, distribute, in_groups
from dendrosearch.base.progress import stage
from dendrosearch.collection.contents import Reading, SegmentFiles, WorkingSegment
from dendrosearch.collection.write.recorded_sources import BY_HAND, RECORDS, RecordedSources
from dendrosearch.collection.write.segments import open_segments, write_segment
from dendrosearch.data.documents import Document, Sources
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.paths import is_missing, is_spark_frame, is_stream
from dendrosearch.data.sources.reader import FoundSource, SourceReader
from dendrosearch.distributed.executors import Executors
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.segment import SEGMENT_CHARACTERS, encode_fields, rough_size
from dendrosearch.store.transaction import Transaction

SPOOL_CHARACTERS = SEGMENT_CHARACTERS // 10
BYTES_PER_READER = 4_000_000


class Spool(NamedTuple):
    path: Path
    size: int  # in characters

    def documents(self) -> Iterator[Document]:
        for row in map(Document._make, json.loads(self.path.read_bytes())):
            fields, vector = json.loads(str(row.fields)), bytes.fromhex(str(row.vector))
            yield row._replace(fields=fields, vector=vector)


def write_spooled(
    transaction: Transaction,
    analyzer: Analyzer,
    recorded: RecordedSources,
    sources: Sources,
    options: ReadSettings,
) -> list[WorkingSegment]:
    spooler = _Spooler(transaction, recorded)
    if is_spark_frame(sources):
        spools = spooler.frame(sources, SourceReader(options))
    else:
        reader = SourceReader(options)
        spools = spooler.write(recorded.by_hand(reader, sources, RECORDS))
        for reading in recorded.record(reader, options):
            spools += spooler.files(reading)

    def index(own: list[Spool]) -> SegmentFiles:
        documents = [document for spool in own for document in spool.documents()]
        return write_segment(transaction, analyzer, documents)

    shares = in_groups(spools, lambda spool: spool.size, SEGMENT_CHARACTERS)
    written = distribute(index, shares, "Indexing documents")
    for spool in spools:
        spool.path.unlink()
    return open_segments(transaction, written)


class _Spooler(NamedTuple):
    transaction: Transaction
    recorded: RecordedSources

    def write(self, documents: Iterable[Document]) -> list[Spool]:
        spools = []
        for batch in in_groups(documents, rough_size, SPOOL_CHARACTERS):
            spools.append(Spool(self.transaction.scratch_path(), sum(map(rough_size, batch))))
            encoded = ({"fields": encode_fields(d.fields), "vector": d.vector.hex()} for d in batch)
            rows = [[*(each._asdict() | own).values()] for each, own in zip(batch, encoded)]
            spools[-1].path.write_text(json.dumps(rows))
        return spools

    def files(self, reading: Reading) -> list[Spool]:
        if any(map(is_stream, reading.paths)):
            return self.write(self.recorded.again(reading))
        options = reading.options
        reader = SourceReader(options, self.recorded.on_file(reading))
        stamped = partial(self.recorded.stamped, key=reading.key)

        def read(found: list[FoundSource]) -> tuple[list[Spool], SourceReader]:
            if unseen := next((each.path for each in found if is_missing(each.path)), None):
                raise SparkError(
                    f"An executor cannot see {unseen}; the sources must be on storage that the "
                    "driver and every executor have at that path."
                )
            own = SourceReader(options)
            return self.write(stamped(own, own.read(found))), own

        listed = reader.listed(reading.paths)
        shares = in_groups(listed, lambda found: found.cost, BYTES_PER_READER)
        return self._gather(reader, distribute(read, shares, "Reading documents"), reading.key)

    def frame(self, frame: Any, reader: SourceReader) -> list[Spool]:
        def read(number: int, rows: Iterator[dict[str, Any]]) -> tuple[list[Spool], SourceReader]:
            own = SourceReader(reader.options)
            documents = own.from_memory(rows, f"{RECORDS}/{number}")
            return self.write(self.recorded.stamped(own, documents, BY_HAND)), own

        executors = current_workers()
        assert isinstance(executors, Executors)
        with stage("Reading documents"):
            return self._gather(reader, executors.map_partitions(read, frame), BY_HAND)

    def _gather(
        self, reader: SourceReader, results: list[tuple[list[Spool], SourceReader]], key: int
    ) -> list[Spool]:
        for _, other in results:
            reader.notes.take_over(other.notes)
        last = self.write(self.recorded.stamped(reader, reader.finish(), key))
        return [spool for spools, _ in results for spool in spools] + last
