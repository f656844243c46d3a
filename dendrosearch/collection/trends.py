"""Each topic's share over time, and the subjects that are rising and fading."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import counted
from dendrosearch.collection.selection import Selection
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.indexer.fields import ADDED
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Mention, Plain
from dendrosearch.retrieval.hits import mentions
from dendrosearch.retrieval.options import request
from dendrosearch.retrieval.scope import Scope
from dendrosearch.topics.naming.labels import Label
from dendrosearch.topics.outline import Entry
from dendrosearch.topics.trends.periods import Periods
from dendrosearch.topics.trends.scan import Finding, Scan, rarer_terms
from dendrosearch.trees.stored import NO_TERM_LEAVES

LISTED_SUBJECTS, TOP_DOCUMENTS = 10, 3
_PLACED = (
    "Added documents are counted in the nearest of the earlier topics; `cluster` can give a new "
    "subject its own."
)


@dataclass(frozen=True)
class Trend:
    """Some documents over time."""

    label: str
    terms: list[str]
    new: int  # how many are dated from `since` on
    old: int
    share_before: float  # of all the old documents
    share_since: float  # of all the new ones
    counts: list[int]  # in each period
    shares: list[float]  # of each period's documents


@dataclass(frozen=True)
class TopicTrend(Trend):
    id: str


@dataclass(frozen=True)
class Subject(Trend):
    """Similar documents of which far more are new than usual, or far more are old."""

    score: float  # a 99% lower bound on the share of its core that is so, which ranks subjects
    doc_ids: list[str]  # the new ones if it is rising, and the old ones if it is fading
    top_documents: list[Mention]
    topic_id: str  # of the lowest topic that holds most of those
    topic_label: str


@dataclass(frozen=True)
class Trends(Plain):
    since: str
    date_field: str
    period: str  # its length, such as "month"
    periods: list[str]  # the start of each that has documents
    totals: list[int]  # of each period
    new: int
    old: int
    topics: list[TopicTrend]
    rising: list[Subject]  # the best first
    fading: list[Subject]
    note: str | None


def trends_of(
    snapshot: Snapshot,
    selection: Selection,
    topics: list[tuple[Entry, Array]],
    since: Any,
    field: str | None,
) -> Trends:
    """Find the trends of some topics, and the subjects among all the selected documents."""
    dating = Scope(snapshot.index, None, request(date_field=field))
    is_dated = ~_left_blank(snapshot.index, dating.date_field)
    is_dated |= not is_dated[selection.documents].any()  # or there would be nothing to show
    documents = selection.documents[is_dated[selection.documents]]
    blanks = len(selection.documents) - len(documents)
    selection = replace(selection, documents=documents)
    topics = [(entry, own[is_dated[own]]) for entry, own in topics if is_dated[own].any()]
    periods = Periods.of(dating.moments[documents])
    since = periods.usual_start() if since is None else since
    scope = Scope(snapshot.index, None, request(since=since, date_field=field))
    assert scope.is_new is not None
    timeline = _Timeline(snapshot, selection, periods, scope.is_new)
    new, notes = int(scope.is_new[documents].sum()), scope.notes
    has_both = 0 < new < len(documents)
    if not has_both:
        which = "Every" if new else "No"
        notes.append(
            f"{which} document is from {since} or later by the field {scope.date_field}, "
            "so there is nothing to compare."
        )
    if blanks:
        notes.append(f"Left out, with no {scope.date_field}: {counted(blanks, 'document')}.")
    rising = timeline.subjects(scope.is_new) if has_both else []
    if any(_was_placed(snapshot, subject) for subject in rising):
        notes.append(_PLACED)
    return Trends(
        since=str(since),
        date_field=scope.date_field,
        period=periods.length,
        periods=periods.starts,
        totals=np.bincount(periods.numbers).tolist(),
        new=new,
        old=len(documents) - new,
        topics=[
            TopicTrend(**vars(timeline.trend(entry.label, members)), id=entry.id)
            for entry, members in topics
        ],
        rising=rising,
        fading=timeline.subjects(~scope.is_new) if has_both else [],
        note=" ".join(notes) or None,
    )


def _left_blank(index: Index, field: str) -> Array:
    """Mask the undated documents that came with dated ones. When they were added says nothing."""
    is_undated, added = np.isnan(index.fields[field].moments), index.fields[ADDED].moments
    is_blank: Array = is_undated & np.isin(added, np.unique(added[~is_undated]))
    return is_blank


def _was_placed(snapshot: Snapshot, subject: Subject) -> bool:
    """Whether most of a subject came after the map was built."""
    documents = snapshot.index.find_documents(subject.doc_ids)
    return bool(snapshot.topic_map.arrays.is_placed[documents].mean() > 0.5)


@dataclass(frozen=True)
class _Timeline:
    snapshot: Snapshot
    selection: Selection
    periods: Periods  # of the selected documents
    is_new: Array

    def trend(self, label: Label, members: Array) -> Trend:
        documents, numbers = self.selection.documents, self.periods.numbers
        new, all_new = int(self.is_new[members].sum()), int(self.is_new[documents].sum())
        totals = np.bincount(numbers)
        counts = np.bincount(numbers[np.searchsorted(documents, members)], minlength=len(totals))
        return Trend(
            label=label.text,
            terms=label.terms,
            new=new,
            old=len(members) - new,
            share_before=(len(members) - new) / max(len(documents) - all_new, 1),
            share_since=new / max(all_new, 1),
            counts=counts.tolist(),
            shares=(counts / totals).tolist(),
        )

    def subjects(self, is_marked: Array) -> list[Subject]:
        """Find the subjects in which marked documents abound.

        Copies count once as evidence, and as marked only if they all are.
        """
        snapshot, documents = self.snapshot, self.selection.documents
        keys = snapshot.index.copy_keys[documents]
        _, firsts, sets = np.unique(keys, return_index=True, return_inverse=True)
        is_counted, is_evidence = np.zeros((2, len(is_marked)), np.bool_)
        is_counted[documents[firsts]] = True
        is_evidence[documents[firsts]] = np.bincount(sets, ~is_marked[documents]) == 0
        if not is_evidence.any():
            return []
        assert snapshot.neighborhoods
        levels = snapshot.edited.map.levels
        marks = is_counted, is_evidence, not self.is_new[is_evidence].any()
        scan = Scan(snapshot.neighborhoods, levels, self._holders, *marks)
        found = scan.subjects()[:LISTED_SUBJECTS]
        marked = [own.members[is_marked[own.members]] for own in found]
        labels = snapshot.labeller.clusters(marked, [NO_TERM_LEAVES.terms] * len(found))
        return [self._subject(label, own, is_marked) for label, own in zip(labels, found)]

    @cached_property
    def _holders(self) -> Any:
        return rarer_terms(self.snapshot.index)

    def _subject(self, label: Label, found: Finding, is_marked: Array) -> Subject:
        distinct, score = found
        index, documents = self.snapshot.index, self.selection.documents
        copies = documents[np.isin(index.copy_keys[documents], index.copy_keys[distinct])]
        members = np.append(distinct, np.setdiff1d(copies, distinct))
        marked = members[is_marked[members]]
        topic = self.selection.holder_of(marked)
        return Subject(
            **vars(self.trend(label, members)),
            score=score,
            doc_ids=index.catalog.ids.take(marked),
            top_documents=mentions(index, marked[:TOP_DOCUMENTS]),
            topic_id=topic.id,
            topic_label=topic.label.text,
        )
