"""Each point's nearest neighbours, by scoring every pair."""

from dataclasses import dataclass
from functools import cached_property, reduce
from threading import RLock
from typing import Self

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Blocks, Matrix
from dendrosearch.base.parallel.workers import current_workers, distribute
from dendrosearch.clustering.graph.neighbors.heaps import (
    Heaps,
    offer_pairs,
    offer_rows,
    raise_floors,
)
from dendrosearch.clustering.graph.points import column_counts, has_negatives
from dendrosearch.clustering.graph.scorers import DENSE_SHARE, Scorer, Strip, products


def dense_pair_work(vectors: Blocks) -> float:
    """Estimate a dense pair's cost in sparse additions, each as slow as about 25 of BLAS's."""
    return 1 + vectors.shape[1] / 25


def nearest(scorer: Scorer, count: int) -> Blocks:
    """Find each point's best scores. Threads share the heaps, so each pair is scored once."""
    heaps = Heaps.of(slice(scorer.size), count, scorer.unrelated)
    locks = [RLock() for _ in scorer.blocks]

    def keep_best(strip: Strip) -> None:
        scores, rows = strip.scores.astype(np.float32, copy=False), heaps.only(strip.rows)
        row_block, column_block = (first // scorer.block_size for first in strip[:2])
        with locks[row_block], locks[column_block]:
            if row_block == column_block:
                raise_floors(rows, scores)
            diagonal = strip.first_row - strip.first_column
            offer_pairs(rows, heaps.only(strip.columns), scores, diagonal)

    for _ in scorer.map_strips(keep_best, "Finding neighbours"):
        pass
    return Blocks.of(heaps.to_matrix(scorer.size))


@dataclass(frozen=True)
class ExactSearch:
    """An exact search for neighbours, by the dot products of vectors that are in blocks."""

    vectors: Blocks
    is_signed: bool
    frequencies: Array | None  # if they are sparse, how many have each feature

    @classmethod
    def of(cls, vectors: Blocks) -> Self:
        def survey(part: Matrix, _: slice) -> tuple[bool, Array | None]:
            return has_negatives(part), None if vectors.is_dense else column_counts(part)

        signs, counts = zip(*vectors.each(survey))
        return cls(vectors, any(signs), None if vectors.is_dense else reduce(np.add, counts))

    @property
    def unrelated(self) -> float:
        return -np.inf if self.is_signed else 0.0

    @cached_property
    def work(self) -> float:
        """About how many additions the whole graph takes."""
        size = self.vectors.shape[0]
        if self.frequencies is None:
            return size**2 / 2 * dense_pair_work(self.vectors)
        return (size**2 + float(np.square(self.frequencies, dtype=np.float64).sum())) / 2

    def graph(self, count: int) -> Blocks:
        if current_workers().share_memory:
            return nearest(products(self.vectors.joined()), count)

        def against_all(part: Matrix, span: slice) -> Matrix:
            heaps = self._offered(part, span, count, range(len(self.vectors.parts)))
            return heaps.to_matrix(self.vectors.shape[0])

        return Blocks(self.vectors.each(against_all, "Finding neighbours"))

    def rows(self, queries: Matrix, points: Array, count: int) -> Matrix:
        """Find the graph's rows for a few points."""
        size, heaps = self.vectors.shape[0], Heaps.of(points, count, self.unrelated)

        def against(block: int) -> Matrix:
            return self._offered(queries, points, count, range(block, block + 1)).to_matrix(size)

        for best in distribute(against, range(len(self.vectors.parts))):
            offer_rows(heaps, Rows.of(best))
        return heaps.to_matrix(size)

    def _offered(self, queries: Matrix, points: Array | slice, count: int, blocks: range) -> Heaps:
        common = DENSE_SHARE * self.vectors.shape[0]
        is_dense = None if self.frequencies is None else self.frequencies > common
        scorer, heaps = products(queries, is_dense), Heaps.of(points, count, self.unrelated)
        for block in blocks:
            others = Heaps.closed(self.vectors.spans[block])
            for strip in scorer.strips_of(self.vectors.parts[block]):
                rows, columns = others.only(strip.rows), heaps.only(strip.columns)
                offer_pairs(rows, columns, strip.scores, scorer.size)
        return heaps
