"""The documents whose stored fields pass a filter."""

import fnmatch
import re
from collections.abc import Callable

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.fields import field_value
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.syntax import Between, Filter

ID = "id"


def passing(index: Index, clause: Filter | Between) -> Array:
    """A mask of the documents. A list passes if any of its members does."""
    mask = np.zeros(len(index) + 1, np.bool_)  # the extra place takes deleted and unknown documents
    if clause.field == ID and isinstance(clause, Filter) and "*" not in clause.pattern:
        mask[index.catalog.ids.find([clause.pattern])] = True
        return mask[:-1]
    start, accepts = _pattern(clause) if isinstance(clause, Filter) else ("", _range(clause))
    if clause.field == ID:
        return np.array([accepts(field_value(key)) for key in index.catalog.ids.tolist()])
    for segment, documents, _ in index.parts:
        keys = np.array(segment.field_index.keys_from(clause.field, start), np.int64)
        values = (key.partition(":")[2] for key in segment.field_index.keys.take(keys))
        passed = [key for key, value in zip(keys.tolist(), values) if accepts(value)]
        mask[documents[segment.field_index.rows_of(passed)]] = True
    return mask[:-1]


def _pattern(clause: Filter) -> tuple[str, Callable[[str], bool]]:
    """How every passing value starts, and the test."""
    pattern = field_value(clause.pattern)
    expression = re.compile(fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", pattern)))
    return pattern.partition("*")[0], lambda value: bool(expression.match(value))


def _range(clause: Between) -> Callable[[str], bool]:
    def accepts(value: str) -> bool:
        is_above = clause.low is None or _compare(value, clause.low) >= clause.excludes_low
        return is_above and (
            clause.high is None or -_compare(value, clause.high) >= clause.excludes_high
        )

    return accepts


def _compare(value: str, bound: str) -> int:
    """As numbers if both are. Otherwise as far as the bound goes, so 2020-05-17 is within 2020."""
    try:
        return (float(value) > float(bound)) - (float(value) < float(bound))
    except ValueError:
        bound = field_value(bound)
        return (value[: len(bound)] > bound) - (value[: len(bound)] < bound)
