"""Clustering a collection's documents, and writing the tree to its folder."""

from dataclasses import replace
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Rows
from dendrosearch.base.progress import stage
from dendrosearch.clustering.methods import Result, build_tree
from dendrosearch.clustering.neighbors import neighbor_graph
from dendrosearch.clustering.options import Method, TreeOptions
from dendrosearch.clustering.tree import flat_tops
from dendrosearch.collection.contents import Contents, TreeFile
from dendrosearch.collection.importing import imported_tree
from dendrosearch.data.clusterings import Given
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.ranking.neighborhoods import neighborhoods_of
from dendrosearch.retrieval.stored_tree import TermLeaves, store_tree
from dendrosearch.store.transaction import Transaction


def write_tree(
    transaction: Transaction, contents: Contents, index: Index, name: str, origin: Method | Given
) -> Contents:
    """Add a tree to `contents`, or replace the one that has its name."""
    with stage("Weighting terms"):
        vectors, terms = document_vectors(index, contents.weighting)
    (tree, graph, columns, spans), settings = _make(index, vectors, origin)
    if not contents.neighborhoods or _is_stale(contents, name, origin):
        neighborhoods = neighborhoods_of(
            Rows.of(neighbor_graph(vectors) if graph is None else graph)
        )
        pack = transaction.add_pack("neighborhoods", neighborhoods)
        contents = replace(contents, neighborhoods=pack)
    with stage("Storing the tree"):
        stored = store_tree(tree, TermLeaves(terms[columns], spans), vectors, index.catalog.ids)
        pack = transaction.add_pack("tree", stored.arrays)
    if settings["method"] == "dhillon":  # some of its clusters may hold no document
        settings["n_clusters"] = max(1, int(np.count_nonzero(stored.arrays.norms[flat_tops(tree)])))
    return replace(contents, trees=contents.trees | {name: TreeFile(pack, stored.build, settings)})


def _is_stale(contents: Contents, name: str, origin: Method | Given) -> bool:
    """Changes only mend the neighbourhoods, so building a changed tree again finds them anew."""
    replaced = contents.trees.get(name)
    return isinstance(origin, Method) and replaced is not None and any(replaced.changed.values())


def _make(index: Index, vectors: Any, origin: Method | Given) -> tuple[Result, dict[str, Any]]:
    """The result has a graph only if that is the one by which every search finds neighbours."""
    if isinstance(origin, Given):
        tree, settings = imported_tree(index, vectors, origin)
        return Result(tree), settings
    result = build_tree(vectors, origin)
    is_usual = origin.options == TreeOptions(origin.options.linkage)
    return result if is_usual else result._replace(graph=None), origin.settings()
