"""The index of a segment's other fields, for filters and for ranking by links."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Strings, offsets_of
from dendrosearch.data.documents import as_text

MAX_VALUE_LENGTH = 500  # a longer value is kept, but no filter finds it
_LONGEST_NUMBER_LIST = 16  # more is an embedding, which nobody filters by
_DEEPEST, _MOST_KEYS = 3, 30  # of an object whose parts are fields; more keys are data, not names
_MOST_PARTS = 100  # of all the objects in one column, for the same reason
ID, LINKS, SOURCE, ADDED, PATH = "id", "links", "source", "added", "path"
_LISTS = (list, tuple, set, frozenset, np.ndarray)
TEXT_FIELDS = ("text", "title")  # the searched ones; sorted, as Whoosh needs


@dataclass(frozen=True)
class FieldIndex:
    names: Strings
    keys: Strings  # "name:value", sorted
    key_offsets: Array  # each key's range of `rows`
    rows: Array
    link_sources: Array  # the row that makes each link
    link_targets: Strings  # the id that it points to

    def keys_from(self, name: str) -> range:
        return self.keys.starting_with(f"{name}:")

    def value(self, key: int) -> str:
        return self.keys[key].partition(":")[2]

    def rows_of(self, keys: Iterable[int]) -> Array:
        spans = (self.rows[self.key_offsets[key] : self.key_offsets[key + 1]] for key in keys)
        return np.concatenate([self.rows[:0], *spans])


def field_name(name: object) -> str:
    """Spell a field's name as a query does: "Pub Date" is pub_date."""
    return re.sub(r"\W+", "_", str(name).strip()).casefold()


def field_value(value: object) -> str:
    return as_text(value).strip().casefold()


def words_in_path(path: str) -> set[str]:
    return set(re.findall(r"[^\W_]+(?:\+\+|#)?", unicodedata.normalize("NFC", path).casefold()))


def path_words(ids: Sequence[str], sources: Sequence[str]) -> dict[str, list[int]]:
    """Map each word in a path to its rows, with its accents and without. Only whole files count."""
    rows = defaultdict(list)
    for row, (key, source) in enumerate(zip(ids, sources)):
        if key != source:
            continue
        both = source if source.isascii() else f"{source} {_without_accents(source)}"
        for word in words_in_path(both):
            rows[word].append(row)
    return rows


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def index_fields(
    fields: Sequence[Mapping[str, Any]],
    implicit: Mapping[str, Sequence[str]],
    paths: Mapping[str, list[int]],
) -> FieldIndex:
    """Index each row's fields, and the `implicit` ones unless the documents use their names."""
    rows_by_text: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    parts: dict[str, set[str]] = defaultdict(set)  # the names that each column's values go under
    for row, record in enumerate(fields):
        for column, content in record.items():
            by_text = rows_by_text[column]  # which makes it a field, even if it is always empty
            if (kind := type(content)) is str or kind is int:
                by_text[str(content)].append(row)
            elif kind is list and all(type(member) is str for member in content):
                for member in content:
                    by_text[member].append(row)
            else:
                for name, value in _values_in(column, content):
                    rows_by_text[name][as_text(value)].append(row)
                    parts[column].add(name)
    for column, own in parts.items():
        for name in own - {column} if len(own) > _MOST_PARTS else ():
            rows_by_text.pop(name, None)

    rows_by_key: dict[bytes, list[int]] = defaultdict(list)
    links: list[tuple[int, str]] = []
    for name, by_text in zip(map(field_name, rows_by_text), rows_by_text.values()):
        for text, text_rows in by_text.items():
            if name == LINKS:
                links += zip(text_rows, repeat(text.strip()))
            if 0 < len(value := field_value(text)) <= MAX_VALUE_LENGTH:
                rows_by_key[f"{name}:{value}".encode(errors="replace")] += text_rows
    names = set(map(field_name, rows_by_text))
    for name in implicit.keys() - names:
        for value, run in groupby(range(len(fields)), implicit[name].__getitem__):
            rows_by_key[f"{name}:{field_value(value)}".encode(errors="replace")] += run
    for word, path_rows in paths.items():
        names.add(PATH)
        rows_by_key[f"{PATH}:{word}".encode()] += path_rows
    keys = sorted(rows_by_key)
    rows = list(map(rows_by_key.__getitem__, keys))
    return FieldIndex(
        names=Strings.of(sorted(names | implicit.keys())),
        keys=Strings.of_encoded(keys),
        key_offsets=offsets_of(list(map(len, rows))),
        rows=np.fromiter(chain.from_iterable(rows), np.int32),
        link_sources=np.array([row for row, _ in links], np.int32),
        link_targets=Strings.of(target for _, target in links),
    )


def _values_in(name: str, content: Any, depth: int = 0) -> Iterator[tuple[str, object]]:
    """Yield a field's values, and those of any objects in it under names like "author.name"."""
    for member in members_of(content):
        yield name, member
        if type(member) is dict and depth < _DEEPEST and len(member) <= _MOST_KEYS:
            for key, inner in member.items():
                yield from _values_in(f"{name}.{key}", inner, depth + 1)


def members_of(value: Any) -> Iterable[object]:
    if not isinstance(value, _LISTS):
        return [value]
    are_floats = (isinstance(member, float | np.floating) for member in value)
    return [] if len(value) > _LONGEST_NUMBER_LIST and all(are_floats) else value
