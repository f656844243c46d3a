"""The topic map beside BERTopic: with the same MiniLM vectors, and end to end."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.measuring import Figure, built, seconds, speedup
from benchmarks.topics import COUNTS, nmi, texts_only

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / ".venv" / "bertopic" / "bin" / "python"
PEER = PYTHON, "-I", Path(__file__).with_name("bertopic_peer.py")  # which hides our `datasets`
VECTORS = ROOT / "build" / "vectors"  # kept, since making them all takes a quarter of an hour
TIMED = ("CLINC",)  # which is the quickest to embed, and so suits BERTopic best


def bertopic(documents, k, vectors):
    """Return BERTopic's topic for each id, and its seconds."""
    with tempfile.TemporaryDirectory() as place:
        texts, topics = Path(place, "texts.json"), Path(place, "topics.npy")
        texts.write_text(json.dumps([f"{d['title']}\n{d['text']}".strip() for d in documents]))
        printed = subprocess.check_output([*PEER, texts, str(k), vectors, topics], text=True)
        return dict(zip((d["id"] for d in documents), np.load(topics))), float(printed.split()[-1])


def semantic_topics(documents, k, vectors):
    with_vectors = [own | {"vector": row} for own, row in zip(documents, np.load(vectors))]
    with built(with_vectors, vector_field="vector") as collection:
        return collection.overview(k).clusters()


def named_topics(documents):
    with built(documents) as collection:
        return collection.overview().topics


def figures() -> Iterator[Figure]:
    VECTORS.mkdir(parents=True, exist_ok=True)
    pairs = []
    for name, records in datasets.labelled().items():
        documents, k, vectors = texts_only(records), COUNTS[name], VECTORS / f"{name}.npy"
        if name in TIMED:
            vectors.unlink(missing_ok=True)
        theirs, their_seconds = bertopic(documents, k, vectors)
        pairs.append(
            [nmi(records, own) for own in (semantic_topics(documents, k, vectors), theirs)]
        )
        detail = "{:.3f} against {:.3f}".format(*pairs[-1])
        yield Figure(f"NMI over BERTopic's, {name} in {k}", np.divide(*pairs[-1]), detail, 1)
        if name in TIMED:
            ours = seconds(lambda documents=documents: named_topics(documents))
            yield speedup("  text to named topics, we with no model", ours, their_seconds, 10)
    ours, theirs = np.mean(pairs, axis=0)
    yield Figure("mean NMI over BERTopic's", ours / theirs, f"{ours:.3f} against {theirs:.3f}", 1.1)
