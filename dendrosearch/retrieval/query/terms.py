"""A query's words as terms of the index."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.indexer.index import Index

MAX_QUERY_LENGTH = 20_000
UNKNOWN = -1


class Terms(NamedTuple):
    numbers: Array  # of those that some document holds; sorted, so that sums run in one order
    weights: Array
    sequence: Array  # as the query has them, with UNKNOWN for the others


def check_query(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"A query must be a string, not {type(text).__name__}.")
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(f"A query can have at most {MAX_QUERY_LENGTH:,} characters.")


def plain_terms(index: Index, text: str, extra: Mapping[int, float] | None = None) -> Terms:
    """The terms of some words, each weighted by its count, and any `extra` weights."""
    sequence = index.find_terms(index.analyzer.terms(text))
    weights: dict[int, float] = defaultdict(float, Counter(sequence.tolist()))
    for term, weight in (extra or {}).items():
        weights[term] += weight
    numbers = sorted(weights.keys() - {UNKNOWN})
    return Terms(
        np.array(numbers, np.int32), np.array([weights[n] for n in numbers], np.float32), sequence
    )
