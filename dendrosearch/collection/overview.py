"""One level of named topics, and every form in which that can be shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from dendrosearch.base.errors import InputError, check_count
from dendrosearch.clustering.tree.cuts import check_cut, cut_tree
from dendrosearch.collection.options import OverviewOptions
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.export.formats import as_csv, as_newick
from dendrosearch.export.pages import render
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.answers import as_json
from dendrosearch.retrieval.hits import mentions
from dendrosearch.topics.partitions import (
    MapTop,
    Partition,
    Topic,
    TreeCut,
    describe_topics,
    usual_count,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOP_DOCUMENTS, PAGE_DOCUMENTS = 3, 6
MAX_PLOTTED = 200


@dataclass(frozen=True, repr=False)
class Overview:
    """A collection's `topics`, numbered from the largest. Each document is in exactly one."""

    _name: str
    _index: Index
    _partition: Partition
    _vectors: Any
    _terms: Any

    @classmethod
    def of(cls, snapshot: Snapshot, k: int | None, options: OverviewOptions) -> Self:
        outlines, index = snapshot.outlines, snapshot.index
        is_tree = outlines.is_map_replaced or options["tree"] or options["cut"]
        if k is not None:
            check_count("number of clusters", k)
        outline = None if is_tree else outlines.map if k is None else outlines.with_count(k)
        vectors, terms = document_vectors(index, snapshot.contents.weighting)
        partition = MapTop(outline) if outline else _tree_cut(snapshot, k, options, vectors)
        return cls(snapshot.folder.name, index, partition, vectors, terms)

    @cached_property
    def topics(self) -> list[Topic]:
        return describe_topics(self._index, self._partition, self._vectors)

    def clusters(self) -> dict[str, int]:
        """The number of each document's topic, by its id."""
        return dict(zip(self._index.catalog.ids.tolist(), self._partition.clusters.tolist()))

    def to_dict(self, top: int = TOP_DOCUMENTS) -> dict[str, Any]:
        topics = []
        for number, topic in enumerate(self.topics):
            leaders = mentions(self._index, self._index.find_documents(topic.doc_ids[:top]))
            topics.append({"cluster": number, **as_json(topic), "top_documents": as_json(leaders)})
        return {"documents": len(self._index), "topics": topics}

    def to_html(self) -> str:
        """Write a page that needs no server: the topics, and links to their top documents."""
        return render("overview.html", name=self._name, **self.to_dict(PAGE_DOCUMENTS))

    def to_csv(self) -> str:
        header, entries = ["document", "cluster", "label", "topic_id"], self._partition.entries
        rows = (
            (key, at, entries[at].label.text, entries[at].id) for key, at in self.clusters().items()
        )
        width = len(header) - isinstance(self._partition, TreeCut)  # its topics are no nodes
        return as_csv(header[:width], (row[:width] for row in rows))

    def to_newick(self) -> str:
        """Write the tree above the topics in Newick, with a labelled leaf for each."""
        names = [f"{number} {topic.label}" for number, topic in enumerate(self.topics)]
        return as_newick(names, self._partition.merges.linkage_matrix())

    def plot_dendrogram(self) -> "Figure":
        labels = self._plot_labels()
        from dendrosearch.export.plots import dendrogram

        return dendrogram(self._partition, labels)

    def plot_matrix(self) -> "Figure":
        labels = self._plot_labels()
        if not len(self._terms):
            raise InputError("No two documents share a term, so there is no matrix to draw.")
        from dendrosearch.export.plots import reordered_matrix

        clusters = np.full(len(self._index.catalog.terms), -1)
        for number, leaves in enumerate(self._partition.term_leaves):
            clusters[leaves] = number
        return reordered_matrix(self._partition, labels, self._vectors, clusters[self._terms])

    def _plot_labels(self) -> list[str]:
        if self._partition.clusters.max() >= MAX_PLOTTED:
            raise InputError(f"A plot can show at most {MAX_PLOTTED} topics.")
        return [entry.label.text for entry in self._partition.entries]


def _tree_cut(snapshot: Snapshot, k: int | None, options: OverviewOptions, vectors: Any) -> TreeCut:
    name, size = snapshot.tree_name(options["tree"]), len(snapshot.index)
    flat_count = snapshot.contents.trees[name].settings.get("n_clusters")
    k = flat_count or usual_count(size) if k is None else k
    if flat_count and k != flat_count:
        raise InputError(f"This is a flat clustering, with {flat_count} clusters and no other cut.")
    cut = options["cut"] or ("branches" if flat_count else "refined")
    check_cut(k, cut, size)
    stored, graph = snapshot.trees[name], snapshot.neighborhoods
    clusters = cut_tree(stored.tree, k, cut, graph.chosen if graph else None, vectors)
    return TreeCut(stored, snapshot.labeller, clusters)
