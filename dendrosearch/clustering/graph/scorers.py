"""Scoring every pair of points, a small strip at a time, so that no n × n array is needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Matrix
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.threads import Result, in_parallel
from dendrosearch.base.progress import stage
from dendrosearch.clustering.graph.points import column_counts, has_negatives, squared_norms

MAX_BLOCK_SIZE = 3200  # a row of scores against one block stays in the first-level cache
MIN_BLOCK_SIZE = 512  # a narrower strip costs more to start than to fill
MIN_BLOCKS = 6  # enough tiles to share out, and little of them wasted on the diagonal
STRIP_SIZE = 64
DENSE_SHARE = 0.1  # from here on, a vector pass over a column beats visiting its entries

_libraries = cache(ThreadpoolController)


def serial_blas() -> AbstractContextManager[object]:
    """Keep BLAS to one thread, which leaves the cores to ours and its sums in one order."""
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit


class Strip(NamedTuple):
    """The scores of a few rows against a block of columns."""

    first_row: int
    first_column: int
    scores: Array

    @property
    def rows(self) -> slice:
        return slice(self.first_row, self.first_row + self.scores.shape[0])

    @property
    def columns(self) -> slice:
        return slice(self.first_column, self.first_column + self.scores.shape[1])

    def lower(self) -> Array:
        """Return the scores with NaN from the diagonal on, so that no pair counts twice."""
        diagonal = range(self.first_row - self.first_column, self.scores.shape[1])
        for scores, column in zip(self.scores, diagonal):
            scores[column:] = np.nan
        return self.scores


class Scorer(ABC):
    """A way to score pairs of points, by a number that rises with their similarity."""

    def __init__(self, size: int, is_signed: bool) -> None:
        self.size = size
        self.is_signed = is_signed  # whether a similarity can be negative
        self.block_size = max(MIN_BLOCK_SIZE, min(MAX_BLOCK_SIZE, -(-size // MIN_BLOCKS)))
        self.blocks = _slices(0, size, self.block_size)

    @abstractmethod
    def scores(self, rows: slice, block: int) -> Array: ...

    def similarities(self, scores: Array) -> Array:
        return scores

    @property
    def unrelated(self) -> float:
        """The score that a neighbour must beat."""
        return -np.inf if self.is_signed else 0.0

    def map_strips(self, visit: Callable[[Strip], Result], description: str) -> Iterator[Result]:
        """Show `visit` strips that cover the lower triangle, on every core."""
        count = len(self.blocks)
        # In this order, tiles that run at the same time seldom share a block.
        tiles = [(block + gap, block) for gap in range(count) for block in range(count - gap)]

        def visit_tile(tile: tuple[int, int]) -> list[Result]:
            rows, first_column = self.blocks[tile[0]], self.blocks[tile[1]].start
            return [
                visit(Strip(strip.start, first_column, self.scores(strip, tile[1])))
                for strip in _slices(rows.start, rows.stop, STRIP_SIZE)
            ]

        with stage(description, len(tiles)) as advance, serial_blas():
            for results in in_parallel(visit_tile, tiles):
                yield from results
                advance(1)


class Products(Scorer):
    """A scorer by dot products, which can also score other vectors against its points."""

    @abstractmethod
    def strips_of(self, others: Matrix) -> Iterator[Strip]:
        """Yield strips that cover every pair of one of the others, as a row, and a point."""


class DenseProducts(Products):
    def __init__(self, vectors: Array) -> None:
        super().__init__(len(vectors), has_negatives(vectors))
        self._vectors = vectors

    def scores(self, rows: slice, block: int) -> Array:
        products: Array = self._vectors[rows] @ self._vectors[self.blocks[block]].T
        return products

    def strips_of(self, others: Array) -> Iterator[Strip]:
        for block in self.blocks:
            for rows in _slices(0, len(others), STRIP_SIZE):
                yield Strip(rows.start, block.start, others[rows] @ self._vectors[block].T)


class _Block(NamedTuple):
    """A block of points by feature: common features as dense rows, and the rest as postings."""

    dense: Array
    postings: Rows


class SparseProducts(Products):
    def __init__(self, vectors: Any, is_dense: Array | None = None) -> None:
        """Invert the vectors. Scorers that share an `is_dense` agree to the last bit."""
        super().__init__(vectors.shape[0], has_negatives(vectors))
        self._rows = Rows.of(vectors)
        if is_dense is None:
            is_dense = column_counts(vectors) > DENSE_SHARE * self.size
        self._dense_rows = np.where(is_dense, np.cumsum(is_dense) - 1, -1).astype(np.int32)

        def invert(block: slice) -> _Block:
            by_feature = vectors[block].T.tocsr()
            points = by_feature.indices.astype(np.uint16)
            postings = Rows(by_feature.indptr.astype(np.uint32), points, by_feature.data)
            return _Block(by_feature[is_dense].toarray(), postings)

        self._inverted = list(in_parallel(invert, self.blocks))

    def scores(self, rows: slice, block: int) -> Array:
        return _products(self._rows, rows.start, rows.stop, self._dense_rows, self._inverted[block])

    def strips_of(self, others: Any) -> Iterator[Strip]:
        rows = Rows.of(others)
        for block, inverted in zip(self.blocks, self._inverted):
            for strip in _slices(0, others.shape[0], STRIP_SIZE):
                scores = _products(rows, strip.start, strip.stop, self._dense_rows, inverted)
                yield Strip(strip.start, block.start, scores)

    def scores_of(self, others: Any) -> Iterator[Array]:
        """Yield the products of each of some other vectors with every point."""
        rows = Rows.of(others)
        for strip in _slices(0, others.shape[0], 8):  # so few whole rows stay in the cache
            ends = strip.start, strip.stop
            parts = [_products(rows, *ends, self._dense_rows, block) for block in self._inverted]
            yield from np.hstack(parts)


class Gaussian(Scorer):
    """A scorer by minus the squared distance, since a small gamma rounds similarities to 1."""

    def __init__(self, vectors: Matrix, gamma: float | None) -> None:
        super().__init__(vectors.shape[0], is_signed=False)
        if not sparse.issparse(vectors):
            vectors = vectors - vectors.mean(axis=0)  # far from the origin, the norms would cancel
        self._products, self._norms = products(vectors), squared_norms(vectors)
        # With large values, 1 / the number of features would round every similarity to 0.
        variance = self._norms.mean() - np.square(vectors.mean(axis=0)).sum()
        self._gamma = gamma or 1 / max(vectors.shape[1], float(variance))

    def scores(self, rows: slice, block: int) -> Array:
        norms = self._norms[rows, None] + self._norms[self.blocks[block]]
        scores: Array = np.minimum(2 * self._products.scores(rows, block) - norms, 0)
        return scores

    def similarities(self, scores: Array) -> Array:
        similarities: Array = np.exp(self._gamma * scores)
        return similarities

    @property
    def unrelated(self) -> float:
        return -np.inf


class Precomputed(Scorer):
    def __init__(self, similarities: Array) -> None:
        super().__init__(len(similarities), has_negatives(similarities))
        self._matrix = similarities

    def scores(self, rows: slice, block: int) -> Array:
        columns = self.blocks[block]
        mean: Array = (self._matrix[rows, columns] + self._matrix[columns, rows].T) / 2
        return np.ascontiguousarray(mean)


def products(vectors: Matrix, is_dense: Array | None = None) -> Products:
    return SparseProducts(vectors, is_dense) if sparse.issparse(vectors) else DenseProducts(vectors)


def _slices(start: int, stop: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


@kernel
def _products(rows: Rows, start: int, stop: int, dense_rows: Array, block: _Block) -> Array:
    """Compute the dot products of some rows with a block.

    Each sum runs over the rare features and then the common ones, in column order, so a pair's
    score is the same to the last bit whichever of the two is the row.
    """
    dense, (offsets, points, values) = block
    scores = np.zeros((stop - start, dense.shape[1]), values.dtype)
    room = rows.offsets[stop] - rows.offsets[start] + 4
    spans, rare_weights = np.empty((room, 2), np.uint32), np.empty(room, values.dtype)
    common, common_weights = np.empty(room, np.uint32), np.empty(room, values.dtype)
    for row in range(start, stop):
        # Look every feature up first, without a branch, so that the cache misses overlap.
        n_rare = n_common = 0
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            feature = rows.columns[entry]
            spans[n_rare, 0], spans[n_rare, 1] = offsets[feature], offsets[feature + 1]
            common[n_common] = dense_rows[feature]
            rare_weights[n_rare] = common_weights[n_common] = rows.values[entry]
            n_rare += (dense_rows[feature] < 0) & (spans[n_rare, 0] < spans[n_rare, 1])
            n_common += dense_rows[feature] >= 0

        sums = scores[row - start]
        for i in range(n_rare):
            weight = rare_weights[i]
            for posting in range(spans[i, 0], spans[i, 1]):
                sums[points[posting]] += weight * values[posting]
        for i in range(n_common, n_common + 3):
            common[i] = common_weights[i] = 0
        for i in range(0, n_common, 4):  # four features for each pass over the sums
            a, b, c, d = common[i], common[i + 1], common[i + 2], common[i + 3]
            wa, wb, wc, wd = common_weights[i : i + 4]
            for j in range(len(sums)):
                partial = sums[j] + wa * dense[a, j] + wb * dense[b, j]
                sums[j] = partial + wc * dense[c, j] + wd * dense[d, j]
    return scores
