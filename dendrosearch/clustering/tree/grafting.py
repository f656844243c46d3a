"""Placing new items in a finished tree, without moving any that are there."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.tree.tree import NO_NODE, Tree, tree_of

IDENTICAL = 0.9999  # a cosine, allowing for rounding
UNRELATED_HEIGHT = 2.0
SLACK = 0.75  # the two sides of a merge are less alike than its pairs are on average


class GraftedTree(NamedTuple):
    tree: Tree
    origins: Array  # of each node: the old node that it is, or that it grew on; or NO_NODE
    is_old: Array
    cohesions: Array  # of each node: the mean cosine of its pairs of items


class _Merges(NamedTuple):
    pairs: Array  # of items; the first one's name lives on
    cosines: Array
    sites: Array  # the old node on which each one's cluster ends up, or NO_NODE


def graft(
    tree: Tree | None, cohesions: Array, items: Array, new: Array, nearest: Rows, is_flat: bool
) -> GraftedTree:
    """Grow a tree, whose leaves are `items`, into one over those and the `new` items.

    `nearest` has the neighbours of each new item. New items that are nearer to each other than to
    any old one go in as one cluster, so a new subject stays together.
    """
    n, n_old = len(items) + len(new), len(items)
    old = tree or tree_of(np.empty((0, 2), np.int64), np.zeros(1), np.zeros(1, np.bool_))
    leaves = np.full(n, NO_NODE)
    leaves[items] = np.arange(n_old)
    names = items[old.order[old.starts]] if tree else np.empty(0, np.int64)
    pairs, cosines, sites = _link(old, cohesions, leaves, names, new, nearest, is_flat)

    # Each new merge goes where its height belongs, between its site and that node's parent.
    old_heights = old.heights[old.n_leaves :]
    heights = np.where(is_flat | (cosines > IDENTICAL), 0, 2 - 2 * cosines)
    is_sited, is_graft = sites != NO_NODE, leaves[pairs[:, 0]] != NO_NODE
    parents = np.where(is_sited, old.parents[sites], NO_NODE)
    heights = np.where(is_graft, np.maximum(heights, old.heights[sites]), heights)
    heights = np.where(parents != NO_NODE, np.minimum(heights, old.heights[parents]), heights)
    ranks = np.searchsorted(np.maximum.accumulate(old_heights), heights)
    ranks = np.where(is_graft, np.maximum(ranks, sites + 1 - old.n_leaves), ranks)
    ranks = np.where(parents != NO_NODE, np.minimum(ranks, parents - old.n_leaves), ranks)

    # What is linked to nothing old is joined at the top, as the rest of a forest is.
    loose = np.setdiff1d(new, pairs[:, 1])
    tops = np.append(names[-1:], loose)
    joins = np.column_stack([np.full(len(tops) - 1, tops[0]), tops[1:]])
    join_heights = np.full(len(joins), max(UNRELATED_HEIGHT, old.heights.max()))

    old_merges = np.arange(old.n_leaves, len(old.sizes))
    turns = np.concatenate([np.arange(len(old_merges)), ranks - 0.5, np.full(len(joins), n)])
    order = np.lexsort((np.concatenate([old_heights, heights, join_heights]), turns))

    def merged(*columns: Array) -> Array:
        return np.concatenate(columns)[order]

    all_pairs = merged(names[old.children[old_merges]], pairs, joins)
    none = np.full(len(joins), NO_NODE)
    origins = np.append(leaves, merged(old_merges, np.where(is_graft, sites, NO_NODE), none))
    is_old = np.append(leaves != NO_NODE, order < len(old_merges))
    heights = np.append(np.zeros(n), merged(old_heights, heights, join_heights))
    grown = tree_of(all_pairs, heights, np.where(is_old, old.is_join[origins], False))
    grown.is_join[n:] |= order >= len(old_merges) + len(pairs)
    is_among_equals = (heights[n:-1] == 0) & (heights[grown.parents[n:-1]] == 0)
    grown.is_join[n:-1] |= ~is_old[n:-1] & is_among_equals
    new_cohesions = merged(cohesions[old_merges], cosines, np.zeros(len(joins)))
    cohesions = np.append(np.ones(n), new_cohesions)
    return GraftedTree(tree=grown, origins=origins, is_old=is_old, cohesions=cohesions)


@kernel
def _link(
    tree: Tree,
    cohesions: Array,
    leaves: Array,
    names: Array,
    new: Array,
    nearest: Rows,
    is_flat: bool,
) -> _Merges:
    """Link new items by Kruskal's algorithm, with the old as one point. Grafts come last."""
    owners = np.repeat(new, np.diff(nearest.offsets))
    roots, site_of = np.arange(len(leaves)), np.full(len(leaves), NO_NODE)
    pairs, cosines, count = np.empty((len(new), 2), np.int64), np.empty(len(new)), 0
    strengths = np.zeros(len(leaves))
    for edge in np.argsort(-nearest.values, kind="mergesort"):
        root, other = _root(roots, owners[edge]), _root(roots, nearest.columns[edge])
        if leaves[other] != NO_NODE:
            if site_of[root] == NO_NODE:
                row = np.searchsorted(nearest.offsets, edge, side="right") - 1
                span = slice(nearest.offsets[row], nearest.offsets[row + 1])
                neighbors, values = leaves[nearest.columns[span]], nearest.values[span]
                site_of[root], strengths[root] = leaves[other], nearest.values[edge]
                if not is_flat and strengths[root] <= IDENTICAL:
                    site_of[root] = _climb(tree, cohesions, leaves[other], neighbors, values)
        elif root != other and (site_of[root] == NO_NODE or site_of[other] == NO_NODE):
            if site_of[root] == NO_NODE:
                root, other = other, root
            roots[other] = root
            pairs[count], cosines[count], count = (root, other), nearest.values[edge], count + 1
    for item in new[np.argsort(-strengths[new], kind="mergesort")]:
        if site_of[item] != NO_NODE:
            pairs[count], count = (names[site_of[item]], item), count + 1
            cosines[count - 1] = strengths[item]
    clusters = np.array([_root(roots, item) for item in pairs[:count, 1]], np.int64)
    for merge in range(count):  # no part of a cluster merges higher than the whole is grafted
        cosines[merge] = max(cosines[merge], strengths[clusters[merge]])
    return _Merges(pairs[:count], cosines[:count], site_of[clusters])


@kernel
def _climb(tree: Tree, cohesions: Array, leaf: int, neighbors: Array, cosines: Array) -> int:
    """Climb from the nearest leaf past each merge that average linkage would have made first."""
    node, floor = int(leaf), cosines.min() / 2  # for the items that are not among the nearest
    while tree.parents[node] != NO_NODE:
        parent, total = int(tree.parents[node]), floor * tree.sizes[node]
        for neighbor, cosine in zip(neighbors, cosines):
            offset = -1 if neighbor == NO_NODE else tree.starts[neighbor] - tree.starts[node]
            if 0 <= offset < tree.sizes[node]:
                total += cosine - floor
        is_closer = total / tree.sizes[node] >= SLACK * cohesions[parent]
        if tree.heights[parent] > 0 and (tree.is_join[parent] or is_closer):
            break
        node = parent
    return node


@kernel
def _root(roots: Array, item: int) -> int:
    while roots[item] != item:
        roots[item] = roots[roots[item]]
        item = roots[item]
    return int(item)
