"""The classic tree, in which every pair may merge. fastcluster does the merging."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.base.progress import stage
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.graph.scorers import Scorer, Strip
from dendrosearch.clustering.tree.tree import pairs_from_linkage


class EveryPair(NamedTuple):
    distances: Array  # 2 - 2S, condensed
    size: int
    lowest: float  # the lowest similarity, or 0 if none is negative


def compare_every_pair(scorer: Scorer) -> EveryPair:
    size = scorer.size
    distances = np.empty(size * (size - 1) // 2)

    def store(strip: Strip) -> float:
        return _store(distances, size, *strip[:2], scorer.similarities(strip.scores))

    return EveryPair(distances, size, min(scorer.map_strips(store, "Comparing every pair")))


def merge_every_pair(pairs: EveryPair, linkage: str) -> tuple[Array, Array]:
    """Return the merges, as pairs of points, and their heights. This uses up the distances."""
    import fastcluster

    distances, size, lowest = pairs
    is_geometric = LINKAGES[linkage].is_geometric
    with stage("Merging"):
        if is_geometric:
            np.sqrt(distances, out=distances)
        method = "weighted" if linkage == "mcquitty" else linkage
        merges = np.empty((size - 1, 4))
        # `fastcluster.linkage` copies the distances, even when told that it need not keep them.
        fastcluster.linkage_wrap(size, distances, merges, fastcluster.mthidx[method])
    # Rescaling negative similarities into [0, 1] divides all distances alike.
    heights = merges[:, 2] / (1 - lowest) ** (0.5 if is_geometric else 1)
    return size - 1 - pairs_from_linkage(merges[:, :2].astype(np.int64)), heights


@kernel
def _store(distances: Array, size: int, first_row: int, first_column: int, strip: Array) -> float:
    """Fill in a condensed matrix, and return the lowest similarity, or 0 if none is negative.

    Strips hold the lower triangle and a condensed matrix the upper. Numbering the points backwards
    turns one into the other while keeping each row's entries together.
    """
    lowest = 0.0
    for i in range(len(strip)):
        row = first_row + i
        last = len(distances) - 1 - row * (row - 1) // 2 - first_column
        for j in range(min(strip.shape[1], row - first_column)):
            distances[last - j] = max(2 - 2 * strip[i, j], 0.0)
            lowest = min(lowest, strip[i, j])
    return lowest
