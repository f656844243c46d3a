"""The catalog: one numbering of documents and terms across a snapshot's segments.

Documents are numbered in the order of their ids and terms in alphabetical order. Everything above
the indexer uses these numbers, so no answer depends on the input's order or on its segments.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings, offsets_of
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.segment import Segment

DELETED = -1


@dataclass(frozen=True)
class Catalog:
    ids: Strings  # of the live documents, sorted
    terms: Strings  # sorted
    row_documents: Array  # the document in each row of each segment in turn, or DELETED
    document_rows: Array  # the inverse
    term_numbers: Array  # the number of each term of each segment in turn
    lengths: Array  # of each document, in terms
    fingerprints: Array  # of each document
    frequencies: Array  # the number of documents that hold each term


def make_catalog(segments: Sequence[Segment]) -> Catalog:
    """Number the documents and terms. Of the rows that share an id, the last one lives."""
    row_ids = list(chain.from_iterable(segment.ids.encoded() for segment in segments))
    last_rows = dict(zip(row_ids, range(len(row_ids))))
    ids = sorted(last_rows)
    document_rows = np.fromiter(map(last_rows.__getitem__, ids), np.int32, len(ids))
    row_documents = np.full(len(row_ids), DELETED, np.int32)
    row_documents[document_rows] = np.arange(len(ids))

    local_terms = list(chain.from_iterable(segment.terms.encoded() for segment in segments))
    terms = list(dict.fromkeys(sorted(local_terms)))  # merging sorted runs is what sort does best
    numbers = dict(zip(terms, range(len(terms))))
    term_numbers = np.fromiter(map(numbers.__getitem__, local_terms), np.int32, len(local_terms))

    row_starts = offsets_of([len(segment) for segment in segments])
    live_counts = [
        _count_live(segment.counts, row_documents[start:])
        for segment, start in zip(segments, row_starts)
    ]
    return Catalog(
        ids=Strings.of_encoded(ids),
        terms=Strings.of_encoded(terms),
        row_documents=row_documents,
        document_rows=document_rows,
        term_numbers=term_numbers,
        lengths=np.concatenate([segment.lengths for segment in segments])[document_rows],
        fingerprints=np.concatenate([segment.fingerprints for segment in segments])[document_rows],
        frequencies=np.bincount(term_numbers, np.concatenate(live_counts)).astype(np.int32),
    )


@kernel
def _count_live(counts: Rows, row_documents: Array) -> Array:
    live = np.zeros(len(counts.offsets) - 1, np.int32)
    for term in range(len(live)):
        for row in counts.columns[counts.offsets[term] : counts.offsets[term + 1]]:
            live[term] += row_documents[row] != DELETED
    return live
