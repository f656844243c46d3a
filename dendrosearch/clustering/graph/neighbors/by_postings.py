"""Likely neighbours of sparse vectors with no negative entry.

The first guess is the points that share a query's heaviest features. The second is its neighbours'
neighbours. Every guess is then scored in full, so what is kept is true.
"""

from dataclasses import dataclass
from typing import Self

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Blocks, Matrix
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.clustering.graph.neighbors.candidates import Effort, candidates, heaviest_first
from dendrosearch.clustering.graph.neighbors.heaps import Heaps, offer_rows
from dendrosearch.clustering.graph.neighbors.pairs import pair_products

_REACH = 100  # at an effort of 1, for each feature of an average point
_CANDIDATES = 3  # at an effort of 1, for each neighbour that is wanted
_FEWEST_WANTED = 30  # fewer neighbours than this are no easier to find


@dataclass(frozen=True)
class PostingsSearch:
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
        found = candidates(heaps.points, queries, self.by_feature, queries[:, :0], spent)
        self._offer(heaps, queries, found)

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

    def _offer(self, heaps: Heaps, queries: Matrix, found: tuple[Array, Array]) -> None:
        offer_rows(heaps, pair_products(queries, *found, self.vectors))


def _wanted(heaps: Heaps) -> int:
    return max(int(heaps.keys.shape[1]), _FEWEST_WANTED)
