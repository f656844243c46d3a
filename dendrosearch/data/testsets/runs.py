"""Runs, as TREC and MS MARCO write them: a line for each hit of each topic."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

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
    topics, documents = table.ids("topic"), table.ids("document")
    if "score" in table.columns:
        scores = table.numbers("score")
    elif "rank" in table.columns:
        scores = [-rank for rank in table.numbers("rank")]
    else:
        raise InputError(f"{table.source} has neither scores nor ranks. {_LAYOUT.accepted}")
    with np.errstate(over="ignore"):  # in trec_eval's precision, so that the same scores tie
        scores = np.array(scores, np.float32).tolist()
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
    if len(columns) == 3:
        return "topic", "document", "rank" if _are_ranks(columns[0], columns[2]) else "score"
    if len(columns) not in (5, 6) or len(set(columns[1])) > 1:
        raise BadRecord("its columns are not those of a run")
    return "topic", None, "document", None, "score"


def _are_ranks(topics: list[str], cells: list[str]) -> bool:
    """Whether most topics' cells number their hits from 0 or 1, and do not just count down."""
    if not all(cell.removesuffix(".0").isdecimal() for cell in cells):  # pandas' ranks are floats
        return False
    by_topic: dict[str, list[int]] = {}
    for topic, cell in zip(topics, cells):
        by_topic.setdefault(unpadded(topic), []).append(int(unpadded(cell)))
    lists = by_topic.values()
    is_numbering = np.mean([min(own) <= 1 and len(set(own)) == len(own) for own in lists]) > 0.5
    return bool(is_numbering) and any(own != sorted(own, reverse=True) for own in lists)


_LAYOUT = Layout(
    "hits",
    {"topic": TOPIC_NAMES, "document": DOCUMENT_NAMES, "score": ("score", "sim")},
    _guess,
    optional=["score"],
    extras={"rank": ("rank",)},
    accepted="A run has lines of 'topic Q0 document rank score name', 'topic document rank' or "
    "'topic document score', or a header such as 'qid docno score'.",
)
