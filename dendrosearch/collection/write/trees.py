"""Clustering a collection's documents, and writing the tree and the topic map to its folder."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import single_precision
from dendrosearch.base.errors import InputError, check_name
from dendrosearch.base.options import picked
from dendrosearch.base.parallel.workers import distribute, side_by_side_if_small
from dendrosearch.base.progress import stage
from dendrosearch.clustering.ahc.sim_ahc import Similarities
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
from dendrosearch.trees.stored import (
    IMPORTED,
    NO_NAMES,
    ClusterNames,
    StoredTree,
    TermLeaves,
    store_tree,
)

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
    needs_map = not contents.neighborhoods or _is_stale(contents, name, origin)
    usual, exact, size = None, None, 0
    if isinstance(origin, ImportedClustering):
        write = partial(_write_imported, transaction, inputs, terms, origin)
    else:
        compared, exact = origin.compare(origin.embed(inputs)), origin.options.exact
        write = partial(_write_merged, transaction, inputs, terms, origin, compared)
        if _is_usual(origin, inputs):
            usual, size, needs_map = compared, compared.working_bytes, needs_map or bool(exact)
    if needs_map:
        usual = usual or (method := _usual(inputs, exact)).compare(method.embed(inputs))
        mapping = partial(_mapped, transaction, inputs, usual, topic_map)
        file, (topic_map, pack) = side_by_side_if_small(
            [write, mapping], size, "Merging and mapping"
        )
        contents = replace(contents, neighborhoods=pack)
    else:
        [file] = side_by_side_if_small([write], size, "Merging")
    assert topic_map
    return replace(contents.with_map(transaction, topic_map), trees=contents.trees | {name: file})


def _write_imported(
    transaction: Transaction, inputs: DocumentInputs, terms: Array, clustering: ImportedClustering
) -> TreeFile:
    tree, settings, names = imported_tree(inputs.documents, inputs.vectors.joined(), clustering)
    stored, pack = _stored(transaction, inputs, terms, BuiltTree(tree), names)
    return TreeFile(pack, stored.build, settings)


def _write_merged(
    transaction: Transaction, inputs: DocumentInputs, terms: Array, method: AnyMethod, compared: Any
) -> TreeFile:
    stored, pack = _stored(transaction, inputs, terms, method.merge(compared), NO_NAMES)
    settings, accuracy = method.settings(), method.accuracy(compared)
    if method.is_flat:  # some of its clusters may hold no document
        filled = np.count_nonzero(stored.arrays.norms[flat_tops(stored.tree)])
        settings["n_clusters"] = max(1, int(filled))
    sampled = accuracy and {key: round(share, 4) for key, share in accuracy._asdict().items()}
    return TreeFile(pack, stored.build, settings, approximate=sampled)


def _stored(
    transaction: Transaction,
    inputs: DocumentInputs,
    terms: Array,
    built: BuiltTree,
    names: ClusterNames,
) -> tuple[StoredTree, str]:
    with stage("Storing the tree"):
        leaves = TermLeaves(terms[built.columns], built.column_spans)
        stored = store_tree(built.tree, leaves, inputs.vectors, inputs.documents.catalog.ids, names)
        return stored, transaction.add_pack("tree", stored.arrays)


def _mapped(
    transaction: Transaction, inputs: DocumentInputs, usual: Similarities, earlier: TopicMap | None
) -> list[Any]:
    """Build the topic map, and write the pack of the neighbours that it grows from."""
    graph = usual.graph()

    def write_neighborhoods() -> str:
        chosen = Rows.of(graph.map(single_precision).joined())
        return transaction.add_pack("neighborhoods", neighborhoods_of(chosen))

    build = partial(build_map, inputs.documents, inputs.vectors, graph, earlier)
    with stage("Mapping the topics"):
        return distribute(call, list[Callable[[], Any]]([build, write_neighborhoods]))


def _map_of(snapshot: Snapshot) -> TopicMap | None:
    return snapshot.topic_map if snapshot.neighborhoods else None


def _is_stale(contents: Contents, name: str, origin: Origin) -> bool:
    """Whether to find the neighbours anew: a changed tree is rebuilt, so they are estimates."""
    replaced = contents.trees.get(name)
    return isinstance(origin, Method) and replaced is not None and any(replaced.changed.values())


def _is_usual(method: AnyMethod, inputs: DocumentInputs) -> bool:
    """Whether a method keeps the same neighbours as searches and the map use."""
    own = method.options
    usual = replace(_usual(inputs, own.exact).options, linkage=own.linkage)
    return isinstance(method, SimAhc) and own == usual


def _usual(inputs: DocumentInputs, exact: bool | None) -> SimAhc:
    kernel = "semantic" if inputs.documents.embeddings else "linear"
    return SimAhc(TreeOptions(kernel=kernel, exact=exact))
