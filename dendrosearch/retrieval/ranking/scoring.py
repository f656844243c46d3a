"""Scoring documents by their own words."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.catalog import Part
from dendrosearch.indexer.index import Index, local_term, weighted_postings
from dendrosearch.indexer.segment import GAP_BITS, KeyedText
from dendrosearch.retrieval.query.terms import Terms

_SCANNED_WORDS = 5000  # of each document, for pairs
_PREFETCHED_WORDS = 128

# Some texts of a part: where their scores go, the bounds of their tokens, and their lengths.
_Texts = tuple[Part, Array, Array, Array]


class BM25(NamedTuple):
    k1: float = 1.5
    b: float = 0.75
    title_weight: int = 1
    by_passages: bool = False  # rarities and lengths are judged against those of passages

    def weights(self, index: Index, terms: Terms) -> Array:
        idf = index.passages.idf if self.by_passages else index.bm25_idf
        weights: Array = terms.weights * idf[terms.numbers]
        return weights

    def damping(self, index: Index) -> tuple[float, float]:
        """The count at which a term gets half of its worth, as a base and a slope by length."""
        mean = index.passages.mean_length if self.by_passages else index.mean_length
        base = max(self.k1 * (1 - self.b), 1e-9)  # to the kernel, 0 would mean the cosine
        return base, self.k1 * self.b / mean


def bm25(index: Index, terms: Terms, model: BM25) -> Array:
    return _sum_over_postings(index, terms.numbers, model.weights(index, terms), model)


def passage_bm25(index: Index, terms: Terms, model: BM25) -> Array:
    """Score the passages of the long documents."""
    scores, weights = np.zeros(len(index.passages) + 1, np.float32), model.weights(index, terms)
    for (segment, _, numbers), span in index.passages.by_part():
        table, places = segment.inner, np.arange(span.start, span.stop, dtype=np.int32)
        postings = table.counts, table.counts, 1, table.lengths
        places.flags.writeable = False  # as a stored array is, so that the kernel is the same
        _score_segment(
            scores, terms.numbers, weights, numbers, places, *postings, *model.damping(index)
        )
    return scores[:-1]


def cosine(index: Index, terms: Terms) -> Array:
    """The cosine of each document's sublinear TF-IDF vector with the query's."""
    idf = index.idf[terms.numbers]
    query = np.where(terms.weights > 1, 1 + np.log(terms.weights), terms.weights) * idf
    products = _sum_over_postings(index, terms.numbers, query * idf / np.linalg.norm(query), None)
    scores: Array = products / np.maximum(index.catalog.norms, 1e-9)
    return scores


def adjacent_pairs(index: Index, terms: Terms, model: BM25, documents: Array) -> Array:
    """Score a few documents by BM25, with the query's pairs of adjacent words as its terms."""
    texts = (
        (part, own, part.segment.bounds(rows), part.segment.lengths[rows])
        for part, own, rows in index.by_part(documents)
    )
    return _by_pairs(index, terms, model, texts, len(documents))


def passage_pairs(index: Index, terms: Terms, model: BM25, passages: Array) -> Array:
    """Do the same for a few passages."""

    def texts() -> Iterator[_Texts]:
        for part, span in index.passages.by_part():
            own = np.flatnonzero((span.start <= passages) & (passages < span.stop))
            table, local = part.segment.inner, passages[own] - span.start
            yield part, own, table.tokens[local].take([0, 0, 1], axis=1), table.lengths[local]

    return _by_pairs(index, terms, model, texts(), len(passages))


def _by_pairs(
    index: Index, terms: Terms, model: BM25, texts: Iterable[_Texts], count: int
) -> Array:
    slots = np.searchsorted(terms.numbers, terms.sequence)
    is_pair = (terms.sequence[:-1] >= 0) & (terms.sequence[1:] >= 0)
    weights, scores = model.weights(index, terms), np.zeros(count)
    if not is_pair.any():
        return scores
    pairs = np.unique(slots[:-1][is_pair] * len(weights) + slots[1:][is_pair])
    pair_weights = (weights[pairs // len(weights)] + weights[pairs % len(weights)]) / 2
    wanted, (base, slope) = (terms.numbers, pairs, pair_weights), model.damping(index)
    for (segment, _, numbers), own, bounds, lengths in texts:
        scores[own] = _score_pairs(
            segment.as_terms, numbers, bounds, base + slope * lengths, *wanted
        )
    return scores


def _sum_over_postings(index: Index, terms: Array, weights: Array, model: BM25 | None) -> Array:
    """Score every document by some terms. Without a model, a count of c is worth 1 + log c."""
    title_weight, damping = (model.title_weight, model.damping(index)) if model else (1, (0.0, 0.0))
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
    bounds: Array,
    dampings: Array,
    terms: Array,
    pairs: Array,
    weights: Array,
) -> Array:
    tokens, _, form_terms = text
    for i in range(len(bounds)):
        prefetch(tokens, bounds[i, 0], bounds[i, 0] + _PREFETCHED_WORDS)
    slots = np.full(len(segment_terms), -1, np.int32)  # of each local term in the query
    for slot, term in enumerate(terms):
        local = local_term(segment_terms, term)
        if local >= 0:
            slots[local] = slot
    scores, counts = np.zeros(len(bounds)), np.zeros(len(pairs))
    for i in range(len(bounds)):
        for side in range(2):  # the title, and the text
            before, start = -1, bounds[i, side]
            for at in range(start, min(bounds[i, side + 1], start + _SCANNED_WORDS)):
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
