"""The documents whose stored fields pass a filter."""

import fnmatch
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.indexer.field_types import Convention, Field, FieldType, spans_of
from dendrosearch.indexer.fields import ID, PATH, field_value, words_in_path
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.syntax import Between, Filter

_EXAMPLES = {FieldType.NUMBER: "12.5", FieldType.DATE: "2024, 2024-05 or 2024-05-17"}


class FilterResult(NamedTuple):
    mask: Array  # of the documents; one with a list passes if any of its members does
    note: str | None = None  # what the asker may not expect of it


def passing(index: Index, clause: Filter | Between) -> FilterResult:
    field = index.fields[clause.field]
    if isinstance(clause, Between):
        return _between(field, clause)
    if "*" not in clause.pattern:
        return having(index, clause.field, [clause.pattern])
    matches = wildcards(field_value(clause.pattern)).match
    passes = np.fromiter(map(bool, map(matches, field.holders.values)), bool)
    return FilterResult(field.mask(passes))


def wildcards(pattern: str) -> re.Pattern[str]:
    """Compile a pattern in which only * is special, and stands for anything."""
    return re.compile(fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", pattern)))


def having(index: Index, name: str, values: Iterable[object]) -> FilterResult:
    """Find the documents whose field has any of these values, in which no sign is special.

    A number is equal however it is spelt, and a date to any that it overlaps.
    """
    if name == ID:
        numbers = index.catalog.ids.find(map(str, values))
        return FilterResult(np.isin(np.arange(len(index)), numbers))
    field, texts = index.fields[name], list(map(field_value, values))
    mask, note = _with_text(index, name, texts), None
    for text in texts if name == PATH else ():
        mask |= _with_words_in_path(index, text)
    for text in texts if field.type in _EXAMPLES else ():
        if any(spans_of(field.type, text)):
            equal, note = _between(field, Between(name, text, text))
            mask |= equal
    return FilterResult(mask, note)


def in_path(index: Index, text: str) -> Array | None:
    """A mask of the files that have all of a text's words in their path, unless none or most do."""
    mask = _with_words_in_path(index, text) if PATH in index.fields else None
    return mask if mask is not None and 0 < 2 * np.count_nonzero(mask) <= len(index) else None


def _with_words_in_path(index: Index, text: str) -> Array:
    words = words_in_path(text)
    mask = np.full(len(index), bool(words))
    for word in words:
        if mask.any():
            mask &= _with_text(index, PATH, [word])
    return mask


def _with_text(index: Index, name: str, texts: list[str]) -> Array:
    keys = [f"{name}:{text}" for text in texts]
    tables = (part.segment.field_index for part in index.parts)
    return index.mask(own.rows_of(at for at in own.keys.find(keys) if at >= 0) for own in tables)


def _between(field: Field, clause: Between) -> FilterResult:
    low, high = (bound and field_value(bound) for bound in (clause.low, clause.high))
    bounds = [bound for bound in (low, high) if bound]
    for scale in field.scales:
        if all(any(spans_of(scale, bound)) for bound in bounds):
            ways = field.conventions(scale)
            passes = [_within(way, low, high, clause) for way in ways]
            if np.array_equal(passes[0], passes[-1]):
                return FilterResult(field.mask(passes[0]), _unread(field, ways[0]))
            unclear = field.holders.values[int(np.argmax(passes[0] != passes[-1]))]
            return FilterResult(field.mask(passes[0]), _doubt(field, ways, [unclear, *bounds]))
    if field.type in _EXAMPLES:
        raise InputError(
            f"The field {field.name!r} holds {field.type}s, and {' to '.join(bounds)!r:.60} is not "
            f"one; write it like {_EXAMPLES[field.type]}."
        )
    return _in_alphabet(field, low, high, clause)


def _within(way: Convention, low: str | None, high: str | None, clause: Between) -> Array:
    """A mask of the values that overlap a range."""
    passes = ~np.isnan(way.starts)
    if span := low and way.span(low):
        passes &= way.ends > span[1 if clause.excludes_low else 0]
    if span := high and way.span(high):
        passes &= way.starts < span[0 if clause.excludes_high else 1]
    return passes


def _unread(field: Field, way: Convention) -> str | None:
    """A note on values that could not be read. One with no digit, like "unknown", needs none."""
    values = (field.holders.values[at] for at in np.flatnonzero(np.isnan(way.starts)))
    if example := next((value for value in values if any(map(str.isdigit, value))), None):
        return f"In {field.name}, what is no {way.scale}, such as {example!r:.40}, was left out."
    return None


def _doubt(field: Field, ways: list[Convention], texts: list[str]) -> str:
    """A note on how an ambiguous number was read. A date has no likelier reading, so it fails."""
    text = next(text for text in texts if ways[0].span(text) != ways[1].span(text))
    if ways[0].scale == FieldType.DATE:
        raise InputError(
            f"It is not clear whether the day or the month comes first in {text} and the "
            f"other dates of {field.name!r}; write them as 2024-05-17."
        )
    used, other = (f"{span[0]:.15g}" for way in ways if (span := way.span(text)))
    return f"In {field.name}, {text} is ambiguous: it was read as {used}, but could be {other}."


def _in_alphabet(field: Field, low: str | None, high: str | None, clause: Between) -> FilterResult:
    """Filter text by a range, comparing as far as a bound goes: "smith" is within [a TO s]."""
    values = field.holders.values

    def position(bound: str, is_after: bool) -> int:
        search = bisect_right if is_after else bisect_left
        return search(values, bound, key=lambda value: value[: len(bound)])

    passes = np.zeros(len(values), np.bool_)
    end = position(high, not clause.excludes_high) if high else len(values)
    passes[position(low, clause.excludes_low) if low else 0 : end] = True
    if not (low or high or "")[:1].isdigit():
        return FilterResult(field.mask(passes))
    passes &= np.array([value[0].isdigit() for value in values], np.bool_)  # "unknown" is no year
    note = f"The field {field.name} holds text, so it was compared letter by letter."
    return FilterResult(field.mask(passes), note)
