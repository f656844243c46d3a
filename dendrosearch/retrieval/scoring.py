"""Scoring every document for some terms, straight from the postings."""

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.catalog import DELETED
from dendrosearch.indexer.index import Index, weighted_postings
from dendrosearch.retrieval.query import Terms

K1, B = 1.5, 0.75


def bm25(index: Index, terms: Terms, title_weight: int = 1) -> Array:
    frequencies = index.catalog.frequencies[terms.numbers]
    weights = terms.counts * np.log1p((len(index) - frequencies + 0.5) / (frequencies + 0.5))
    scores = np.zeros(len(index), np.float32)
    for segment, documents, numbers in index.parts:
        postings = segment.counts, segment.title_counts, title_weight
        lengths = segment.lengths, index.mean_length
        _add_bm25(scores, terms.numbers, weights, numbers, documents, *postings, *lengths)
    return scores


@kernel
def _add_bm25(
    scores: Array,
    terms: Array,
    weights: Array,
    segment_terms: Array,
    documents: Array,
    counts: Rows,
    title_counts: Rows,
    title_weight: int,
    lengths: Array,
    mean_length: float,
) -> None:
    base, slope = np.float32(K1 * (1 - B)), np.float32(K1 * B / mean_length)
    for i in range(len(terms)):
        local = np.searchsorted(segment_terms, terms[i])
        if local == len(segment_terms) or segment_terms[local] != terms[i]:
            continue
        rows, found = weighted_postings(counts, title_counts, title_weight, local)
        weight = np.float32(weights[i])
        for j in range(len(rows)):
            if documents[rows[j]] != DELETED:
                damping = base + slope * np.float32(lengths[rows[j]])
                scores[documents[rows[j]]] += weight * found[j] / (found[j] + damping)


def best_first(scores: Array, count: int) -> Array:
    """The documents with the highest positive scores. Of equals, the first by id comes first."""
    candidates = _at_least_top(scores, min(count, len(scores)))
    best: Array = candidates[np.argsort(-scores[candidates], kind="stable")[:count]]
    return best


@kernel
def _at_least_top(scores: Array, count: int) -> Array:
    """A few more documents than the top `count`, in their own order, without sorting any.

    The bits of a positive float rise with it, so a histogram of the high bits finds a cut-off.
    """
    shift = 19
    bits = scores.view(np.int32)
    # The maxima of `count` or more stretches are that many scores, so they bound the cut-off.
    stretch = max(1, min(256, len(bits) // (4 * count + 1)))
    peaks = np.zeros(-(-len(bits) // stretch), np.int32)
    histogram = np.zeros(1 << 31 - shift, np.int32)
    for i in range(len(peaks)):
        peak, part = np.int32(0), bits[i * stretch : (i + 1) * stretch]
        for j in range(len(part)):
            peak = max(peak, part[j])
        peaks[i] = peak
        histogram[peak >> shift] += 1
    level, seen = len(histogram), 0
    while level > 0 and seen < count:
        level -= 1
        seen += histogram[level]
    cutoff = max(1, level << shift)

    chosen, n = np.empty(seen * stretch, np.int32), 0
    for i in range(len(peaks)):
        if peaks[i] >= cutoff:
            for document in range(i * stretch, min((i + 1) * stretch, len(bits))):
                chosen[n] = document
                n += bits[document] >= cutoff
    return chosen[:n]
