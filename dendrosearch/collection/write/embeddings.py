"""Giving a collection's segments their embeddings."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.base.blocks import Blocks, spans_between
from dendrosearch.base.errors import InputError
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.collection.contents import WorkingSegment
from dendrosearch.collection.write.embedding_cache import KnownVectors, append_to_journal, keys_of
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import Segment
from dendrosearch.indexer.semantic.embeddings import Codes
from dendrosearch.indexer.semantic.model import Semantics
from dendrosearch.store.packs import read_pack
from dendrosearch.store.transaction import JOURNAL, Transaction

_BATCH = 32  # documents, or about a second


def embedded(
    transaction: Transaction,
    semantics: Semantics | None,
    working: list[WorkingSegment],
    dimensions: int = 0,
    earlier: Index | None = None,
) -> list[WorkingSegment]:
    """Give new segments their vectors, which must have as many `dimensions` as any older ones.

    A model embeds no text that it has embedded for the `earlier` index, or for a write that failed.
    """
    if not (semantics and working):
        return working
    if not dimensions and semantics.model:
        dimensions = len(semantics.encoder().embed("any text"))
    dimensions = dimensions or len(semantics.vector(working[0].segment.document(0)))
    segments = [each.segment for each in working]
    keys = [keys_of(segment, semantics) for segment in segments]
    known = KnownVectors(transaction.folder / JOURNAL, dimensions, earlier)
    rows = list(map(known.rows_of, keys))

    def embed(batch: tuple[int, Array]) -> Codes:
        number, own = batch
        documents = list(segments[number].pieces(own))
        vectors = np.zeros((len(documents), dimensions), np.float32)
        for row, document in enumerate(documents):
            vector = semantics.vector(document)
            if len(vector) not in (0, dimensions):
                raise InputError(
                    f"The vector of the document {document.id!r} has {len(vector):,} numbers, "
                    f"and the collection's have {dimensions:,}."
                )
            vectors[row, : len(vector)] = vector
        codes = Codes.of(vectors)
        with suppress(PermissionError):  # for an executor that is another user
            append_to_journal(transaction.folder / JOURNAL, keys[number][own], codes)
        return codes

    batches = [
        (number, own)
        for number, missing in enumerate(np.flatnonzero(each < 0) for each in rows)
        for own in np.split(missing, range(_BATCH, len(missing), _BATCH))
        if len(own)
    ]
    codes, all_rows = distribute(embed, batches, "Embedding documents"), np.concatenate(rows)
    first = sum(len(each.scales) for each in known.codes)
    all_rows[all_rows < 0] = first + np.arange(np.count_nonzero(all_rows < 0))
    return _with_codes(transaction, working, known.codes + codes, all_rows)


def _with_codes(
    transaction: Transaction, working: list[WorkingSegment], codes: list[Codes], rows: Array
) -> list[WorkingSegment]:
    fields, done = [Blocks(list(each)) for each in zip(*codes)], []
    sizes = [len(each.segment) + len(each.segment.inner.rows) for each in working]
    for each, span in zip(working, spans_between(offsets_of(sizes))):
        own = Codes(*(field.take(rows[span]) for field in fields))
        pack = transaction.add_pack("embeddings", _with_means(own, each.segment))
        stored = read_pack(transaction.mapped(pack), Codes)
        done.append(each._replace(files=replace(each.files, embeddings=pack), codes=stored))
    return done


def _with_means(codes: Codes, segment: Segment) -> Codes:
    """Give each long document the mean of its passages, by which it is clustered."""
    long, firsts = np.unique(segment.inner.rows, return_index=True)
    if len(long):
        numbers, scales = (field[len(segment) :] for field in codes)
        sums = np.add.reduceat(numbers * (scales * (1 + segment.inner.lengths))[:, None], firsts)
        codes.numbers[long], codes.scales[long] = Codes.of(sums)
    return codes
