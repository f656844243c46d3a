"""Scoring documents by how near their embeddings are to the query's."""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import ModelError
from dendrosearch.base.selecting import best_first
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.semantic.embeddings import Embeddings
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.query.terms import UNKNOWN

FEEDBACK_DEPTH = 10  # the hits that stand in for a query that cannot be embedded
RAREST_WORDS, ONE_USE = 4, 0.45  # the latter is BM25's share of a term's idf for a count of 1
LEAST_LEAD = 0.2  # of the best cosine over the mean, if no word of the query vouches for it


def by_meaning(embeddings: Embeddings, query: Query, words: Array) -> tuple[Array, Array]:
    """Score documents and passages by their cosines alone. `words` are the scores by words."""
    vector = _own_vector(embeddings, query)
    return embeddings.all_cosines(_centre(embeddings, words) if vector is None else vector)


def with_meaning(
    index: Index, query: Query, words: Array, passages: Array, allowed: Array | None, share: float
) -> tuple[Array, Array]:
    """Give the cosines a `share` of the score of each document and each passage.

    They count from their mean to their best, since each model has a range of its own.
    """
    cosines, of_passages = by_meaning(index.required_embeddings(), query, words)
    mean = np.append(cosines, of_passages).mean()
    leads = (cosines - mean).clip(0) * (1 if allowed is None else allowed)
    if query.vector is None and not words.any() and leads.max() < LEAST_LEAD:
        return words, passages
    best_words, best_lead = (
        max(words.max(), _fair_score(index, query), np.float32(1e-9)),
        leads.max(),
    )

    def blend(by_words: Array, own_leads: Array) -> Array:
        scores: Array = (1 - share) * (by_words / best_words) + share * (
            own_leads / (best_lead or 1)
        )
        return scores

    return blend(words, leads), blend(passages, (of_passages - mean).clip(0))


def _fair_score(index: Index, query: Query) -> np.float32:
    """The score for using each of a query's rarest few words once. A lower best match is poor."""
    terms = query.terms.sequence
    idf = index.passages.idf if index.passages else index.bm25_idf
    rarities = np.where(terms == UNKNOWN, np.log1p(2 * len(index)), idf[terms])
    return np.float32(ONE_USE * np.sort(rarities)[-RAREST_WORDS:].sum())


def _own_vector(embeddings: Embeddings, query: Query) -> Array | None:
    """The query's embedding; None without a model, or with operators, which it would misread."""
    if query.vector is not None or not embeddings.semantics.model:
        return query.vector
    if query.matches is not None or len(query.terms.sequence) == 0:
        return None
    try:
        return embeddings.semantics.encoder().embed(query.text, is_query=True)
    except ModelError as error:
        raise ModelError(f"{error} To search without it, choose the lexical ranker.") from error


def _centre(embeddings: Embeddings, scores: Array) -> Array:
    """The mean embedding of the top hits, in which the weak ones count for little."""
    top = best_first(scores, FEEDBACK_DEPTH)
    centre: Array = (scores[top] / scores[top[:1]]) ** 4 @ embeddings.vectors(top)
    return centre / (np.linalg.norm(centre) or 1)
