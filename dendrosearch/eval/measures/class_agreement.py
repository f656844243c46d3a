"""Measuring how well a clustering agrees with known classes, and one tree with another."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.threads import in_parallel, thread_count
from dendrosearch.clustering.tree.tree import NO_NODE, Tree
from dendrosearch.indexer.fields import field_name
from dendrosearch.indexer.index import Index

UNLABELLED = -1
MOST_PAIRS = 10**9  # past this, a correlation is of a sample of the leaves with all the others


class Labels(NamedTuple):
    classes: Array  # of each document, from 0
    n_classes: int

    @property
    def notes(self) -> list[str]:
        left_out = np.count_nonzero(self.classes == UNLABELLED)
        note = f"Left out for having no label or several: {left_out:,} of the documents."
        return [note] if left_out else []

    def agreement(self, clusters: Array) -> dict[str, float]:
        from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

        is_known = self.classes != UNLABELLED
        pair = self.classes[is_known], clusters[is_known]
        ari, nmi = adjusted_rand_score(*pair), normalized_mutual_info_score(*pair)
        return {"ARI": float(ari), "NMI": float(nmi)}


def labels_in(index: Index, field: str) -> Labels:
    """Read each document's class from a field. It has one only if it has exactly one value."""
    if not index.fields:
        raise InputError("The collection's documents have no fields that could hold labels.")
    name = field_name(field)
    check_choice("field", name, list(index.fields))
    numbers: dict[str, int] = {}
    classes, is_torn = np.full(len(index) + 1, UNLABELLED), np.zeros(len(index) + 1, np.bool_)
    for segment, documents, _ in index.parts:  # the extra slot takes deleted rows
        fields = segment.field_index
        for key in fields.keys_from(name):
            holders = documents[fields.rows_of([key])]
            is_torn[holders] |= classes[holders] != UNLABELLED
            classes[holders] = numbers.setdefault(fields.keys[key], len(numbers))
    classes = np.where(is_torn, UNLABELLED, classes)[:-1]
    count = len(np.unique(classes[classes != UNLABELLED]))
    if count < 2:
        raise InputError(f"The field {name!r} does not put the documents in two or more classes.")
    return Labels(classes, count)


def cophenetic_correlation(first: Tree, second: Tree) -> float | None:
    """The correlation between the heights at which two trees join each pair of leaves.

    It is None if either tree joins all pairs at one height.
    """
    n = first.n_leaves
    leaves = np.random.default_rng(0).permutation(n)[: max(1, MOST_PAIRS // n)]
    shares = np.array_split(leaves, thread_count())
    sums = np.concatenate(list(in_parallel(lambda own: _moments(first, second, own), shares)))
    x, y, xx, yy, xy = sums.mean(axis=0) / max(1, n - 1)
    spreads = xx - x * x, yy - y * y
    if spreads[0] <= 1e-12 * xx or spreads[1] <= 1e-12 * yy:
        return None
    return float(np.clip((xy - x * y) / np.sqrt(spreads[0] * spreads[1]), -1, 1))


@kernel
def _moments(first: Tree, second: Tree, leaves: Array) -> Array:
    """Sum x, y, x², y² and xy over each leaf's pairs, x and y being the two trees' heights."""
    sums = np.zeros((len(leaves), 5))
    xs, ys = np.empty(len(first.order)), np.empty(len(first.order))
    positions = second.starts[first.order]
    for row, leaf in enumerate(leaves):
        _heights_from(first, leaf, xs)
        _heights_from(second, leaf, ys)
        x_sum = y_sum = xx = yy = xy = 0.0
        for at in range(len(xs)):
            x, y = xs[at], ys[positions[at]]
            x_sum, y_sum, xx, yy, xy = x_sum + x, y_sum + y, xx + x * x, yy + y * y, xy + x * y
        sums[row] = x_sum, y_sum, xx, yy, xy
    return sums


@kernel
def _heights_from(tree: Tree, leaf: int, heights: Array) -> None:
    """Fill in the height at which a leaf joins each other one, less the root's for precision."""
    node, heights[tree.starts[leaf]] = leaf, 0
    while tree.parents[node] != NO_NODE:
        parent = tree.parents[node]
        sibling = tree.children[parent, 0] + tree.children[parent, 1] - node
        start = tree.starts[sibling]
        heights[start : start + tree.sizes[sibling]] = tree.heights[parent] - tree.heights[-1]
        node = parent
