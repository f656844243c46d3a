"""Clustering documents and terms together: SHCoClust (Wang 2017, algorithm 8), and its baseline."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.base.errors import InputError, check_count, counted
from dendrosearch.base.progress import reporting_to
from dendrosearch.clustering.every_pair import require_memory_for_every_pair
from dendrosearch.clustering.linkages import LINKAGES
from dendrosearch.clustering.options import TreeOptions
from dendrosearch.clustering.scorers import serial_blas
from dendrosearch.clustering.sim_ahc import compare, grow_forest
from dendrosearch.clustering.spectral import Bipartite, bipartite, embed
from dendrosearch.clustering.tree import Tree, join_forest, pair_up, with_rest_last

USUAL_COMPONENTS = 48


class Parts(NamedTuple):
    """A matrix's rows and then its columns, in parts that share none.

    They are clustered apart and joined last. In one embedding each would take up a dimension,
    however small it is.
    """

    shape: tuple[int, int]
    leaves: Array  # with the empty ones last
    items: list[Array]  # of each part
    contents: list[Any]  # its embedding, and later its similarities; None if it is too small


def shcoclust(matrix: Any, n_components: int | None, options: TreeOptions) -> Tree:
    """A tree whose leaves are the rows of a non-negative matrix, and then its columns."""
    embedded = embed_parts(matrix, n_components, options)
    return merge_parts(compare_parts(embedded, options), options.linkage)


def embed_parts(matrix: Any, n_components: int | None, options: TreeOptions) -> Parts:
    if n_components is not None:
        check_count("number of components", n_components)
    if options.kernel == "precomputed":
        raise InputError("SHCoClust makes its own similarities, so they cannot be precomputed.")

    def embedding(part: Bipartite) -> Array:
        if options.keeps_every_pair:
            require_memory_for_every_pair(len(part.items))  # before the slow embedding
        # With about as many dimensions as rows, all rows would be at right angles.
        usual = min(USUAL_COMPONENTS, math.ceil(1.5 * min(part.weights.shape) ** 0.5))
        return embed(part.weights, n_components or usual)

    whole = bipartite(matrix)
    parts = list(_connected_parts(whole))
    # Two rows would only be embedded at opposite poles.
    embeddings = _each(embedding, [part if len(part.rows) > 2 else None for part in parts])
    leaves = with_rest_last(whole.items, sum(whole.shape))
    return Parts(whole.shape, leaves, [part.items for part in parts], embeddings)


def compare_parts(parts: Parts, options: TreeOptions) -> Parts:
    return parts._replace(contents=_each(partial(compare, options=options), parts.contents))


def merge_parts(parts: Parts, linkage: str) -> Tree:
    pairs, heights = [np.empty((0, 2), np.int64)], [np.empty(0)]
    forests = _each(partial(grow_forest, linkage=linkage), parts.contents)
    for items, forest in zip(parts.items, forests):
        n = len(items)
        merges, levels = forest or (pair_up(np.arange(n), np.zeros(n, np.bool_)), np.zeros(n - 1))
        pairs.append(items[merges])
        heights.append(levels)
    # Interleave the parts by height, keeping each one's own order even where it has inversions.
    order = np.argsort(np.concatenate(list(map(np.maximum.accumulate, heights))), kind="stable")
    return join_forest(
        np.concatenate(pairs)[order],
        np.concatenate(heights)[order],
        parts.leaves,
        LINKAGES[linkage].unrelated,
    )


def _each(work: Callable[[Any], Any], parts: list[Any]) -> list[Any]:
    """Work on each part that is not None. Only the first, the largest, shows its progress."""
    results: list[Any] = []
    for part in parts:
        with reporting_to(None) if results else nullcontext():
            results.append(None if part is None else work(part))
    return results


def dhillon(matrix: Any, n_clusters: int, n_components: int | None, seed: Any = 0) -> Array:
    """k-means on the same embedding: the cluster of each row and then each column; -1 if empty.

    A cluster can hold columns alone, and equal points can leave some clusters unused.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    check_count("number of clusters", n_clusters)
    if n_components is None:
        n_components = max(1, (int(n_clusters) - 1).bit_length())  # Dhillon's log2 k
    check_count("number of components", n_components)
    whole = bipartite(matrix)
    if n_clusters > len(whole.rows):
        rows = counted(len(whole.rows), "non-empty row")
        raise InputError(f"Cannot make {n_clusters:,} clusters of {rows}.")
    clusters = np.full(sum(whole.shape), -1)
    with serial_blas(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        k_means = KMeans(n_clusters, n_init=10, random_state=seed)
        clusters[whole.items] = k_means.fit_predict(embed(whole.weights, n_components))
    return clusters


def _connected_parts(whole: Bipartite) -> Iterator[Bipartite]:
    """The largest first."""
    n_rows, weights = len(whole.rows), whole.weights
    size = n_rows + len(whole.columns)
    offsets = np.append(weights.indptr, np.full(len(whole.columns), weights.nnz))
    links = sparse.csr_matrix((weights.data, weights.indices + n_rows, offsets), (size, size))
    count, parts = connected_components(links, directed=False)
    rows, columns = (np.argsort(side, kind="stable") for side in np.split(parts, [n_rows]))
    row_starts, column_starts = (
        offsets_of(np.bincount(side)) for side in np.split(parts, [n_rows])
    )
    blocks = weights[rows][:, columns] if count > 1 else weights
    for part in np.argsort(-np.diff(row_starts), kind="stable"):
        down, across = slice(*row_starts[part : part + 2]), slice(*column_starts[part : part + 2])
        held = whole.rows[rows[down]], whole.columns[columns[across]]
        yield Bipartite(blocks[down, across], *held, whole.shape)
