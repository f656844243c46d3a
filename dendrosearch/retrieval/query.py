"""A query's words as terms of the index."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.indexer.index import Index

MAX_QUERY_LENGTH = 20_000


class Terms(NamedTuple):
    """The terms that some document holds. They are sorted, so sums always run in one order."""

    numbers: Array
    counts: Array


def check_query(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"A query must be a string, not {type(text).__name__}.")
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(f"A query can have at most {MAX_QUERY_LENGTH:,} characters.")


def known_terms(index: Index, terms: list[str]) -> Terms:
    counts = Counter(sorted(terms))
    numbers = index.find_terms(list(counts))
    is_known = numbers >= 0
    return Terms(numbers[is_known], np.array(list(counts.values()), np.float32)[is_known])
