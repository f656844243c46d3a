"""The fuzzy overlap of two sets whose items are more or less alike.

    overlap(l, m) = Σ_i Σ_j min(μ_li, μ_mj) · likeness(i, j)

Only the pairs that some likeness connects are ever visited.
"""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Matrix, even_spans, stacked
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.clustering.graph.neighbors.heaps import Heaps, offer


class FuzzySets(NamedTuple):
    members: Rows  # a row of memberships for each set
    holders: Rows  # the same, with a row for each item
    likeness: Rows  # between items, with its diagonal


def similarities(top: int, first: FuzzySets, second: FuzzySets | None = None) -> Matrix:
    """Make a matrix with a unit diagonal and each set's `top` highest overlaps, scaled to it.

    If the same sets have members of a `second` kind, the lesser of the two overlaps counts.
    """
    from scipy import sparse

    size = len(first.members.offsets) - 1
    diagonal = np.min([_self_overlaps(sets) for sets in (first, second) if sets], axis=0)
    scales = np.divide(1, np.sqrt(diagonal), out=np.zeros_like(diagonal), where=diagonal > 0)

    def best(span: slice) -> Matrix:
        heaps = Heaps.of(span, max(1, min(top, size - 1)), 0)
        _offer_overlaps(heaps, scales, first, second or first, second is not None)
        return heaps.to_matrix(size)

    others = stacked(list(in_parallel(best, even_spans(size))))
    return others + sparse.identity(size, np.float32, "csr")


@kernel
def _self_overlaps(sets: FuzzySets) -> Array:
    (offsets, items, degrees), holders, likeness = sets
    overlaps, spread = np.zeros(len(offsets) - 1), np.zeros(len(holders.offsets) - 1, np.float32)
    for row in range(len(overlaps)):
        entries = range(offsets[row], offsets[row + 1])
        for entry in entries:
            spread[items[entry]] = degrees[entry]
        for entry in entries:
            for link in range(likeness.offsets[items[entry]], likeness.offsets[items[entry] + 1]):
                shared = min(degrees[entry], spread[likeness.columns[link]])
                overlaps[row] += shared * likeness.values[link]
        for entry in entries:
            spread[items[entry]] = 0
    return overlaps


@kernel
def _offer_overlaps(
    heaps: Heaps, scales: Array, first: FuzzySets, second: FuzzySets, has_second: bool
) -> None:
    points, keys, floors = heaps
    sums, met = np.zeros((2, len(scales)), np.float32), np.empty((2, len(scales) + 1), np.uint32)
    for i, row in enumerate(points):
        n_first = _add_overlaps(first, row, sums[0], met[0])
        n_second = _add_overlaps(second, row, sums[1], met[1]) if has_second else 0
        for other in met[0, :n_first]:
            overlap = min(sums[0, other], sums[1, other]) if has_second else sums[0, other]
            similarity = np.float32(min(overlap * scales[row] * scales[other], 1))
            if similarity >= floors[i] and other != row:
                offer(keys, floors, i, similarity, other)
            sums[0, other] = 0
        for other in met[1, :n_second]:
            sums[1, other] = 0


@kernel
def _add_overlaps(sets: FuzzySets, row: int, sums: Array, met: Array) -> int:
    """Add one set's overlap with every other to `sums`. Return how many it has `met`."""
    members, (offsets, holders, degrees), likeness = sets
    n = 0
    for entry in range(members.offsets[row], members.offsets[row + 1]):
        item, degree = members.columns[entry], members.values[entry]
        for link in range(likeness.offsets[item], likeness.offsets[item + 1]):
            like, weight = likeness.columns[link], likeness.values[link]
            for at in range(np.uint64(offsets[like]), np.uint64(offsets[like + 1])):
                other = np.uint32(holders[at])
                if sums[other] == 0:
                    met[n], n = other, n + 1
                sums[other] += max(min(degree, degrees[at]) * weight, np.float32(1e-30))
    return n
