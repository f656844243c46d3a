"""Cluster search: choosing one node of a tree as the answer to a query."""

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.tree import Tree


def e_measure(found: Array, size: Array, relevant: float, beta: float) -> Array:
    """Van Rijsbergen's E of `size` documents that hold `found` of the `relevant` ones."""
    return 1 - (1 + beta**2) * found / (beta**2 * relevant + size)


def optimal(tree: Tree, chances: Array, beta: float = 1.0) -> int:
    """The node of lowest expected E, given each document's chance of being relevant."""
    errors = e_measure(tree.sums(chances), tree.sizes, chances.sum(), beta)
    errors[tree.is_join] = 2
    errors[: tree.n_leaves] += 1  # a lone document only if it is in no cluster
    return int(errors.argmin())
