"""Builds on Spark's executors beside the local ones, and the embedding beside MLlib's SVD."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks import datasets
from benchmarks.measuring import Figure, seconds, speedup, tfidf
from benchmarks.stages import index, staged
from dendrosearch import Collection
from dendrosearch.clustering.cocluster.bipartite import bipartite, connected_parts
from dendrosearch.clustering.cocluster.spectral import embed, spectrum
from dendrosearch.distributed.session import on_spark
from dendrosearch.store.folder import Folder
from dendrosearch.store.writing import creating

SOURCES = {"arXiv": datasets.ARXIV, "Wikipedia": datasets.WIKIPEDIA}
COMPONENTS = 48


def master(workers):
    return f"local-cluster[{workers},1,2048]"


def builds(name, source, folder) -> Iterator[Figure]:
    runs, trees = [], []
    for spark in (None, master(1), master(2)):
        runs.append(staged(index, source, folder, spark=spark))
        trees.append(Collection.open(folder).linkage()[1])
    for stage in runs[-1].stages:
        local, one, two = (run.stages[stage] for run in runs)
        yield Figure(f"{name}: {stage}, s", two, f"one worker {one:.1f}, local {local:.1f}")
    local, one, two = (run.seconds for run in runs)
    yield Figure(f"{name}: in all, s", two, f"one worker {one:.1f}, local {local:.1f}")
    yield Figure(f"{name}: two workers' time over the local", two / local)
    differing = sum(int((tree != trees[0]).any(axis=1).sum()) for tree in trees[1:])
    yield Figure(f"{name}: merges that differ from the local tree's", differing)


def driver(folder) -> Iterator[Figure]:
    """What it holds for each further document, with a budget that keeps the graph small."""
    fifth, whole = (
        staged(index, source, folder, spark=master(2), driver_budget=100, exact=False)
        for source in (datasets.WIKIPEDIA / "part-0.jsonl.xz", datasets.WIKIPEDIA)
    )
    small, large = (max(run.own_bytes.values()) for run in (fifth, whole))
    detail = f"{small / 1e6:.0f} MB for a fifth, {large / 1e6:.0f} MB for all"
    yield Figure("driver's bytes for each further document", (large - small) / 400_000, detail)


def mllib_svd(session, weights):
    """The seconds for both sides' vectors, with the rows cached in the JVM; and the values."""
    from pyspark.mllib.linalg import SparseVector
    from pyspark.mllib.linalg.distributed import RowMatrix

    down, across = (sparse.diags(weights.sum(axis).A1 ** -0.5) for axis in (1, 0))
    scaled = (down @ weights @ across).tocsr().sorted_indices()
    blocks = [scaled[start : start + 5000] for start in range(0, scaled.shape[0], 5000)]
    rows = session.sparkContext.parallelize(blocks, 2).flatMap(
        lambda block: (SparseVector(row.shape[1], row.indices, row.data) for row in block)
    )
    matrix, found = RowMatrix(rows, *scaled.shape), []
    cached = matrix._java_matrix_wrapper._java_model.rows().cache()
    cached.count()

    def decompose():
        found.append(matrix.computeSVD(COMPONENTS + 1, computeU=True))
        found[0].U._java_matrix_wrapper._java_model.rows().count()

    taken = seconds(decompose, 1)
    cached.unpersist(True)
    return taken, found[0].s.toArray()[1:]


def embeddings(folder) -> Iterator[Figure]:
    from pyspark.sql import SparkSession

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.ui.enabled": False, "spark.log.level": "ERROR"}
    settings |= {"spark.driver.memory": "4g", "spark.executor.memory": "2g"}
    settings |= {"spark.ui.showConsoleProgress": False}
    with SparkSession.builder.master(master(2)).config(map=settings).getOrCreate() as session:
        for name, source in SOURCES.items():
            part = connected_parts(bipartite(tfidf(source)))[0]
            local = spectrum(part.weights(), COMPONENTS).values
            with (
                creating(Folder(folder), replace=True) as locked,
                on_spark(locked, {"spark": session}),
            ):
                weights = part.weights()
                values = spectrum(weights, COMPONENTS).values
                ours = seconds(lambda w=weights: embed(w, COMPONENTS), 1)
            theirs, their_values = mllib_svd(session, part.weights().joined())
            yield speedup(f"{name}: embedding over MLlib's computeSVD", ours, theirs, 2)
            for other, own in {"the local": local, "MLlib's": their_values}.items():
                error = float(np.abs(values - own).max())
                yield Figure(f"{name}: singular values off {other} by", error, at_most=1e-5)


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as place:
        folder, med = Path(place, "built"), datasets.judged("MED").source
        for exact in (True, False):  # so that no compiling is timed
            staged(index, med, folder, exact=exact, spark="local[1]", driver_budget=1)
        for name, source in SOURCES.items():
            yield from builds(name, source, folder)
        yield from driver(folder)
        yield from embeddings(folder)
