"""Half a million paragraphs of Wikipedia on one machine, and approximate neighbours."""

import json
import lzma
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
from whoosh import index as whoosh_index

from benchmarks import datasets, peers
from benchmarks.measuring import Figure, process_seconds, seconds, speedup, tfidf
from benchmarks.search_speed import each, whoosh_top_ten
from benchmarks.stages import cluster, index, staged
from dendrosearch import Collection
from dendrosearch.clustering import neighbor_graph


def accuracy(X, graph, count=2000):
    """Recall and similarity mass on random rows, against SciPy's products."""
    rows, transposed = np.random.default_rng(0).choice(X.shape[0], count, False), X.T.tocsr()
    sums = np.zeros((2, 2))
    for row in rows:
        cosines = (X[row] @ transposed).tocoo()
        true, found = np.sort(cosines.data[cosines.col != row])[-30:], graph[row].data
        if len(true):
            sums += [[np.sum(found >= true[0] - 1e-6), found.sum()], [len(true), true.sum()]]
    return sums[0] / sums[1]


def make_queries(paragraphs, count=40):
    rng = random.Random(0)
    texts = [re.findall(r"\w+", each["text"].lower()) for each in rng.sample(paragraphs, 5 * count)]
    runs = (
        re.search(rf"\b\w{{5,}}( \w{{5,}}){{{1 + i % 2}}}\b", " ".join(words[10:]))
        for i, words in enumerate(texts)
    )
    return {
        "ten words": [" ".join(words[:10]) for words in texts[:count]],
        "short": [run[0] for run in runs if run][:count],
    }


def building(place: Path, paragraphs) -> Iterator[Figure]:
    tenth = place / "tenth.jsonl.xz"
    tenth.write_bytes(lzma.compress("\n".join(map(json.dumps, paragraphs)).encode(), preset=1))
    staged(index, tenth, place / "tenth", exact=False)  # so that no compiling is timed
    small = min(staged(index, tenth, place / "tenth").seconds for _ in range(3))
    whole = min(staged(index, datasets.WIKIPEDIA, place / "whole") for _ in range(2))
    whoosh = 10 * process_seconds(sys.executable, peers.__file__, "whoosh", tenth, repeats=1)
    yield speedup("index and tree over Whoosh's index alone", whole.seconds, whoosh, 3)
    yield Figure("peak memory, GB", whole.peak_bytes / 1e9, at_most=4)
    detail = f"{whole.seconds:.1f} s against {small:.1f} s"
    yield Figure("time over that of a tenth", whole.seconds / small, detail, at_most=14)


def searching(folder: Path, paragraphs) -> Iterator[Figure]:
    before = psutil.Process().memory_info().rss
    collection = Collection.open(folder)
    read, size = psutil.Process().memory_info().rss - before, collection.info()["bytes"]
    yield Figure("MB read to open it", read / 1e6, f"of {size / 1e6:,.0f}", at_most=10)
    yield Figure("ms to open it", 1e3 * seconds(lambda: Collection.open(folder)))
    whoosh = whoosh_top_ten(whoosh_index.open_dir(folder / "whoosh"))
    times = {
        kind: (each(lambda q: collection.search(q).to_dict(), texts, 5), each(whoosh, texts, 2))
        for kind, texts in make_queries(paragraphs).items()
    }
    yield speedup("whole search over Whoosh's top ten", *np.mean(list(times.values()), axis=0), 10)
    for kind, pair in times.items():
        yield speedup(f"  {kind} alone", *pair)


def figures() -> Iterator[Figure]:
    X = tfidf(datasets.ARXIV)
    times = [
        [seconds(lambda e=e: neighbor_graph(X, 30, e), 1) for e in (False, True)] for _ in range(4)
    ]
    yield speedup("arXiv: approximate graph over exact", *np.min(times, axis=0), 2)
    yield Figure("arXiv: its recall", accuracy(X, neighbor_graph(X, 30, False))[0], at_least=0.9)

    paragraphs = datasets.paragraphs(50_000)
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place, "whole")
        yield from building(Path(place), paragraphs)
        yield from searching(folder, paragraphs)
        X = Collection.open(folder).term_matrix().matrix
        recall, mass = accuracy(X, neighbor_graph(X))
        yield Figure("similarity mass of the graph", mass, f"recall {recall:.3f}", at_least=0.98)
        run = staged(cluster, folder, "co", method="shcoclust")
        sampled = Collection.open(folder).info()["trees"]["co"]["approximate"]
        yield Figure("SHCoClust, s", run.seconds, f"{run.peak_bytes / 1e9:.1f} GB, {sampled}")
