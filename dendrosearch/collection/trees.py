"""Clustering a collection's documents, and writing the tree to its folder."""

from dataclasses import asdict, replace

from dendrosearch.base.progress import stage
from dendrosearch.clustering.neighbors import neighbor_graph
from dendrosearch.clustering.options import TreeOptions
from dendrosearch.clustering.sim_ahc import sim_ahc
from dendrosearch.collection.snapshot import Contents, TreeFile
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.neighborhoods import neighborhoods_of
from dendrosearch.retrieval.stored_tree import store_tree
from dendrosearch.store.transaction import Transaction


def write_tree(
    transaction: Transaction, contents: Contents, index: Index, name: str, options: TreeOptions
) -> Contents:
    """Add a tree to `contents`, or replace the one that has its name."""
    with stage("Weighting terms"):
        vectors, _ = document_vectors(index, contents.weighting)
    tree, graph = sim_ahc(vectors, options)
    if not contents.neighborhoods:
        if replace(options, linkage="average") != TreeOptions():
            graph = neighbor_graph(vectors)
        pack = transaction.add_pack("neighborhoods", neighborhoods_of(graph))
        contents = replace(contents, neighborhoods=pack)
    with stage("Storing the tree"):
        stored = store_tree(tree, vectors, index.catalog.ids)
        pack = transaction.add_pack("tree", stored.arrays)
    file = TreeFile(pack, stored.build, {"method": "sim-ahc", **asdict(options)})
    return replace(contents, trees=contents.trees | {name: file})
