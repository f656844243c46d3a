"""Dividing the documents into one level of topics: a level of the map, or a cut of a tree."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.tree.cuts import Cut
from dendrosearch.clustering.tree.tree import Tree, above
from dendrosearch.indexer.index import Index
from dendrosearch.topics.map.outline import MapOutline
from dendrosearch.topics.map.stored import grouped
from dendrosearch.topics.naming.labels import Labeller
from dendrosearch.topics.outline import Entry
from dendrosearch.topics.tree_outline import tree_entry
from dendrosearch.trees.stored import StoredTree

MOST_TOPICS_BY_DEFAULT = 20


@dataclass(frozen=True)
class Topic:
    """One topic of an overview, with its name and its documents."""

    id: str  # for `explore`; in a cut of a tree, that of the node from which it grew
    label: str
    terms: list[str]
    size: int
    doc_ids: list[str]  # all of them, the most typical first


class Partition(Protocol):
    @property
    def clusters(self) -> Array:
        """The number of each document's topic, or -1 if it is left out."""

    @property
    def entries(self) -> list[Entry]:
        """Each topic's id and name."""

    @property
    def merges(self) -> Tree:
        """The tree whose leaves are the topics."""

    @property
    def positions(self) -> Array:
        """A number for each document, which sorts the similar ones of a topic together."""

    @property
    def term_leaves(self) -> list[Array]:
        """The terms that a co-clustering put in each topic."""


@dataclass(frozen=True)
class MapLevel:
    outline: MapOutline
    topics: list[tuple[Entry, Array]]  # some siblings, each with those of its documents that count

    @cached_property
    def clusters(self) -> Array:
        clusters = np.full(len(self.outline.labeller.index), -1)
        for number, (_, members) in enumerate(self.topics):
            clusters[members] = number
        return clusters

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry, _ in self.topics]

    @property
    def merges(self) -> Tree:
        return self.outline.merges(self.entries)

    @cached_property
    def positions(self) -> Array:
        return np.argsort(np.lexsort(self.outline.map.levels[::-1]))

    @property
    def term_leaves(self) -> list[Array]:
        return []


@dataclass(frozen=True)
class TreeCut:
    stored: StoredTree
    labeller: Labeller
    cut: Cut

    @property
    def clusters(self) -> Array:
        return self.cut.clusters

    @cached_property
    def entries(self) -> list[Entry]:
        labels = self.labeller.clusters(members_of(self), self.term_leaves)
        return [tree_entry(self.stored, *pair) for pair in zip(self.cut.nodes, labels)]

    @property
    def merges(self) -> Tree:
        return above(self.stored.tree, self.cut.nodes)

    @property
    def positions(self) -> Array:
        return self.stored.tree.starts[: len(self.clusters)]

    @property
    def term_leaves(self) -> list[Array]:
        return list(map(self.stored.term_leaves, self.cut.nodes))


def usual_count(size: int) -> int:
    return max(1, min(MOST_TOPICS_BY_DEFAULT, round(size**0.5 / 2)))


def describe_topics(index: Index, partition: Partition, vectors: Any) -> list[Topic]:
    topics = []
    for documents, entry in zip(members_of(partition), partition.entries):
        ids, label = index.catalog.ids.take(_most_typical_first(vectors, documents)), entry.label
        topics.append(Topic(entry.id, label.text, label.terms, size=len(ids), doc_ids=ids))
    return topics


def members_of(partition: Partition) -> list[Array]:
    documents = np.flatnonzero(partition.clusters >= 0)
    return list(grouped(documents, partition.clusters[documents]).values())


def _most_typical_first(vectors: Any, documents: Array) -> Array:
    if len(documents) < 3:
        return documents
    own = vectors[documents]
    closeness = own @ (own.T @ np.ones(len(documents), own.dtype))
    return documents.take(np.argsort(-closeness, kind="stable"))
