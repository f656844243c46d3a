"""Scoring every document by how likely it is to be relevant, given a query and some marks.

The model is a ridge regression on the documents' terms, their embeddings and the query's score.
With so few marks and so many terms, a linear SVM gives nearly the same order, and takes longer.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, normalize
from dendrosearch.base.selecting import of_highest
from dendrosearch.indexer.index import Index
from dendrosearch.trees.graph import Neighborhoods

SAMPLED_EMBEDDINGS = 1000


class ReviewWeights(NamedTuple):
    fit: float = 0.6  # how closely the model follows the marks, as twice an SVM's C
    balance: float = 30  # all the relevant marks, against all the others
    rarity: float = 0.7  # the power of a term's idf
    query: float = 0.3  # its score, against all of a document's terms
    meaning: float = 0.5  # a document's embedding, likewise
    neighbors: float = 0.15  # their share of a document's score
    rejected: float = 0.3  # the most of its score that a hit loses for being like rejected ones


@dataclass(frozen=True)
class RelevanceModel:
    """What learning needs of a snapshot. It keeps no marks, so threads and reviews can share it."""

    index: Index
    neighborhoods: Neighborhoods | None
    weights: ReviewWeights = ReviewWeights()  # noqa: RUF009 (it cannot change)

    def scores(self, by_query: Array, documents: Array, is_relevant: Array) -> Array:
        """Give each document a positive score, or 0 if nothing speaks for it yet."""
        by_query = of_highest(by_query)
        if not is_relevant.any():  # a model of these would only seek what is furthest from them
            centre = np.ones(len(documents), np.float32) @ self._vectors[documents]
            return by_query * (1 - self.weights.rejected * of_highest(self._vectors @ centre))
        scores = self._learnt(by_query, documents, is_relevant)
        scores -= scores.mean()
        if self.neighborhoods:
            share = self.weights.neighbors
            scores = (1 - share) * scores + share * (self._attention @ scores)
        positive: Array = np.logaddexp(0, scores / (scores.std() or 1))
        return positive

    def _learnt(self, by_query: Array, documents: Array, is_relevant: Array) -> Array:
        weights, embeddings = self.weights, self.index.embeddings
        # Each kind of feature of the marked documents, with its weight.
        words = self._vectors[documents]
        query, bias = by_query[documents, None], np.ones((len(documents), 1), np.float32)
        features = [(words, 1.0), (query, weights.query), (bias, 1.0)]
        if embeddings:
            features.append((embeddings.vectors(documents), weights.meaning / self._spread))
        votes = _solve(features, is_relevant, weights)
        of_words, of_query, _, *of_meaning = (scale * (votes @ own) for own, scale in features)
        scores: Array = self._vectors @ of_words + of_query * by_query
        if embeddings and (length := np.linalg.norm(of_meaning[0])):
            scores += length * embeddings.cosines(of_meaning[0] / length)
        return scores

    @cached_property
    def _vectors(self) -> Any:
        """Unit rows that keep the common terms and the numbers, which clustering drops.

        What a reviewer wants is often a kind of study, and those show it.
        """
        terms = np.flatnonzero(self.index.catalog.frequencies > 1)
        vectors = self.index.term_counts(terms, title_weight=2)
        rarities = self.index.idf[terms] ** np.float32(self.weights.rarity)
        vectors.data = (1 + np.log(vectors.data)) * rarities[vectors.indices]
        normalize(Rows.of(vectors))
        return vectors

    @cached_property
    def _attention(self) -> Any:
        """Row d has the share of each neighbour in d's attention."""
        assert self.neighborhoods
        return self.neighborhoods.choosers.to_scipy(len(self.index)).T

    @cached_property
    def _spread(self) -> float:
        """The embeddings' variance, since some models keep all texts close together."""
        size = len(self.index)
        sample = np.arange(0, size, size // SAMPLED_EMBEDDINGS + 1)
        return float(self.index.required_embeddings().vectors(sample).var(axis=0).sum()) or 1.0


def _solve(features: list[tuple[Any, float]], is_relevant: Array, weights: ReviewWeights) -> Array:
    """Find each mark's vote in a weighted ridge regression, by conjugate gradients on its dual."""
    from scipy.sparse.linalg import LinearOperator, cg

    size, relevant = len(is_relevant), int(is_relevant.sum())
    costs = np.where(is_relevant, weights.balance / relevant, 1 / max(size - relevant, 1))
    roots = np.sqrt(weights.fit * size * costs / costs.sum())
    parts = [(own, own.T, scale) for own, scale in features]

    def times(vector: Array) -> Array:
        votes = (roots * vector).astype(np.float32)
        products = [scale * (own @ (turned @ votes)) for own, turned, scale in parts]
        result: Array = vector + roots * sum(products)
        return result

    targets = roots * np.where(is_relevant, 1, -1)
    solution, _ = cg(LinearOperator((size, size), times, dtype=float), targets, rtol=1e-4)
    votes: Array = (roots * solution).astype(np.float32)
    return votes
