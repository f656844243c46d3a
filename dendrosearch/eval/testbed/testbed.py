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
    some,
)

_FITTED_TOPICS = 200
CONVINCING_FIT = 0.2  # as a mean reciprocal rank
_WITHOUT_RELEVANT = "Left out of E, but not of the rankings' means: {} with no relevant document."


@dataclass(frozen=True)
class Testbed:
    topics: list[JudgedTopic]  # those with a relevant document
    without_relevant: list[JudgedTopic]  # which have no E, but count in a ranking's means
    file_ids: dict[str, str]  # each topic's id in its own file, by the judgments' id for it
    counts: dict[str, int]
    notes: list[str]
    is_trusted: bool  # the user has said how the topics are numbered

    @property
    def every_topic(self) -> list[JudgedTopic]:
        return self.topics + self.without_relevant


def load_testbed(
    collection: EvaluatedCollection, options: TestbedOptions, needs_words: bool = True
) -> Testbed:
    has_words = options["topics"] is not None
    if needs_words and not has_words:
        raise InputError("Judgments need their topics too, with --topics.")
    if options["topic_numbers"] == "position" and not has_words:
        raise InputError("To number the topics by their position, give their file with --topics.")
    read = read_topics(options["topics"], list(options["topic_fields"])) if has_words else {}
    judgments, notes = read_judgments(options["qrels"]), []
    given = {unpadded(key): words for key, words in read.items()} or dict.fromkeys(judgments, "")
    if options["grades"] == "falling" or (not options["grades"] and is_cleverdon_scale(judgments)):
        judgments = reversed_scale(judgments)
        notes.append(
            "The grades are codes in which 1 is the best, so they were reversed (see --grades)."
        )
    elif not options["grades"] and grades_in(judgments) == {1, 2, 3, 4}:
        notes.append(
            "Of the grades 1 to 4, 4 was taken as the best; if 1 is, pass --grades falling."
        )
    documents = IdMatcher(collection, {key for graded in judgments.values() for key in graded})
    judged = {key: _topic(key, graded, documents, options) for key, graded in judgments.items()}
    _check_documents(documents, judgments, judged, options)

    numbering = has_words and (options["topic_numbers"] or _numbering(collection, given, judged))
    words = by_position(given) if numbering == "position" else given
    if list(words) != list(given):
        notes.append("The judgments number the topics by their position in the file, not by id.")
    shared = [key for key in words if key in judged]
    worded = [judged[key]._replace(words=words[key]) for key in shared]
    topics = [topic for topic in worded if topic.relevant]
    if not topics or len(shared) < ALMOST_NONE * min(len(words), len(judged)):
        raise InputError(
            f"The judgments fit almost none of the topics: they judge {some(judged)}, "
            f"and the topics are {some(words)}."
        )
    if has_words and not options["topic_numbers"]:
        _check_words(collection, topics)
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
    notes += _left_out(counts, options)
    file_ids, is_trusted = dict(zip(words, given)), bool(options["topic_numbers"])
    others = [topic for topic in worded if not topic.relevant]
    return Testbed(topics, others, file_ids, counts=counts, notes=notes, is_trusted=is_trusted)


def _topic(
    key: str, graded: Mapping[str, int], documents: IdMatcher, options: TestbedOptions
) -> JudgedTopic:
    keeps_all = not options["drop_missing"]
    kept = {k: grade for k, grade in graded.items() if keeps_all or k in documents.numbers}
    relevant = [k for k, grade in kept.items() if grade >= options["min_grade"]]
    found = np.unique([documents.numbers[k] for k in relevant if k in documents.numbers])
    grades = {documents.id(k): grade for k, grade in kept.items()}
    ids = frozenset(map(documents.id, relevant))
    return JudgedTopic(key, words="", grades=grades, relevant=ids, findable=found.astype(np.int32))


def _check_documents(
    documents: IdMatcher,
    judgments: Judgments,
    judged: Mapping[str, JudgedTopic],
    options: TestbedOptions,
) -> None:
    least = options["min_grade"]
    relevant = [key for own in judgments.values() for key, grade in own.items() if grade >= least]
    if not relevant:
        raise InputError(f"No judgment has a grade of {least} or more (see --min-grade).")
    findable = sum(len(topic.findable) for topic in judged.values())
    if findable < (1 if options["drop_missing"] else ALMOST_NONE * len(relevant)):
        hint = " If it is a sample, pass --drop-missing." if findable else ""
        raise InputError(f"{documents.foreign('The judgments list', relevant)}{hint}")


def _numbering(
    collection: EvaluatedCollection, given: dict[str, str], judged: Mapping[str, JudgedTopic]
) -> str:
    """Tell by their words whether the judgments number the topics by "id" or by "position"."""
    numbered = by_position(given)
    has_gaps = numbered.keys() != given.keys() and all(map(str.isdecimal, given))
    could_be_positions = numbered.keys() <= judged.keys() or judged.keys() <= numbered.keys()
    if not (has_gaps and could_be_positions):
        return "id"
    moved = [key for key in numbered if key in judged and numbered[key] != given.get(key)]
    position_fit, id_fit = (_fit(collection, words, judged, moved) for words in (numbered, given))
    words_say_positions = position_fit >= max(CONVINCING_FIT, 2 * id_fit)
    numbers_say_positions = numbered.keys() == judged.keys()
    if words_say_positions and numbers_say_positions:
        return "position"
    ids_fit_badly = id_fit < CONVINCING_FIT and given.keys() & judged.keys()
    if words_say_positions or (numbers_say_positions and ids_fit_badly):
        raise InputError(
            "The judgments may number the topics by their position in the file, not by id; "
            "say which with --topic-numbers position or --topic-numbers id."
        )
    return "id"


def _fit(
    collection: EvaluatedCollection,
    words: Mapping[str, str],
    judged: Mapping[str, JudgedTopic],
    keys: list[str],
) -> float:
    """The mean reciprocal rank at which the words find their topic's first relevant document."""
    searcher, fits = collection.searcher(ranker="bm25"), []
    for key in [key for key in keys if key in words][:_FITTED_TOPICS]:
        hits = enumerate(searcher.rank(words[key]), 1)
        fits.append(next((1 / rank for rank, (hit, _) in hits if hit in judged[key].relevant), 0))
    return float(np.mean(fits or [0]))


def _check_words(collection: EvaluatedCollection, topics: list[JudgedTopic]) -> None:
    searcher, topics = collection.searcher(ranker="bm25"), topics[:_FITTED_TOPICS]
    tops = ([key for key, _ in searcher.rank(topic.words)] for topic in topics)
    if ChanceTest.of(collection, topics, tops).is_chance:
        raise ChanceTest.refusal("The topics' words find")


def _left_out(counts: Mapping[str, int], options: TestbedOptions) -> list[str]:
    fate = "Left out" if options["drop_missing"] else "Counted as never found (see --drop-missing)"
    missing = fate + ": {} that the collection lacks."
    sentences = [
        ("topics_without_judgments", "Left out: {} without judgments.", "topic"),
        ("topics_without_relevant", _WITHOUT_RELEVANT, "judged topic"),
        ("judged_topics_not_given", "Left out: {} that the topics lack.", "judged topic"),
        ("relevant_not_in_collection", missing, "relevant document"),
    ]
    return [text.format(counted(counts[key], noun)) for key, text, noun in sentences if counts[key]]
