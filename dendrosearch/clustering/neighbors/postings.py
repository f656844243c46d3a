"""Likely neighbours of sparse vectors with no negative entry.

The first guess is the points that share a query's heaviest features. The second is its neighbours'
neighbours. Every guess is then scored in full, so what is kept is true.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Blocks, Entries, Matrix, by_block, spans_between
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch
from dendrosearch.base.workers import distribute
from dendrosearch.clustering.neighbors.candidates import Effort, candidates, heaviest_first
from dendrosearch.clustering.neighbors.heaps import Heaps, offer_rows

_REACH = 100  # at an effort of 1, for each feature of an average point
_CANDIDATES = 3  # at an effort of 1, for each neighbour that is wanted
_FEWEST_WANTED = 30  # fewer neighbours than this are no easier to find
_LOOK_AHEAD = 8  # pairs; waiting for their rows would otherwise take half the time


@dataclass(frozen=True)
class Postings:
    vectors: Blocks
    by_feature: Blocks

    aim = 0.8  # the first guess's recall, which the second takes to about 0.9

    @classmethod
    def of(cls, vectors: Blocks) -> Self:
        return cls(vectors, vectors.transposed(then=lambda part, _: heaviest_first(part)))

    @property
    def work(self) -> float:
        """About what a point costs at an effort of 1, in additions of the exact search."""
        return 50_000 + 500 * self.vectors.nnz / self.vectors.shape[0]

    def guess(self, heaps: Heaps, queries: Matrix, effort: float) -> None:
        reach = effort * _REACH * self.vectors.nnz / self.vectors.shape[0]
        spent = Effort(reach, round(effort**0.5 * _CANDIDATES * _wanted(heaps)))
        self._offer(
            heaps,
            queries,
            candidates(heaps.points, queries, self.by_feature, queries[:, :0], spent),
        )

    def improved(self, graph: Blocks, count: int) -> Blocks:
        def with_choosers(choosers: Matrix, block: int) -> Matrix:
            return choosers.maximum(graph.parts[block])

        around = graph.transposed(graph.spans, with_choosers)
        lists = around.map(heaviest_first)

        def improve(block: int) -> Matrix:
            near, heaps = around.parts[block], Heaps.of(graph.spans[block], count, 0)
            offer_rows(heaps, Rows.of(near))
            spent = Effort(_wanted(heaps) ** 2.0 * 1.5, _CANDIDATES * _wanted(heaps))
            found = candidates(heaps.points, near, lists, near, spent)
            self._offer(heaps, self.vectors.parts[block], found)
            return heaps.to_matrix(graph.shape[1])

        return Blocks(distribute(improve, range(len(graph.parts)), "Improving neighbours"))

    def _offer(self, heaps: Heaps, queries: Matrix, found: Rows) -> None:
        """Score each query's candidates, with one block of them at hand at a time."""
        rows, (pairs, cuts) = Rows.of(queries), by_block(found, 0, self.vectors.starts)
        products = np.empty(len(found.values), np.float32)
        for part, span in zip(self.vectors.parts, spans_between(cuts)):
            own = pairs.only(span)
            products[own.values] = _products(rows, Rows.of(part), own, part.shape[1])
        offer_rows(heaps, found._replace(values=products))


def _wanted(heaps: Heaps) -> int:
    return max(int(heaps.keys.shape[1]), _FEWEST_WANTED)


@kernel
def _products(queries: Rows, block: Rows, pairs: Entries, width: int) -> Array:
    offsets, columns, values = block
    starts, stops = offsets[pairs.columns], offsets[pairs.columns + 1]
    spread, products = np.zeros(width, np.float32), np.empty(len(starts), np.float32)
    pair = 0
    while pair < len(products):
        query = pairs.rows[pair]
        own = range(np.uint64(queries.offsets[query]), np.uint64(queries.offsets[query + 1]))
        for entry in own:
            spread[np.uint32(queries.columns[entry])] = queries.values[entry]
        while pair < len(products) and pairs.rows[pair] == query:
            later = min(pair + _LOOK_AHEAD, len(products) - 1)
            prefetch(columns, starts[later], stops[later])
            prefetch(values, starts[later], stops[later])
            products[pair] = _dot(spread, columns, values, starts[pair], stops[pair])
            pair += 1
        for entry in own:
            spread[np.uint32(queries.columns[entry])] = 0
    return products


@kernel
def _dot(spread: Array, columns: Array, values: Array, start: int, stop: int) -> np.float32:
    """In four sums, so that no addition waits for the one before."""

    def product(entry: int) -> np.float32:
        return np.float32(spread[np.uint32(columns[np.uint64(entry)])] * values[np.uint64(entry)])

    a = b = c = d = np.float32(0)
    while start + 4 <= stop:
        a, b = a + product(start), b + product(start + 1)
        c, d = c + product(start + 2), d + product(start + 3)
        start += 4
    for entry in range(start, stop):
        a += product(entry)
    return a + b + c + d
