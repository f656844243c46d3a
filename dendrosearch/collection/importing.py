"""Turning another program's clustering into a tree over a collection's documents."""

from collections import Counter
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, numbered
from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.progress import log
from dendrosearch.clustering.tree import Tree, flat_tree, tree_from_linkage
from dendrosearch.data.clusterings import Given
from dendrosearch.indexer.index import Index

NO_CLUSTER = ("", "-1", "-1.0")  # as HDBSCAN and BERTopic mark their outliers


def imported_tree(index: Index, given: Given) -> tuple[Tree, dict[str, Any]]:
    """The tree and its settings. Documents that the clustering leaves out are in no cluster."""
    if given.linkage is not None:
        _check_linkage(given.linkage)
        documents = _documents(index, given.ids, len(given.linkage) + 1)
        return tree_from_linkage(given.linkage, documents, len(index)), {"method": "imported"}
    names = np.array(given.clusters, object)
    documents, is_placed = _documents(index, given.ids, len(names)), ~np.isin(names, NO_CLUSTER)
    distinct, numbers = numbered(list(names[is_placed]))
    if not distinct:
        raise InputError("The clustering puts no document in any cluster.")
    clusters = np.full(len(index), -1)
    clusters[documents[is_placed]] = numbers
    return flat_tree(clusters), {"method": "imported", "n_clusters": len(distinct)}


def _documents(index: Index, ids: list[str] | None, count: int) -> Array:
    expected = len(index) if ids is None else len(ids)
    if count != expected:
        holder = "the collection has" if ids is None else "it lists"
        raise InputError(
            f"The clustering is of {counted(count, 'item')}, but {holder} {expected:,}."
        )
    if ids is None:
        log.warning("The clustering has no ids, so its items are taken in the term matrix's order.")
        return np.arange(count)
    if len(set(ids)) < len(ids):
        raise InputError(f"The clustering lists {Counter(ids).most_common(1)[0][0]!r} twice.")
    documents = index.find_documents(ids).astype(np.int64)
    if count < len(index):
        log.warning("The clustering leaves out %s.", counted(len(index) - count, "document"))
    return documents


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
