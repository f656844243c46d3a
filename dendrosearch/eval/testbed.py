"""Topics, judgments and runs, lined up with a collection's documents and with each other.

Files that do not belong together still give figures, so this is where they are refused.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, counted
from dendrosearch.data.judgments import (
    Judgments,
    grades_in,
    is_cleverdon_scale,
    read_judgments,
    reversed_scale,
)
from dendrosearch.data.runs import Run, read_run
from dendrosearch.data.tables import unpadded
from dendrosearch.data.topics import by_position, read_topics
from dendrosearch.eval.options import Truth
from dendrosearch.eval.subject import Subject

ALMOST_NONE = 0.1  # a smaller share of matching ids means that two files do not belong together
CONVINCING_FIT = 0.2  # as a mean reciprocal rank
_FITTED_TOPICS, _TELLING_HITS = 200, 200


class Topic(NamedTuple):
    id: str  # as the judgments have it
    words: str
    grades: dict[str, int]
    relevant: frozenset[str]
    held: Array  # the relevant documents that the collection has


@dataclass(frozen=True)
class Testbed:
    topics: list[Topic]  # those with words and a relevant document
    file_ids: dict[str, str]  # each topic's id in its own file, by the judgments' id for it
    counts: dict[str, int]
    notes: list[str]
    is_trusted: bool  # the user has said how the topics are numbered


def load_testbed(subject: Subject, truth: Truth) -> Testbed:
    given = {unpadded(k): v for k, v in read_topics(truth.topics, truth.topic_fields).items()}
    judgments, notes = read_judgments(truth.qrels), []
    if truth.grades == "falling" or (not truth.grades and is_cleverdon_scale(judgments)):
        judgments = reversed_scale(judgments)
        notes.append(
            "The grades are codes in which 1 is the best, so they were reversed (see --grades)."
        )
    elif not truth.grades and grades_in(judgments) == {1, 2, 3, 4}:
        notes.append(
            "Of the grades 1 to 4, 4 was taken as the best; if 1 is, pass --grades falling."
        )
    documents = Documents(subject, {key for graded in judgments.values() for key in graded})
    judged = {topic: _topic(topic, graded, documents, truth) for topic, graded in judgments.items()}
    _check_documents(subject, judgments, judged, truth)

    numbering = truth.topic_numbers or _numbering(subject, given, judged)
    words = by_position(given) if numbering == "position" else given
    if list(words) != list(given):
        notes.append("The judgments number the topics by their position in the file, not by id.")
    shared = [key for key in words if key in judged]
    topics = [judged[key]._replace(words=words[key]) for key in shared if judged[key].relevant]
    if not topics or len(shared) < ALMOST_NONE * min(len(words), len(judged)):
        raise InputError(
            f"The judgments fit almost none of the topics: they judge {_some(judged)}, "
            f"and the topics are {_some(words)}."
        )
    if not truth.topic_numbers:
        _check_words(subject, topics)
    counts = {
        "topics": len(topics),
        "relevant": sum(len(topic.relevant) for topic in topics),
        "topics_without_judgments": len(words) - len(shared),
        "topics_without_relevant": len(shared) - len(topics),
        "judged_topics_not_given": len(judged) - len(shared),
        "relevant_not_in_collection": sum(
            grade >= truth.min_grade and key not in documents.numbers
            for topic in shared
            for key, grade in judgments[topic].items()
        ),
    }
    return Testbed(
        topics,
        dict(zip(words, given)),
        counts,
        notes + _left_out(counts, truth),
        bool(truth.topic_numbers),
    )


def load_run(subject: Subject, testbed: Testbed, name: str, source: Any) -> tuple[Run, list[str]]:
    """A run with the judgments' topic ids and the collection's document ids, and notes on it."""
    given = read_run(source)
    listed = dict.fromkeys(key for hits in given.values() for key, _ in hits)
    documents = Documents(subject, listed)
    if len(documents.numbers) < ALMOST_NONE * len(listed):
        raise _foreign(subject, f"The run {name!r} lists", listed)
    run = {topic: [(documents.id(k), score) for k, score in hits] for topic, hits in given.items()}

    def luck(run: Run) -> _Luck:
        tops = ([key for key, _ in run.get(topic.id, [])[:10]] for topic in testbed.topics)
        return _Luck.of(subject, testbed.topics, tops)

    by_id = {key: run[own] for key, own in testbed.file_ids.items() if own in run}
    if any(key != own for key, own in testbed.file_ids.items()):
        run = max(run, by_id, key=lambda own: luck(own).found)
    wanted = [topic.id for topic in testbed.topics]
    if len(run.keys() & wanted) < ALMOST_NONE * min(len(given), len(wanted)):
        raise InputError(
            f"The run {name!r} has almost none of the judged topics: it has {_some(given)}, "
            f"and they are {_some(wanted)}."
        )
    if not testbed.is_trusted and luck(run).is_chance:
        raise _unrelated(f"The run {name!r} finds")
    unknown = [key for key in listed if key not in documents.numbers]
    count = counted(len(unknown), "document")
    return run, [
        f"{name} lists {count} that the collection lacks: {_some(unknown)}."
    ] if unknown else []


class Documents:
    """Finds ids in a collection, also those that another file has padded with zeros."""

    def __init__(self, subject: Subject, keys: Iterable[str]) -> None:
        listed, ids = list(keys), subject.index.catalog.ids
        exact, loose = ids.find(listed), ids.find(map(unpadded, listed))
        found = np.where(exact >= 0, exact, loose).tolist()
        self.numbers = {key: number for key, number in zip(listed, found) if number >= 0}
        self._ids = subject.ids

    def id(self, key: str) -> str:
        return self._ids[self.numbers[key]] if key in self.numbers else key


def _topic(key: str, graded: Mapping[str, int], documents: Documents, truth: Truth) -> Topic:
    kept = {
        k: grade for k, grade in graded.items() if k in documents.numbers or not truth.drop_missing
    }
    relevant = [k for k, grade in kept.items() if grade >= truth.min_grade]
    held = np.unique([documents.numbers[k] for k in relevant if k in documents.numbers])
    grades = {documents.id(k): grade for k, grade in kept.items()}
    return Topic(key, "", grades, frozenset(map(documents.id, relevant)), held.astype(np.int32))


def _check_documents(
    subject: Subject, judgments: Judgments, judged: Mapping[str, Topic], truth: Truth
) -> None:
    relevant = [k for own in judgments.values() for k, g in own.items() if g >= truth.min_grade]
    if not relevant:
        raise InputError(f"No judgment has a grade of {truth.min_grade} or more (see --min-grade).")
    held = sum(len(topic.held) for topic in judged.values())
    if held < (1 if truth.drop_missing else ALMOST_NONE * len(relevant)):
        hint = " If it is a sample, pass --drop-missing." if held else ""
        raise InputError(f"{_foreign(subject, 'The judgments list', relevant)}{hint}")


def _numbering(subject: Subject, given: dict[str, str], judged: Mapping[str, Topic]) -> str:
    """Whether the judgments mean a topic's id or its place in the file. The words tell which."""
    placed = by_position(given)
    has_gaps = placed.keys() != given.keys() and all(map(str.isdecimal, given))
    could_be_places = placed.keys() <= judged.keys() or judged.keys() <= placed.keys()
    if not (has_gaps and could_be_places):
        return "id"
    moved = [key for key in placed if key in judged and placed[key] != given.get(key)]
    by_place, by_id = (_fit(subject, words, judged, moved) for words in (placed, given))
    words_say_places = by_place >= max(CONVINCING_FIT, 2 * by_id)
    numbers_say_places = placed.keys() == judged.keys()
    if words_say_places and numbers_say_places:
        return "position"
    ids_fit_badly = by_id < CONVINCING_FIT and given.keys() & judged.keys()
    if words_say_places or (numbers_say_places and ids_fit_badly):
        raise InputError(
            "The judgments may number the topics by their position in the file, not by id; "
            "say which with --topic-numbers position or --topic-numbers id."
        )
    return "id"


def _fit(
    subject: Subject, words: Mapping[str, str], judged: Mapping[str, Topic], keys: list[str]
) -> float:
    """The mean reciprocal rank at which the words find their topic's first relevant document."""
    searcher, fits = subject.searcher(ranker="bm25"), []
    for key in [key for key in keys if key in words][:_FITTED_TOPICS]:
        hits = enumerate(searcher.rank(words[key]), 1)
        fits.append(next((1 / rank for rank, (hit, _) in hits if hit in judged[key].relevant), 0))
    return float(np.mean(fits or [0]))


class _Luck(NamedTuple):
    """Small collections all number from 1, so the ids of unrelated files can fit by accident."""

    listed: int
    found: int  # the relevant ones among those
    expected: float  # by chance

    @classmethod
    def of(cls, subject: Subject, topics: list[Topic], tops: Iterable[list[str]]) -> Self:
        pairs = list(zip(topics, tops))
        return cls(
            sum(len(top) for _, top in pairs),
            sum(len(topic.relevant.intersection(top)) for topic, top in pairs),
            sum(len(top) * len(topic.held) for topic, top in pairs) / len(subject.index),
        )

    @property
    def is_chance(self) -> bool:
        most = self.expected + 3 * self.expected**0.5
        return self.listed >= _TELLING_HITS and self.found <= most < self.listed / 4


def _check_words(subject: Subject, topics: list[Topic]) -> None:
    searcher, topics = subject.searcher(ranker="bm25"), topics[:_FITTED_TOPICS]
    tops = ([key for key, _ in searcher.rank(topic.words)] for topic in topics)
    if _Luck.of(subject, topics, tops).is_chance:
        raise _unrelated("The topics' words find")


def _unrelated(finder: str) -> InputError:
    return InputError(
        f"{finder} the relevant documents no better than chance, so the files seem not to belong "
        "together; if they do, pass --topic-numbers id."
    )


def _left_out(counts: Mapping[str, int], truth: Truth) -> list[str]:
    fate = "Left out" if truth.drop_missing else "Counted as never found (see --drop-missing)"
    sentences = {
        "topics_without_judgments": ("Left out: {} without judgments.", "topic"),
        "topics_without_relevant": ("Left out: {} with no relevant document.", "judged topic"),
        "judged_topics_not_given": ("Left out: {} that the topics lack.", "judged topic"),
        "relevant_not_in_collection": (
            fate + ": {} that the collection lacks.",
            "relevant document",
        ),
    }
    return [
        text.format(counted(counts[key], noun))
        for key, (text, noun) in sentences.items()
        if counts[key]
    ]


def _foreign(subject: Subject, lister: str, keys: Iterable[str]) -> InputError:
    return InputError(
        f"{lister} documents such as {_some(keys)}, and the collection has almost none of them; "
        f"its ids are like {_some(subject.ids)}."
    )


def _some(keys: Iterable[str]) -> str:
    return ", ".join(f"{key!r:.40}" for key, _ in zip(keys, range(3)))
