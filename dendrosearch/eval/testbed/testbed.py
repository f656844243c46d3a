"""Topics and judgments, lined up with a collection's documents and with each other.

Files that do not belong together still give figures, so this is where they are refused.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dendrosearch.base.errors import InputError, counted
from dendrosearch.data.testsets.judgments import (
    Judgments,
    grades_in,
    is_cleverdon_scale,
    read_judgments,
    reversed_scale,
)
from dendrosearch.data.testsets.layouts import unpadded
from dendrosearch.data.testsets.topics import by_position, read_topics
from dendrosearch.eval.options import TestbedOptions
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import (
    ALMOST_NONE,
    ChanceTest,
    IdMatcher,
    JudgedTopic,
    foreign,
    some,
    unrelated,
)

_FITTED_TOPICS = 200
CONVINCING_FIT = 0.2  # as a mean reciprocal rank


@dataclass(frozen=True)
class Testbed:
    topics: list[JudgedTopic]  # those with words and a relevant document
    file_ids: dict[str, str]  # each topic's id in its own file, by the judgments' id for it
    counts: dict[str, int]
    notes: list[str]
    is_trusted: bool  # the user has said how the topics are numbered


def load_testbed(subject: EvaluatedCollection, options: TestbedOptions) -> Testbed:
    if options["topics"] is None:
        raise InputError("Judgments need their topics too, with --topics.")
    topics_read = read_topics(options["topics"], list(options["topic_fields"]))
    given = {unpadded(key): words for key, words in topics_read.items()}
    judgments, notes = read_judgments(options["qrels"]), []
    if options["grades"] == "falling" or (not options["grades"] and is_cleverdon_scale(judgments)):
        judgments = reversed_scale(judgments)
        notes.append(
            "The grades are codes in which 1 is the best, so they were reversed (see --grades)."
        )
    elif not options["grades"] and grades_in(judgments) == {1, 2, 3, 4}:
        notes.append(
            "Of the grades 1 to 4, 4 was taken as the best; if 1 is, pass --grades falling."
        )
    documents = IdMatcher(subject, {key for graded in judgments.values() for key in graded})
    judged = {
        topic: _topic(topic, graded, documents, options) for topic, graded in judgments.items()
    }
    _check_documents(subject, judgments, judged, options)

    numbering = options["topic_numbers"] or _numbering(subject, given, judged)
    words = by_position(given) if numbering == "position" else given
    if list(words) != list(given):
        notes.append("The judgments number the topics by their position in the file, not by id.")
    shared = [key for key in words if key in judged]
    topics = [judged[key]._replace(words=words[key]) for key in shared if judged[key].relevant]
    if not topics or len(shared) < ALMOST_NONE * min(len(words), len(judged)):
        raise InputError(
            f"The judgments fit almost none of the topics: they judge {some(judged)}, "
            f"and the topics are {some(words)}."
        )
    if not options["topic_numbers"]:
        _check_words(subject, topics)
    counts = {
        "topics": len(topics),
        "relevant": sum(len(topic.relevant) for topic in topics),
        "topics_without_judgments": len(words) - len(shared),
        "topics_without_relevant": len(shared) - len(topics),
        "judged_topics_not_given": len(judged) - len(shared),
        "relevant_not_in_collection": sum(
            grade >= options["min_grade"] and key not in documents.numbers
            for topic in shared
            for key, grade in judgments[topic].items()
        ),
    }
    return Testbed(
        topics,
        dict(zip(words, given)),
        counts,
        notes + _left_out(counts, options),
        bool(options["topic_numbers"]),
    )


def _topic(
    key: str, graded: Mapping[str, int], documents: IdMatcher, options: TestbedOptions
) -> JudgedTopic:
    kept = {
        k: grade
        for k, grade in graded.items()
        if k in documents.numbers or not options["drop_missing"]
    }
    relevant = [k for k, grade in kept.items() if grade >= options["min_grade"]]
    held = np.unique([documents.numbers[k] for k in relevant if k in documents.numbers])
    grades = {documents.id(k): grade for k, grade in kept.items()}
    return JudgedTopic(
        key, "", grades, frozenset(map(documents.id, relevant)), held.astype(np.int32)
    )


def _check_documents(
    subject: EvaluatedCollection,
    judgments: Judgments,
    judged: Mapping[str, JudgedTopic],
    options: TestbedOptions,
) -> None:
    relevant = [
        k for own in judgments.values() for k, g in own.items() if g >= options["min_grade"]
    ]
    if not relevant:
        raise InputError(
            f"No judgment has a grade of {options['min_grade']} or more (see --min-grade)."
        )
    held = sum(len(topic.held) for topic in judged.values())
    if held < (1 if options["drop_missing"] else ALMOST_NONE * len(relevant)):
        hint = " If it is a sample, pass --drop-missing." if held else ""
        raise InputError(f"{foreign(subject, 'The judgments list', relevant)}{hint}")


def _numbering(
    subject: EvaluatedCollection, given: dict[str, str], judged: Mapping[str, JudgedTopic]
) -> str:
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
    subject: EvaluatedCollection,
    words: Mapping[str, str],
    judged: Mapping[str, JudgedTopic],
    keys: list[str],
) -> float:
    """The mean reciprocal rank at which the words find their topic's first relevant document."""
    searcher, fits = subject.searcher(ranker="bm25"), []
    for key in [key for key in keys if key in words][:_FITTED_TOPICS]:
        hits = enumerate(searcher.rank(words[key]), 1)
        fits.append(next((1 / rank for rank, (hit, _) in hits if hit in judged[key].relevant), 0))
    return float(np.mean(fits or [0]))


def _check_words(subject: EvaluatedCollection, topics: list[JudgedTopic]) -> None:
    searcher, topics = subject.searcher(ranker="bm25"), topics[:_FITTED_TOPICS]
    tops = ([key for key, _ in searcher.rank(topic.words)] for topic in topics)
    if ChanceTest.of(subject, topics, tops).is_chance:
        raise unrelated("The topics' words find")


def _left_out(counts: Mapping[str, int], options: TestbedOptions) -> list[str]:
    fate = "Left out" if options["drop_missing"] else "Counted as never found (see --drop-missing)"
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
