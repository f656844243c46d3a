"""An overview as one HTML file, with the zoomable map and the trends."""

from dataclasses import dataclass, field

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.collection.selection import Selection
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.collection.trends import trends_of
from dendrosearch.export.pages import render, web_assets
from dendrosearch.export.sparklines import sparkline
from dendrosearch.retrieval.answers import Mention
from dendrosearch.retrieval.hits import mentions
from dendrosearch.topics.outline import Entry
from dendrosearch.topics.partitions import MapLevel, Partition, Topic, members_of

MOST_TOPICS = 1500  # past this, no further level goes in the file
SHOWN_DOCUMENTS = 6


@dataclass
class Section:
    """A topic, with what its part of the page shows."""

    path: list[Entry]
    members: Array
    documents: list[Mention]
    children: list["Section"] = field(default_factory=list)


def portable_page(
    snapshot: Snapshot, selection: Selection, partition: Partition, topics: list[Topic]
) -> str:
    index, path, graph = snapshot.index, selection.path, snapshot.neighborhoods
    assert graph

    def section(above: list[Entry], entry: Entry, members: Array) -> Section:
        typical = members[np.argsort(-graph.popularity[members], kind="stable")[:SHOWN_DOCUMENTS]]
        return Section([*above, entry], members, mentions(index, typical))

    pairs = list(zip(partition.entries, members_of(partition)))
    root = section(path[:-1], path[-1], np.flatnonzero(partition.clusters >= 0))
    level = [section(path, entry, members) for entry, members in pairs if entry != path[-1]]
    for own, topic in zip(level, topics):
        own.documents = mentions(index, index.find_documents(topic.doc_ids[:SHOWN_DOCUMENTS]))
    root.children, sections = level, [root, *level]
    has_levels = isinstance(partition, MapLevel) and partition.outline is selection.outline
    while has_levels and level and len(sections) + 5 * len(level) < MOST_TOPICS:
        for parent in level:
            below = selection.children(parent.path, parent.members)
            parent.children = [section(parent.path, *pair) for pair in below]
        level = [child for parent in level for child in parent.children]
        sections += level
    trends = trends_of(snapshot, selection, pairs, since=None, field=None)
    return render(
        "overview.html",
        name=snapshot.folder.name,
        sections=sections,
        skipped=len(path) - 1,
        trends=trends if trends.old and trends.new else None,
        sparkline=sparkline,
        **web_assets(),
    )
