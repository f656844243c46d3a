"""Describing the topics that a cut of a stored tree gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.clustering.tree.cuts import Cut
from dendrosearch.indexer.index import Index
from dendrosearch.topics.naming.labels import Labeller
from dendrosearch.trees.stored import StoredTree

MOST_TOPICS_BY_DEFAULT = 20


@dataclass(frozen=True)
class Topic:
    """One cluster of a cut, with its label and its documents."""

    label: str
    terms: list[str]
    size: int
    doc_ids: list[str]  # all of them, the most typical first
    branch: str  # the id of the tree's node from which it grew


def usual_count(size: int) -> int:
    return max(1, min(MOST_TOPICS_BY_DEFAULT, round(size**0.5 / 2)))


def describe_topics(
    index: Index, labeller: Labeller, stored: StoredTree, vectors: Any, cut: Cut
) -> list[Topic]:
    by_cluster = np.argsort(cut.clusters, kind="stable")
    members = np.split(by_cluster, offsets_of(np.bincount(cut.clusters))[1:-1])
    labels = labeller.clusters(members, list(map(stored.term_leaves, cut.nodes)))
    topics = []
    for documents, label, node in zip(members, labels, cut.nodes):
        ids = index.catalog.ids.take(_most_typical_first(vectors, documents))
        branch = stored.node_id(node)
        topics.append(Topic(label.text, label.terms, size=len(ids), doc_ids=ids, branch=branch))
    return topics


def _most_typical_first(vectors: Any, documents: Array) -> Array:
    if len(documents) < 3:
        return documents
    own = vectors[documents]
    closeness = own @ (own.T @ np.ones(len(documents), own.dtype))
    return documents.take(np.argsort(-closeness, kind="stable"))
