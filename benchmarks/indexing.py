"""Indexing the arXiv abstracts, as whole processes."""

import lzma
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets, peers
from benchmarks.measuring import Figure, process_seconds, speedup


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        plain, folder = Path(name, "arxiv.jsonl"), Path(name, "built")
        plain.write_bytes(lzma.decompress(datasets.ARXIV.read_bytes()))
        peer, times = [sys.executable, peers.__file__], {}
        index = [sys.executable, "-m", "dendrosearch", "index", "-o", folder, "--replace"]
        for kind, source, floor in (("plain", plain, 1.2), ("compressed", datasets.ARXIV, None)):
            times[kind] = process_seconds(*index, source, "--no-cluster")
            theirs = process_seconds(*peer, "tantivy", source)
            yield speedup(f"speed over tantivy, {kind}", times[kind], theirs, floor)
        with_tree = process_seconds(*index, datasets.ARXIV, repeats=2)
        yield Figure("index with its tree: seconds", with_tree)
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        yield Figure("size over the plain source's", size / plain.stat().st_size, at_most=3)
    whoosh = process_seconds(*peer, "whoosh", datasets.ARXIV, repeats=1)
    yield speedup("speed over Whoosh's writer", times["compressed"], whoosh, 10)
