"""The methods that can build a collection's tree, behind one set of functions."""

from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks
from dendrosearch.clustering.ahc import sim_ahc
from dendrosearch.clustering.cocluster import coclustering
from dendrosearch.clustering.cocluster.coclustering import Parts
from dendrosearch.clustering.fuzzy.triadic import compare_triadic
from dendrosearch.clustering.graph.blending import Blend, compare_blend
from dendrosearch.clustering.graph.neighbors.search import Accuracy
from dendrosearch.clustering.options import Method
from dendrosearch.clustering.tree.tree import Tree, flat_tree, prune


class BuiltTree(NamedTuple):
    tree: Tree  # over the rows
    graph: Blocks | None = None  # the similarities that Sim_AHC kept between rows
    columns: Array = np.empty(0, np.int32)  # the columns that are leaves too, in tree order
    column_spans: Array = np.empty((0, 2), np.int32)  # for each node, its range of those
    accuracy: Accuracy | None = None  # of the neighbours, if they were approximate


def build_tree(vectors: Any, method: Method) -> BuiltTree:
    """Three steps, so that trees which differ only in a later one can share the earlier.

    For FT-Sim the vectors are `Sentences`, and for the semantic similarity a `Blend`.
    """
    compared = compare(embed(vectors, method), method)
    accuracies = (each.accuracy for each in _similarities(compared) if each.accuracy)
    return merge(compared, method)._replace(accuracy=next(accuracies, None))


def embed(vectors: Any, method: Method) -> Any:
    if method.name == "shcoclust":
        return coclustering.embed_parts(vectors, method.n_components, method.options)
    return vectors


def compare(embedded: Any, method: Method) -> Any:
    if method.name == "shcoclust":
        return coclustering.compare_parts(embedded, method.options)
    if isinstance(embedded, Blend):
        return compare_blend(embedded, method.options)
    if method.triadic:
        return compare_triadic(embedded, method.triadic, method.options)
    return embedded if method.name == "dhillon" else sim_ahc.compare(embedded, method.options)


def merge(compared: Any, method: Method) -> BuiltTree:
    """If every pair was kept, this uses up `compared`."""
    if method.name == "sim-ahc":
        return BuiltTree(*sim_ahc.merge(compared, method.options.linkage))
    if method.name == "shcoclust":
        whole = coclustering.merge_parts(compared, method.options.linkage)
    else:
        whole = flat_tree(
            coclustering.dhillon(compared, method.n_clusters or 0, method.n_components)
        )

    n_rows = compared.shape[0]
    tree, origins, _ = prune(whole, np.arange(n_rows))
    places = np.flatnonzero(whole.order >= n_rows)
    starts = whole.starts[origins]
    spans = np.searchsorted(places, np.column_stack([starts, starts + whole.sizes[origins]]))
    return BuiltTree(tree, None, whole.order[places] - n_rows, spans.astype(np.int32))


def kept_pairs(compared: Any) -> int:
    """The number of similarities that `compare` kept."""
    return sum(each.pairs for each in _similarities(compared))


def _similarities(compared: Any) -> list[sim_ahc.Similarities]:
    parts = compared.contents if isinstance(compared, Parts) else [compared]
    return [part for part in parts if isinstance(part, sim_ahc.Similarities)]
