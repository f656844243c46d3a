"""The fields by which results can be narrowed: categories, and dates."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.base.kernels import kernel
from dendrosearch.data.dates import is_date
from dendrosearch.data.documents import as_text
from dendrosearch.indexer.fields import (
    ADDED,
    LINKS,
    PATH,
    SOURCE,
    field_name,
    field_value,
    members_of,
)
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Facet, FacetValue

MOST_FACETS, MOST_VALUES, SHOWN_VALUES = 4, 500, 8
FEWEST_HOLDERS = 3  # of a value, on average; a field with fewer names documents, not kinds of them

_DATE_NAME = re.compile("date|publi|year|time|creat")


class _Category(NamedTuple):
    values: list[str]  # as they are written
    offsets: Array  # of each value's documents
    documents: Array


@dataclass(frozen=True)
class Facets:
    index: Index

    @cached_property
    def date_fields(self) -> list[str]:
        """Those whose values are mostly dates or years, the likeliest first."""
        ranks = {}
        for name in sorted(self.index.field_names - {PATH}):
            values, is_named = self._some_values(name), bool(_DATE_NAME.search(name))
            # A bare 1984 may as well be a price.
            dates = [value for value in values if is_date(value) and (is_named or len(value) > 4)]
            if 2 * len(dates) > len(values):
                ranks[name] = name == ADDED, not is_named
        return sorted(ranks, key=ranks.__getitem__)

    def count(self, matches: Array) -> list[Facet]:
        """Each category's commonest values among the matches, if it divides them."""
        facets, total, is_match = [], np.count_nonzero(matches), matches > 0
        for name, (values, offsets, documents) in self._categories.items():
            counts = _count_marked(is_match, offsets, documents)
            top = np.argsort(-counts, kind="stable")[:SHOWN_VALUES].tolist()
            shown = [
                FacetValue(values[at], int(counts[at])) for at in top if 0 < counts[at] < total
            ]
            facets += [Facet(name, shown)] if shown else []
        return facets

    @cached_property
    def _categories(self) -> dict[str, _Category]:
        found = {
            name: self._category(name)
            for name in sorted(self.index.field_names - {LINKS, ADDED, PATH})
        }
        usable = [(name, category) for name, category in found.items() if category]
        usable.sort(key=lambda each: -len(each[1].documents) // len(self.index))
        return dict(usable[:MOST_FACETS])

    def _category(self, name: str) -> _Category | None:
        holders = defaultdict(list)
        for segment, documents, _ in self.index.parts:
            fields = segment.field_index
            if len(keys := fields.keys_from(name)) > MOST_VALUES:
                return None
            for key in keys:
                own = documents[fields.rows_of([key])]
                holders[fields.value(key)].append(own[own >= 0])
        joined = {value: np.unique(np.concatenate(own)) for value, own in sorted(holders.items())}
        joined = {value: own for value, own in joined.items() if len(own)}
        offsets = offsets_of(list(map(len, joined.values())))
        if not 1 < len(joined) <= min(MOST_VALUES, offsets[-1] / FEWEST_HOLDERS):
            return None
        written = [self._as_written(name, value, own[:1]) for value, own in joined.items()]
        return _Category(written, offsets, np.concatenate(list(joined.values())))

    def _as_written(self, name: str, value: str, holder: Array) -> str:
        [document] = self.index.documents(holder)
        fields = {SOURCE: document.source} | document.fields
        own = (
            each for key in fields if field_name(key) == name for each in members_of(fields[key])
        )
        return next((as_text(each).strip() for each in own if field_value(each) == value), value)

    def _some_values(self, name: str) -> list[str]:
        values = []
        for part in self.index.parts:
            fields = part.segment.field_index
            keys = fields.keys_from(name)
            values += [fields.value(key) for key in keys[:: len(keys) // 10 + 1]]
        return values


@kernel
def _count_marked(is_marked: Array, offsets: Array, documents: Array) -> Array:
    counts = np.zeros(len(offsets) - 1, np.int64)
    for value in range(len(counts)):
        count = 0
        for document in documents[offsets[value] : offsets[value + 1]]:
            count += is_marked[document]
        counts[value] = count
    return counts
