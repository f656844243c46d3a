"""Documents as rows, each with its text, its topic at each level and its own columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.parallel.workers import distribute, in_groups
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.export.tables import Table
from dendrosearch.indexer.field_types import FieldType
from dendrosearch.indexer.fields import field_name
from dendrosearch.topics.map.outline import MapOutline
from dendrosearch.topics.map.stored import HIDDEN, TopicMap, grouped
from dendrosearch.topics.outline import Entry

READ_AT_ONCE = 500


class TopicColumns(NamedTuple):
    header: list[str]
    cells: Callable[[int], list[Any]]  # of a document


def by_number(key: str) -> tuple[str, int, str]:
    """Sort ids by any number at their end, so that a table's rows come out as they went in."""
    return key.rstrip("0123456789"), len(key), key


def level_header(depth: int) -> list[str]:
    names = ["topic", *(f"topic_{level}" for level in range(2, depth + 1))][:depth]
    return [column for name in names for column in (name, f"{name}_id")]


def map_columns(outline: MapOutline, is_whole: bool) -> TopicColumns:
    """Give each level a name and an id. A topic that has no children fills the lower levels too."""
    topic_map, depth = outline.map, len(outline.map.levels) - 1
    known: dict[int, list[str]] = {}

    def cells(document: int) -> list[str]:
        if (leaf := topic_map.lowest_holder(document)) not in known:
            trail = outline.trail(document)[int(topic_map.levels[0, document] != HIDDEN) :]
            entries = [*trail, *trail[-1:] * depth][:depth]
            known[leaf] = [cell for entry in entries for cell in (entry.label.text, entry.id)]
        return known[leaf]

    if is_whole:  # naming takes most of the time, so it is done on every core
        distribute(
            lambda own: list(map(cells, own.tolist())),
            _one_of_each_leaf(topic_map),
            "Naming the topics",
        )
    return TopicColumns(level_header(depth), cells)


def level_columns(size: int, topics: Iterable[tuple[Entry, Array]]) -> TopicColumns:
    """Give the columns of a single level of topics."""
    cells: list[list[Any]] = [[None, None]]
    numbers = np.zeros(size, np.int64)
    for entry, members in topics:
        numbers[members] = len(cells)
        cells.append([entry.label.text, entry.id])
    return TopicColumns(level_header(1), lambda document: cells[numbers[document]])


def documents_table(
    snapshot: Snapshot, header: list[str], rows: Iterable[Mapping[str, Any]], topics: TopicColumns
) -> Table:
    """Complete rows that have a document's `id`. A field whose name is taken gets a prefix."""
    index, own = snapshot.index, [name for name in ("title", "text") if name not in header]
    fields, fixed = index.columns, [*header, *own, *topics.header]
    taken = {name.casefold() for name in [*fixed, "topic"]}  # so that it has one name everywhere

    def completed(batch: list[Mapping[str, Any]]) -> Iterator[list[Any]]:
        numbers = index.find_documents(row["id"] for row in batch)
        for row, number, document in zip(batch, numbers.tolist(), index.documents(numbers)):
            given, texts = map(row.get, header), (getattr(document, name) for name in own)
            yield [*given, *texts, *topics.cells(number), *map(document.fields.get, fields)]

    names = [f"fields.{name}" if name.casefold() in taken else name for name in fields]
    batches = in_groups(rows, lambda _: 1, READ_AT_ONCE)
    typed = enumerate((index.fields.get(field_name(name)) for name in fields), len(fixed))
    readers = {at: own.as_number for at, own in typed if own and own.type == FieldType.NUMBER}
    return Table([*fixed, *names], chain.from_iterable(map(completed, batches)), readers)


def _one_of_each_leaf(topic_map: TopicMap) -> list[Array]:
    """List a document of each lowest topic, in a group for each top one."""
    documents = np.unique(topic_map.levels[-1], return_index=True)[1]
    return list(grouped(documents, topic_map.levels[1, documents]).values())
