"""Topic names: the share of documents to which their own topic's name is the nearest of ten."""

import re
from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import datasets
from benchmarks.measuring import Figure, built
from dendrosearch.indexer.semantic.model import Semantics

TOPICS, SAMPLE, CHARACTERS = 10, 1500, 900


def class_tfidf_names(topics: list[list[str]]) -> list[str]:
    """BERTopic's names, without English stop words: the four words of highest class TF-IDF."""
    vectorizer = CountVectorizer(stop_words="english")
    joined = (re.sub(r"[^A-Za-z0-9 ]", "", " ".join(" ".join(texts).split())) for texts in topics)
    counts = vectorizer.fit_transform(joined).toarray()
    sizes, words = counts.sum(axis=1, keepdims=True), vectorizer.get_feature_names_out()
    weights = counts / sizes * np.log1p(sizes.mean() / counts.sum(axis=0))
    return [", ".join(words[np.argsort(-row)[:4]]) for row in weights]


def shares(records: list[dict]) -> tuple[float, float]:
    """The measure for our names and for BERTopic's, on the same topics."""
    embed = Semantics.chosen(True, None, None).encoder().embed
    texts = [f"{record.get('title', '')}\n{record['text']}".strip() for record in records]
    documents = [
        {"id": at, "title": record.get("title", ""), "text": record["text"]}
        for at, record in enumerate(records)
    ]
    with built(documents) as collection:
        topics = collection.overview(TOPICS).topics
    members = [list(map(int, topic.doc_ids)) for topic in topics]
    owners = np.full(len(texts), -1)
    for number, own in enumerate(members):
        owners[own] = number
    sample = np.random.default_rng(0).choice(np.flatnonzero(owners >= 0), SAMPLE, replace=False)
    vectors = np.array([embed(texts[at][:CHARACTERS]) for at in sample])

    def share(names: list[str]) -> float:
        nearest = (vectors @ np.array(list(map(embed, names))).T).argmax(axis=1)
        return float(np.mean(nearest == owners[sample]))

    theirs = class_tfidf_names([[texts[at] for at in own] for own in members])
    return share([topic.label for topic in topics]), share(theirs)


def figures() -> Iterator[Figure]:
    collections = datasets.labelled() | {"Wikipedia": datasets.paragraphs(100_000)[::5]}
    pairs = []
    for name, records in collections.items():
        ours, theirs = shares(records)
        pairs.append((ours, theirs))
        yield Figure(f"nearest name, {name}", ours, f"BERTopic's names {theirs:.3f}")
    ours, theirs = np.mean(pairs, axis=0)
    detail = f"{ours:.3f} against {theirs:.3f}"
    yield Figure("nearest name over BERTopic's, mean", ours / theirs, detail, at_least=1.03)
