"""The cluster tree, as flat arrays. Nothing recurses: real trees are thousands of levels deep."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel

NO_NODE = -1


class Tree(NamedTuple):
    """A binary tree, numbered as in SciPy: the n leaves, then each merge, with the root last.

    In `order`, each node's leaves are one range, so a sum over any node is a difference of two
    prefix sums. Every other array has an entry for each node.
    """

    order: Array
    starts: Array
    sizes: Array
    parents: Array
    children: Array  # the larger, then the smaller
    heights: Array
    is_join: Array  # no topic: it links a forest into one tree, or is part of a set of equals

    @property
    def n_leaves(self) -> int:
        return len(self.order)

    @property
    def root(self) -> int:
        return len(self.sizes) - 1

    def leaves(self, node: int) -> Array:
        return self.order[self.starts[node] : self.starts[node] + self.sizes[node]]

    def holders(self, nodes: Array) -> Array:
        """Find which of the disjoint `nodes` holds each leaf, or -1."""
        return _holders(self.order, self.starts[nodes], self.sizes[nodes])

    def linkage_matrix(self) -> Array:
        merges = slice(self.n_leaves, None)
        columns = [np.sort(self.children[merges]), self.heights[merges], self.sizes[merges]]
        return np.column_stack(columns).astype(np.float64)


@kernel
def _holders(order: Array, starts: Array, sizes: Array) -> Array:
    holders = np.full(len(order), -1)
    for number in range(len(starts)):
        for at in range(starts[number], starts[number] + sizes[number]):
            holders[order[at]] = number
    return holders


@kernel
def prefix_sums(tree: Tree, values: Array) -> Array:
    """Accumulate a value for each leaf in tree order, for `node_sum`."""
    sums = np.zeros(len(tree.order) + 1)
    for at, leaf in enumerate(tree.order):
        sums[at + 1] = sums[at] + values[leaf]
    return sums


@kernel
def node_sum(tree: Tree, sums: Array, node: int) -> float:
    return float(sums[tree.starts[node] + tree.sizes[node]] - sums[tree.starts[node]])


def tree_of(pairs: Array, heights: Array, is_join: Array) -> Tree:
    """Build a tree from all its merges, each a pair of leaves that name two clusters."""
    order, starts, sizes, parents, children = _lay_out(pairs)
    return Tree(order, starts, sizes, parents, children, heights=heights, is_join=is_join)


def join_forest(pairs: Array, heights: Array, leaves: Array, join_height: float) -> Tree:
    """Build a tree from merges that each name two clusters by a leaf; the first name lives on.

    If that leaves a forest, its largest tree takes in the others by size, and equals in the order
    of `leaves`. These joins are at `join_height`, or at the highest merge if that is higher.
    """
    n = len(leaves)
    sizes = _named_sizes(pairs, n)
    roots = leaves[np.argsort(-sizes[leaves], kind="stable")[: n - len(pairs)]]
    joins = np.column_stack([np.full(len(roots) - 1, roots[0]), roots[1:]])
    join_heights = np.full(len(joins), heights.max(initial=join_height))
    heights = np.concatenate([np.zeros(n), heights, join_heights])
    is_join = np.arange(2 * n - 1) >= n + len(pairs)
    tree = tree_of(np.concatenate([pairs, joins]), heights, is_join)
    tree.is_join[n:-1] |= (heights[n:-1] == 0) & (heights[tree.parents[n:-1]] == 0)
    return tree


def with_rest_last(leaves: Array, n: int) -> Array:
    """Extend an order of some leaves to all n, so that `join_forest` joins the rest last."""
    return np.append(leaves, np.setdiff1d(np.arange(n), leaves, assume_unique=True))


def pair_up(items: Array, is_first: Array) -> Array:
    """List the merges that make a balanced subtree of each run of items."""
    positions = np.arange(len(items))
    ranks = positions - np.maximum.accumulate(np.where(is_first, positions, 0))
    strides = ranks & -ranks
    later = np.flatnonzero(ranks)
    later = later[np.argsort(strides[later], kind="stable")]
    return np.column_stack([items[later - strides[later]], items[later]])


def flat_tree(clusters: Array) -> Tree:
    """Turn a flat clustering into a tree whose only topics are its clusters. -1 is in none."""
    leaves = np.argsort(np.where(clusters < 0, len(clusters), clusters), kind="stable")
    is_first = (np.diff(clusters[leaves], prepend=-2) != 0) | (clusters[leaves] < 0)
    pairs = pair_up(leaves, is_first)
    return join_forest(pairs, np.zeros(len(pairs)), leaves, 2.0)


def flat_tops(tree: Tree) -> Array:
    """Find the nodes of a `flat_tree` that are its clusters, or leaves that are in none."""
    is_top = (tree.heights[tree.parents] > 0) | (tree.parents < 0)
    return np.flatnonzero((tree.heights == 0) & is_top)


def tree_from_linkage(linkage: Array, leaves: Array, n: int) -> Tree:
    """Build a tree from a SciPy linkage over some of n leaves. The others are joined last."""
    pairs = leaves[pairs_from_linkage(linkage[:, :2].astype(np.int64))]
    return join_forest(pairs, np.array(linkage[:, 2]), with_rest_last(leaves, n), 0.0)


def prune(tree: Tree, kept: Array) -> tuple[Tree, Array, Array]:
    """Prune a tree to the `kept` leaves, which it numbers in the order given.

    Also returns, for each of its nodes, the highest node of `tree` that has the same kept leaves,
    not counting joins above a topic; and for each node of `tree`, what it becomes, or NO_NODE.
    """
    pairs, lowest, highest, heirs = _merges_among(tree, kept)
    return tree_of(pairs, tree.heights[lowest], tree.is_join[highest]), highest, heirs


def above(tree: Tree, nodes: Array) -> Tree:
    """Return the top of a tree, whose leaves are the disjoint `nodes`."""
    pairs, merges = _merges_above(tree, nodes, np.argsort(tree.starts[nodes]))
    origins = np.append(nodes, merges)
    heights = np.append(np.zeros(len(nodes)), tree.heights[merges])
    return tree_of(pairs, heights, tree.is_join[origins])


@kernel
def meeting(tree: Tree, earlier: int, later: int) -> int:
    """Find the lowest node above two that are disjoint, given in tree order."""
    node = int(earlier)
    while tree.starts[node] + tree.sizes[node] <= tree.starts[later]:
        node = int(tree.parents[node])
    return node


@kernel
def _merges_above(tree: Tree, nodes: Array, in_order: Array) -> tuple[Array, Array]:
    """List the merges above some nodes. Only where adjacent ones meet is the tree visited."""
    meetings = np.empty(len(nodes) - 1, np.int64)
    for gap in range(len(meetings)):
        meetings[gap] = meeting(tree, nodes[in_order[gap]], nodes[in_order[gap + 1]])
    gaps, pairs = np.argsort(meetings), np.empty((len(meetings), 2), np.int64)
    other_end = np.arange(len(nodes))  # of the run that starts or ends here; the first names it
    for merge, gap in enumerate(gaps):
        first, last = other_end[gap], other_end[gap + 1]
        pairs[merge, 0], pairs[merge, 1] = in_order[first], in_order[gap + 1]
        other_end[first], other_end[last] = last, first
    return pairs, meetings[gaps]


@kernel
def _merges_among(tree: Tree, kept: Array) -> tuple[Array, Array, Array, Array]:
    n = len(kept)
    names, becomes = np.full(len(tree.sizes), NO_NODE), np.full(len(tree.sizes), NO_NODE)
    pairs, lowest = np.empty((n - 1, 2), np.int64), np.empty(2 * n - 1, np.int64)
    for leaf in range(n):
        names[kept[leaf]] = becomes[kept[leaf]] = leaf
        lowest[leaf] = kept[leaf]
    highest, count = lowest.copy(), n
    for node in range(len(tree.order), len(tree.sizes)):
        left, right = tree.children[node, 0], tree.children[node, 1]
        heir = left if names[left] != NO_NODE else right
        names[node], becomes[node] = names[heir], becomes[heir]
        if names[left] != NO_NODE and names[right] != NO_NODE:
            pairs[count - n, 0], pairs[count - n, 1] = names[left], names[right]
            becomes[node], lowest[count], highest[count] = count, node, node
            count += 1
        elif names[heir] != NO_NODE:
            top = highest[becomes[node]]
            highest[becomes[node]] = node if tree.is_join[top] or not tree.is_join[node] else top
    return pairs, lowest, highest, becomes


@kernel
def _named_sizes(pairs: Array, n: int) -> Array:
    sizes = np.ones(n, np.int64)
    for merge in range(len(pairs)):
        sizes[pairs[merge, 0]] += sizes[pairs[merge, 1]]
        sizes[pairs[merge, 1]] = 0
    return sizes


@kernel
def pairs_from_linkage(nodes: Array) -> Array:
    """Rename the nodes in the first two columns of a SciPy linkage by one of their leaves."""
    n = len(nodes) + 1
    names, pairs = np.arange(2 * n - 1), np.empty((n - 1, 2), np.int64)
    for merge in range(n - 1):
        pairs[merge, 0], pairs[merge, 1] = names[nodes[merge, 0]], names[nodes[merge, 1]]
        names[n + merge] = pairs[merge, 0]
    return pairs


@kernel
def _lay_out(pairs: Array) -> tuple[Array, Array, Array, Array, Array]:
    n = len(pairs) + 1
    sizes = np.ones(2 * n - 1, np.int32)
    parents = np.full(2 * n - 1, NO_NODE, np.int32)
    children = np.full((2 * n - 1, 2), NO_NODE, np.int32)
    named = np.arange(n)
    for node in range(n, 2 * n - 1):
        larger, smaller = named[pairs[node - n, 0]], named[pairs[node - n, 1]]
        if sizes[larger] < sizes[smaller]:
            larger, smaller = smaller, larger
        children[node, 0], children[node, 1] = larger, smaller
        parents[larger] = parents[smaller] = named[pairs[node - n, 0]] = node
        sizes[node] = sizes[larger] + sizes[smaller]

    starts, order = np.zeros(2 * n - 1, np.int32), np.empty(n, np.int32)
    for node in range(2 * n - 2, n - 1, -1):
        larger, smaller = children[node, 0], children[node, 1]
        starts[larger], starts[smaller] = starts[node], starts[node] + sizes[larger]
    for leaf in range(n):
        order[starts[leaf]] = leaf
    return order, starts, sizes, parents, children
