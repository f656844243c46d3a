"""Clustering a collection's documents, and writing the tree and the topic map to its folder."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Rows
from dendrosearch.base.blocks import Blocks, single_precision
from dendrosearch.base.errors import InputError, check_name
from dendrosearch.base.options import picked
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.base.progress import stage
from dendrosearch.clustering.graph.points import by_row
from dendrosearch.clustering.methods import (
    AnyMethod,
    BuiltTree,
    Method,
    SimAhc,
    chosen_method,
    stored_method,
)
from dendrosearch.clustering.options import MethodOptions, TreeOptions
from dendrosearch.clustering.tree.tree import flat_tops
from dendrosearch.collection.contents import Contents, TreeFile
from dendrosearch.collection.options import ClusterOptions
from dendrosearch.collection.presets import Preset
from dendrosearch.collection.snapshot import DEFAULT_TREE, Snapshot
from dendrosearch.data.clusterings import ImportedClustering, read_clustering
from dendrosearch.distributed.session import on_spark
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import document_blocks
from dendrosearch.store.transaction import Transaction
from dendrosearch.topics.map.building import build_map
from dendrosearch.topics.map.stored import TopicMap
from dendrosearch.trees.graph import neighborhoods_of
from dendrosearch.trees.imported import imported_tree
from dendrosearch.trees.inputs import DocumentInputs
from dendrosearch.trees.stored import IMPORTED, NO_NAMES, ClusterNames, TermLeaves, store_tree

Origin = AnyMethod | ImportedClustering


def cluster(
    transaction: Transaction, latest: Snapshot, name: str | None, options: ClusterOptions
) -> str:
    """Build a tree. Its stored settings are read under the lock, so they are the latest."""
    check_name("tree", name := DEFAULT_TREE if name is None else name)
    contents, given = latest.contents, picked(MethodOptions, options)
    if given or name not in contents.trees:
        method = preset_method(latest.preset, contents, given)
    elif contents.trees[name].settings["method"] == IMPORTED:
        raise InputError(
            "That tree was imported; import it again, or give a --method to replace it."
        )
    else:
        method = stored_method(contents.trees[name].settings)
    with on_spark(transaction, options):
        written = write_tree(transaction, contents, latest.index, name, method, _map_of(latest))
    written.publish(transaction)
    return name


def import_tree(transaction: Transaction, latest: Snapshot, name: str | None, source: Any) -> str:
    check_name("tree", name := DEFAULT_TREE if name is None else name)
    clustering = read_clustering(source)
    written = write_tree(
        transaction, latest.contents, latest.index, name, clustering, _map_of(latest)
    )
    written.publish(transaction)
    return name


def preset_method(preset: Preset, contents: Contents, given: MethodOptions) -> AnyMethod:
    return chosen_method(given, preset.tree, preset.n_components, bool(contents.semantics))


def write_tree(
    transaction: Transaction,
    contents: Contents,
    index: Index,
    name: str,
    origin: Origin,
    topic_map: TopicMap | None,
) -> Contents:
    """Add a tree to `contents`, or replace the one that has its name.

    The topic map grows from the neighbour graph, so it is built whenever that is, starting from
    any `topic_map` of these documents.
    """
    with stage("Weighting terms"):
        vectors, terms = document_blocks(index, contents.weighting)
    inputs = DocumentInputs(index, contents.weighting, vectors)
    (tree, graph, columns, spans, accuracy), settings, names = _make(inputs, origin)
    exact = settings.get("exact")
    if not contents.neighborhoods or _is_stale(contents, name, origin) or (exact and graph):
        graph = graph or _usual_graph(inputs, exact)
        with stage("Mapping the topics"):
            tasks: list[Callable[[], Any]] = [
                partial(build_map, index, vectors, graph, topic_map),
                partial(_write_neighborhoods, transaction, graph),
            ]
            topic_map, pack = distribute(call, tasks)
        contents = replace(contents, neighborhoods=pack)
    assert topic_map
    contents = contents.with_map(transaction, topic_map)
    with stage("Storing the tree"):
        stored = store_tree(
            tree, TermLeaves(terms[columns], spans), vectors, index.catalog.ids, names
        )
        pack = transaction.add_pack("tree", stored.arrays)
    if isinstance(origin, Method) and origin.is_flat:  # some of its clusters may hold no document
        settings["n_clusters"] = max(1, int(np.count_nonzero(stored.arrays.norms[flat_tops(tree)])))
    sampled = accuracy and {key: round(share, 4) for key, share in accuracy._asdict().items()}
    file = TreeFile(pack, stored.build, settings, approximate=sampled)
    return replace(contents, trees=contents.trees | {name: file})


def _write_neighborhoods(transaction: Transaction, graph: Blocks) -> str:
    chosen = Rows.of(graph.map(single_precision).joined())
    return transaction.add_pack("neighborhoods", neighborhoods_of(chosen))


def _map_of(snapshot: Snapshot) -> TopicMap | None:
    return snapshot.topic_map if snapshot.neighborhoods else None


def _is_stale(contents: Contents, name: str, origin: Origin) -> bool:
    """Whether to find the neighbours anew: a changed tree is rebuilt, so they are estimates."""
    replaced = contents.trees.get(name)
    return isinstance(origin, Method) and replaced is not None and any(replaced.changed.values())


def _make(inputs: DocumentInputs, origin: Origin) -> tuple[BuiltTree, dict[str, Any], ClusterNames]:
    """Make a tree, its settings and names. It has a graph only if that is the searches' own."""
    if isinstance(origin, ImportedClustering):
        tree, settings, names = imported_tree(inputs.documents, inputs.vectors.joined(), origin)
        return BuiltTree(tree), settings, names
    built, own = origin.build(inputs), origin.options
    is_usual = own == replace(_usual(inputs, own.exact).options, linkage=own.linkage)
    return built if is_usual else built._replace(graph=None), origin.settings(), NO_NAMES


def _usual(inputs: DocumentInputs, exact: bool | None) -> SimAhc:
    kernel = "semantic" if inputs.documents.embeddings else "linear"
    return SimAhc(TreeOptions(kernel=kernel, exact=exact))


def _usual_graph(inputs: DocumentInputs, exact: bool | None) -> Blocks:
    method = _usual(inputs, exact)
    size, points, graph, _ = method.compare(method.embed(inputs))
    assert isinstance(graph, Blocks)
    return by_row(graph, points, size)
