"""Writing documents to a collection's folder: segments, their catalog and the Whoosh index."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.parallel.threads import in_parallel, switching_often
from dendrosearch.base.parallel.workers import delegate_if_small, in_groups
from dendrosearch.base.progress import Advance, log, stage
from dendrosearch.collection.contents import Contents, SegmentFiles, WorkingSegment
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.data.documents import Document
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.catalog import DELETED, make_catalog
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.postings import Postings
from dendrosearch.indexer.segment import SEGMENT_CHARACTERS, Segment, analyse, rough_size
from dendrosearch.indexer.semantic.model import Semantics
from dendrosearch.indexer.whoosh_index import writer as whoosh
from dendrosearch.store.folder import WHOOSH
from dendrosearch.store.packs import read_pack
from dendrosearch.store.transaction import Transaction, draft_name

_BYTES_TO_JOIN = 300  # for each document


def write_segments(
    transaction: Transaction, analyzer: Analyzer, documents: Iterable[Document]
) -> list[WorkingSegment]:
    with stage("Indexing documents") as advance, switching_often():
        write = partial(write_segment, transaction, analyzer)
        batches = in_groups(_counting(documents, advance), rough_size, SEGMENT_CHARACTERS)
        return open_segments(transaction, list(in_parallel(write, batches)))


def open_segments(transaction: Transaction, written: list[SegmentFiles]) -> list[WorkingSegment]:
    packs = [files.pack for files in written]
    segments = (read_pack(own, Segment) for own in in_parallel(transaction.mapped, packs))
    pairs = zip(written, segments)
    return [WorkingSegment(files, own, np.ones(len(own), np.bool_)) for files, own in pairs]


def compacted(
    transaction: Transaction, analyzer: Analyzer, working: list[WorkingSegment]
) -> list[WorkingSegment]:
    """Write anew the small segments at the end, and any with a deletion, whose text must go.

    Each is at least twice the size of the next, so they are few, and additions seldom rewrite one.
    """
    working = [each for each in working if each.is_live.any()]
    first, size = len(working) - 1, working[-1].size
    while first > 0 and working[first - 1].size < min(2 * size, SEGMENT_CHARACTERS / 2 - size):
        first, size = first - 1, size + working[first - 1].size
    is_rewritten = [
        not each.is_live.all() or (first <= at and first < len(working) - 1)
        for at, each in enumerate(working)
    ]
    if not any(is_rewritten):
        return working
    old = list(compress(working, is_rewritten))
    live = ((each.segment, np.flatnonzero(each.is_live).tolist()) for each in old)
    documents = (segment.document(row) for segment, rows in live for row in rows)
    kept = [each for each, is_it in zip(working, is_rewritten) if not is_it]
    return kept + write_segments(transaction, analyzer, documents)


def join_segments(
    transaction: Transaction,
    analyzer: Analyzer,
    semantics: Semantics | None,
    working: list[WorkingSegment],
) -> tuple[Index, str, str]:
    """Index the segments together, and write the catalog and Whoosh's table of contents."""
    with stage("Joining segments"):
        segments = [each.segment for each in working]
        is_live = np.concatenate([each.is_live for each in working])
        codes = [each.codes for each in working if each.codes]
        size = _BYTES_TO_JOIN * len(is_live)
        joined = delegate_if_small(lambda: make_catalog(segments, is_live), size)
        index = Index(analyzer, segments, joined, semantics, codes)
        if not index.catalog.lengths.any():
            raise InputError("No document has any searchable text, so nothing was written.")
        catalog = transaction.add_pack("catalog", index.catalog)
        return index, catalog, whoosh_contents(transaction, index, [own.files for own in working])


def _counting(documents: Iterable[Document], advance: Advance) -> Iterator[Document]:
    count, step = 0, 500
    for count, document in enumerate(documents, 1):
        if count % step == 0:
            advance(step)
        yield document
    advance(count % step)


def write_segment(
    transaction: Transaction, analyzer: Analyzer, documents: list[Document]
) -> SegmentFiles:
    segment, postings = analyse(documents, analyzer)
    lengths = {field: int(own.lengths.sum()) for field, own in postings.items()}
    pack = transaction.add_pack("segment", segment)
    return SegmentFiles(pack, *_write_whoosh(transaction, segment, postings), lengths)


def with_whoosh_restored(
    transaction: Transaction, snapshot: Snapshot, is_thorough: bool
) -> Contents:
    """Write again any segment's Whoosh files that are lost or damaged. No search reads them."""
    segments = list(snapshot.contents.segments)
    names = [name for files in segments for name in files.whoosh_files]
    bad = snapshot.folder.faults(snapshot.manifest, names, is_thorough)
    for at, (files, (segment, _, _)) in enumerate(zip(segments, snapshot.index.parts)):
        if not bad.keys().isdisjoint(files.whoosh_files):
            name, paths = _write_whoosh(transaction, segment, segment.field_postings())
            segments[at] = replace(files, whoosh_name=name, whoosh_files=paths)
    return replace(snapshot.contents, segments=segments)


def whoosh_contents(transaction: Transaction, index: Index, files: list[SegmentFiles]) -> str:
    """Draft Whoosh's table of contents, and give the name that `publish` will give it."""
    entries = []
    for file, part in zip(files, index.parts):
        deleted = np.flatnonzero(part.documents == DELETED).tolist()
        size = len(part.segment)
        entries.append(whoosh.SegmentEntry(file.whoosh_name, size, file.field_lengths, deleted))
    name, content = whoosh.table_of_contents(transaction.generation, index.analyzer, entries)
    (transaction.folder / WHOOSH / draft_name(name)).write_bytes(content)
    return f"{WHOOSH}/{name}"


def _write_whoosh(
    transaction: Transaction, segment: Segment, postings: dict[str, Postings]
) -> tuple[str, list[str]]:
    name = transaction.unique_name()
    ids, terms = segment.ids, segment.lexicon.terms
    paths = whoosh.write_segment(transaction.folder / WHOOSH, name, ids, terms, postings)
    transaction.add_files(files := [f"{WHOOSH}/{path.name}" for path in paths])
    return name, files


def report_repeated_ids(replaced: list[str], is_error: bool) -> None:
    if not replaced:
        return
    count = counted(len(replaced), "record")
    finding = f"{count} had an id that comes again, such as {replaced[0]!r}"
    if is_error:
        raise InputError(f"{finding}, so nothing was written.")
    log.warning("%s; the last record with each id was kept.", finding)
