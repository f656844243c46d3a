"""Likely neighbours of dense unit vectors: the points in the cells that are nearest to them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows, offsets_of, transposed
from dendrosearch.base.blocks import Blocks, even_spans
from dendrosearch.clustering.graph.neighbors.exact import dense_pair_work
from dendrosearch.clustering.graph.neighbors.heaps import Heaps, offer_pairs, raise_floors
from dendrosearch.clustering.graph.points import scale_to_unit_rows

_PROBES = 4  # cells for each query, at an effort of 1
_SAMPLED_PER_CELL, _ROUNDS = 24, 6  # for k-means; better centres gain little
_BATCH = 256  # rows of a product that stays in the cache


@dataclass(frozen=True)
class CentroidSearch:
    centres: Array
    offsets: Array  # each cell's range of the members
    members: Array
    vectors: Blocks  # of the members in turn
    unrelated: float

    aim = 0.93  # the guess's recall

    @classmethod
    def of(cls, vectors: Blocks, unrelated: float) -> Self:
        size = vectors.shape[0]
        count = int(size**0.5)
        sample = vectors.take(np.arange(0, size, max(1, count // _SAMPLED_PER_CELL)))
        centres = _centres(sample, count)
        cells = _nearest(vectors, centres)
        members, sizes = np.argsort(cells, kind="stable"), np.bincount(cells, minlength=count)
        return cls(
            centres=centres[sizes > 0],
            offsets=offsets_of(sizes[sizes > 0]),
            members=members,
            vectors=vectors.select(members),
            unrelated=unrelated,
        )

    @property
    def work(self) -> float:
        """About what a point costs at an effort of 1, in additions of the exact search."""
        return 4 * _PROBES * len(self.centres) * dense_pair_work(self.vectors)

    def guess(self, heaps: Heaps, queries: Array, effort: float) -> None:
        count, n_cells = heaps.keys.shape[1], len(self.centres)
        probes = max(effort * _PROBES, effort * count / n_cells)
        chosen = Heaps.of(np.full(len(queries), -1), min(round(probes), n_cells), -np.inf)
        _offer(chosen, queries, np.arange(n_cells), self.centres)
        offsets, askers, _ = transposed(Rows.of(chosen.to_matrix(n_cells)), n_cells)
        for cell in np.flatnonzero(np.diff(offsets)):
            rows = askers[offsets[cell] : offsets[cell + 1]]
            in_cell = np.arange(*self.offsets[cell : cell + 2])
            asking = heaps.only(rows)
            _offer(asking, queries[rows], self.members[in_cell], self.vectors.take(in_cell))
            heaps.keys[rows], heaps.floors[rows] = asking.keys, asking.floors

    def improved(self, graph: Blocks, count: int) -> Blocks:
        return graph


def _offer(heaps: Heaps, queries: Array, points: Array, vectors: Array) -> None:
    others = Heaps.closed(points)
    for rows in _batches(len(queries)):
        scores, batch = queries[rows] @ vectors.T, heaps.only(rows)
        raise_floors(batch, scores)
        offer_pairs(batch, others, scores, len(points))


def _centres(sample: Array, count: int) -> Array:
    """Find centres by spherical k-means, whose sums have one order on any number of threads."""
    size, parts = len(sample), Blocks.of(sample)
    centres, ones = sample[:: size // count][:count], np.ones(size, np.float32)
    for _ in range(_ROUNDS):
        holds = sparse.csr_matrix((ones, (_nearest(parts, centres), range(size))), (count, size))
        centres = scale_to_unit_rows(holds @ sample)
    return centres


def _nearest(vectors: Blocks, centres: Array) -> Array:
    def of_part(part: Array, _: slice) -> Array:
        return np.concatenate([(part[rows] @ centres.T).argmax(1) for rows in _batches(len(part))])

    return np.concatenate(vectors.each(of_part))


def _batches(size: int) -> list[slice]:
    return even_spans(size, -(-size // _BATCH))
