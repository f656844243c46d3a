"""A tree cut into labelled topics, and every form in which that can be shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from dendrosearch.base.errors import InputError
from dendrosearch.clustering.tree.cuts import Cut, check_cut, cut_tree
from dendrosearch.clustering.tree.tree import above
from dendrosearch.collection.options import OverviewOptions
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.export.formats import as_csv, as_newick
from dendrosearch.export.pages import render
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.answers import as_json
from dendrosearch.retrieval.hits import mentions
from dendrosearch.topics.cut import Topic, describe_topics, usual_count
from dendrosearch.topics.naming.labels import Labeller
from dendrosearch.trees.stored import StoredTree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOP_DOCUMENTS, PAGE_DOCUMENTS = 3, 6
MAX_PLOTTED = 200


@dataclass(frozen=True, repr=False)
class Overview:
    """A collection's `topics`, numbered from the largest. Each document is in exactly one."""

    _name: str
    _index: Index
    _labeller: Labeller
    _stored: StoredTree
    _vectors: Any
    _terms: Any
    _cut: Cut

    @classmethod
    def of(cls, snapshot: Snapshot, k: int | None, options: OverviewOptions) -> Self:
        name = snapshot.tree_name(options["tree"])
        index, stored, neighborhoods = snapshot.index, snapshot.trees[name], snapshot.neighborhoods
        flat_count = snapshot.contents.trees[name].settings.get("n_clusters")
        k = flat_count or usual_count(len(index)) if k is None else k
        if flat_count and k != flat_count:
            raise InputError(
                f"This is a flat clustering, with {flat_count} clusters and no other cut."
            )
        cut = options["cut"] or ("branches" if flat_count else "refined")
        check_cut(k, cut, len(index))
        vectors, terms = document_vectors(index, snapshot.contents.weighting)
        graph = neighborhoods.chosen if neighborhoods else None
        clusters = cut_tree(stored.tree, k, cut, graph, vectors)
        return cls(snapshot.folder.name, index, snapshot.labeller, stored, vectors, terms, clusters)

    @cached_property
    def topics(self) -> list[Topic]:
        return describe_topics(self._index, self._labeller, self._stored, self._vectors, self._cut)

    def clusters(self) -> dict[str, int]:
        """The number of each document's topic, by its id."""
        return dict(zip(self._index.catalog.ids.tolist(), self._cut.clusters.tolist()))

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
        rows = ((key, number, self.topics[number].label) for key, number in self.clusters().items())
        return as_csv(["document", "cluster", "label"], rows)

    def to_newick(self) -> str:
        """Write the tree above the cut in Newick, with a labelled leaf for each topic."""
        top = above(self._stored.tree, self._cut.nodes)
        names = [f"{number} {topic.label}" for number, topic in enumerate(self.topics)]
        return as_newick(names, top.linkage_matrix())

    def plot_dendrogram(self) -> "Figure":
        labels = self._plot_labels()
        from dendrosearch.export.plots import dendrogram

        return dendrogram(self._stored.tree, self._cut, labels)

    def plot_matrix(self) -> "Figure":
        labels = self._plot_labels()
        if not len(self._terms):
            raise InputError("No two documents share a term, so there is no matrix to draw.")
        from dendrosearch.export.plots import reordered_matrix

        clusters = np.full(len(self._index.catalog.terms), -1)
        for number, node in enumerate(self._cut.nodes):
            clusters[self._stored.term_leaves(node)] = number
        tree = self._stored.tree
        return reordered_matrix(tree, self._cut, labels, self._vectors, clusters[self._terms])

    def _plot_labels(self) -> list[str]:
        if len(self._cut.nodes) > MAX_PLOTTED:
            raise InputError(f"A plot can show at most {MAX_PLOTTED} topics.")
        return [topic.label for topic in self.topics]
