"""Flat methods for a few hundred items, after Fan's report on clustering search results.

Each takes the items' matrix of cosines, with a unit diagonal, and gives exactly k clusters. The
cosine of an item with a centroid needs only that matrix, so no centroid is ever built.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from dendrosearch.base.arrays import Array

MAX_ROUNDS = 50
RUNS = 10
ONLINE_BATCH = 10
UNASSIGNED = -1


def k_means(cosines: Array, k: int, rng: Generator) -> Array:
    return _settle(cosines, _random_seeds(len(cosines), k, rng), len(cosines))


def online_k_means(cosines: Array, k: int, rng: Generator) -> Array:
    """Run k-means, updating the centroids after every few assignments."""
    return _settle(cosines, _random_seeds(len(cosines), k, rng), ONLINE_BATCH)


def best_k_means(cosines: Array, k: int, rng: Generator) -> Array:
    """Run k-means several times, and keep the run whose clusters are the most cohesive."""
    runs = [k_means(cosines, k, rng) for _ in range(RUNS)]
    return max(runs, key=lambda clusters: cohesion(cosines, clusters))


def group_average(cosines: Array, k: int, rng: Generator) -> Array:
    from scipy.cluster.hierarchy import cut_tree, linkage

    if k == len(cosines):
        return np.arange(k)
    distances = np.maximum(1 - cosines[np.triu_indices(len(cosines), 1)], 0)
    clusters: Array = cut_tree(linkage(distances, "average"), k).ravel()
    return clusters


def buckshot(cosines: Array, k: int, rng: Generator) -> Array:
    """Run k-means from seeds that agglomerate a sample of √n items, or of k if that is more."""
    n = len(cosines)
    sample = rng.choice(n, max(k, round(n**0.5)), replace=False)
    seeds = np.full(n, UNASSIGNED)
    seeds[sample] = group_average(cosines[np.ix_(sample, sample)], k, rng)
    return _settle(cosines, seeds, n)


def bisecting(cosines: Array, k: int, rng: Generator, worst: bool = False) -> Array:
    """Split a cluster by the best of several 2-means, until there are k.

    It is the largest, or else the `worst`: the one whose members are least like each other.
    """
    clusters = np.zeros(len(cosines), np.int64)
    for new in range(1, k):
        sizes = np.bincount(clusters)
        chosen = sizes.argmax()
        if worst:
            cohesions = np.bincount(clusters, _fits(cosines, clusters)) / sizes
            chosen = np.where(sizes > 1, cohesions, np.inf).argmin()
        members = np.flatnonzero(clusters == chosen)
        clusters[members[best_k_means(cosines[np.ix_(members, members)], 2, rng) == 1]] = new
    return clusters


PARTITIONERS: dict[str, Callable[[Array, int, Generator], Array]] = {
    "k-means": k_means,
    "online-k-means": online_k_means,
    "best-k-means": best_k_means,
    "group-average": group_average,
    "buckshot": buckshot,
    "bisecting": bisecting,
    "bisecting-worst": partial(bisecting, worst=True),
}


def cohesion(cosines: Array, clusters: Array) -> float:
    """Average, over the items, the mean pairwise similarity within each one's cluster."""
    return float(_fits(cosines, clusters).mean())


def _fits(cosines: Array, clusters: Array) -> Array:
    """Find each item's mean similarity with the members of its cluster."""
    together = clusters[:, None] == clusters
    fits: Array = (cosines * together).sum(axis=1) / together.sum(axis=1)
    return fits


def _random_seeds(n: int, k: int, rng: Generator) -> Array:
    seeds = np.full(n, UNASSIGNED)
    seeds[rng.choice(n, k, replace=False)] = np.arange(k)
    return seeds


def _settle(cosines: Array, clusters: Array, batch_size: int) -> Array:
    """Assign a batch of items at a time to their nearest centroids, until none moves."""
    n, names = len(cosines), np.arange(clusters.max() + 1)
    for _ in range(MAX_ROUNDS):
        before = clusters.copy()
        for batch in np.split(np.arange(n), range(batch_size, n, batch_size)):
            members = (clusters[:, None] == names).astype(np.float64)
            products = cosines @ members
            closeness = products / np.sqrt((products * members).sum(axis=0))
            # Each cluster's most central member stays, so that none is left empty.
            anchors = np.where(members > 0, closeness, -1).argmax(axis=0)
            clusters[batch] = (closeness + 1e-9 * members)[batch].argmax(axis=1)
            clusters[anchors] = names
        if np.array_equal(clusters, before):
            break
    return clusters
