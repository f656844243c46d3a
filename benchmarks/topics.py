"""The topic map with no model: how well it matches labels, how steady it is, and what it costs."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from benchmarks import datasets
from benchmarks.cluster_quality import agreement
from benchmarks.measuring import Figure, built
from benchmarks.stages import index, staged

COUNTS = {"20 Newsgroups": 20, "arXiv": 10, "Reuters": 20, "CLINC": 10}
NMI_FLOORS = {"20 Newsgroups": 0.72, "arXiv": 0.29, "Reuters": 0.55, "CLINC": 0.45}
DRAWS = 3
STAGE = "Mapping the topics"


def texts_only(records):
    return [{"id": str(r["id"]), "title": r.get("title", ""), "text": r["text"]} for r in records]


def nmi(records, clusters):
    return agreement(normalized_mutual_info_score, records, clusters)


def partitions(records, k):
    """Each document's topic among k, and at the top of the stored map."""
    with built(texts_only(records)) as collection:
        return collection.overview(k).clusters(), collection.overview().clusters()


def steadiness(whole, smaller):
    return adjusted_rand_score([whole[key] for key in smaller], list(smaller.values()))


def quality() -> Iterator[Figure]:
    means = []
    for name, records in datasets.labelled().items():
        k, (fixed, own) = COUNTS[name], partitions(records, COUNTS[name])
        sizes = np.bincount(list(own.values()))
        yield Figure(f"NMI, {name} in {k}", nmi(records, fixed), at_least=NMI_FLOORS[name])
        detail = f"{len(sizes)} topics, the largest {sizes.max() / sizes.sum():.0%}"
        yield Figure("  of the stored map's top", nmi(records, own), detail)
        kept = round(0.99 * len(records))
        draws = [partitions(random.Random(seed).sample(records, kept), k) for seed in range(DRAWS)]
        aris = np.array([list(map(steadiness, (fixed, own), draw)) for draw in draws])
        for what, column in zip((f"in {k}", "of the stored map's top"), aris.T):
            detail = f"lowest {column.min():.2f}"
            yield Figure(f"  ARI after dropping 1%, {what}", column.mean(), detail, at_least=0.7)
        means.append(aris.mean(axis=0))
    for what, mean in zip(("in k", "of the stored maps' tops"), np.mean(means, axis=0)):
        yield Figure(f"mean ARI, {what}", mean, at_least=0.82)


def costs() -> Iterator[Figure]:
    sources = {
        "20 Newsgroups": (texts_only(datasets.newsgroups()), 3),
        "arXiv": (datasets.ARXIV, 2),
        "Wikipedia": (datasets.WIKIPEDIA, 1),
    }
    for name, (source, repeats) in sources.items():
        with tempfile.TemporaryDirectory() as place:
            run = min(staged(index, source, Path(place, str(at))) for at in range(repeats))
        own, rest = run.stages[STAGE], run.seconds - run.stages[STAGE]
        detail = f"{own:.1f} s beside {rest:.1f} s"
        yield Figure(
            f"time that the map adds to a build, {name}", own / rest, detail, at_most=0.333
        )
    yield Figure("peak memory on Wikipedia, GB", run.peak_bytes / 1e9, at_most=4)


def figures() -> Iterator[Figure]:
    yield from quality()
    yield from costs()
