"""The methods that can build a collection's tree, behind one function."""

from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.coclustering import dhillon, shcoclust
from dendrosearch.clustering.options import Method
from dendrosearch.clustering.sim_ahc import sim_ahc
from dendrosearch.clustering.tree import Tree, flat_tree, prune


class Result(NamedTuple):
    tree: Tree  # over the rows
    columns: Array  # the columns that are leaves too, in tree order
    column_spans: Array  # for each node, its range of those; empty if no column is a leaf
    graph: Any  # the similarities that Sim_AHC kept between rows, or None


def build_tree(vectors: Any, method: Method) -> Result:
    if method.name == "sim-ahc":
        tree, graph = sim_ahc(vectors, method.options)
        return Result(tree, np.empty(0, np.int32), np.empty((0, 2), np.int32), graph)
    if method.name == "shcoclust":
        whole = shcoclust(vectors, method.n_components, method.options)
    else:
        whole = flat_tree(dhillon(vectors, method.n_clusters or 0, method.n_components))

    n_rows = vectors.shape[0]
    tree, origins = prune(whole, np.arange(n_rows))
    places = np.flatnonzero(whole.order >= n_rows)
    starts = whole.starts[origins]
    spans = np.searchsorted(places, np.column_stack([starts, starts + whole.sizes[origins]]))
    return Result(tree, whole.order[places] - n_rows, spans.astype(np.int32), None)
