"""Inverting texts: finding, for each term, the documents and positions that hold it."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel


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
    n_postings = np.zeros(n_terms + 1, np.int64)
    n_positions = np.zeros(n_terms + 1, np.int64)
    latest = np.full(n_terms, -1, np.int32)  # the last document in which each term was met
    for document in range(len(starts)):
        for term in terms[starts[document] : ends[document]]:
            if term >= 0:
                n_positions[term + 1] += 1
                n_postings[term + 1] += latest[term] != document
                latest[term] = document

    offsets, next_position = np.cumsum(n_postings), np.cumsum(n_positions)
    posting = offsets - 1
    documents = np.empty(offsets[-1], np.int32)
    counts = np.zeros(offsets[-1], np.int32)
    positions = np.empty(next_position[-1], np.int32)
    lengths = np.zeros(len(starts), np.int32)
    latest[:] = -1
    for document in range(len(starts)):
        length = 0
        for term in terms[starts[document] : ends[document]]:
            if term >= 0:
                posting[term] += latest[term] != document
                latest[term] = documents[posting[term]] = document
                counts[posting[term]] += 1
                positions[next_position[term]] = length
                next_position[term] += 1
                length += 1
        lengths[document] = length
    return Postings(Rows(offsets, documents, counts), positions, lengths)
