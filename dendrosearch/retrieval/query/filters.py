"""The documents whose stored fields pass a filter."""

import fnmatch
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.data.dates import ISO_DATE, iso_dates
from dendrosearch.indexer.fields import field_name, field_value
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.syntax import Between, Filter

ID = "id"

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")


def passing(index: Index, clause: Filter | Between) -> Array:
    """A mask of the documents. A list passes if any of its members does."""
    if clause.field == ID and isinstance(clause, Filter) and "*" not in clause.pattern:
        is_it: Array = np.arange(len(index)) == index.catalog.ids.find([clause.pattern])
        return is_it
    start = field_value(clause.pattern).partition("*")[0] if isinstance(clause, Filter) else ""
    test = _pattern if isinstance(clause, Filter) else _range
    if clause.field == ID:
        ids = list(map(field_value, index.catalog.ids.tolist()))
        return np.array(list(map(test(clause, ids), ids)))
    held = [part.segment.field_index for part in index.parts]
    found = [fields.values_from(clause.field, start) for fields in held]
    accepts = test(clause, [value for values in found for value in values.values()])
    return index.mask(
        fields.rows_of(key for key, value in values.items() if accepts(value))
        for fields, values in zip(held, found)
    )


def having(index: Index, field: str, value: object) -> Array:
    """A mask of the documents with exactly this value, in which no sign means anything."""
    key = f"{field_name(field)}:{field_value(value)}"
    held = (part.segment.field_index for part in index.parts)
    return index.mask(
        fields.rows_of(at for at in fields.keys.find([key]) if at >= 0) for fields in held
    )


def _pattern(clause: Any, values: list[str]) -> Callable[[str], bool]:
    expression = re.compile(
        fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", field_value(clause.pattern)))
    )
    return lambda value: bool(expression.match(value))


def _range(clause: Any, values: list[str]) -> Callable[[str], bool]:
    """Between dates, `values` that are dates in other forms count as those."""
    ends = (clause.low, 1, clause.excludes_low), (clause.high, -1, clause.excludes_high)
    bounds = [(field_value(bound), side, excludes) for bound, side, excludes in ends if bound]
    is_dated = all(ISO_DATE.fullmatch(bound) for bound, *_ in bounds)
    dates = iso_dates(clause.field, values) if is_dated else {}
    return lambda value: all(
        side * _compare(dates.get(value, value), bound) >= excludes
        for bound, side, excludes in bounds
    )


def _compare(value: str, bound: str) -> float:
    """As numbers if both are. Otherwise as far as the bound goes, so 2020-05-17 is within 2020."""
    if _NUMBER.fullmatch(value) and _NUMBER.fullmatch(bound):
        return (float(value) > float(bound)) - (float(value) < float(bound))
    if value[:1].isdigit() != bound[:1].isdigit():
        return np.nan  # "unknown" is neither before nor after a year
    return (value[: len(bound)] > bound) - (value[: len(bound)] < bound)
