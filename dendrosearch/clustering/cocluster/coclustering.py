"""Clustering documents and terms together: SHCoClust (Wang 2017, algorithm 8), and its baseline."""

import math
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks
from dendrosearch.base.errors import InputError, check_count, counted
from dendrosearch.base.parallel.workers import delegate, distribute
from dendrosearch.base.progress import reporting_to
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.ahc.sim_ahc import Similarities, compare, grow_forest
from dendrosearch.clustering.cocluster.bipartite import Bipartite, bipartite, connected_parts
from dendrosearch.clustering.cocluster.spectral import embed
from dendrosearch.clustering.graph.scorers import serial_blas
from dendrosearch.clustering.memory import require_memory_for_every_pair
from dendrosearch.clustering.options import TreeOptions
from dendrosearch.clustering.tree.tree import Tree, join_forest, pair_up, with_rest_last

USUAL_COMPONENTS = 48
_SMALL_PART = 20_000  # rows and columns, which one worker can cluster alone

Content = TypeVar("Content")
Next = TypeVar("Next")


class Parts(NamedTuple, Generic[Content]):
    """A matrix's rows and then its columns, in parts that share none.

    They are clustered apart and joined last. In one embedding each would take up a dimension,
    however small it is.
    """

    shape: tuple[int, int]
    leaves: Array  # with the empty ones last
    items: list[Array]  # of each part
    contents: list[Content | None]  # its embedding, then its similarities; None if it is too small


def shcoclust(matrix: Any, n_components: int | None, options: TreeOptions) -> Tree:
    """Build a tree whose leaves are the rows of a non-negative matrix, and then its columns."""
    embedded = embed_parts(matrix, n_components, options)
    return merge_parts(compare_parts(embedded, options), options.linkage)


def embed_parts(matrix: Any, n_components: int | None, options: TreeOptions) -> Parts[Blocks]:
    if n_components is not None:
        check_count("number of components", n_components)
    if options.kernel == "precomputed":
        raise InputError("SHCoClust makes its own similarities, so they cannot be precomputed.")

    def embedding(part: Bipartite) -> Blocks:
        if options.keeps_every_pair:
            require_memory_for_every_pair(len(part.items))  # before the slow embedding
        # With about as many dimensions as rows, all rows would be at right angles.
        usual = math.ceil(1.5 * min(len(part.rows), len(part.columns)) ** 0.5)
        return embed(part.weights(), n_components or min(USUAL_COMPONENTS, usual))

    graph = bipartite(matrix)
    shape, parts = graph.whole.shape, connected_parts(graph)
    # Two rows would only be embedded at opposite poles.
    contents = [part if len(part.rows) > 2 else None for part in parts]
    leaves = with_rest_last(graph.items, sum(shape))
    items = [part.items for part in parts]
    return _each(embedding, Parts(shape=shape, leaves=leaves, items=items, contents=contents))


def compare_parts(parts: Parts[Blocks], options: TreeOptions) -> Parts[Similarities]:
    return _each(partial(compare, options=options), parts)


def merge_parts(parts: Parts[Similarities], linkage: str) -> Tree:
    pairs, heights = [np.empty((0, 2), np.int64)], [np.empty(0)]
    forests = _each(partial(grow_forest, linkage=linkage), parts).contents
    for items, forest in zip(parts.items, forests):
        n = len(items)
        merges, levels = forest or (pair_up(np.arange(n), np.zeros(n, np.bool_)), np.zeros(n - 1))
        pairs.append(items[merges])
        heights.append(levels)
    # Interleave the parts by height, keeping each one's own order even where it has inversions.
    order = np.argsort(np.concatenate(list(map(np.maximum.accumulate, heights))), kind="stable")
    all_pairs, all_heights = np.concatenate(pairs)[order], np.concatenate(heights)[order]
    return join_forest(all_pairs, all_heights, parts.leaves, LINKAGES[linkage].unrelated)


def _each(work: Callable[[Content], Next], parts: Parts[Content]) -> Parts[Next]:
    """Run `work` on each part. All the workers share a large part, and one takes a small part.

    Only the first, the largest, shows its progress.
    """
    results: list[Next | None] = [None] * len(parts.contents)
    small = {}
    for at, content in enumerate(parts.contents):
        if content is not None and at and len(parts.items[at]) <= _SMALL_PART:
            small[at] = content
        elif content is not None:
            with reporting_to(None) if at else nullcontext():
                results[at] = work(content)
    with reporting_to(None), serial_blas():
        for at, result in zip(small, distribute(work, small.values())):
            results[at] = result
    return Parts(shape=parts.shape, leaves=parts.leaves, items=parts.items, contents=results)


def dhillon(matrix: Any, n_clusters: int, n_components: int | None, seed: Any = 0) -> Array:
    """Cluster each row and then each column by k-means in the embedding; -1 if it is empty.

    A cluster can hold columns alone, and equal points can leave some clusters unused.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    check_count("number of clusters", n_clusters)
    if n_components is None:
        n_components = max(1, (int(n_clusters) - 1).bit_length())  # Dhillon's log2 k
    check_count("number of components", n_components)
    graph = bipartite(matrix)
    if n_clusters > len(graph.rows):
        rows = counted(len(graph.rows), "non-empty row")
        raise InputError(f"Cannot make {n_clusters:,} clusters of {rows}.")
    embedding, clusters = embed(graph.weights(), n_components), np.full(sum(graph.whole.shape), -1)

    def k_means() -> Any:
        with serial_blas(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return KMeans(n_clusters, n_init=10, random_state=seed).fit_predict(embedding.joined())

    clusters[graph.items] = delegate(k_means)
    return clusters
