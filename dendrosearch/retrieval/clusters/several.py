"""Choosing a few disjoint nodes together, so that their union has the lowest expected E."""

from collections.abc import Callable

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.retrieval.clusters.chances import Evidence
from dendrosearch.retrieval.clusters.strategies import ancestors, choose, found_in
from dendrosearch.retrieval.options import Request
from dendrosearch.trees.stored import StoredTree

MOST_CLUSTERS = 5


def candidates(
    stored: StoredTree, cosines: Callable[[], Array], evidence: Evidence, options: Request, top: int
) -> Array:
    """List the nodes that a strategy comes upon.

    One that walks sets out several times, each time without the documents that it has returned.
    """
    tree, ends = stored.tree, list[int]()
    if options["strategy"] == "optimal":
        return ancestors(tree, evidence.documents, top)
    unreturned = cosines().copy() if options["strategy"] == "top-down" else np.zeros(tree.n_leaves)
    for _ in range(MOST_CLUSTERS):
        node = choose(stored, lambda: unreturned, evidence, options, top).node
        is_inside = np.isin(evidence.documents, tree.leaves(node))
        ends += [node, *evidence.documents[is_inside][:1]]
        if is_inside.all():
            break
        evidence, unreturned[tree.leaves(node)] = evidence.where(~is_inside), 0
    return ancestors(tree, np.array(ends, np.int32), top)


def together(tree: Tree, nodes: Array, best: int, evidence: Evidence, options: Request) -> Array:
    """Improve on the `best` node with any of the others. The richest come first.

    E falls as found / (β² total + size) rises. So a union beats one of the ratio r just if the sum
    of found - r size over its nodes is higher, and that sum can be maximised (Dinkelbach 1967).
    """
    sizes, most = tree.sizes[nodes], options["max_size"] or tree.n_leaves
    is_fit = (sizes >= options["min_size"]) & (sizes <= most) & ~tree.is_join[nodes]
    nodes = np.concatenate([[best], nodes[is_fit]])
    starts, sizes = tree.starts[nodes], tree.sizes[nodes]
    found = np.minimum(found_in(tree, nodes, evidence), sizes)

    def ratio(own: Array) -> float:
        size = options["beta"] ** 2 * evidence.total + sum(sizes[own].tolist())
        return float(sum(found[own].tolist()) / size)

    chosen = np.zeros(1, np.int64)
    while True:
        price = ratio(chosen)
        better = _best_disjoint(starts, starts + sizes, found - price * sizes)
        if ratio(better) <= price:
            return nodes[chosen[np.argsort(-found[chosen], kind="stable")]]
        chosen = better


def _best_disjoint(starts: Array, stops: Array, gains: Array) -> Array:
    """Choose the few ranges that do not overlap and have the highest sum of gains."""
    useful = np.flatnonzero(gains > 0)
    useful = useful[np.argsort(stops[useful], kind="stable")]
    before, gains = np.searchsorted(stops[useful], starts[useful], "right"), gains[useful]
    # Row n has the best sum of up to n + 1 ranges that ends with each one.
    sums, best = np.empty((MOST_CLUSTERS, len(useful))), np.zeros(len(useful) + 1)
    for row in sums:
        np.maximum.accumulate(np.add(gains, best[before], out=row), out=best[1:])
    chosen, end = [], len(useful)
    for row in sums[::-1]:
        if end:
            chosen.append(last := row[:end].argmax())
            end = before[last]
    return useful[chosen]
