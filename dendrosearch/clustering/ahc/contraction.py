"""A graph whose clusters can be merged, edge lists and all.

A merge rewrites the edges of both clusters. For a hub that absorbs small clusters one after another
that would take quadratic time, so a hub *parks* its neighbours. Until something touches it, a
parked edge only shrinks by the factor that all the hub's edges do. So the hub keeps one running
factor and a heap, and an edge gets its true value back when it is *recalled*.
"""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.ahc.linkages import Linkage, share, to_itself, to_other

NONE = -1
DEAD = 0  # as `ends`, since no edge joins a cluster to itself
LOPSIDED = 16  # parking pays when a hub has this many times the edges of what it absorbs


class Edges(NamedTuple):
    """An undirected graph, with each pair once."""

    first: Array
    second: Array
    similarities: Array


class Clusters(NamedTuple):
    """The clusters and their edges during merging. Each has the number of one of its points."""

    sizes: Array
    self_similarities: Array
    edges: list[list[np.int32]]  # of each cluster; may hold dead ones, and lacks those it parked
    ends: Array  # of each edge, XORed, so that either gives the other
    similarities: Array  # of each edge; a parked one's is its key in the hub's heap
    hubs: Array  # where each cluster is parked, or NONE
    hub_edges: Array  # its edge to that hub
    parked: list[list[tuple[float, int]]]  # each hub's heap of (key, cluster)
    log_factors: Array  # each hub's running factor
    scratch: Array  # all NONE between merges


@kernel
def singletons(graph: Edges, sizes: Array) -> Clusters:
    n = len(sizes)
    edges = [[np.int32(0) for _ in range(0)] for _ in range(n)]
    for edge in range(len(graph.first)):
        edges[graph.first[edge]].append(np.int32(edge))
        edges[graph.second[edge]].append(np.int32(edge))
    return Clusters(
        sizes=sizes.astype(np.float64),
        self_similarities=np.ones(n),
        edges=edges,
        ends=graph.first ^ graph.second,
        similarities=graph.similarities.copy(),
        hubs=np.full(n, NONE, np.int32),
        hub_edges=np.full(n, NONE, np.int32),
        parked=[[(0.0, 0) for _ in range(0)] for _ in range(n)],
        log_factors=np.zeros(n),
        scratch=np.full(n, NONE, np.int32),
    )


@kernel
def degree(clusters: Clusters, k: int) -> int:
    return len(clusters.edges[k]) + len(clusters.parked[k])


@kernel
def absorb(clusters: Clusters, linkage: Linkage, k: int, l: int, hub_degree: int) -> None:
    """Merge l into k. The time is that of l's edges and of those that k has not parked."""
    sizes, selves, ends = clusters.sizes, clusters.self_similarities, clusters.ends
    similarities, edge_from_l = clusters.similarities, clusters.scratch
    edges_k, edges_l = clusters.edges[k], clusters.edges[l]
    degree_k = len(edges_k) + len(clusters.parked[k])
    degree_l = len(edges_l) + len(clusters.parked[l])
    is_hub = degree_k > max(hub_degree, LOPSIDED * degree_l)

    # A call counts references to all of `clusters`, so the usual case of no hub makes none.
    for side in (k, l):
        if clusters.hubs[side] != NONE:
            _recall(clusters, side)
    while clusters.parked[l] and best_parked(clusters, l) != NONE:
        _recall(clusters, best_parked(clusters, l))
    for edge in edges_l:
        if ends[edge] != DEAD:
            m = ends[edge] ^ l
            edge_from_l[m] = edge
            if clusters.hubs[m] == k:
                _recall(clusters, m)

    a_k = share(linkage, sizes[k], sizes[l])
    factor = to_other(linkage, a_k, 1.0, 0.0)  # of an edge that only k has; 0 removes it
    selves[k] = to_itself(linkage, a_k, selves[k], selves[l], similarities[edge_from_l[k]])
    sizes[k] += sizes[l]
    ends[edge_from_l[k]], edge_from_l[k] = DEAD, NONE

    kept = 0
    for edge in edges_k:
        if ends[edge] == DEAD:
            continue
        m = ends[edge] ^ k
        twin, edge_from_l[m] = edge_from_l[m], NONE
        if twin != NONE:
            similarities[edge] = to_other(linkage, a_k, similarities[edge], similarities[twin])
            ends[twin] = DEAD
        elif factor > 0:
            similarities[edge] *= factor
        else:
            ends[edge] = DEAD
        edges_k[kept] = edge
        kept += 1
    del edges_k[kept:]
    for edge in edges_l:
        if ends[edge] != DEAD:
            m = ends[edge] ^ l
            edge_from_l[m] = NONE
            similarities[edge] = to_other(linkage, a_k, 0.0, similarities[edge])
            ends[edge] = m ^ k if factor > 0 else DEAD
            edges_k.append(edge)
    edges_l.clear()

    if factor > 0:
        clusters.log_factors[k] += np.log(factor)
        if is_hub:
            _park_neighbors(clusters, linkage, k)


@kernel
def best_parked(clusters: Clusters, hub: int) -> int:
    """Find the most similar cluster that is parked at `hub`, or NONE."""
    heap = clusters.parked[hub]
    while heap:
        key, m = heap[0]
        if clusters.hubs[m] == hub and clusters.similarities[clusters.hub_edges[m]] == key:
            return m
        heappop(heap)
    return NONE


@kernel
def parked_similarity(clusters: Clusters, m: int) -> float:
    key = clusters.similarities[clusters.hub_edges[m]]
    return float(np.exp(clusters.log_factors[clusters.hubs[m]] - key))


@kernel
def _park_neighbors(clusters: Clusters, linkage: Linkage, hub: int) -> None:
    edges, similarities, hubs = clusters.edges[hub], clusters.similarities, clusters.hubs
    kept = 0
    for edge in edges:
        m = clusters.ends[edge] ^ hub
        # The heap orders by similarity, which is the criterion's order only among like clusters.
        is_alike = not linkage.is_geometric or clusters.sizes[m] == 1
        if is_alike and hubs[m] == NONE:
            hubs[m], clusters.hub_edges[m] = hub, edge
            similarities[edge] = clusters.log_factors[hub] - np.log(similarities[edge])
            heappush(clusters.parked[hub], (similarities[edge], m))
        else:
            edges[kept] = edge
            kept += 1
    del edges[kept:]


@kernel
def _recall(clusters: Clusters, m: int) -> None:
    hub, edge = clusters.hubs[m], clusters.hub_edges[m]
    if hub != NONE:
        clusters.similarities[edge] = parked_similarity(clusters, m)
        clusters.edges[hub].append(edge)
        clusters.hubs[m] = NONE
