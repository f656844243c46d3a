"""Cutting a tree into k clusters."""

from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.errors import InputError, check_choice, check_count, counted
from dendrosearch.clustering.options import CUTS
from dendrosearch.clustering.tree.refining import OUTLIER, follow_centroids, follow_neighbors
from dendrosearch.clustering.tree.tree import Tree

SIZEABLE = 0.2  # of the size that k equal clusters would have
MAX_CENTROIDS = 100  # more are costly, and so low in the tree that the neighbours are enough


class Cut(NamedTuple):
    clusters: Array  # of each leaf, from 0 for the largest
    nodes: Array  # the branch from which each cluster grew


def cut_tree(tree: Tree, k: int, cut: str, graph: Rows | None, vectors: Any = None) -> Cut:
    """Cut a tree into exactly k clusters, in one of three ways.

    plain     undoes the last k - 1 merges, even those that split off a single outlier.
    branches  takes k sizeable branches; what hangs above them joins its neighbours in `graph`,
              or the largest cluster if it has none.
    refined   lets every leaf follow its neighbours, and then the centroids of the unit `vectors`.
    """
    check_cut(k, cut, tree.n_leaves)
    nodes = branches(tree, k, 0 if cut == "plain" else SIZEABLE)
    clusters = tree.holders(nodes)
    if cut != "plain" and graph is not None:
        clusters = follow_neighbors(clusters, graph, cut == "branches")
    if cut == "refined" and vectors is not None and 1 < k <= MAX_CENTROIDS:
        rows = Rows.of(vectors.astype(np.float32, copy=False))
        clusters = follow_centroids(clusters, rows, vectors.shape[1])
    by_size = np.argsort(-np.bincount(clusters[clusters != OUTLIER]), kind="stable")
    return Cut(np.where(clusters == OUTLIER, 0, np.argsort(by_size)[clusters]), nodes[by_size])


def flat_clusters(tree: Tree) -> Array:
    """Return each leaf's cluster in a `flat_tree`. A leaf that is alone counts as an outlier."""
    nodes = np.arange(tree.n_leaves, len(tree.sizes))
    return tree.holders(nodes[~tree.is_join[nodes]])


def check_cut(k: int, cut: str, size: int) -> None:
    check_choice("cut", cut, CUTS)
    check_count("number of clusters", k)
    if k > size:
        raise InputError(f"Cannot cut {counted(size, 'item')} into {k:,} clusters.")


def branches(tree: Tree, k: int, sizeable: float, top: int | None = None) -> Array:
    """Find the k nodes, in tree order, below the last k - 1 merges of two sizeable sides."""
    top = tree.root if top is None else top
    if k == 1:
        return np.array([top])
    merges = np.arange(tree.n_leaves, top + 1)
    if top != tree.root:
        into = tree.starts[tree.n_leaves : top + 1] - tree.starts[top]
        merges = merges[(into >= 0) & (into < tree.sizes[top])]
    sides = tree.sizes[tree.children[merges, 1]]
    sides[np.maximum.accumulate(tree.heights[merges]) < 1e-7] = 0  # identical items part last
    smallest = min(sizeable * tree.sizes[top] / k, np.sort(sides)[1 - k])
    splits = merges[sides >= smallest][1 - k :]
    nodes: Array = tree.children[splits].ravel()
    # A node holds a split if the border between that split's two sides lies inside its range.
    borders, starts = np.sort(tree.starts[tree.children[splits, 1]]), tree.starts[nodes]
    before_end = np.searchsorted(borders, starts + tree.sizes[nodes])
    nodes = nodes[before_end == np.searchsorted(borders, starts, side="right")]
    in_order: Array = nodes[np.argsort(tree.starts[nodes])]
    return in_order
