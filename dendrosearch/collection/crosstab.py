"""Counting each topic's documents by the values of a field."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import check_choice
from dendrosearch.collection.options import SelectOptions
from dendrosearch.collection.selection import Selection
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.export.tables import Table
from dendrosearch.indexer.field_types import Field, FieldType
from dendrosearch.indexer.fields import field_name
from dendrosearch.retrieval.answers import Plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_COLUMNS, RANGES = 20, 8
OTHER_VALUES, NO_VALUE = "(other)", "(none)"


@dataclass(frozen=True)
class Column:
    value: str
    total: int
    query: str | None  # which finds its documents


@dataclass(frozen=True)
class Row:
    id: str
    label: str
    size: int
    counts: list[int]  # for each column; a document with several values counts in each


@dataclass(frozen=True)
class Crosstab(Plain):
    """Topics against the values of a field."""

    field: str
    columns: list[Column]
    rows: list[Row]

    def table(self) -> Table:
        header = ["topic_id", "topic", "documents", *(column.value for column in self.columns)]
        return Table(header, [[row.id, row.label, row.size, *row.counts] for row in self.rows])

    def to_frame(self) -> Any:
        return self.table().to_frame()

    def plot(self) -> "Figure":
        """Draw a heat map, whose colours show each topic's share of a column."""
        from dendrosearch.export.plots import heat_map

        counts = np.array([row.counts for row in self.rows])
        values, labels = [own.value for own in self.columns], [own.label for own in self.rows]
        return heat_map(counts, labels, values, self.field)


def crosstab_of(snapshot: Snapshot, field: str, options: SelectOptions) -> Crosstab:
    check_choice("field", name := field_name(str(field)), snapshot.index.fields)
    selection, size = Selection.of(snapshot, options), len(snapshot.index)
    holders = np.full(size, -1)
    for number, (_, members) in enumerate(selection.topics):
        holders[members] = number
    groups = _groups(snapshot, snapshot.index.fields[name], holders >= 0)
    counts = [np.bincount(holders[own], minlength=len(selection.topics)) for _, _, own in groups]
    rows = [
        Row(entry.id, entry.label.text, len(members), own)
        for (entry, members), own in zip(selection.topics, np.transpose(counts).tolist())
    ]
    return Crosstab(name, [Column(text, len(own), query) for text, query, own in groups], rows)


def _groups(
    snapshot: Snapshot, field: Field, is_chosen: Array
) -> list[tuple[str, str | None, Array]]:
    """Group the chosen documents by a field: by its commonest values, or by periods or ranges."""
    choices = snapshot.facets.choices(field)
    owners = np.arange(len(choices.texts)).repeat(np.diff(choices.offsets))
    is_kept = is_chosen[choices.documents]
    owners, documents = owners[is_kept], choices.documents[is_kept]
    used, counts = np.unique(owners, return_counts=True)
    is_ordered = field.type in (FieldType.DATE, FieldType.NUMBER)
    if is_ordered and len(used) > MOST_COLUMNS:
        runs = np.split(
            used, np.flatnonzero(np.diff((np.cumsum(counts) - counts) * RANGES // counts.sum())) + 1
        )
    else:
        runs = list(
            (used if is_ordered else used[np.argsort(-counts, kind="stable")])[:MOST_COLUMNS, None]
        )
    groups: list[tuple[str, str | None, Array]] = []
    for run in runs:
        first, last = (snapshot.facets.as_written(choices, int(at)) for at in run[[0, -1]])
        query = f'{field.name}:"{first}"' if len(run) == 1 else f"{field.name}:[{first} TO {last}]"
        text = first if len(run) == 1 else f"{first} to {last}"
        is_safe = '"' not in text and (len(run) == 1 or " " not in first + last)
        groups.append(
            (text, query if is_safe else None, np.unique(documents[np.isin(owners, run)]))
        )
    others = np.unique(documents[~np.isin(owners, np.concatenate([used[:0], *runs]))])
    unread = np.setdiff1d(field.holders.documents, choices.documents)
    others = np.union1d(others, unread[is_chosen[unread]])
    lacking = np.setdiff1d(np.flatnonzero(is_chosen), field.holders.documents)
    return groups + [
        (text, None, own) for text, own in ((OTHER_VALUES, others), (NO_VALUE, lacking)) if len(own)
    ]
