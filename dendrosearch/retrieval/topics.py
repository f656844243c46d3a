"""A collection's topics: a cut of a stored tree, labelled."""

from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.clustering.cuts import Cut
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Topic
from dendrosearch.retrieval.labelling.labels import Labeller
from dendrosearch.retrieval.stored_tree import StoredTree

MOST_TOPICS_BY_DEFAULT = 20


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
        topics.append(Topic(label.text, label.terms, len(ids), ids, stored.node_id(node)))
    return topics


def _most_typical_first(vectors: Any, documents: Array) -> Array:
    if len(documents) < 3:
        return documents
    own = vectors[documents]
    closeness = own @ (own.T @ np.ones(len(documents), own.dtype))
    return documents.take(np.argsort(-closeness, kind="stable"))
