"""Ranking and cluster search against bm25s, on the judged collections."""

from collections.abc import Iterator

import numpy as np

from benchmarks import datasets
from benchmarks.measuring import Figure, built
from benchmarks.peers import bm25s_ranker
from dendrosearch.data.testsets.topics import read_topics
from dendrosearch.retrieval.options import STRATEGIES


def figures() -> Iterator[Figure]:
    ratios, gains = [], []
    for name in datasets.JUDGED:
        source, topics, qrels = datasets.judged(name)
        records = datasets.records(source)
        peer = bm25s_ranker(records)
        run = {topic: dict(peer(words, 1000)) for topic, words in read_topics(topics).items()}
        with built(source) as collection:
            reranked = {topic: dict(collection.rerank(hits)) for topic, hits in run.items()}
            runs = {"bm25s": run, "reranked": reranked}
            systems = collection.evaluate(topics, qrels, runs=runs).summary["systems"]
            ours, theirs = (systems[ranking]["AP"]["mean"] for ranking in ("default", "bm25s"))
            ratios.append(ours / theirs)
            yield Figure(
                f"MAP over bm25s, {name}", ratios[-1], f"{ours:.3f} against {theirs:.3f}", 0.99
            )
            yield Figure("  of its own run, re-ranked", systems["reranked"]["AP"]["mean"] / theirs)

            top_ten = systems["top-10:bm25s"]["E1"]["mean"]
            errors = {each: systems[f"{each}:default"]["E1"]["mean"] for each in STRATEGIES}
            gains.append(top_ten - errors["optimal"])
            detail = ", ".join(
                f"{key} {e:.3f}" for key, e in {"top ten": top_ten, **errors}.items()
            )
            yield Figure(f"E below the top ten, {name}", gains[-1], detail)

            titles = [record["title"] for record in records[::10] if record["title"]]
            firsts = [collection.search(title, 1).hits[0].title == title for title in titles]
            if titles:
                yield Figure(
                    f"exact titles found first, {name}", np.mean(firsts), f"of {len(titles)}", 0.99
                )
    yield Figure("MAP over bm25s, mean", np.mean(ratios), at_least=1.1)
    yield Figure("E below the top ten, mean of the first four", np.mean(gains[:4]), at_least=0.02)
