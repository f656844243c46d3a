"""Clustering a collection's documents, and writing the tree to its folder."""

from dataclasses import replace

from dendrosearch.base.progress import stage
from dendrosearch.clustering.methods import build_tree
from dendrosearch.clustering.neighbors import neighbor_graph
from dendrosearch.clustering.options import Method, TreeOptions
from dendrosearch.collection.snapshot import Contents, TreeFile
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.ranking.neighborhoods import neighborhoods_of
from dendrosearch.retrieval.stored_tree import TermLeaves, store_tree
from dendrosearch.store.transaction import Transaction


def write_tree(
    transaction: Transaction, contents: Contents, index: Index, name: str, method: Method
) -> Contents:
    """Add a tree to `contents`, or replace the one that has its name."""
    with stage("Weighting terms"):
        vectors, terms = document_vectors(index, contents.weighting)
    tree, columns, spans, graph = build_tree(vectors, method)
    if not contents.neighborhoods:
        if graph is None or method.options != TreeOptions(method.options.linkage):
            graph = neighbor_graph(vectors)
        pack = transaction.add_pack("neighborhoods", neighborhoods_of(graph))
        contents = replace(contents, neighborhoods=pack)
    with stage("Storing the tree"):
        stored = store_tree(tree, TermLeaves(terms[columns], spans), vectors, index.catalog.ids)
        pack = transaction.add_pack("tree", stored.arrays)
    if method.n_clusters:  # some of a flat clustering's clusters may hold no document
        is_top = (tree.heights == 0) & ((tree.heights[tree.parents] > 0) | (tree.parents < 0))
        method = replace(method, n_clusters=max(1, int((is_top & (stored.arrays.norms > 0)).sum())))
    file = TreeFile(pack, stored.build, method.settings())
    return replace(contents, trees=contents.trees | {name: file})
