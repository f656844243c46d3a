"""The judged collections in memory, and variants of them that are harder in other ways."""

import random
from typing import NamedTuple

from benchmarks import datasets
from dendrosearch.data.testsets.judgments import read_judgments
from dendrosearch.data.testsets.layouts import unpadded
from dendrosearch.data.testsets.topics import by_position, read_topics

SHORT_WORDS, KNOWN_ITEMS = 15, 60


class TestSet(NamedTuple):
    records: list[dict]
    topics: dict[str, str]
    relevant: dict[str, set[str]]  # of each topic, and never empty


def published(name: str) -> TestSet:
    source, topics, qrels = datasets.judged(name)
    records, words = datasets.records(source), read_topics(topics)
    words = by_position(words) if name == "Cranfield" else words
    words = {unpadded(topic): own for topic, own in words.items()}
    relevant = {
        topic: {unpadded(key) for key, grade in graded.items() if grade > 0}
        for topic, graded in read_judgments(qrels).items()
    }
    return _judged(records, words, relevant)


def with_long_queries(test_set: TestSet) -> TestSet:
    """Take a relevant document of each topic out of the collection, to be its query."""
    texts = {own["id"]: f"{own['title']} {own['text']}" for own in test_set.records}
    chosen = {
        topic: random.Random(topic).choice(sorted(own))
        for topic, own in test_set.relevant.items()
        if len(own) > 1
    }
    taken = set(chosen.values())
    return _judged(
        [own for own in test_set.records if own["id"] not in taken],
        {topic: texts[key] for topic, key in chosen.items()},
        {topic: test_set.relevant[topic] - taken for topic in chosen},
    )


def with_short_documents(test_set: TestSet) -> TestSet:
    """Keep only each document's title, or else its first words, as a text with no title."""
    records = [
        {"id": own["id"], "title": ""}
        | {"text": own["title"] or " ".join(own["text"].split()[:SHORT_WORDS])}
        for own in test_set.records
    ]
    return test_set._replace(records=records)


def with_one_answer(test_set: TestSet) -> TestSet:
    """Take the titles or first words off some documents, and seek each by its own."""
    records, topics = {own["id"]: own for own in test_set.records}, {}
    long = [own for own in test_set.records if len(own["text"].split()) > 4 * SHORT_WORDS]
    for own in random.Random(0).sample(long, KNOWN_ITEMS):
        words = own["text"].split()
        topics[own["id"]] = own["title"] or " ".join(words[:SHORT_WORDS])
        records[own["id"]] = own | {"title": "", "text": " ".join(words[SHORT_WORDS:])}
    return TestSet(list(records.values()), topics, {key: {key} for key in topics})


VARIANTS = {
    "as published": lambda test_set: test_set,
    "long queries": with_long_queries,
    "short documents": with_short_documents,
    "one answer": with_one_answer,
}


def _judged(records, topics, relevant) -> TestSet:
    kept = [topic for topic in topics if relevant.get(topic)]
    return TestSet(records, {t: topics[t] for t in kept}, {t: relevant[t] for t in kept})
