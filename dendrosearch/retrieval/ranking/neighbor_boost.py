"""The cluster hypothesis as a ranker: documents like good hits are likely to be good hits too."""

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch
from dendrosearch.clustering.tree.tree import Tree

LARGEST_CLUSTER = 100  # a larger one says little about any of its members


@kernel
def lift_neighbors(
    scores: Array, sources: Array, strengths: Array, choosers: Rows, weight: float
) -> None:
    """Add to each document the weighted mean strength of its nearest neighbours."""
    starts, stops = np.empty(len(sources), np.int64), choosers.offsets[1:]
    for i, source in enumerate(sources):
        starts[i] = choosers.offsets[source]
        prefetch(choosers.columns, starts[i], stops[source])
        prefetch(choosers.values, starts[i], stops[source])
    for i, source in enumerate(sources):
        lift = weight * strengths[i]
        for edge in range(np.uint64(starts[i]), np.uint64(stops[source])):
            scores[np.uint32(choosers.columns[edge])] += lift * choosers.values[edge]


@kernel
def lift_clusters(
    scores: Array, sources: Array, strengths: Array, tree: Tree, weight: float
) -> None:
    """Add to each document its best small cluster's strength, over the root of its size."""
    positions, tops, is_climbing = tree.starts[sources], sources.copy(), True
    while is_climbing:  # all in step, so that their waits for memory overlap
        is_climbing = False
        for i, node in enumerate(tops):
            parent = tree.parents[node]
            is_small = (parent >= 0) & (tree.sizes[parent] <= LARGEST_CLUSTER)
            tops[i], is_climbing = parent if is_small else node, is_climbing | is_small
    nodes, lifts = np.empty(LARGEST_CLUSTER, np.int32), np.empty(LARGEST_CLUSTER)
    sums = np.empty(LARGEST_CLUSTER + 1)  # of the strengths, along one top's leaves
    for i, top in enumerate(tops):
        start, size, is_done = tree.starts[top], tree.sizes[top], False
        for j in range(i):
            is_done |= tops[j] == top
        if is_done or size == 1:
            continue
        sums[:] = 0
        for j in range(i, len(tops)):
            if tops[j] == top:
                sums[positions[j] - start + 1] = strengths[j]
        for at in range(size):
            sums[at + 1] += sums[at]
        nodes[0], lifts[0], waiting = top, 0, 1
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
