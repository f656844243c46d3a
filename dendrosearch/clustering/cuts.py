"""Cutting a tree into k clusters."""

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.options import check_count
from dendrosearch.clustering.tree import Tree

CUTS = ("refined", "branches", "plain")
OUTLIER = -1

SIZEABLE = 0.2  # of the size that k equal clusters would have
VOTING_ROUNDS = 10


def cut_tree(tree: Tree, graph: Rows, k: int, cut: str = "refined") -> Array:
    """Each leaf's cluster, from 0 for the largest to k - 1.

    plain     undoes the last k - 1 merges, even those that split off a single outlier.
    branches  takes k sizeable branches; what hangs above them joins its neighbours in `graph`.
    refined   then lets every leaf move to where its neighbours are. A merge is final, so this is
              the only way to mend the early mistakes that add up towards the top of a tree.
    """
    check_cut(k, cut, tree.n_leaves)
    clusters = members(tree, branches(tree, k, 0 if cut == "plain" else SIZEABLE))
    if cut != "plain":
        clusters = vote(clusters, graph, VOTING_ROUNDS, cut == "refined")
    sizes = np.bincount(clusters[clusters != OUTLIER])
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where(clusters == OUTLIER, 0, ranks[clusters])  # what is linked to no cluster


def check_cut(k: int, cut: str, size: int) -> None:
    check_choice("cut", cut, CUTS)
    check_count("number of clusters", k)
    if k > size:
        raise InputError(f"Cannot cut {size:,} items into {k:,} clusters.")


def branches(tree: Tree, k: int, sizeable: float) -> Array:
    """The k nodes left by the last k - 1 merges whose smaller side is sizeable, in tree order."""
    n = tree.n_leaves
    if k == 1:
        return np.array([tree.root])
    sides = tree.sizes[tree.children[n:, 1]]
    sides[np.maximum.accumulate(tree.heights[n:]) < 1e-7] = 0  # identical items part last
    smallest = min(sizeable * n / k, np.sort(sides)[1 - k])
    splits = n + np.flatnonzero(sides >= smallest)[1 - k :]
    nodes: Array = tree.children[splits].ravel()
    # A node holds a split if the border between that split's two sides lies inside its range.
    borders, starts = np.sort(tree.starts[tree.children[splits, 1]]), tree.starts[nodes]
    before_end = np.searchsorted(borders, starts + tree.sizes[nodes])
    nodes = nodes[before_end == np.searchsorted(borders, starts, side="right")]
    return nodes.take(np.argsort(tree.starts[nodes]))


def members(tree: Tree, nodes: Array) -> Array:
    """For each leaf, which of the disjoint `nodes` holds it, or OUTLIER."""
    clusters = np.full(tree.n_leaves, OUTLIER)
    for cluster, node in enumerate(nodes.tolist()):
        clusters[tree.leaves(node)] = cluster
    return clusters


@kernel
def vote(clusters: Array, graph: Rows, rounds: int, all_may_move: bool) -> Array:
    """Move the outliers, or all items, to the cluster that their neighbours favour.

    All move at once, so their order does not matter. No cluster is ever emptied.
    """
    k = clusters.max() + 1
    tally = np.zeros(k)
    for _ in range(rounds):
        sizes, leaving = np.zeros(k, np.int64), np.zeros(k, np.int64)
        for cluster in clusters:
            sizes[cluster] += cluster != OUTLIER
        wishes = clusters.copy()
        for item, own in enumerate(clusters):
            if own == OUTLIER or all_may_move:
                wishes[item] = _favourite(item, clusters, sizes, graph, tally)
                leaving[own] += own != OUTLIER and wishes[item] != own
        moves = 0
        for item, own in enumerate(clusters):
            if own != OUTLIER and 2 * leaving[own] > sizes[own]:
                wishes[item] = own
            moves += wishes[item] != own
        clusters = wishes
        if moves == 0:
            break
    return clusters


@kernel
def _favourite(item: int, clusters: Array, sizes: Array, graph: Rows, tally: Array) -> int:
    edges = range(graph.offsets[item], graph.offsets[item + 1])
    own = clusters[item]
    for edge in edges:
        cluster = clusters[graph.columns[edge]]
        if cluster != OUTLIER:
            # A small cluster cannot fill the list of neighbours, and must not lose for that.
            voters = min(sizes[cluster] - (cluster == own), len(edges))
            tally[cluster] += graph.values[edge] / voters
    best, most = own, 0.0 if own == OUTLIER else tally[own]
    for edge in edges:
        cluster = clusters[graph.columns[edge]]
        if cluster != OUTLIER:
            if tally[cluster] > most:
                best, most = cluster, tally[cluster]
            tally[cluster] = 0
    return int(best)
