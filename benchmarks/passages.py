"""Long documents: ranking beside a peer that is told their borders, quotations, and costs."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import datasets, testsets
from benchmarks.carry_over import average_precision
from benchmarks.measuring import Figure, built, duration, seconds
from benchmarks.peers import bm25s_ranker
from benchmarks.search_speed import make_queries
from benchmarks.stages import index, staged
from dendrosearch import Collection

BOUND, QUOTED_WORDS, QUOTATIONS = 30, 12, 300
BOOKS, BOOK_PARAGRAPHS = 100, 500


def bound(records, joint, size=BOUND):
    """Shuffle records and bind them into long documents. Also give each record's document."""
    shuffled = random.Random(0).sample(records, len(records))
    groups = [shuffled[at : at + size] for at in range(0, len(shuffled), size)]
    texts = (
        joint.join(" ".join(f"{r['title']} {r['text']}".split()) for r in own) for own in groups
    )
    documents = [{"id": str(at), "text": text} for at, text in enumerate(texts)]
    return documents, {r["id"]: str(at) for at, own in enumerate(groups) for r in own}


def mean_precision(rank, test_set, owners):
    precisions = []
    for topic, words in test_set.topics.items():
        relevant = {owners[key] for key in test_set.relevant[topic] if key in owners}
        precisions += [
            average_precision([key in relevant for key in rank(words)], len(relevant))
        ] * bool(relevant)
    return np.mean(precisions)


def quoted_share(collection, documents):
    rng, found = random.Random(0), []
    for document in rng.choices(documents, k=QUOTATIONS):
        words = document["text"].split()
        start = rng.randrange(len(words) - QUOTED_WORDS)
        run = " ".join(words[start : start + QUOTED_WORDS])
        passages = collection.passages(run, 1)
        found.append(bool(passages) and run in " ".join(passages[0].text.split()))
    return np.mean(found)


def quality() -> Iterator[Figure]:
    for name in datasets.JUDGED:
        test_set = testsets.published(name)
        peer, size = bm25s_ranker(test_set.records), len(test_set.records)
        for how, joint, floor in (("", "\n\n", 0.97), (", no blank lines", " ", None)):
            documents, owners = bound(test_set.records, joint)

            def by_best_abstract(words, peer=peer, owners=owners, size=size):
                return dict.fromkeys(owners[key] for key, score in peer(words, size) if score > 0)

            theirs = mean_precision(by_best_abstract, test_set, owners)
            with built(documents) as own:
                ours = mean_precision(lambda words: dict(own.rank(words, 1000)), test_set, owners)
                detail = f"{ours:.3f} against {theirs:.3f}"
                yield Figure(
                    f"MAP over bm25s on abstracts, {name}{how}", ours / theirs, detail, floor
                )
                yield Figure(
                    "  quotations in the first passage", quoted_share(own, documents), "", 0.95
                )


def search_seconds(collection, queries):
    return np.mean([seconds(lambda own=own: collection.search(own).to_dict()) for own in queries])


def costs() -> Iterator[Figure]:
    paragraphs = [own | {"title": ""} for own in datasets.records(datasets.WIKIPEDIA)]
    with built(datasets.ARXIV) as papers:
        usual = {
            kind: search_seconds(papers, own)
            for kind, own in make_queries(datasets.arxiv()).items()
        }
    openings = [{"title": " ".join(own["text"].split()[:10])} for own in paragraphs[:5000]]
    runs = []
    for length in (BOOK_PARAGRAPHS, 10 * BOOK_PARAGRAPHS):
        books, _ = bound(paragraphs[: BOOKS * length], "\n\n", length)
        with tempfile.TemporaryDirectory() as place:
            runs.append(staged(index, books, Path(place, "books")))
            collection = Collection.open(Path(place, "books"))
            for kind, queries in make_queries(openings).items():
                ours = search_seconds(collection, queries)
                detail = f"{duration(ours)} against {duration(usual[kind])}"
                what = (
                    f"search time over arXiv's, {len(books[0]['text']) / 1e6:.1f} MB each, {kind}"
                )
                yield Figure(what, ours / usual[kind], detail, at_most=2 * length / BOOK_PARAGRAPHS)
    small, large = runs
    detail = f"{small.seconds:.1f} s and {large.seconds:.1f} s"
    yield Figure(
        "build time at ten times the length", large.seconds / small.seconds, detail, at_most=12
    )
    detail = f"{small.peak_bytes / 1e9:.2f} GB and {large.peak_bytes / 1e9:.2f} GB"
    yield Figure("peak memory likewise", large.peak_bytes / small.peak_bytes, detail, at_most=12)


def figures() -> Iterator[Figure]:
    yield from quality()
    yield from costs()
