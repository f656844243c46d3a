"""Cluster search: choosing one node of a tree as the answer to a query (Wang 2017, 2.4.2.2)."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.tree import NO_NODE, Tree
from dendrosearch.retrieval.options import SearchOptions
from dendrosearch.retrieval.ranking.rankers import SHARPNESS

LIKELY_DEPTH = 30
UNSEEN = 2  # the likely documents are taken to be half of the relevant ones
OUTLYING = 0.1  # a child with less than this share of its parent is no real choice


class Evidence(NamedTuple):
    """What is known or guessed of which documents are relevant."""

    documents: Array  # the likeliest first
    chances: Array
    total: float  # the expected number of relevant documents


def from_marks(documents: Array) -> Evidence:
    return Evidence(documents.astype(np.int32), np.ones(len(documents)), float(len(documents)))


def from_scores(scores: Array, documents: Array, copies: Array) -> Evidence:
    """Guess from the top hits, each of which also stands for its identical `copies`."""
    documents, copies = documents[:LIKELY_DEPTH], copies[:LIKELY_DEPTH]
    chances = (scores[documents] / scores[documents[0]]).astype(np.float64) ** SHARPNESS
    chances *= 1 + copies
    return Evidence(documents.astype(np.int32), chances, UNSEEN * float(chances.sum()))


def e_measure(found: Array, size: Array, relevant: float, beta: float) -> Array:
    """Van Rijsbergen's E of `size` documents that hold `found` of the `relevant` ones."""
    return 1 - (1 + beta**2) * found / (beta**2 * relevant + size)


def optimal(tree: Tree, evidence: Evidence, options: SearchOptions) -> int:
    """The node of lowest expected E. With marked documents, that is their exact E."""
    return _lowest_e(tree, _ancestors(tree, evidence.documents), evidence, options)


def bottom_up(tree: Tree, evidence: Evidence, options: SearchOptions) -> int:
    """Climb from the likeliest document, to the node on the way that has the lowest expected E."""
    return _lowest_e(tree, _ancestors(tree, evidence.documents[:1]), evidence, options)


def top_down(
    tree: Tree, norms: Array, cosines: Array, evidence: Evidence, options: SearchOptions, start: int
) -> int:
    """Follow the child whose centroid is nearer to the query, until the similarity would fall.

    Centroids cannot judge between a few outliers and all the rest, so there the walk follows the
    evidence, and it never ends for that.
    """
    closeness = tree.sums(cosines) / np.maximum(norms, 1e-9)
    node, most = start, options.max_size or tree.n_leaves
    while node >= tree.n_leaves:
        children = tree.children[node]
        found = _found_in(tree, children, evidence)
        is_peel = tree.sizes[children[1]] < OUTLYING * tree.sizes[node] or tree.is_join[node]
        child = children[
            np.argmax(found if is_peel or found.min() == 0 < found.max() else closeness[children])
        ]
        loses = found.sum() > _found_in(tree, np.array([child]), evidence)[0]
        falls = closeness[child] < closeness[node] and (loses or not is_peel)
        must_go_on = tree.sizes[node] > most or tree.is_join[node]
        if not must_go_on and (
            falls or tree.sizes[child] < options.min_size or tree.is_join[child]
        ):
            break
        node = int(child)
    return node


def _lowest_e(tree: Tree, nodes: Array, evidence: Evidence, options: SearchOptions) -> int:
    sizes = tree.sizes[nodes]
    errors = e_measure(
        np.minimum(_found_in(tree, nodes, evidence), sizes), sizes, evidence.total, options.beta
    )
    # E is at most 1, so a node that breaks a rule wins only if all do. A leaf is always there.
    errors += 2 * (sizes < options.min_size) + 4 * tree.is_join[nodes]
    errors += 8 * (sizes > (options.max_size or tree.n_leaves))
    return int(nodes[errors.argmin()])


def _found_in(tree: Tree, nodes: Array, evidence: Evidence) -> Array:
    """The sum of the chances in each node."""
    places = tree.starts[evidence.documents]
    order = np.argsort(places)
    sums, starts = np.append(0, np.cumsum(evidence.chances[order])), tree.starts[nodes]
    first, last = np.searchsorted(places[order], [starts, starts + tree.sizes[nodes]])
    found: Array = sums[last] - sums[first]
    return found


@kernel
def _ancestors(tree: Tree, leaves: Array) -> Array:
    """The leaves and every node above one of them, each once."""
    is_met, nodes, count = (
        np.zeros(len(tree.sizes), np.bool_),
        np.empty(len(tree.sizes), np.int32),
        0,
    )
    for node in leaves:
        while node != NO_NODE and not is_met[node]:
            is_met[node], nodes[count] = True, node
            node, count = tree.parents[node], count + 1
    return nodes[:count]
