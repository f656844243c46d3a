"""The documents whose stored fields pass a filter."""

import fnmatch
import re
from functools import cached_property
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.data.dates import ISO_DATE, iso_dates, serial_dates
from dendrosearch.indexer.fields import PATH, field_name, field_value, words_in_path
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.syntax import Between, Filter

ID = "id"

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")


class _Values:
    """A field's distinct values in each part in turn, and what is worked out from them once."""

    def __init__(self, field: str, texts: list[str]) -> None:
        self.field, self.texts = field, texts

    @cached_property
    def as_dates(self) -> "_Values":
        return self._with(iso_dates(self.field, self.texts))

    @cached_property
    def as_serial_dates(self) -> "_Values":
        return self._with(serial_dates(self.texts))

    def order(self, bound: str) -> Array:
        """Of each against a bound, as -1, 0 or 1.

        As numbers if both are. Otherwise as far as the bound goes, so 2020-05-17 is within 2020.
        """
        starts = np.array(self.texts, f"U{len(bound)}")
        orders = (starts > bound) * 1.0 - (starts < bound)
        # "unknown" is neither before nor after a year.
        orders[np.strings.isdigit(starts.astype("U1")) != bound[:1].isdigit()] = np.nan
        if not _NUMBER.fullmatch(bound):
            return orders
        numbers, limit = self._numbers, float(bound)
        return np.where(np.isnan(numbers), orders, (numbers > limit) * 1.0 - (numbers < limit))

    @cached_property
    def _numbers(self) -> Array:
        return np.array([float(text) if _NUMBER.fullmatch(text) else np.nan for text in self.texts])

    def _with(self, forms: dict[str, str]) -> "_Values":
        return (
            _Values(self.field, [forms.get(each, each) for each in self.texts]) if forms else self
        )


_known: WeakKeyDictionary[Index, dict[str, _Values]] = WeakKeyDictionary()


def passing(index: Index, clause: Filter | Between) -> Array:
    """A mask of the documents. A list passes if any of its members does."""
    if isinstance(clause, Filter) and "*" not in clause.pattern:
        if clause.field != ID:
            return having(index, clause.field, clause.pattern)
        is_it: Array = np.arange(len(index)) == index.catalog.ids.find([clause.pattern])
        return is_it
    values = _values_of(index, clause.field)
    passes = _like(clause, values) if isinstance(clause, Filter) else _within(clause, values)
    if clause.field == ID:
        return passes
    held = [part.segment.field_index for part in index.parts]
    ends = np.cumsum([len(fields.keys_from(clause.field)) for fields in held])
    return index.mask(
        fields.rows_with(clause.field, own) for fields, own in zip(held, np.split(passes, ends))
    )


def having(index: Index, field: str, value: object) -> Array:
    """A mask of the documents with exactly this value, in which no sign means anything."""
    key = f"{field_name(field)}:{field_value(value)}"
    held = (part.segment.field_index for part in index.parts)
    return index.mask(
        fields.rows_of(at for at in fields.keys.find([key]) if at >= 0) for fields in held
    )


def in_path(index: Index, text: str) -> Array | None:
    """A mask of the files that have all of a text's words in their path, unless none or most do."""
    mask = None
    for word in words_in_path(text) if PATH in index.field_names else ():
        mask = having(index, PATH, word) & (True if mask is None else mask)
        if not mask.any():
            return None
    return mask if mask is not None and 2 * np.count_nonzero(mask) <= len(index) else None


def _values_of(index: Index, field: str) -> _Values:
    known = _known.setdefault(index, {})
    if field not in known and field == ID:
        known[ID] = _Values(ID, list(map(str.casefold, index.catalog.ids.tolist())))
    elif field not in known:
        held = (part.segment.field_index.values_of(field) for part in index.parts)
        known[field] = _Values(field, list(chain.from_iterable(held)))
    return known[field]


def _like(clause: Filter, values: _Values) -> Array:
    glob = re.sub(r"[\[?]", r"[\g<0>]", field_value(clause.pattern))
    return np.fromiter(
        map(bool, map(re.compile(fnmatch.translate(glob)).match, values.texts)), bool
    )


def _within(clause: Between, values: _Values) -> Array:
    """Between dates, values that are dates in other forms count as those."""
    ends = (clause.low, 1, clause.excludes_low), (clause.high, -1, clause.excludes_high)
    bounds = [(field_value(bound), side, excludes) for bound, side, excludes in ends if bound]
    if all(ISO_DATE.fullmatch(bound) for bound, *_ in bounds):
        is_sure = "date" in clause.field.split("_") or any("-" in bound for bound, *_ in bounds)
        values = values.as_dates.as_serial_dates if is_sure else values.as_dates
    passes = np.ones(len(values.texts), np.bool_)
    for bound, side, excludes in bounds:
        passes &= side * values.order(bound) >= excludes
    return passes
