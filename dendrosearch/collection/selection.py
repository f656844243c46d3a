"""The documents and the level of topics that an overview, a table or a chart is about."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.progress import log
from dendrosearch.collection.options import SelectOptions
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.retrieval.options import request
from dendrosearch.retrieval.searcher import Searcher
from dendrosearch.topics.map.outline import id_by_name
from dendrosearch.topics.map.stored import is_cluster_id
from dendrosearch.topics.outline import Entry, Outline


@dataclass(frozen=True)
class Selection:
    outline: Outline
    path: list[Entry]  # down to the topic that holds the documents
    documents: Array  # sorted
    is_narrowed: bool  # by an option, and not just by hidden topics

    @classmethod
    def of(cls, snapshot: Snapshot, options: SelectOptions) -> Self:
        within, query, filters = options["within"], options["query"] or "", options["filters"]
        if within is not None and not is_cluster_id(within := str(within)):
            within = id_by_name(snapshot.outlines.map, within)
        outline = snapshot.outlines.of(options["tree"], within)
        documents = np.sort(outline.members(within))
        is_chosen = np.ones(len(snapshot.index), np.bool_)
        if is_asked := bool(query.strip() or filters):
            is_chosen = _matches(snapshot.searcher(request(filters=filters, ranker="bm25")), query)
            documents = documents[is_chosen[documents]]
        if within is None and (hidden := int(is_chosen.sum()) - len(documents)):
            log.info("In hidden topics, and counted in no other: %s.", counted(hidden, "document"))
        if not len(documents):
            raise InputError(f"All that match are {'in other' if within else 'in hidden'} topics.")
        return cls(outline, outline.path(within), documents, is_asked or within is not None)

    @cached_property
    def topics(self) -> list[tuple[Entry, Array]]:
        """The topic's children that have any of the documents, each with those; or else itself."""
        return self.children(self.path, self.documents) or [(self.path[-1], self.documents)]

    def children(self, path: list[Entry], documents: Array) -> list[tuple[Entry, Array]]:
        """Share some documents among a topic's children: the largest first, and any rest last."""
        pairs = [(entry, self._among(entry, documents)) for entry in self.outline.children(path)]
        filled = [(entry, members) for entry, members in pairs if len(members)]
        return sorted(filled, key=lambda pair: (pair[0].is_rest, -len(pair[1])))

    def holder_of(self, documents: Array) -> Entry:
        """Find the lowest topic that holds most of some documents."""
        path = self.path
        while holders := [
            child
            for child in self.outline.children(path)
            if 2 * len(self._among(child, documents)) > len(documents)
        ]:
            path = [*path, holders[0]]
        return path[-1]

    def _among(self, entry: Entry, documents: Array) -> Array:
        among: Array = documents[np.isin(documents, self.outline.members(entry.id), kind="table")]
        return among


def _matches(searcher: Searcher, text: str) -> Array:
    """Mask a query's matches. Say what was not used as typed, and why if there are none."""
    query = searcher.query(text)
    is_match: Array = searcher.ranking(query).matches > 0
    reasons = [] if is_match.any() else [searcher.why_no_matches(query, False, False)]
    note, suggestion = searcher.advice(query, " ".join([*searcher.scope.notes, *reasons]))
    note = f"{note or ''}" + f" Did you mean {suggestion}?" * bool(suggestion and note)
    if reasons:
        raise InputError(note)
    if note:
        log.warning("%s", note)
    return is_match
