"""The fields by which results can be narrowed, and how many matches have each of their values."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.base.kernels import kernel
from dendrosearch.data.dates import DAY, MONTH, YEAR, iso_date
from dendrosearch.data.documents import as_text
from dendrosearch.indexer.field_types import Field, FieldType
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

MOST_FACETS, SHOWN_VALUES = 4, 8
CANDIDATES = 12  # fields, of which the first that divide the matches are shown


@dataclass(frozen=True)
class Choices:
    """What a field offers to filter by: its values, or for dates their years, months or days."""

    name: str
    texts: list[str]  # in lower case
    offsets: Array  # of each one's documents
    documents: Array  # with identical ones side by side
    is_dated: bool
    written: dict[int, str] = field(default_factory=dict)  # as the documents spell those shown


@dataclass(frozen=True)
class Facets:
    index: Index

    def count(self, matches: Array) -> list[Facet]:
        return list(islice(self._dividing(matches > 0), MOST_FACETS))

    def _dividing(self, is_match: Array) -> Iterator[Facet]:
        total, fingerprints = np.count_nonzero(is_match), self.index.catalog.fingerprints
        for choices in self._candidates:
            counts, copies = _count(is_match, choices.offsets, choices.documents, fingerprints)
            counts[counts == total] = 0
            top = np.argsort(-counts, kind="stable")[:SHOWN_VALUES].tolist()
            shown = [
                FacetValue(self.as_written(choices, at), int(counts[at]), int(copies[at]))
                for at in (sorted(top, reverse=True) if choices.is_dated else top)
                if counts[at]
            ]
            if shown:
                yield Facet(choices.name, shown)

    @cached_property
    def _candidates(self) -> list[Choices]:
        """The fields that could be facets, with those that most documents have first."""
        shown = (own for name, own in self.index.fields.items() if name not in (LINKS, ADDED, PATH))
        fields = [own for own in shown if own.type == FieldType.DATE or own.has_few_values]
        fields.sort(key=lambda own: -len(np.unique(own.holders.documents)))
        offered = (choices for choices in map(self.choices, fields) if len(choices.texts) > 1)
        return list(islice(offered, CANDIDATES))

    def choices(self, own: Field) -> Choices:
        texts, numbers = _grouped(own)
        _, offsets, documents = own.holders
        pairs = np.unique(numbers.repeat(np.diff(offsets)) * len(self.index) + documents)
        numbers, documents = np.divmod(pairs[pairs >= 0], len(self.index))
        order = np.lexsort((self.index.catalog.fingerprints[documents], numbers))
        offsets = offsets_of(np.bincount(numbers, minlength=len(texts)))
        return Choices(own.name, texts, offsets, documents[order], own.type == FieldType.DATE)

    def as_written(self, choices: Choices, at: int) -> str:
        if at not in choices.written:
            [document] = self.index.documents(choices.documents[choices.offsets[at] :][:1])
            fields, text = {SOURCE: document.source} | document.fields, choices.texts[at]
            lists = (members_of(fields[key]) for key in fields if field_name(key) == choices.name)
            same = (each for members in lists for each in members if field_value(each) == text)
            choices.written[at] = as_text(next(same, text)).strip()
        return choices.written[at]


def _grouped(own: Field) -> tuple[list[str], Array]:
    """List the texts that a field offers, and for each value the one that finds it, or -1."""
    values = own.holders.values
    if own.type == FieldType.NUMBER:
        numbers = own.conventions(own.type)[0].starts
        _, firsts, choices = np.unique(numbers, True, True, equal_nan=False)
        return [values[at] for at in firsts], choices
    if own.type != FieldType.DATE:
        return values, np.arange(len(values))
    ways = own.conventions(own.type)
    is_date, choices = ~np.isnan(ways[0].starts), np.full(len(values), -1)
    texts: list[str] = []
    for unit in (YEAR, MONTH, DAY):  # the longest that divides them, if each date lies in one
        periods = ways[0].starts[is_date] // unit
        if len(texts) > 1 or any(
            ((way.ends[is_date] - 1) // unit != periods).any() for way in ways
        ):
            break
        distinct, choices[is_date] = np.unique(periods, return_inverse=True)
        texts = [iso_date(period * unit, unit) for period in distinct]
    return texts, choices


@kernel
def _count(
    is_match: Array, offsets: Array, documents: Array, fingerprints: Array
) -> tuple[Array, Array]:
    """Count the matches with each value, and those of them that copy the one before."""
    counts, copies = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.int64)
    for value in range(len(counts)):
        last = -1
        for document in documents[offsets[value] : offsets[value + 1]]:
            if is_match[document]:
                counts[value] += 1
                copies[value] += last >= 0 and fingerprints[last] == fingerprints[document]
                last = document
    return counts, copies
