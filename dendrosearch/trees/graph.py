"""The stored neighbour graph, which lists the nearest documents of each document."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dendrosearch.base.arrays import Array, Rows, transposed

# As a sum of squared cosines. A document that is like no other gives little to its nearest.
LEAST_ATTENTION = 0.15


@dataclass(frozen=True)
class Neighborhoods:
    chosen: Rows  # row d: the cosine similarity of d to each of its nearest documents
    choosers: Rows  # row d: the documents that chose d, and d's share of their attention

    @cached_property
    def popularity(self) -> Array:
        """How much attention each document gets, which is most in the thick of a topic."""
        offsets, _, shares = self.choosers
        sums = np.add.reduceat(np.append(shares, np.float32(0)), offsets[:-1])
        popularity: Array = np.where(np.diff(offsets) > 0, sums, 0) + np.float32(1e-3)
        return popularity

    def nearest(self, document: int, count: int) -> tuple[Array, Array]:
        """Return a document's nearest others and their cosines, the nearest first."""
        offsets, others, cosines = self.chosen
        edges = np.arange(offsets[document], offsets[document + 1])
        edges = edges[np.argsort(-cosines[edges], kind="stable")][:count]
        return others[edges], cosines[edges]


def neighborhoods_of(graph: Rows) -> Neighborhoods:
    return Neighborhoods(graph, transposed(_shares(graph), len(graph.offsets) - 1))


def _shares(chosen: Rows) -> Rows:
    owners = np.arange(len(chosen.offsets) - 1, dtype=np.int32).repeat(np.diff(chosen.offsets))
    squares = np.square(chosen.values)
    totals = np.bincount(owners, squares).clip(LEAST_ATTENTION).astype(np.float32)
    return chosen._replace(values=np.divide(squares, totals[owners], out=squares))
