"""Moving items between the clusters of a cut.

A merge is final, so early mistakes add up towards the top of a tree, and only moves can mend them.
In each round all items move at once, so their order does not matter. No cluster is ever emptied.
"""

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel

OUTLIER = -1
VOTING_ROUNDS = 6
CENTROID_ROUNDS = 2


@kernel
def follow_neighbors(clusters: Array, graph: Rows, only_outliers: bool) -> Array:
    """Move each item to the cluster that its neighbours favour."""
    tally = np.zeros(clusters.max() + 1)
    for _ in range(VOTING_ROUNDS):
        sizes, wishes = _sizes(clusters, len(tally)), clusters.copy()
        for item, current in enumerate(clusters):
            if current != OUTLIER and only_outliers:
                continue
            start, end = graph.offsets[item], graph.offsets[item + 1]
            for edge in range(start, end):
                cluster = clusters[graph.columns[edge]]
                if cluster != OUTLIER:
                    # A small cluster cannot fill a list of neighbours, and must not lose by that.
                    voters = min(sizes[cluster] - (cluster == current), end - start)
                    tally[cluster] += graph.values[edge] / voters
            most = 0.0 if current == OUTLIER else tally[current]
            for edge in range(start, end):
                cluster = clusters[graph.columns[edge]]
                if cluster != OUTLIER:
                    if tally[cluster] > most:
                        wishes[item], most = cluster, tally[cluster]
                    tally[cluster] = 0
        before, clusters = clusters, _granted(clusters, wishes, len(tally))
        moved = 0
        for item, current in enumerate(clusters):
            moved += current != before[item]
        if not moved:
            break
    return clusters


@kernel
def follow_centroids(clusters: Array, vectors: Rows, width: int) -> Array:
    """Move each unit vector to the cluster whose centroid is nearest to it by cosine."""
    k = clusters.max() + 1
    offsets, features, weights = vectors
    for _ in range(CENTROID_ROUNDS):
        centroids, squares = np.zeros((width, k), np.float32), np.full(k, 1e-30)
        for item, current in enumerate(clusters):
            for entry in range(offsets[item], offsets[item + 1] if current != OUTLIER else 0):
                feature, value = features[entry], weights[entry]
                squares[current] += value * (2 * centroids[feature, current] + value)
                centroids[feature, current] += value
        wishes, products, norms = clusters.copy(), np.empty(k, np.float32), np.sqrt(squares)
        for item, current in enumerate(clusters):
            products[:] = 0
            for entry in range(offsets[item], offsets[item + 1]):
                feature, weight = features[entry], np.float32(weights[entry])
                for cluster in range(k):
                    products[cluster] += weight * centroids[feature, cluster]
            most = 0.0 if current == OUTLIER else products[current] / norms[current] + 1e-6
            for cluster in range(k):
                if products[cluster] / norms[cluster] > most:
                    wishes[item], most = cluster, products[cluster] / norms[cluster]
        clusters = _granted(clusters, wishes, k)
    return clusters


@kernel
def _granted(clusters: Array, wishes: Array, k: int) -> Array:
    """Grant the wishes, except that a cluster which most members would leave keeps them all."""
    sizes, staying = _sizes(clusters, k), np.zeros(k, np.int64)
    for item, current in enumerate(clusters):
        if current != OUTLIER:
            staying[current] += wishes[item] == current
    for item, current in enumerate(clusters):
        if current != OUTLIER and 2 * staying[current] < sizes[current]:
            wishes[item] = current
    return wishes


@kernel
def _sizes(clusters: Array, k: int) -> Array:
    sizes = np.zeros(k, np.int64)
    for cluster in clusters:
        if cluster != OUTLIER:
            sizes[cluster] += 1
    return sizes
