"""The partition on which many runs of k-means agree.

One run depends on its start, so the loss of a few items would reshuffle it. The points are first
gathered in a few hundred cells, on which dozens of runs cost less than one on the points would.
"""

from typing import NamedTuple, Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import even_spans
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.clustering.divisive.annealing import annealed
from dendrosearch.clustering.divisive.space import FITTED_ITEMS, lowest, sums_by, unit

CELLS, CELL_ROUNDS = 800, 2
RUNS, RUNS_AT_ONCE = 64, 16
STARTS, VOTING_ROUNDS = 16, 4
STEPS = 20


class Cells(NamedTuple):
    """Small groups of close points."""

    of_points: Array  # each point's cell
    sums: Array  # of each cell's points

    @classmethod
    def of(cls, points: Array, keys: Array) -> Self:
        sample = points[lowest(keys, FITTED_ITEMS)]
        centres = points[np.unique(keys, return_index=True)[1][:CELLS]]
        for _ in range(CELL_ROUNDS):
            centres = unit(sums_by(nearest(sample, centres), sample, len(centres)))
        used, cells = np.unique(nearest(points, centres), return_inverse=True)
        return cls(cells, sums_by(cells, points, len(used)))


def nearest(points: Array, centres: Array) -> Array:
    spans = even_spans(len(points), 1 + len(points) * len(centres) // 1_000_000)
    return np.concatenate(distribute(lambda at: (points[at] @ centres.T).argmax(axis=1), spans))


def agreed_parts(cells: Cells, k: int) -> Array:
    """Put each cell in one of k parts, with the cells that most runs put beside it.

    That is k-means again, on the runs' votes, from each of the best runs.
    """
    seeds = range(RUNS // RUNS_AT_ONCE)
    every = np.concatenate(distribute(lambda seed: runs(cells, k, RUNS_AT_ONCE, seed), seeds))
    votes, sizes = _marks(every, k).reshape(RUNS * k, -1), np.linalg.norm(cells.sums, axis=1)
    together = votes.T @ votes
    partitions = every[np.argsort(-cohesions(cells, every, k), kind="stable")[:STARTS]]
    for _ in range(VOTING_ROUNDS):
        members = _marks(partitions, k) * sizes
        pulls = (members.reshape(STARTS * k, -1) @ together).reshape(members.shape)
        lengths = np.sqrt((pulls * members).sum(axis=2, keepdims=True))
        partitions = (pulls / lengths.clip(1e-9)).argmax(axis=1)
    agreed: Array = partitions[lengths.sum(axis=1).argmax()]
    return agreed


def runs(cells: Cells, k: int, count: int, seed: int = 0) -> Array:
    """Run annealed spherical k-means from `count` starts at once. A row has each cell's part."""
    directions, rng = unit(cells.sums.copy()), np.random.default_rng(seed)
    starts = rng.random((count, len(directions))).argsort(axis=1)
    centres = directions[np.resize(starts.T, (k, count)).T]
    return annealed(directions, cells.sums, centres, STEPS)


def cohesions(cells: Cells, partitions: Array, k: int) -> Array:
    """Add up, for each partition, the cosines of the points with their parts' centres."""
    totals: Array = np.linalg.norm(_marks(partitions, k) @ cells.sums, axis=2).sum(axis=1)
    return totals


def _marks(partitions: Array, k: int) -> Array:
    """Mark each part's cells with ones, in an array of partitions by parts by cells."""
    marks: Array = (partitions[:, None, :] == np.arange(k)[:, None]).astype(np.float32)
    return marks
