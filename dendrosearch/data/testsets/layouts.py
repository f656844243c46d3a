"""The small tables that researchers bring: topics, judgments, runs and clusterings.

Each can be separated values, JSON, Excel or Parquet, a DataFrame or an iterable of records.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, nan
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import as_text, find_column
from dendrosearch.data.formats.delimited import BLANKS, Row, find_dialect, read_rows
from dendrosearch.data.formats.headers import TITLE_ROWS
from dendrosearch.data.formats.json_records import Record, json_records
from dendrosearch.data.formats.spreadsheets import parquet_records, visible_sheets
from dendrosearch.data.options import BY_SUFFIX
from dendrosearch.data.sources.files import File, format_suffix
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.paths import is_path, items_of
from dendrosearch.data.sources.text import read_text

TOPIC_NAMES = ("qid", "queryid", "topic", "topicid", "query", "id", "number", "num")
DOCUMENT_NAMES = ("docno", "docid", "corpusid", "documentid", "document", "doc", "pid")

_TRUTHS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Layout:
    """How to recognise one kind of table."""

    what: str
    names: Mapping[str, Sequence[str]]  # the usual names of each role's column
    # The role of each column of a file that has no header, given those columns.
    guess: Callable[[list[list[str]]], Sequence[str | None]]
    optional: Sequence[str] = ()
    separators: str = f"{BLANKS}\t,;"
    has_comments: bool = True

    def columns_in(self, header: Iterable[Any]) -> dict[str, Any] | None:
        free, found = list(header), {}
        for role, names in self.names.items():
            if (name := find_column(free, names)) is not None:
                found[role] = free.pop(free.index(name))
            elif role not in self.optional:
                return None
        if len(found) < len(self.names) and any(free):  # it may be there under another name
            missing = next(names[0] for role, names in self.names.items() if role not in found)
            others = ", ".join(repr(name) for name in free if name)
            raise InputError(f"The {self.what} have no column {missing!r}; rename one of {others}.")
        return found


@dataclass(frozen=True)
class Table:
    source: str
    unit: str  # what `places` counts
    places: Sequence[int]
    columns: dict[str, list[str]]  # by role

    def ids(self, role: str) -> list[str]:
        cells = self.columns[role]
        if "" in cells:
            raise self.error(cells.index(""), f"the {role} is missing")
        return cells

    def numbers(self, role: str) -> list[float]:
        cells = self.columns[role]
        numbers = list(map(_number, cells))
        for row in (row for row, number in enumerate(numbers) if not isfinite(number)):
            raise self.error(row, f"the {role} must be a number, not {cells[row]!r:.40}")
        return numbers

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.places[row]}: {problem}.")


def read_table(source: Any, layout: Layout, text: str | None = None) -> Table:
    """`text` is that of a file which has been read already."""
    name = str(source) if is_path(source) else f"The {layout.what}"
    unit = "line" if is_path(source := loaded(source)) else "row"
    rows = []
    try:
        for number, cells in _rows(source, layout, text):
            if isinstance(cells, BadRecord):
                raise InputError(f"{name}, {unit} {number}: {cells}.")
            rows.append((number, [as_text(cell).strip() for cell in cells]))
        return _by_role(Table(name, unit, [number for number, _ in rows], {}), rows, layout)
    except BadRecord as error:
        raise InputError(f"Cannot read {name} as {layout.what}: {error}.") from None


def loaded(source: Any) -> Any:
    """What a .json file holds, unless that is JSON Lines. Any other source as it is."""
    if not (is_path(source) and format_suffix(Path(source)) == ".json"):
        return source
    try:
        return json.loads(read_text(Path(source).expanduser()))
    except (json.JSONDecodeError, RecursionError) as error:
        if getattr(error, "msg", "") == "Extra data":
            return source
        raise InputError(f"{source} is not valid JSON: {error}.") from None


def _rows(source: Any, layout: Layout, text: str | None) -> Iterator[Row]:
    if not is_path(source):
        records = _flattened(source, layout) if isinstance(source, Mapping) else items_of(source)
        yield from _of_records((("", *each) for each in enumerate(records, 1)), layout)
        return
    file = File.at(path := Path(source).expanduser())
    if (form := BY_SUFFIX.get(file.suffix)) == "json":
        with file.open() as stream:
            yield from _of_records(json_records(stream), layout)
    elif form == "parquet":
        yield from _of_records(parquet_records(file), layout)
    elif form == "excel":
        with file.open_seekable() as stream:
            yield from next(iter(visible_sheets(file, stream).values()), list)()
    else:
        text = read_text(path) if text is None else text
        text = re.sub(r"(?m)^#.*", "", text) if layout.has_comments else text
        yield from read_rows([text], find_dialect(text[:100_000], layout.separators)[0])


def _of_records(records: Iterable[Record], layout: Layout) -> Iterator[Row]:
    """A header, and a row for each. A tuple has its values in the layout's order."""
    usual, header = [names[0] for names in layout.names.values()], None
    for _, place, record in records:
        fields: Any = record._asdict() if hasattr(record, "_asdict") else record
        if isinstance(fields, tuple | list) and len(fields) == len(usual):
            fields = dict(zip(usual, fields))
        if isinstance(fields, Mapping) and not header and (header := layout.columns_in(fields)):
            yield 0, list(header.values())
        if header and isinstance(fields, Mapping) and fields.keys() >= set(header.values()):
            yield place, [fields[name] for name in header.values()]
        else:
            problem = BadRecord(f"expected the fields {', '.join(map(repr, usual))}")
            yield place, record if isinstance(record, BadRecord) else problem


def _by_role(table: Table, rows: list[tuple[int, list[str]]], layout: Layout) -> Table:
    roles: Sequence[str | None] = ()
    for at, (_, cells) in enumerate(rows[:TITLE_ROWS]):
        if named := layout.columns_in(cells):
            for above in (n for n in range(at) if sum(map(bool, rows[n][1])) == len(cells)):
                raise table.error(above, "there is a row above the header")
            by_name = {name: role for role, name in named.items()}
            roles, rows = [by_name.pop(cell, None) for cell in cells], rows[at + 1 :]
            break
    if not rows:
        raise InputError(f"{table.source} holds no {layout.what}.")
    table = replace(table, places=[number for number, _ in rows])
    width = len(roles) or Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    for row, (_, cells) in enumerate(rows):
        if len(cells) != width and (len(cells) < width or any(cells[width:])):
            raise table.error(row, f"expected {width} columns, not {len(cells)}")
    columns = [[cells[at] for _, cells in rows] for at in range(width)]
    roles = roles or layout.guess([column for column in columns if any(column)])
    return replace(table, columns={role: own for role, own in zip(roles, columns) if role})


def _number(cell: str) -> float:
    try:
        return float(_TRUTHS.get(cell.lower(), cell))
    except ValueError:
        return nan


def _flattened(nested: Mapping[Any, Any], layout: Layout) -> Iterator[dict[str, Any]]:
    """Dicts as records: `{topic: words}`, or pytrec_eval's `{topic: {document: value}}`."""
    names = [own[0] for own in layout.names.values()]
    for key, held in nested.items():
        if isinstance(held, Mapping) != (len(names) == 3):
            shape = " to ".join(layout.names)
            raise InputError(f"A dict of {layout.what} must go from {shape}, unlike {key!r:.40}.")
        for rest in held.items() if len(names) == 3 else [[held]]:
            yield dict(zip(names, [key, *rest]))


def unpadded(key: str) -> str:
    """Test collections write one number as 051 in one file, and as 51 or 51.0 in the next."""
    digits = key.removesuffix(".0")
    return digits.lstrip("0") or "0" if digits.isdecimal() else key
