"""Ranking and cluster search against bm25s, on the judged collections."""

from collections.abc import Iterator

import ir_measures
import numpy as np

from benchmarks import datasets
from benchmarks.measuring import Figure, built
from benchmarks.peers import bm25s_ranker
from dendrosearch.retrieval.options import STRATEGIES
from dendrosearch.retrieval.strategies import e_measure


def mean_average_precision(rank, judged):
    run = {topic: dict(rank(words, 1000)) for topic, words in judged.topics.items()}
    qrels = {topic: dict.fromkeys(wanted, 1) for topic, wanted in judged.relevant.items()}
    return ir_measures.calc_aggregate([ir_measures.AP], qrels, run)[ir_measures.AP]


def mean_e(retrieve, judged):
    errors = []
    for topic, words in judged.topics.items():
        (ids, size), wanted = retrieve(words), judged.relevant[topic]
        errors.append(e_measure(len(wanted.intersection(ids)), size, len(wanted), 1))
    return np.mean(errors)


def best_cluster(collection, strategy):
    def retrieve(words):
        best = collection.search(words.replace('"', " ").lower(), strategy=strategy).best
        return (best.doc_ids, best.size) if best else ([], 0)

    return retrieve


def figures() -> Iterator[Figure]:
    ratios, gains = [], []
    for name in datasets.JUDGED:
        judged = datasets.judged(name)
        records = datasets.records(judged.source)
        peer = bm25s_ranker(records)
        with built(judged.source) as collection:
            ours, theirs = (
                mean_average_precision(rank, judged) for rank in (collection.rank, peer)
            )
            ratios.append(ours / theirs)
            yield Figure(
                f"MAP over bm25s, {name}", ratios[-1], f"{ours:.3f} against {theirs:.3f}", 0.99
            )

            top_ten = mean_e(lambda words, peer=peer: (dict(peer(words, 10)), 10), judged)
            errors = {s: mean_e(best_cluster(collection, s), judged) for s in STRATEGIES}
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
