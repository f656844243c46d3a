"""Scoring documents by how near their embeddings are to the query's."""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import ModelError
from dendrosearch.base.selecting import best_first, of_highest
from dendrosearch.indexer.semantic.embeddings import Embeddings
from dendrosearch.retrieval.query.interpreting import Query

MEANING = 0.45  # its share of a score
FEEDBACK_DEPTH = 10  # the hits that stand in for a query that cannot be embedded
LEAST_LEAD = 0.2  # of the best cosine over the mean, if no word of the query vouches for it


def by_meaning(embeddings: Embeddings, query: Query, words: Array) -> Array:
    """The cosines alone. `words` are the documents' scores by the query's words."""
    vector = _own_vector(embeddings, query)
    return embeddings.cosines(_centre(embeddings, words) if vector is None else vector)


def with_meaning(
    embeddings: Embeddings, query: Query, words: Array, allowed: Array | None
) -> Array:
    """Cosines count from their mean to their best, since each model has a range of its own."""
    leads = by_meaning(embeddings, query, words)
    leads = (leads - leads.mean()).clip(0) * (1 if allowed is None else allowed)
    if query.vector is None and not words.any() and leads.max() < LEAST_LEAD:
        return words
    scores: Array = (1 - MEANING) * of_highest(words) + MEANING * of_highest(leads)
    return scores


def _own_vector(embeddings: Embeddings, query: Query) -> Array | None:
    """None if there is no model, or if the text has operators, which it would read as words."""
    if query.vector is not None or not embeddings.semantics.model:
        return query.vector
    if query.matches is not None or len(query.terms.sequence) == 0:
        return None
    try:
        return embeddings.semantics.encoder().embed(query.text)
    except ModelError as error:
        raise ModelError(f"{error} To search without it, choose the lexical ranker.") from error


def _centre(embeddings: Embeddings, scores: Array) -> Array:
    """Of the top hits, with the weak ones counting for little."""
    top = best_first(scores, FEEDBACK_DEPTH)
    centre: Array = (scores[top] / scores[top[:1]]) ** 4 @ embeddings.vectors(top)
    return centre / (np.linalg.norm(centre) or 1)
