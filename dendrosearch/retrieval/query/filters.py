"""The documents whose stored fields pass a filter."""

import fnmatch
import re
from collections.abc import Callable

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.fields import FieldIndex, field_name, field_value
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.syntax import Between, Filter

ID = "id"

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")


def passing(index: Index, clause: Filter | Between) -> Array:
    """A mask of the documents. A list passes if any of its members does."""
    if clause.field == ID and isinstance(clause, Filter) and "*" not in clause.pattern:
        is_it: Array = np.arange(len(index)) == index.catalog.ids.find([clause.pattern])
        return is_it
    start, accepts = _pattern(clause) if isinstance(clause, Filter) else ("", _range(clause))
    if clause.field == ID:
        return np.array([accepts(field_value(key)) for key in index.catalog.ids.tolist()])

    def rows(fields: FieldIndex) -> Array:
        keys = fields.keys_from(clause.field, start)
        return fields.rows_of(key for key in keys if accepts(fields.keys[key].partition(":")[2]))

    return index.mask(rows(part.segment.field_index) for part in index.parts)


def having(index: Index, field: str, value: object) -> Array:
    """A mask of the documents with exactly this value, in which no sign means anything."""
    key = f"{field_name(field)}:{field_value(value)}"
    held = (part.segment.field_index for part in index.parts)
    return index.mask(
        fields.rows_of(at for at in fields.keys.find([key]) if at >= 0) for fields in held
    )


def _pattern(clause: Filter) -> tuple[str, Callable[[str], bool]]:
    """How every passing value starts, and the test."""
    pattern = field_value(clause.pattern)
    expression = re.compile(fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", pattern)))
    return pattern.partition("*")[0], lambda value: bool(expression.match(value))


def _range(clause: Between) -> Callable[[str], bool]:
    ends = (clause.low, 1, clause.excludes_low), (clause.high, -1, clause.excludes_high)
    bounds = [(field_value(bound), side, excludes) for bound, side, excludes in ends if bound]
    return lambda value: all(
        side * _compare(value, bound) >= excludes for bound, side, excludes in bounds
    )


def _compare(value: str, bound: str) -> float:
    """As numbers if both are. Otherwise as far as the bound goes, so 2020-05-17 is within 2020."""
    if _NUMBER.fullmatch(value) and _NUMBER.fullmatch(bound):
        return (float(value) > float(bound)) - (float(value) < float(bound))
    if value[:1].isdigit() != bound[:1].isdigit():
        return np.nan  # "unknown" is neither before nor after a year
    return (value[: len(bound)] > bound) - (value[: len(bound)] < bound)
