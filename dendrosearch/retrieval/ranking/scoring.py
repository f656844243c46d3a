"""Scoring documents by their own words."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.index import Index, local_term, weighted_postings
from dendrosearch.indexer.segment import GAP_BITS, KeyedText
from dendrosearch.retrieval.query.terms import Terms

_SCANNED_WORDS = 5000  # of each document, for pairs
_PREFETCHED_WORDS = 128


class BM25(NamedTuple):
    k1: float = 1.5
    b: float = 0.75
    title_weight: int = 1


def bm25(index: Index, terms: Terms, model: BM25) -> Array:
    return _sum_over_postings(index, terms.numbers, _bm25_weights(index, terms), model)


def cosine(index: Index, terms: Terms) -> Array:
    """The cosine of each document's sublinear TF-IDF vector with the query's."""
    idf = index.idf[terms.numbers]
    query = np.where(terms.weights > 1, 1 + np.log(terms.weights), terms.weights) * idf
    products = _sum_over_postings(index, terms.numbers, query * idf / np.linalg.norm(query), None)
    scores: Array = products / np.maximum(index.catalog.norms, 1e-9)
    return scores


def adjacent_pairs(index: Index, terms: Terms, model: BM25, documents: Array) -> Array:
    """Score a few documents by BM25, with the query's pairs of adjacent words as its terms."""
    slots = np.searchsorted(terms.numbers, terms.sequence)
    is_pair = (terms.sequence[:-1] >= 0) & (terms.sequence[1:] >= 0)
    weights, scores = _bm25_weights(index, terms), np.zeros(len(documents))
    if not is_pair.any():
        return scores
    pairs = np.unique(slots[:-1][is_pair] * len(weights) + slots[1:][is_pair])
    pair_weights = (weights[pairs // len(weights)] + weights[pairs % len(weights)]) / 2
    damped = dampings(index, model, documents)
    for (segment, _, numbers), own, rows in index.by_part(documents):
        wanted = terms.numbers, pairs, pair_weights
        scores[own] = _score_pairs(segment.as_terms, numbers, rows, damped[own], *wanted)
    return scores


def dampings(index: Index, model: BM25, documents: Array) -> Array:
    """The count at which a term gets half of its worth in each document."""
    lengths: Array = index.catalog.lengths[documents] / index.mean_length
    return model.k1 * (1 - model.b + model.b * lengths)


def _bm25_weights(index: Index, terms: Terms) -> Array:
    weights: Array = terms.weights * index.bm25_idf[terms.numbers]
    return weights


def _sum_over_postings(index: Index, terms: Array, weights: Array, model: BM25 | None) -> Array:
    """Score every document by some terms. Without a model, a count of c is worth 1 + log c."""
    k1, b, title_weight = model or (0.0, 0.0, 1)
    damping = k1 * (1 - b), k1 * b / index.mean_length
    scores = np.zeros(len(index) + 1, np.float32)  # the extra slot takes deleted rows
    for segment, documents, numbers in index.parts:
        postings = segment.counts, segment.title_counts, title_weight, segment.lengths
        _score_segment(scores, terms, weights, numbers, documents, *postings, *damping)
    return scores[:-1]


@kernel
def _score_segment(
    scores: Array,
    terms: Array,
    weights: Array,
    segment_terms: Array,
    documents: Array,
    counts: Rows,
    title_counts: Rows,
    title_weight: int,
    lengths: Array,
    base: float,
    slope: float,
) -> None:
    spare = np.uint32(len(scores) - 1)

    def add(rows: Array, found: Array, weight: np.float32) -> None:
        for i in range(len(rows)):
            row, count = np.uint32(rows[i]), np.float32(found[i])
            document = min(np.uint32(documents[row]), spare)
            if base:
                damping = np.float32(base) + np.float32(slope) * np.float32(lengths[row])
                scores[document] += weight * count / (count + damping)
            else:
                scores[document] += weight * (1 + np.log(count) if count > 1 else 1)

    for term, weight in zip(terms, weights):
        local = local_term(segment_terms, term)
        if local >= 0 and title_weight == 1:  # spared a copy
            span = slice(counts.offsets[local], counts.offsets[local + 1])
            add(counts.columns[span], counts.values[span], weight)
        elif local >= 0:
            rows, found = weighted_postings(counts, title_counts, title_weight, local)
            add(rows, found, weight)


@kernel
def _score_pairs(
    text: KeyedText,
    segment_terms: Array,
    rows: Array,
    dampings: Array,
    terms: Array,
    pairs: Array,
    weights: Array,
) -> Array:
    tokens, offsets, form_terms = text
    for row in rows:
        prefetch(tokens, offsets[2 * row], offsets[2 * row] + _PREFETCHED_WORDS)
    slots = np.full(len(segment_terms), -1, np.int32)  # of each local term in the query
    for slot, term in enumerate(terms):
        local = local_term(segment_terms, term)
        if local >= 0:
            slots[local] = slot
    scores, counts = np.zeros(len(rows)), np.zeros(len(pairs))
    for i, row in enumerate(rows):
        for passage in (2 * row, 2 * row + 1):
            before, start = -1, offsets[passage]
            for at in range(start, min(offsets[passage + 1], start + _SCANNED_WORDS)):
                local = form_terms[tokens[at] >> GAP_BITS]
                if local != STOP_WORD:
                    if before >= 0 and slots[local] >= 0:
                        pair = local_term(pairs, before * len(terms) + slots[local])
                        counts[pair] += pair >= 0
                    before = slots[local]
        for pair in range(len(pairs)):
            scores[i] += weights[pair] * counts[pair] / (counts[pair] + dampings[i])
            counts[pair] = 0
    return scores
