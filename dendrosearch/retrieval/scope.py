"""The documents to which a search's options confine it, and those that they call new."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from zlib import crc32

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.options import as_list
from dendrosearch.data.dates import read_date
from dendrosearch.indexer.fields import ADDED, ID, field_name, field_value
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.options import Request
from dendrosearch.retrieval.query.filters import FilterResult, having, passing
from dendrosearch.retrieval.query.syntax import Between
from dendrosearch.trees.stored import StoredTree


def filter_tag(field: str, values: Iterable[object]) -> str:
    text = "\0".join([field_name(field), *map(field_value, values)])
    return f"{crc32(text.encode(errors='replace')):08x}"


@dataclass(frozen=True)
class Scope:
    """The documents that a search's options allow, before its hits are grouped and after.

    Filters apply before grouping, but for those added after a group was chosen. A group's id ends
    with a tag for each filter that it was made under, so it keeps its hits and its name while
    further filters narrow it.
    """

    index: Index
    stored: StoredTree | None
    options: Request
    inside: Array | None = None  # the documents of the cluster that the option `within` names

    @cached_property
    def top_node(self) -> int:
        """The node above which no best cluster is sought. For a topic, that is the root."""
        assert self.stored
        node_id = str(self.options["within"]).partition(".")[0]
        is_node = node_id.startswith(f"{self.stored.build}-")
        return self.stored.node(node_id) if is_node else self.stored.tree.root

    @cached_property
    def before_grouping(self) -> Array | None:
        masks = [self._filters[tag].mask for tag in self.tags]
        if self.inside is not None:
            masks.append(np.zeros(len(self.index), np.bool_))
            masks[-1][self.inside] = True
        return reduce(np.logical_and, masks) if masks else None

    @cached_property
    def after_grouping(self) -> Array | None:
        masks = [own.mask for tag, own in self._filters.items() if tag not in self.tags]
        return reduce(np.logical_and, masks) if masks else None

    @cached_property
    def tags(self) -> list[str]:
        group = self.options["group"]
        return sorted(tag for tag in self._filters if group is None or tag in str(group).split("."))

    @cached_property
    def is_new(self) -> Array | None:
        """A mask of the documents that are dated, or if undated were added, on or after `since`."""
        return self._since.mask if self._since else None

    @cached_property
    def date_field(self) -> str:
        dates = self.index.fields.dates
        field = field_name(self.options["date_field"] or next(iter(dates), ADDED))
        check_choice("field of dates", field, [*dates, ID] if field == ID else dates)
        return field

    @property
    def moments(self) -> Array:
        """The start of each document's date, or if it has none of when it was added."""
        own, added = (self.index.fields[name].moments for name in (self.date_field, ADDED))
        return np.where(np.isnan(own), added, own)

    @cached_property
    def _since(self) -> FilterResult | None:
        if (since := self.options["since"]) is None:
            return None
        if not any(read_date(field_value(since))):
            raise InputError(f"A date is written 2024, 2024-05 or 2024-05-17, not {since!r:.40}.")
        dated = passing(self.index, Between(self.date_field, field_value(since), None))
        if self.date_field in (ADDED, ID):
            return dated
        is_undated = np.isnan(self.index.fields[self.date_field].moments)
        added = passing(self.index, Between(ADDED, field_value(since), None))
        return dated._replace(mask=np.where(is_undated, added.mask, dated.mask))

    @property
    def notes(self) -> list[str]:
        notes = [own.note for own in (*self._filters.values(), self._since) if own and own.note]
        for field, values in as_list(self.options["filters"]):
            if values and str(values[0]).startswith(("<", ">")):
                notes.append(f"A filter is a whole value; put {field}:{values[0]} in the query.")
        return notes

    @cached_property
    def _filters(self) -> dict[str, FilterResult]:
        filters = {}
        for field, values in as_list(self.options["filters"]):
            check_choice("field", name := field_name(field), [ID, *self.index.fields])
            filters[filter_tag(name, values)] = having(self.index, name, values)
        return filters
