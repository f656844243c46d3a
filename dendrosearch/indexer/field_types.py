"""What each field holds: numbers, dates, categories or text.

It is worked out once for a snapshot, and filters, ranges, facets and "new since" all go by it.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings, offsets_of
from dendrosearch.base.sorting import concatenated, numbered
from dendrosearch.data.dates import Span, is_timestamp, read_date
from dendrosearch.data.numbers import read_number
from dendrosearch.indexer.catalog import DELETED, Part
from dendrosearch.indexer.fields import ADDED, ID, LINKS, PATH

MOST_CATEGORIES = 500
FEWEST_HOLDERS = 3  # of a value, on average; a field with fewer names documents, not kinds of them

_SAMPLE = 100  # of each segment's distinct values
# What a field's name says of bare numbers in it.
_DAY_NAME = re.compile("(?<!candi)(?<!vali)(date|datum|fecha)(_|$)|^date")
_YEAR_NAME = re.compile("(year|jahr|ann[eé]e|año)(_|$)|publi|creat")
# What a date field's name says of whether it tells when a document was made.
_ORIGIN_NAME = re.compile("publi|creat|posted|issued|submit|^(sent|date|year|time(stamp)?)(_|$)")
_UNRELATED_NAME = re.compile("(^|_)(due|deadline|expir|until|birth|dob)")
_CODE_NAME = re.compile("(^|_)(id|phone|tel|version|release)$")
_SERIAL_NAME = re.compile(
    rf"{_CODE_NAME.pattern}|(^|_)(no|nr|num|number|acct|account|order|ref|code)$"
)
_CODE = re.compile(r"0\d+|\d{16,}")  # 007 is not 7, and a float cannot tell long ones apart
_NUMERAL = re.compile("[+-]?[0-9.,]{1,15}")
_UNREAD = (math.nan, math.nan)


class FieldType(StrEnum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    TEXT = "text"


def spans_of(scale: FieldType, text: str) -> tuple[Span | None, Span | None]:
    """Read a value the English way and the continental way. A number spans only itself."""
    if scale == FieldType.DATE:
        return read_date(text)
    english, other = read_number(text)
    return _span_of(english), _span_of(other)


def _span_of(number: float | None) -> Span | None:
    return None if number is None else (number, math.nextafter(number, math.inf))


class Convention(NamedTuple):
    """One way to read a field's numbers or dates."""

    scale: FieldType
    is_continental: bool  # a decimal comma, or the day before the month
    starts: Array  # of each value's span; NaN for one that is no number or date
    ends: Array

    def span(self, text: str) -> Span | None:
        both = spans_of(self.scale, text)
        return both[self.is_continental] or both[not self.is_continental]


class ValuePostings(NamedTuple):
    values: list[str]  # distinct, in lower case and sorted
    offsets: Array  # of each value's documents
    documents: Array


class Field:
    def __init__(self, name: str, parts: Sequence[Part], size: int) -> None:
        self.name, self._parts, self._size = name, parts, size
        self._conventions: dict[FieldType, list[Convention]] = {}

    @cached_property
    def type(self) -> FieldType:
        if self.name in (LINKS, PATH):
            return FieldType.TEXT
        sample, numbers = self._sample, self._readable(FieldType.NUMBER)
        if self._holds_dates(numbers):
            return FieldType.DATE
        if 2 * len(numbers) >= len(sample) > 0 and not self._holds_codes(numbers):
            return FieldType.NUMBER
        return FieldType.CATEGORY if self.has_few_values else FieldType.TEXT

    @cached_property
    def has_few_values(self) -> bool:
        if max(map(len, self._keys)) > 2 * MOST_CATEGORIES:  # spared the sorting of them all
            return False
        lists, counts, _ = self._by_part()  # and not `holders`, so that `info` needs no kernel
        values = {
            key for own, sizes in zip(lists, counts) for key in own.where(sizes > 0).encoded()
        }
        return 0 < len(values) <= min(MOST_CATEGORIES, sum(map(np.sum, counts)) / FEWEST_HOLDERS)

    @property
    def is_usual(self) -> bool:
        """Whether most documents have it, going by the number of its values."""
        bounds = (part.segment.field_index.key_offsets for part in self._parts)
        count = sum(int(own[keys.stop] - own[keys.start]) for own, keys in zip(bounds, self._keys))
        return 2 * count >= self._size

    @cached_property
    def holders(self) -> ValuePostings:
        """The field's distinct values, and the live documents that have each."""
        lists, counts, rows = self._by_part()
        sizes, documents = np.concatenate(counts), np.concatenate(rows)
        distinct, numbers = numbered(concatenated(lists), sizes > 0)
        owners, skipped = numbers.repeat(sizes), len(self.name) + 1
        values = [key[skipped:] for key in distinct.tolist()]
        by_value = documents[documents != DELETED][np.argsort(owners, kind="stable")]
        value_offsets = offsets_of(np.bincount(owners, minlength=len(values)))
        return ValuePostings(values, value_offsets, by_value)

    def _by_part(self) -> tuple[list[Strings], list[Array], list[Array]]:
        """List each part's keys, how many live documents have each, and all their documents."""
        lists, counts, rows = [], [], []
        for (segment, documents, _), keys in zip(self._parts, self._keys):
            stored, span = segment.field_index, slice(keys.start, keys.stop + 1)
            bounds, offsets = stored.keys.offsets[span], stored.key_offsets[span]
            lists.append(Strings(stored.keys.utf8[bounds[0] : bounds[-1]], bounds - bounds[0]))
            rows.append(documents[stored.rows[offsets[0] : offsets[-1]]])
            counts.append(np.diff(offsets_of(rows[-1] != DELETED)[offsets - offsets[0]]))
        return lists, counts, rows

    @cached_property
    def moments(self) -> Array:
        """The start of each document's earliest date in this field, or NaN."""
        (_, offsets, documents), moments = self.holders, np.full(self._size, np.nan)
        starts = self.conventions(FieldType.DATE)[0].starts
        np.fmin.at(moments, documents, starts.repeat(np.diff(offsets)))
        return moments

    def as_number(self, value: object) -> object:
        """Turn a numeral of a field of numbers into its number, unless it has two readings."""
        if not (isinstance(value, str) and _NUMERAL.fullmatch(value)):
            return None if value == "" else value
        spans = {way.span(value) for way in self.conventions(FieldType.NUMBER)}
        if len(spans) > 1 or (span := spans.pop()) is None:
            return value
        return int(span[0]) if span[0].is_integer() else span[0]

    def mask(self, is_chosen: Array) -> Array:
        """Make a mask of the documents that have any of the chosen values."""
        _, offsets, documents = self.holders
        mask = np.zeros(self._size, np.bool_)
        mask[documents[is_chosen.repeat(np.diff(offsets))]] = True
        return mask

    @cached_property
    def scales(self) -> list[FieldType]:
        """The scales on which most values with digits can be read, the field's own first.

        Numbers can be counts of days or seconds, and codes such as 007 have an order too.
        """
        scales = [FieldType.NUMBER, FieldType.DATE][:: -1 if self.type == FieldType.DATE else 1]
        count = sum(any(map(str.isdigit, value)) for value in self._sample)
        return [scale for scale in scales if 2 * len(self._readable(scale)) >= count > 0]

    def conventions(self, scale: FieldType) -> list[Convention]:
        """Return the convention that the values show, or else both, the likelier first."""
        if scale not in self._conventions:
            read = (spans_of(scale, value) for value in self.holders.values)
            spans = np.array([(a or _UNREAD, b or _UNREAD) for a, b in read]).reshape(-1, 2, 2)
            is_unread = np.isnan(spans[:, :, 0])
            votes = (~is_unread & is_unread[:, ::-1]).sum(axis=0).tolist()
            starts, ends = np.where(np.isnan(spans), spans[:, ::-1], spans).T.copy()
            ways = [False, True][:: 1 if votes[0] >= votes[1] else -1]
            self._conventions[scale] = [
                Convention(scale, way, starts=starts[int(way)], ends=ends[int(way)])
                for way in ways[: 1 if votes.count(0) == 1 else 2]
            ]
        return self._conventions[scale]

    def _holds_dates(self, numbers: list[str]) -> bool:
        dates = self._readable(FieldType.DATE)
        if not 2 * len(dates) >= len(self._sample) > 0 or len(dates) < 0.9 * len(numbers):
            return False
        if len(dates) > len(numbers) or _DAY_NAME.search(self.name):
            return True
        if all(map(is_timestamp, dates)):
            return not _SERIAL_NAME.search(self.name)
        is_years = all(len(value.partition(".")[0]) == 4 for value in dates)
        return is_years and bool(_YEAR_NAME.search(self.name))  # or 1984 may as well be a price

    def _holds_codes(self, numbers: list[str]) -> bool:
        is_whole = all(value.removesuffix(".0").isdigit() for value in numbers)
        is_versions = _CODE_NAME.search(self.name) and not is_whole
        return bool(is_versions) or any(map(_CODE.fullmatch, numbers))

    def _readable(self, scale: FieldType) -> list[str]:
        return [value for value in self._sample if any(spans_of(scale, value))]

    @cached_property
    def _keys(self) -> list[range]:
        return [part.segment.field_index.keys_from(self.name) for part in self._parts]

    @cached_property
    def _sample(self) -> list[str]:
        values: set[str] = set()
        for part, keys in zip(self._parts, self._keys):
            values.update(map(part.segment.field_index.value, keys[:: len(keys) // _SAMPLE + 1]))
        return list(values)


class _Ids(Field):
    """The documents' ids, which ranges and patterns take for a field of text."""

    type = FieldType.TEXT

    def __init__(self, ids: Strings) -> None:
        super().__init__(ID, [], len(ids))
        self._ids = ids

    @cached_property
    def holders(self) -> ValuePostings:
        values, owners = numbered(Strings.of(map(str.casefold, self._ids.tolist())))
        return ValuePostings(values.tolist(), offsets_of(np.bincount(owners)), np.argsort(owners))

    @cached_property
    def _sample(self) -> list[str]:
        return self.holders.values[:: self._size // _SAMPLE + 1]


class Fields(Mapping[str, Field]):
    """The stored fields by name, in order. `id` can be looked up too."""

    def __init__(self, parts: Sequence[Part], ids: Strings) -> None:
        names = {name for part in parts for name in part.segment.field_index.names.tolist()}
        self._stored = {name: Field(name, parts, len(ids)) for name in sorted(names)}
        self._ids = _Ids(ids)

    def __getitem__(self, name: str) -> Field:
        return self._ids if name == ID else self._stored[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    @cached_property
    def dates(self) -> list[str]:
        """The names of the date fields. The first is the likeliest to date a document."""
        names = [name for name, field in self.items() if field.type == FieldType.DATE]

        def faults(name: str) -> tuple[bool, ...]:
            is_dated = _DAY_NAME.search(name) or _YEAR_NAME.search(name)
            is_unfit = not self[name].is_usual or bool(_UNRELATED_NAME.search(name))
            return is_unfit, name == ADDED, not _ORIGIN_NAME.search(name), not is_dated

        return sorted(names, key=faults)
