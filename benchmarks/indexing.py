"""Indexing the arXiv abstracts from their compressed file, as whole processes."""

import sys
import tempfile
from collections.abc import Iterator

from benchmarks import datasets, peers
from benchmarks.measuring import Figure, process_seconds, speedup


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        index = [sys.executable, "-m", "dendrosearch", "index", datasets.ARXIV, "-o", folder]
        ours = process_seconds(*index, "--replace", "--no-cluster")
        yield Figure(
            "index with its tree: seconds", process_seconds(*index, "--replace", repeats=2)
        )
    peer = [sys.executable, peers.__file__]
    yield speedup("speed over tantivy", ours, process_seconds(*peer, "tantivy", datasets.ARXIV))
    whoosh = process_seconds(*peer, "whoosh", datasets.ARXIV, repeats=1)
    yield speedup("speed over Whoosh's writer", ours, whoosh, 10)
