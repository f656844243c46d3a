"""Putting first the documents that have a query's phrases and compounds as they were typed."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.selecting import best_first
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.interpreting import STOP_WEIGHT, Query
from dendrosearch.retrieval.query.phrases import Fit, PhraseMatches
from dendrosearch.retrieval.ranking.scoring import BM25

DEPTH = 50  # the top hits, among which a query's lesser phrases are sought


class PhraseHits(NamedTuple):
    found: PhraseMatches
    share: float
    stop_words: int


def find_phrases(query: Query, scores: Array, allowed: Array | None) -> list[PhraseHits]:
    top = scores[:0]
    if not all(wanted.is_sought_everywhere for wanted in query.phrases):
        top = best_first(scores if allowed is None else scores * allowed, DEPTH)
    return [
        PhraseHits(
            phrase.everywhere if is_sought_everywhere else phrase.among(top),
            share,
            sum(not word.stem for word in phrase.words),
        )
        for phrase, share, is_sought_everywhere in query.phrases
    ]


def add_stop_words(scores: Array, index: Index, phrases: list[PhraseHits], model: BM25) -> None:
    """Score each use of a phrase as a use of its stop words, which have no postings."""
    for (documents, counts, _, _), _, stop_words in phrases:
        if stop_words and len(documents):
            base, slope = model.damping(index)
            saturated = counts / (counts + base + slope * index.catalog.lengths[documents])
            scores[documents] += STOP_WEIGHT * stop_words * saturated


def put_first(scores: Array, phrases: list[PhraseHits]) -> None:
    """Lower the scores of documents that lack a phrase, below all others if it is the query."""
    for (documents, _, fits, _), share, _ in phrases:
        for fit in np.bincount(fits).nonzero()[0] if share else ():
            if fit < Fit.AS_TITLE or share == 1:
                _lower_others(scores, documents[fits >= fit], share**2)


def _lower_others(scores: Array, documents: Array, strength: float) -> None:
    own = scores[documents]
    scores[documents] = 0
    weakest, rival = 0.99 * own[own > 0].min(initial=np.inf), scores.max()
    if rival > weakest:
        scores *= np.float32((weakest / rival) ** strength)
    scores[documents] = own
