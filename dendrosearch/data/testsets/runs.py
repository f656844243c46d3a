"""TREC runs: a line for each hit of each topic."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.testsets.layouts import (
    DOCUMENT_NAMES,
    TOPIC_NAMES,
    Layout,
    read_table,
    unpadded,
)

Run = dict[str, list[tuple[str, float]]]  # each topic's documents and scores, best first

_STEPS = 10_000  # trec_eval keeps scores in single precision, so finer steps would tie again


def run_lines(topic: str, hits: Iterable[tuple[str, float]], name: str) -> str:
    """Write a topic's hits with scores that always fall, since trec_eval ignores ranks."""
    lines, previous = [], math.inf
    for rank, (doc_id, score) in enumerate(hits, 1):
        previous = min(round(score * _STEPS), previous - max(1, score // 100))
        lines.append(trec_line(topic, "Q0", doc_id, rank, f"{previous / _STEPS:.4f}", name))
    return "".join(lines)


def trec_line(*cells: object) -> str:
    for text in map(str, cells):
        if len(text.split()) != 1:
            raise InputError(f"A TREC file cannot hold the id {text!r}, which has a space in it.")
    return " ".join(map(str, cells)) + "\n"


def read_run(source: Any) -> Run:
    """Read a run, and order its hits as trec_eval does: by score and then id, both falling."""
    table = read_table(source, _LAYOUT)
    topics, documents, scores = table.ids("topic"), table.ids("document"), table.numbers("score")
    run: dict[str, dict[str, float]] = {}
    for row, (topic, document, score) in enumerate(zip(topics, documents, scores)):
        hits = run.setdefault(unpadded(topic), {})
        if document in hits:
            raise table.error(row, f"topic {topic} lists the document {document!r} twice")
        hits[document] = score
    return {
        topic: sorted(hits.items(), key=lambda hit: hit[::-1], reverse=True)
        for topic, hits in run.items()
    }


def _guess(columns: list[list[str]]) -> Sequence[str | None]:
    if len(columns) not in (5, 6) or len(set(columns[1])) > 1:
        raise BadRecord("expected 'topic Q0 document rank score name' on each line")
    return "topic", None, "document", None, "score"


_LAYOUT = Layout(
    "hits", {"topic": TOPIC_NAMES, "document": DOCUMENT_NAMES, "score": ("score", "sim")}, _guess
)
