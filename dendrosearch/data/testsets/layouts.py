"""The small tables that researchers bring: topics, judgments, runs and clusterings.

Each can be separated values, JSON, Excel or Parquet, a DataFrame or an iterable of records.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import isfinite, nan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import as_text, find_column
from dendrosearch.data.formats.delimited import BLANKS, Row, find_dialect, read_rows
from dendrosearch.data.formats.headers import TITLE_ROWS
from dendrosearch.data.formats.json_records import Record, json_records
from dendrosearch.data.formats.spreadsheets import parquet_records, rows_of, visible_sheets
from dendrosearch.data.options import BY_SUFFIX
from dendrosearch.data.sources.files import File, format_suffix
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.paths import is_path, items_of
from dendrosearch.data.sources.text import read_text

TOPIC_NAMES = ("qid", "queryid", "topic", "topicid", "query", "id", "number", "num")
DOCUMENT_NAMES = ("docno", "docid", "corpusid", "documentid", "document", "doc", "pid")

_TRUTHS = {"true": "1", "false": "0"}
# A line of tabs with a space in an id. TREC's and SMART's lines may mix the two between numbers.
_SPACED_ID = re.compile(r"(?!\S+( +Q?0\s+|\s+Q?0 +)\S+\s+\S)(?=.*\t).*([^\W\d] +\S|\S +[^\W\d])")

Lines = list[tuple[int, list[str]]]  # each with the number of its line


class Layout(NamedTuple):
    """How to recognise one kind of table."""

    what: str
    names: Mapping[str, Sequence[str]]  # the usual names of each role's column
    # The role of each column of a file that has no header, given those columns.
    guess: Callable[[list[list[str]]], Sequence[str | None]]
    optional: Sequence[str] = ()
    separators: str = f"{BLANKS}\t,;"
    has_comments: bool = True
    extras: Mapping[str, Sequence[str]] = {}  # roles that are taken if a header has them
    accepted: str = ""  # a sentence that lists the layouts, for a refusal
    reshape: Callable[[Lines], Lines] = list  # rewrites the rows of a file that has no header

    def columns_in(self, header: Iterable[Any]) -> dict[str, Any] | None:
        free, found = list(header), {}
        for role, names in self.names.items():
            if (name := find_column(free, names)) is not None:
                found[role] = free.pop(free.index(name))
            elif role not in self.optional:
                return None
        extras = {role: find_column(free, names) for role, names in self.extras.items()}
        free = [name for name in free if name not in extras.values()]
        if len(found) < len(self.names) and any(free):  # it may be there under another name
            missing = next(names[0] for role, names in self.names.items() if role not in found)
            others = ", ".join(repr(name) for name in free if name)
            raise InputError(f"The {self.what} have no column {missing!r}; rename one of {others}.")
        return found | {role: name for role, name in extras.items() if name is not None}


class Table(NamedTuple):
    source: str
    unit: str  # what `lines` counts
    lines: Sequence[int]
    columns: dict[str, list[str]]  # by role

    def ids(self, role: str) -> list[str]:
        if "" in (cells := self.columns[role]):
            raise self.error(cells.index(""), f"the {role} is missing")
        return cells

    def numbers(self, role: str) -> list[float]:
        numbers = []
        for row, cell in enumerate(self.columns[role]):
            try:
                numbers.append(float(_TRUTHS.get(cell.lower(), cell)))
            except ValueError:
                numbers.append(nan)
            if not isfinite(numbers[-1]):
                raise self.error(row, f"the {role} must be a number, not {cell!r:.40}")
        return numbers

    def error(self, row: int, problem: str, advice: str = "") -> InputError:
        where = f"{self.source}, {self.unit} {self.lines[row]}"
        return InputError(f"{where}: {problem}. {advice}".strip())


def read_table(source: Any, layout: Layout, text: str | None = None) -> Table:
    """Read a table into its columns by role. Pass a file's `text` if it has been read already."""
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
        refusal = f"Cannot read {name} as {layout.what}: {error}. {layout.accepted}"
        raise InputError(refusal.strip()) from None


def loaded(source: Any) -> Any:
    """Load a .json file, unless it is JSON Lines. Any other source is returned as it is."""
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
            rows = list(rows_of(next(iter(visible_sheets(file, stream).values()), [])))
        # A sheet has no way to tell a short row from one that ends in empty cells.
        width = max((len(cells) for _, cells in rows if isinstance(cells, list)), default=0)
        yield from (
            (n, [*own, *[""] * (width - len(own))] if isinstance(own, list) else own)
            for n, own in rows
        )
    else:
        text = read_text(path) if text is None else text
        text = re.sub(r"(?m)^#.*", "", text) if layout.has_comments else text
        separators = layout.separators.lstrip(BLANKS if _SPACED_ID.match(text[:1000]) else "")
        yield from read_rows([text], *find_dialect(text[:100_000], separators)[0])


def _of_records(records: Iterable[Record], layout: Layout) -> Iterator[Row]:
    """Turn records into a header and rows. A tuple has its values in the layout's order."""
    usual, header = [names[0] for names in layout.names.values()], None
    for _, number, record in records:
        fields: Any = record._asdict() if hasattr(record, "_asdict") else record
        if isinstance(fields, tuple | list) and len(fields) == len(usual):
            fields = dict(zip(usual, fields))
        if isinstance(fields, Mapping) and not header and (header := layout.columns_in(fields)):
            yield 0, list(header.values())
        if header and isinstance(fields, Mapping) and fields.keys() >= set(header.values()):
            yield number, [fields[name] for name in header.values()]
        else:
            problem = BadRecord(f"expected the fields {', '.join(map(repr, usual))}")
            yield number, record if isinstance(record, BadRecord) else problem


def _by_role(table: Table, rows: Lines, layout: Layout) -> Table:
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
    rows = rows if roles else layout.reshape(rows)
    table = table._replace(lines=[number for number, _ in rows])
    width = len(roles) or Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    for row, (_, cells) in enumerate(rows):
        if len(cells) != width and (len(cells) < width or any(cells[width:])):
            raise table.error(row, f"expected {width} columns, not {len(cells)}", layout.accepted)
    columns = [[cells[at] for _, cells in rows] for at in range(width)]
    roles = roles or layout.guess([column for column in columns if any(column)])
    return table._replace(columns={role: own for role, own in zip(roles, columns) if role})


def _flattened(nested: Mapping[Any, Any], layout: Layout) -> Iterator[tuple[Any, ...]]:
    """Turn `{topic: words}`, or pytrec_eval's `{topic: {document: value}}`, into tuples."""
    for key, held in nested.items():
        if "grade" in layout.names and isinstance(held, list | tuple | set):
            held = dict.fromkeys(held, 1)
        if (is_nested := isinstance(held, Mapping)) != (len(layout.names) == 3):
            shape = " to ".join(layout.names)
            raise InputError(f"A dict of {layout.what} must go from {shape}, unlike {key!r:.40}.")
        yield from ((key, *pair) for pair in held.items()) if is_nested else [(key, held)]


def find_ids(ids: Strings, keys: Sequence[str]) -> Array:
    """Find each key among the ids, as it is or else unpadded; or give -1."""
    exact, loose = ids.find(keys), ids.find(map(unpadded, keys))
    return np.where(exact >= 0, exact, loose)


def unpadded(key: str) -> str:
    """Write a numeric id in one way, since files give the same one as 051, 51 and 51.0."""
    digits = key.removesuffix(".0")
    return digits.lstrip("0") or "0" if digits.isdecimal() else key
