"""One level of named topics, and every form in which that can be shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from dendrosearch.base.errors import InputError, check_count, counted
from dendrosearch.base.frames import data_frame, html_table
from dendrosearch.base.options import defaults
from dendrosearch.clustering.tree.cuts import check_cut, cut_tree
from dendrosearch.collection.options import OverviewOptions
from dendrosearch.collection.selection import Selection
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.collection.tables import (
    TopicColumns,
    by_number,
    documents_table,
    level_columns,
    map_columns,
)
from dendrosearch.export.formats import as_csv, as_newick
from dendrosearch.export.tables import Table
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.answers import as_json
from dendrosearch.retrieval.hits import mentions
from dendrosearch.topics.map.outline import HIDDEN_TOPICS, MapOutline
from dendrosearch.topics.partitions import (
    MapLevel,
    Partition,
    Topic,
    TreeCut,
    describe_topics,
    members_of,
    usual_count,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOP_DOCUMENTS = 3
MAX_PLOTTED = 200


@dataclass(frozen=True, repr=False)
class Overview:
    """A level of `topics`, numbered from the largest. Each of its documents is in exactly one."""

    _snapshot: Snapshot
    _selection: Selection
    _partition: Partition
    _vectors: Any
    _terms: Any

    @classmethod
    def of(cls, snapshot: Snapshot, k: int | None, options: OverviewOptions) -> Self:
        if k is not None:
            check_count("number of clusters", k)
        selection = Selection.of(snapshot, options)
        vectors, terms = document_vectors(snapshot.index, snapshot.contents.weighting)
        partition: Partition | None = None if options["cut"] else _map_level(snapshot, selection, k)
        if not partition and selection.is_narrowed:
            if options["cut"] or not isinstance(selection.outline, MapOutline):
                raise InputError("A tree is cut as a whole; only the topic map has subsets.")
            size = counted(len(selection.documents), "document")
            raise InputError(f"This subset of {size} cannot be divided into {k:,} topics.")
        partition = partition or _tree_cut(snapshot, k, options, vectors)
        return cls(snapshot, selection, partition, vectors, terms)

    @cached_property
    def topics(self) -> list[Topic]:
        return describe_topics(self._snapshot.index, self._partition, self._vectors)

    def clusters(self) -> dict[str, int]:
        """The number of each document's topic, by its id."""
        pairs = zip(self._snapshot.index.catalog.ids.tolist(), self._partition.clusters.tolist())
        return {key: number for key, number in pairs if number >= 0}

    def to_dict(self, top: int = TOP_DOCUMENTS) -> dict[str, Any]:
        topics, index = [], self._snapshot.index
        for number, topic in enumerate(self.topics):
            leaders = mentions(index, index.find_documents(topic.doc_ids[:top]))
            topics.append({"cluster": number, **as_json(topic), "top_documents": as_json(leaders)})
        return {"documents": self._size, "topics": topics}

    def to_frame(self) -> Any:
        """Give a pandas DataFrame with a row for each topic."""
        rows = (
            [own.id, own.label, own.size, own.size / self._size, own.terms] for own in self.topics
        )
        return data_frame(["id", "label", "size", "share", "terms"], rows)

    def table(self) -> Table:
        """Give a row for each document, with its topics, its text and its own columns.

        Hidden documents are listed too, in cluster -1, unless the overview is of a subset.
        """
        snapshot, partition, selection = self._snapshot, self._partition, self._selection
        if isinstance(partition, MapLevel) and partition.outline is selection.outline:
            header, cells = map_columns(partition.outline, is_whole=not selection.is_narrowed)
        else:
            header, cells = level_columns(
                len(snapshot.index), zip(partition.entries, members_of(partition))
            )
        labels = [*(entry.label.text for entry in partition.entries), HIDDEN_TOPICS.text]
        listed = zip(snapshot.index.catalog.ids.tolist(), partition.clusters.tolist())
        rows = (
            {"id": key, "document": key, "cluster": number, "label": labels[number]}
            for key, number in sorted(listed, key=lambda pair: by_number(pair[0]))
            if number >= 0 or not selection.is_narrowed
        )
        skipped = int(len(selection.path) == 1)  # the top level's name is the label
        topics = TopicColumns(header[skipped:], lambda document: cells(document)[skipped:])
        return documents_table(snapshot, ["document", "cluster", "label"], rows, topics)

    def to_html(self) -> str:
        """Write a page that needs no server: the zoomable map, typical documents and any trends."""
        from dendrosearch.collection.portable import portable_page

        return portable_page(self._snapshot, self._selection, self._partition, self.topics)

    def _repr_html_(self) -> str:
        largest = max(topic.size for topic in self.topics)
        rows = (
            [
                own.label,
                f"{own.size:,}",
                "█" * round(0.5 + 12 * own.size / largest),
                ", ".join(own.terms),
            ]
            for own in self.topics
        )
        return html_table(repr(self).strip("<>"), ["Topic", "Documents", "", "Terms"], rows)

    def __repr__(self) -> str:
        return f"<{counted(len(self.topics), 'topic')} in {counted(self._size, 'document')}>"

    @cached_property
    def _size(self) -> int:
        return int(np.count_nonzero(self._partition.clusters >= 0))

    def to_csv(self) -> str:
        labels = [entry.label.text for entry in self._partition.entries]
        rows = ((key, number, labels[number]) for key, number in self.clusters().items())
        return as_csv(["document", "cluster", "label"], rows)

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

        clusters = np.full(len(self._snapshot.index.catalog.terms), -1)
        for number, leaves in enumerate(self._partition.term_leaves):
            clusters[leaves] = number
        return reordered_matrix(self._partition, labels, self._vectors, clusters[self._terms])

    def _plot_labels(self) -> list[str]:
        if self._partition.clusters.max() >= MAX_PLOTTED:
            raise InputError(f"A plot can show at most {MAX_PLOTTED} topics.")
        return [entry.label.text for entry in self._partition.entries]


def usual_columns(snapshot: Snapshot, is_whole: bool) -> TopicColumns:
    """Give the columns of the topics that are shown by default, if there are any."""
    if not snapshot.trees:
        return TopicColumns([], lambda _: [])
    if not snapshot.outlines.is_map_replaced:
        return map_columns(snapshot.outlines.map, is_whole)
    cut = Overview.of(snapshot, None, defaults(OverviewOptions))._partition
    return level_columns(len(snapshot.index), zip(cut.entries, members_of(cut)))


def _map_level(snapshot: Snapshot, selection: Selection, k: int | None) -> MapLevel | None:
    """Take the selection's own topics, or make k new ones. A tree has neither."""
    outline = selection.outline
    if not isinstance(outline, MapOutline):
        return None
    if k is None or (k == len(selection.topics) and not selection.is_narrowed):
        return MapLevel(outline, selection.topics)
    if not (flat := snapshot.outlines.with_count(k, selection.documents)):
        return None
    return MapLevel(flat, [(own, flat.members(own.id)) for own in flat.children(flat.path(None))])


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
