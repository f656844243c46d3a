"""Reading a binary tree as one in which each node has a handful of children."""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.tree.cuts import SIZEABLE, branches
from dendrosearch.clustering.tree.tree import Tree

BRANCHES = 10
UNDIVIDED = 12  # so few leaves are quicker to read than to browse


def pieces_of(tree: Tree, node: int) -> Array:
    """Divide a node into disjoint ones, the largest first; into none if it is not worth it.

    They are its main branches, and the outliers that hang above those.
    """
    size = int(tree.sizes[node])
    if size <= UNDIVIDED or tree.heights[node] == 0:
        return np.empty(0, np.int64)
    count = min(BRANCHES, round(0.75 * size**0.5))
    pieces = _cover(tree, node, branches(tree, count, SIZEABLE, node))
    by_size: Array = pieces[np.argsort(-tree.sizes[pieces], kind="stable")]
    return by_size


@kernel
def _cover(tree: Tree, top: int, chosen: Array) -> Array:
    """Split `top` down to the chosen nodes, and through every join, but never among equals."""
    is_split = np.zeros(top + 1, np.bool_)
    for node in chosen:
        while node != top and not is_split[tree.parents[node]]:
            node = tree.parents[node]
            is_split[node] = True
    pieces, waiting = [top for _ in range(0)], [top]
    while waiting:
        node = waiting.pop()
        if (is_split[node] or tree.is_join[node]) and tree.heights[node] > 0:
            waiting.append(int(tree.children[node, 1]))
            waiting.append(int(tree.children[node, 0]))
        else:
            pieces.append(node)
    return np.array(pieces)
