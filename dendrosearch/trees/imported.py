"""Turning another program's clustering into a tree over a collection's documents."""

import re
from collections import Counter
from itertools import compress
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.blocks import Blocks
from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.progress import log
from dendrosearch.base.sorting import numbered
from dendrosearch.clustering.tree.tree import Tree, flat_tops, flat_tree, tree_from_linkage
from dendrosearch.data.clusterings import ImportedClustering
from dendrosearch.indexer.index import Index
from dendrosearch.trees.stored import IMPORTED, NO_NAMES, ClusterNames, sum_norms

NO_CLUSTER = ("", "-1", "-1.0", "NA", "nan", "NaN")  # as HDBSCAN, BERTopic and R mark outliers
LONGEST_NAME = 100
_NO_NAME = re.compile(r"(cluster|topic|group|class|[a-z])?[\W\d_]*", re.I)


def imported_tree(
    index: Index, vectors: Any, clustering: ImportedClustering
) -> tuple[Tree, dict[str, Any], ClusterNames]:
    """Make the tree, its settings and its names. Documents that are left out are in no cluster."""
    settings: dict[str, Any] = {"method": IMPORTED}
    if clustering.linkage is not None:
        _check_linkage(clustering.linkage)
        count = len(clustering.linkage) + 1
    else:
        numbers = _cluster_numbers(clustering.clusters or [])
        count, settings["n_clusters"] = len(numbers), int(numbers.max()) + 1

    def tree_over(documents: Array) -> Tree:
        if clustering.linkage is not None:
            return tree_from_linkage(clustering.linkage, documents.astype(np.int64), len(index))
        clusters = np.full(len(index), -1)
        clusters[documents] = numbers
        return flat_tree(clusters)

    expected = len(index) if clustering.ids is None else len(clustering.ids)
    if count != expected:
        holder = "the collection has" if clustering.ids is None else "it lists"
        items = counted(count, "item")
        raise InputError(f"The clustering is of {items}, but {holder} {expected:,}.")
    if clustering.ids is not None:
        tree = tree_over(documents := _documents(index, clustering.ids))
    else:
        orders = {
            "of their ids": np.arange(count),
            "of the sources": np.argsort(index.catalog.document_rows),
        }
        trees = {name: tree_over(order) for name, order in orders.items()}
        tree, documents = trees[order := _likelier(trees, vectors)], orders[order]
    return tree, settings, _names(tree, documents, clustering)


def _names(tree: Tree, documents: Array, clustering: ImportedClustering) -> ClusterNames:
    """Name each flat cluster as its first item does. A mere number, or "Topic 7", is no name."""
    if not clustering.clusters:
        return NO_NAMES
    tops, named = flat_tops(tree), {}
    texts, holders = clustering.names or clustering.clusters, tree.holders(tops)[documents]
    for top, item in zip(
        tops, np.unique(np.append(holders, np.arange(len(tops))), return_index=True)[1]
    ):
        if item < len(texts) and clustering.clusters[item] not in NO_CLUSTER:
            named[top] = " ".join(texts[item].split())[:LONGEST_NAME]
    named = {top: name for top, name in named.items() if not _NO_NAME.fullmatch(name)}
    return ClusterNames(np.array(list(named), np.int32), Strings.of(named.values()))


def _cluster_numbers(names: list[str]) -> Array:
    for name in names:
        if re.fullmatch(r"-?\d*\.\d{4,}", name) and float(name) % 1:
            raise InputError(f"{name} looks like a measurement, not the name of a cluster.")
    is_clustered = np.array([name not in NO_CLUSTER for name in names])
    if not is_clustered.any():
        raise InputError("The clustering puts no document in any cluster.")
    numbers = np.full(len(names), -1)
    _, numbers[is_clustered] = numbered(Strings.of(compress(names, is_clustered)))
    return numbers


def _documents(index: Index, ids: list[str]) -> Array:
    if len(set(ids)) < len(ids):
        raise InputError(f"The clustering lists {Counter(ids).most_common(1)[0][0]!r} twice.")
    documents = index.find_documents(ids)
    if len(ids) < len(index):
        log.warning("The clustering leaves out %s.", counted(len(index) - len(ids), "document"))
    return documents


def _likelier(trees: dict[str, Tree], vectors: Any) -> str:
    """Choose between the two orders that items without ids can have, by which coheres better."""
    cohesions = {order: _cohesion(tree, vectors) for order, tree in trees.items()}
    worse, better = sorted(trees, key=cohesions.__getitem__)
    is_same = np.isclose(cohesions[worse], cohesions[better], rtol=1e-5)  # the order is no matter
    if not is_same and cohesions[better] <= max(0, 1.1 * cohesions[worse]):
        raise InputError(
            "The clustering has no ids, and it is not clear in which order it has the documents; "
            "give each one's id, as `export` does."
        )
    log.info("The clustering has no ids, and fits the documents in the order %s.", better)
    return better


def _cohesion(tree: Tree, vectors: Any) -> float:
    """Measure how far the mean cosine within the tree's clusters exceeds the collection's."""
    sizes = tree.sizes[tree.n_leaves :].astype(np.float64)
    norms = sum_norms(tree, Blocks([vectors]))[tree.n_leaves :]
    cosines = (norms**2 - sizes) / (sizes * (sizes - 1))
    within = cosines[~tree.is_join[tree.n_leaves :]]
    return float(within.mean() - cosines[-1]) if len(within) else 0.0


def _check_linkage(linkage: Array) -> None:
    n, nodes = len(linkage) + 1, linkage[:, :2]
    if not (np.isfinite(linkage).all() and (linkage >= 0).all()):
        raise InputError("A linkage cannot hold negative numbers, NaN or infinity.")
    is_each_once = np.array_equal(np.sort(nodes, axis=None), np.arange(2 * n - 2))
    if not is_each_once or (np.arange(n, 2 * n - 1) <= nodes.T).any():
        raise InputError(
            "This is not a SciPy linkage: nodes count from 0, and each is merged once, "
            "after the row that made it."
        )
