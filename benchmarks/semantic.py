"""Collections with embeddings: MAP over bm25s, optimal E, and documents per second."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks import datasets
from benchmarks.measuring import Figure
from benchmarks.peers import bm25s_ranker
from benchmarks.search_speed import each
from benchmarks.stages import index, staged
from dendrosearch import Collection
from dendrosearch.data.testsets.topics import read_topics

BLENDS = (0.3, 0.5, 0.7)  # the embeddings' share


def plain_blend(collection, words, share):
    """The weighted sum of BM25 and the cosine, each scaled from its least to its best."""
    scores = defaultdict(float)
    for ranker, weight in (("bm25", 1 - share), ("semantic", share)):
        ranked = collection.rank(words, len(collection), ranker)
        least = ranked[-1][1] if len(ranked) == len(collection) else 0
        for key, score in ranked:
            scores[key] += weight * (score - least) / (ranked[0][1] - least)
    return dict(sorted(scores.items(), key=lambda pair: -pair[1])[:1000])


def figures() -> Iterator[Figure]:
    ratios = defaultdict(list)
    for name in datasets.JUDGED:
        source, topics, qrels = datasets.judged(name)
        queries, peer = read_topics(topics), bm25s_ranker(datasets.records(source))
        with tempfile.TemporaryDirectory() as folder:
            run = staged(index, source, folder, semantic=True)
            collection = Collection.open(folder)
            runs = {"bm25s": {topic: dict(peer(words, 1000)) for topic, words in queries.items()}}
            for share in BLENDS:
                runs[f"blend-{share}"] = {
                    topic: plain_blend(collection, words, share) for topic, words in queries.items()
                }
            summary = collection.evaluate(topics, qrels, runs=runs).summary
            searching = each(collection.search, list(queries.values())[:30])
        precisions = {
            key: summary["systems"][key]["AP"]["mean"] for key in ("default", "semantic", *runs)
        }
        for key, precision in precisions.items():
            ratios[key].append(precision / precisions["bm25s"])
        detail = ", ".join(f"{key} {precision:.3f}" for key, precision in precisions.items())
        yield Figure(f"MAP over bm25s, {name}", ratios["default"][-1], detail)
        yield Figure(
            f"optimal E, {name}", summary["optimal_e"]["1"], at_most=0.26 if name == "MED" else None
        )
        speed = len(collection) / run.stages["Embedding documents"]
        detail = f"the whole build {run.seconds:.0f} s, a search {1e3 * searching:.0f} ms"
        yield Figure(f"documents embedded per second, {name}", speed, detail)
    means = {key: float(np.mean(own)) for key, own in ratios.items()}
    ours, alone = means["default"], means["semantic"]
    blend = max(means[f"blend-{share}"] for share in BLENDS)
    yield Figure("MAP over bm25s, mean", ours, at_least=1.22)
    yield Figure("  over that of the embeddings alone", ours / alone, f"{alone:.3f}", 1)
    yield Figure("  over that of the best plain blend", ours / blend, f"{blend:.3f}", 1)
