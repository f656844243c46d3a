"""The cluster hypothesis as a ranker: documents like good hits are likely to be good hits too."""

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.tree.tree import Tree

LARGEST_CLUSTER = 100  # a larger one says little about any of its members


@kernel
def lift_neighbors(
    scores: Array, sources: Array, strengths: Array, choosers: Rows, weight: float
) -> None:
    """Add to each document the weighted mean strength of its nearest neighbours."""
    for source, strength in zip(sources, strengths):
        for edge in range(choosers.offsets[source], choosers.offsets[source + 1]):
            scores[choosers.columns[edge]] += weight * strength * choosers.values[edge]


@kernel
def lift_clusters(
    scores: Array, sources: Array, strengths: Array, tree: Tree, weight: float
) -> None:
    """Add to each document its best small cluster's strength, over the root of its size."""
    positions, tops = tree.starts[sources], sources.copy()
    for i, node in enumerate(sources):
        while tree.parents[node] >= 0 and tree.sizes[tree.parents[node]] <= LARGEST_CLUSTER:
            node = tops[i] = tree.parents[node]
    nodes, lifts = np.empty(LARGEST_CLUSTER, np.int32), np.empty(LARGEST_CLUSTER)
    sums = np.empty(LARGEST_CLUSTER + 1)  # of the strengths, along one top's leaves
    for i, top in enumerate(tops):
        start, size, is_done = tree.starts[top], tree.sizes[top], False
        sums[:] = 0
        for j in range(len(tops)):
            if tops[j] == top:
                sums[positions[j] - start + 1], is_done = strengths[j], is_done or j < i
        for at in range(size):
            sums[at + 1] += sums[at]
        nodes[0], lifts[0], waiting = top, 0, int(size > 1 and not is_done)
        while waiting:  # down from the top, carrying the best so far
            waiting -= 1
            node, lift = nodes[waiting], lifts[waiting]
            first, last = tree.starts[node], tree.starts[node] + tree.sizes[node]
            total = sums[last - start] - sums[first - start]
            if total == 0 or last == first + 1:
                for at in range(first, last):
                    scores[tree.order[at]] += weight * lift
                continue
            if not tree.is_join[node]:
                lift = max(lift, total / np.sqrt(tree.sizes[node]))
            for side in range(2):
                nodes[waiting], lifts[waiting] = tree.children[node, side], lift
                waiting += 1
