"""The strategies that choose one node of a tree as the answer to a query (Wang 2017, 2.4.2.2)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.tree.tree import NO_NODE, Tree, node_sum, prefix_sums
from dendrosearch.retrieval.clusters.chances import Evidence
from dendrosearch.retrieval.options import MIN_SIZE, Request
from dendrosearch.trees.stored import StoredTree

LEAST_PRECISION = 0.05
OUTLYING = 0.25  # a child with less than this share of its parent is no real choice


def e_measure(found: Array, size: Array, relevant: float, beta: Array | float) -> Array:
    """Van Rijsbergen's E of `size` documents that hold `found` of the `relevant` ones."""
    return 1 - (1 + beta**2) * found / (beta**2 * relevant + size)


class Choice(NamedTuple):
    node: int
    can_widen: bool  # a higher `min_size` would give a larger one


def choose(
    stored: StoredTree, cosines: Callable[[], Array], evidence: Evidence, options: Request, top: int
) -> Choice:
    """Pick a node by the options' strategy. Only top-down needs the documents' `cosines`."""
    tree = stored.tree
    if options["strategy"] == "top-down":
        choice = top_down(tree, stored.arrays.norms, cosines(), evidence, options, top)
    else:
        strategy = optimal if options["strategy"] == "optimal" else bottom_up
        choice = strategy(tree, evidence, options, top)
    is_free = not options["relevant"] and options["min_size"] <= MIN_SIZE
    if is_free and tree.sizes[choice.node] > max(_vast(tree), evidence.total / LEAST_PRECISION):
        likeliest = evidence.documents[:1]
        is_alone = may_be_answers(tree, likeliest, options["min_size"])[0]
        return Choice(int((likeliest if is_alone else _next_up(tree, likeliest))[0]), True)
    return choice


def may_be_answers(tree: Tree, nodes: Array, min_size: int) -> Array:
    """Tell which nodes a search can return: clusters, and smaller ones that are in none.

    Around a document that is like no other, the least cluster is most of the collection. So that
    one counts as in none, unless a larger `min_size` is asked for.
    """
    parents, most = _next_up(tree, nodes), _vast(tree) if min_size <= MIN_SIZE else np.inf
    is_in_none = (parents == NO_NODE) | tree.is_join[parents] | (tree.sizes[parents] > most)
    allowed: Array = ~tree.is_join[nodes] & ((tree.sizes[nodes] >= min_size) | is_in_none)
    return allowed


def _next_up(tree: Tree, nodes: Array) -> Array:
    """Find each node's parent, or the whole of the set of equals that it is a part of."""
    above: Array = tree.parents[nodes]
    while (is_part := (above != NO_NODE) & tree.is_join[above] & (tree.heights[above] == 0)).any():
        above[is_part] = tree.parents[above[is_part]]
    return above


def _vast(tree: Tree) -> float:
    return max(tree.n_leaves / 2, 10 * MIN_SIZE)


def optimal(tree: Tree, evidence: Evidence, options: Request, top: int) -> Choice:
    """Pick the node of lowest expected E at or below `top`. With marked documents, E is exact."""
    return _lowest_e(tree, ancestors(tree, evidence.documents, top), evidence, options)


def bottom_up(tree: Tree, evidence: Evidence, options: Request, top: int) -> Choice:
    """Climb from the likeliest document, to the node on the way that has the lowest expected E."""
    return _lowest_e(tree, ancestors(tree, evidence.documents[:1], top), evidence, options)


def top_down(
    tree: Tree, norms: Array, cosines: Array, evidence: Evidence, options: Request, start: int
) -> Choice:
    """Follow the child whose centroid is nearer to the query, and stop where it is nearest.

    Similarity dips and recovers on the way down, so the walk looks ahead to a leaf. Centroids
    cannot judge between a few outliers and all the rest; there the evidence decides, as it does
    wherever one child has most of it.
    """
    chances = np.zeros(tree.n_leaves, np.float32)
    chances[evidence.documents] = evidence.chances
    path, closeness = _walk_down(tree, norms, cosines, chances, start)
    if not closeness.any():  # there are marks, and no words
        return _lowest_e(tree, path, evidence, options)
    return _least(tree, path, -closeness / closeness.max(), options)


@kernel
def _walk_down(
    tree: Tree, norms: Array, cosines: Array, chances: Array, start: int
) -> tuple[Array, Array]:
    """The nodes on the way, and the cosine of the query with each one's centroid."""
    cosine_sums, chance_sums = prefix_sums(tree, cosines), prefix_sums(tree, chances)

    def closeness(node: int) -> float:
        return node_sum(tree, cosine_sums, node) / max(float(norms[node]), 1e-9)

    path = [start]
    while path[-1] >= len(tree.order):
        node = path[-1]
        larger, smaller = int(tree.children[node, 0]), int(tree.children[node, 1])
        found = node_sum(tree, chance_sums, larger), node_sum(tree, chance_sums, smaller)
        is_peel = tree.sizes[smaller] < OUTLYING * tree.sizes[node] or tree.is_join[node]
        is_clear = min(found) <= OUTLYING * sum(found)
        merits = found if is_peel or is_clear else (closeness(larger), closeness(smaller))
        path.append(larger if merits[0] >= merits[1] else smaller)
    return np.array(path), np.array([closeness(node) for node in path])


def _lowest_e(tree: Tree, nodes: Array, evidence: Evidence, options: Request) -> Choice:
    sizes = tree.sizes[nodes]
    found = np.minimum(found_in(tree, nodes, evidence), sizes)
    return _least(tree, nodes, e_measure(found, sizes, evidence.total, options["beta"]), options)


def _least(tree: Tree, nodes: Array, costs: Array, options: Request) -> Choice:
    """Pick the cheapest node of those that break fewest rules, or the largest if all are small."""
    sizes = tree.sizes[nodes]
    faults = tree.is_join[nodes] + 2 * (sizes > (options["max_size"] or tree.n_leaves))
    is_fit = faults == faults.min()
    largest = int(sizes[is_fit].max())
    best = np.argmin(np.where(is_fit & (sizes >= min(options["min_size"], largest)), costs, np.inf))
    return Choice(int(nodes[best]), bool(sizes[best] < largest))


def found_in(tree: Tree, nodes: Array, evidence: Evidence) -> Array:
    """The sum of the chances in each node."""
    positions, starts = tree.starts[evidence.documents], tree.starts[nodes]
    order = positions.argsort()
    positions, sums = positions[order], np.concatenate([[0], evidence.chances[order].cumsum()])
    first, last = positions.searchsorted(starts), positions.searchsorted(starts + tree.sizes[nodes])
    found: Array = sums[last] - sums[first]
    return found


@kernel
def ancestors(tree: Tree, leaves: Array, top: int) -> Array:
    """The leaves and every node above one of them up to `top`, each once."""
    is_met, nodes = np.zeros(len(tree.sizes), np.bool_), np.empty(len(tree.sizes), np.int32)
    count = 0
    for node in leaves:
        while NO_NODE < node <= top and not is_met[node]:
            is_met[node], nodes[count] = True, node
            node, count = tree.parents[node], count + 1
    return nodes[:count]
