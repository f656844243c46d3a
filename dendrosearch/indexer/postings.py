"""Inverting texts: finding, for each term, the documents and positions that hold it."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel

# A term's two counts, and later where it writes next; and the first document yet to have it.
_TALLY = np.dtype([("posting", "u4"), ("position", "u4"), ("unseen", "u4")], align=True)


class Postings(NamedTuple):
    counts: Rows  # a row for each term and a column for each document
    positions: Array  # every occurrence, in the order of `counts`
    lengths: Array  # the number of terms in each document


def narrowed(counts: Rows) -> Rows:
    """Halve the size of postings for storing them, unless a number is too high for that."""
    if max(counts.columns.max(initial=0), counts.values.max(initial=0)) >= 1 << 16:
        return counts
    return Rows(counts.offsets, counts.columns.astype(np.uint16), counts.values.astype(np.uint16))


@kernel
def invert(terms: Array, starts: Array, ends: Array, n_terms: int) -> Postings:
    """Index the documents `terms[starts[d]:ends[d]]`.

    A negative term is a stop word. It takes no position, so "flow of heat" is two adjacent terms.
    """
    # Stop words have the last tally and the last slots, so that no branch depends on a word.
    tallies: Array = np.zeros(n_terms + 1, _TALLY)
    stop = np.uint32(n_terms)
    for document in range(len(starts)):
        for at in range(np.uint64(starts[document]), np.uint64(ends[document])):
            own = tallies[min(np.uint32(terms[at]), stop)]
            own.position, own.posting = own.position + 1, own.posting + (own.unseen <= document)
            own.unseen = document + 1

    offsets, size = np.zeros(n_terms + 1, np.int64), 0
    for term, own in enumerate(tallies):
        if term < n_terms:
            offsets[term + 1] = offsets[term] + own.posting
        own.position, size = size, size + own.position * (term < n_terms)
        own.posting, own.unseen = offsets[term] - (term < n_terms), 0
    documents, counts = np.empty(offsets[-1] + 1, np.int32), np.zeros(offsets[-1] + 1, np.int32)
    positions, lengths = np.empty(size + 1, np.int32), np.zeros(len(starts), np.int32)
    for document in range(len(starts)):
        length = 0
        for at in range(np.uint64(starts[document]), np.uint64(ends[document])):
            own, is_term = tallies[min(np.uint32(terms[at]), stop)], terms[at] >= 0
            posting = np.uint32(own.posting + (is_term & (own.unseen <= document)))
            documents[posting], positions[own.position] = document, length
            counts[posting] += 1
            own.posting, own.position, own.unseen = posting, own.position + is_term, document + 1
            length += is_term
        lengths[document] = length
    return Postings(Rows(offsets, documents[:-1], counts[:-1]), positions[:-1], lengths)
