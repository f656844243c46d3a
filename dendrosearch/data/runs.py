"""TREC runs: a line for each hit of each topic."""

import math
from collections.abc import Iterable

from dendrosearch.base.errors import InputError

_STEPS = 10_000  # trec_eval keeps scores in single precision, so finer steps would tie again


def run_lines(topic: str, hits: Iterable[tuple[str, float]], name: str) -> str:
    """trec_eval ignores ranks and orders ties by id, so each score is made lower than the last."""
    lines, previous = [], math.inf
    for rank, (doc_id, score) in enumerate(hits, 1):
        for key in (topic, doc_id):
            if len(key.split()) != 1:
                raise InputError(f"A TREC run cannot hold the id {key!r}, which has a space in it.")
        previous = min(round(score * _STEPS), previous - max(1, score // 100))
        lines.append(f"{topic} Q0 {doc_id} {rank} {previous / _STEPS:.4f} {name}\n")
    return "".join(lines)
