"""Clustering a collection's documents, and writing the tree to its folder."""

from dataclasses import replace
from typing import Any

import numpy as np

from dendrosearch.base.blocks import Blocks
from dendrosearch.base.parallel.workers import delegate
from dendrosearch.base.progress import stage
from dendrosearch.clustering.graph.points import by_row
from dendrosearch.clustering.methods import BuiltTree, build_tree, compare
from dendrosearch.clustering.options import Method, TreeOptions
from dendrosearch.clustering.tree.tree import flat_tops
from dendrosearch.collection.contents import Contents, TreeFile
from dendrosearch.data.clusterings import ImportedClustering
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import Weighting, document_blocks
from dendrosearch.store.transaction import Transaction
from dendrosearch.trees.graph import neighborhoods_in_pieces
from dendrosearch.trees.imported import imported_tree
from dendrosearch.trees.inputs import features_of
from dendrosearch.trees.stored import TermLeaves, store_tree


def write_tree(
    transaction: Transaction,
    contents: Contents,
    index: Index,
    name: str,
    origin: Method | ImportedClustering,
) -> Contents:
    """Add a tree to `contents`, or replace the one that has its name."""
    with stage("Weighting terms"):
        vectors, terms = document_blocks(index, contents.weighting)
    (tree, graph, columns, spans, accuracy), settings = _make(
        index, contents.weighting, vectors, origin
    )
    exact = settings.get("exact")
    if not contents.neighborhoods or _is_stale(contents, name, origin) or (exact and graph):
        graph = graph or _usual_graph(index, contents.weighting, vectors, exact)
        with stage("Storing the neighbours"):
            neighborhoods = neighborhoods_in_pieces(graph)
            pack = delegate(lambda: transaction.add_pack("neighborhoods", neighborhoods))
        contents = replace(contents, neighborhoods=pack)
    with stage("Storing the tree"):
        stored = store_tree(tree, TermLeaves(terms[columns], spans), vectors, index.catalog.ids)
        pack = transaction.add_pack("tree", stored.arrays)
    if settings["method"] == "dhillon":  # some of its clusters may hold no document
        settings["n_clusters"] = max(1, int(np.count_nonzero(stored.arrays.norms[flat_tops(tree)])))
    sampled = accuracy and {key: round(share, 4) for key, share in accuracy._asdict().items()}
    file = TreeFile(pack, stored.build, settings, approximate=sampled)
    return replace(contents, trees=contents.trees | {name: file})


def _is_stale(contents: Contents, name: str, origin: Method | ImportedClustering) -> bool:
    """Changes only mend the neighbourhoods, so building a changed tree again finds them anew."""
    replaced = contents.trees.get(name)
    return isinstance(origin, Method) and replaced is not None and any(replaced.changed.values())


def _make(
    index: Index, weighting: Weighting, vectors: Blocks, origin: Method | ImportedClustering
) -> tuple[BuiltTree, dict[str, Any]]:
    """The result has a graph only if that is the one by which every search finds neighbours."""
    if isinstance(origin, ImportedClustering):
        tree, settings = imported_tree(index, vectors.joined(), origin)
        return BuiltTree(tree), settings
    result = build_tree(features_of(index, weighting, vectors, origin), origin)
    is_usual = origin.options == _usual(index, origin.options.exact, origin.options.linkage).options
    return result if is_usual else result._replace(graph=None), origin.settings()


def _usual(index: Index, exact: bool | None, linkage: str = "average") -> Method:
    return Method(
        options=TreeOptions(linkage, "semantic" if index.embeddings else "linear", exact=exact)
    )


def _usual_graph(index: Index, weighting: Weighting, vectors: Blocks, exact: bool | None) -> Blocks:
    method = _usual(index, exact)
    size, points, graph, _ = compare(features_of(index, weighting, vectors, method), method)
    return by_row(graph, points, size)
