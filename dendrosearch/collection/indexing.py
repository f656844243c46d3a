"""Writing documents to a collection's folder: segments, their catalog and the Whoosh index."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.kernels import in_parallel
from dendrosearch.base.progress import Advance, log, stage
from dendrosearch.collection.snapshot import Contents, SegmentFiles
from dendrosearch.data.documents import Document, ReadOptions, Sources
from dendrosearch.data.sources import SourceReader
from dendrosearch.indexer.analyzer import Analyzer
from dendrosearch.indexer.catalog import DELETED, make_catalog
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import Segment, analyse, batches
from dendrosearch.indexer.vectors import Weighting
from dendrosearch.indexer.whoosh_index import writer as whoosh
from dendrosearch.store.packs import map_file, read_pack
from dendrosearch.store.transaction import WHOOSH, Transaction, unique_name


def write_index(
    transaction: Transaction,
    sources: Sources,
    options: ReadOptions,
    preset: str,
    analyzer: Analyzer,
    weighting: Weighting,
) -> tuple[Contents, Index]:
    reader = SourceReader(options)
    with stage("Indexing documents") as advance:
        documents = _counting(reader.documents(sources), advance)
        files = list(
            in_parallel(partial(_write_segment, transaction, analyzer), batches(documents))
        )
    if not files:
        raise InputError("There are no documents in the sources, so nothing was written.")

    with stage("Joining segments"):
        segments = [read_pack(map_file(transaction.folder / file.pack), Segment) for file in files]
        index = Index(analyzer, segments, make_catalog(segments))
        if not index.catalog.lengths.any():
            raise InputError("No document has any searchable text, so nothing was written.")
        _report_repeated_ids(index, options)
        catalog = transaction.add_pack("catalog", index.catalog)
        table = _write_whoosh_contents(transaction, index, files)
    return Contents(
        preset, analyzer, weighting, list(reader.column_choices), files, catalog, table
    ), index


def _counting(documents: Iterable[Document], advance: Advance) -> Iterator[Document]:
    count, step = 0, 500
    for count, document in enumerate(documents, 1):
        if count % step == 0:
            advance(step)
        yield document
    advance(count % step)


def _write_segment(
    transaction: Transaction, analyzer: Analyzer, documents: list[Document]
) -> SegmentFiles:
    segment, postings = analyse(documents, analyzer)
    name, ids, terms = unique_name(), segment.ids.encoded(), segment.lexicon.terms.encoded()
    paths = whoosh.write_segment(transaction.folder / WHOOSH, name, ids, terms, postings)
    lengths = {
        field: int(field_postings.lengths.sum()) for field, field_postings in postings.items()
    }
    pack = transaction.add_pack("segment", segment)
    files = SegmentFiles(pack, name, list(map(_whoosh_file, paths)), lengths)
    transaction.sync([pack, *files.whoosh_files])
    return files


def _write_whoosh_contents(
    transaction: Transaction, index: Index, files: list[SegmentFiles]
) -> str:
    entries = []
    for file, part in zip(files, index.parts):
        deleted = np.flatnonzero(part.documents == DELETED).tolist()
        size = len(part.segment)
        entries.append(whoosh.SegmentEntry(file.whoosh_name, size, file.field_lengths, deleted))
    folder = transaction.folder / WHOOSH
    return _whoosh_file(
        whoosh.write_contents(folder, transaction.generation, index.analyzer, entries)
    )


def _whoosh_file(path: Path) -> str:
    return f"{WHOOSH}/{path.name}"


def _report_repeated_ids(index: Index, options: ReadOptions) -> None:
    replaced = [
        key
        for part in index.parts
        for key in part.segment.ids.take(np.flatnonzero(part.documents == DELETED))
    ]
    if not replaced:
        return
    finding = (
        f"{counted(len(replaced), 'record')} had an id that comes again, such as {replaced[0]!r}"
    )
    if options.unique_ids:
        raise InputError(f"{finding}, so nothing was written.")
    log.warning("%s; the last record with each id was kept.", finding)
