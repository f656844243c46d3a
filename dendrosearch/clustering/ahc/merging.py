"""Agglomeration on a sparse graph: always merge the best linked pair, until no link is left.

Each edge is watched by whichever of its clusters changed last, and each cluster has its best
watched edge in one heap. An entry is checked only when it comes to the top. This is exact for all
seven linkages, including those whose merges can get better as they go.
"""

from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.ahc import contraction
from dendrosearch.clustering.ahc.contraction import DEAD, NONE, Clusters, Edges
from dendrosearch.clustering.ahc.linkages import Linkage, criterion

HUB_DEGREE = 512


class Merges(NamedTuple):
    pairs: Array  # the point that names the merged cluster, and the one that named its other part
    criteria: Array


@kernel
def merge_linked(graph: Edges, sizes: Array, linkage: Linkage, hub_degree: int) -> Merges:
    n = len(sizes)
    clusters = contraction.singletons(graph, sizes)
    changed_at = np.arange(-n, 0)
    pairs, criteria = np.empty((n, 2), np.int64), np.empty(n)
    step = 0
    heap = [_proposal(clusters, linkage, changed_at, k, step) for k in range(n)]
    heapify(heap)
    while heap:
        cost, k, l, made_at = heappop(heap)
        if l == NONE or changed_at[k] >= made_at:
            continue
        if changed_at[l] < made_at:
            if contraction.degree(clusters, k) < contraction.degree(clusters, l):
                k, l = l, k
            contraction.absorb(clusters, linkage, k, l, hub_degree)
            pairs[step, 0], pairs[step, 1], criteria[step] = k, l, -cost
            changed_at[k] = changed_at[l] = step
            step += 1
        heappush(heap, _proposal(clusters, linkage, changed_at, k, step))
    return Merges(pairs[:step], criteria[:step])


@kernel
def _proposal(
    clusters: Clusters, linkage: Linkage, changed_at: Array, k: int, step: int
) -> tuple[float, int, int, int]:
    """Make the heap entry for the best edge that k watches."""
    sizes, selves, ends = clusters.sizes, clusters.self_similarities, clusters.ends

    def value(m: int, similarity: float) -> float:
        return criterion(linkage, similarity, selves[k], selves[m], sizes[k], sizes[m])

    best, partner = -np.inf, contraction.best_parked(clusters, k) if clusters.parked[k] else NONE
    if partner != NONE:
        best = value(partner, contraction.parked_similarity(clusters, partner))
    for edge in clusters.edges[k]:
        m = ends[edge] ^ k
        if ends[edge] != DEAD and changed_at[m] < changed_at[k]:
            candidate = value(m, clusters.similarities[edge])
            if candidate > best:
                best, partner = candidate, m
    return -best, k, partner, step
