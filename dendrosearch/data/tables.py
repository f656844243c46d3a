"""The small tables that researchers bring: topics, judgments, runs and clusterings.

Each can be a file of separated values, JSON records, a DataFrame or an iterable of records.
"""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import as_text, find_column
from dendrosearch.data.files import File, format_suffix
from dendrosearch.data.formats import json_records
from dendrosearch.data.formats.separated import quoting_of
from dendrosearch.data.limits import BadRecord
from dendrosearch.data.text import read_text

TOPIC_NAMES = ("qid", "queryid", "topic", "topicid", "query", "id", "number", "num")
DOCUMENT_NAMES = ("docno", "docid", "corpusid", "documentid", "document", "doc", "pid")

BLANKS = " "  # as a separator, any run of spaces and tabs
_SAMPLED_CHARACTERS, _TITLE_ROWS = 50_000, 10
_LONE_QUOTE = re.compile(r'(?m)(^|\t)"(?!([^"\t]|"")*"(\t|$))')  # no cell here holds a tab
_TRUTHS = {"true": "1", "false": "0"}

Row = tuple[int, list[str]]  # a line's number and its cells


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
        numbers = []
        for row, cell in enumerate(self.columns[role]):
            try:
                numbers.append(float(_TRUTHS.get(cell.lower(), cell)))
                if not isfinite(numbers[-1]):
                    raise ValueError
            except ValueError:
                raise self.error(row, f"the {role} must be a number, not {cell!r:.40}") from None
        return numbers

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.places[row]}: {problem}.")


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(source: Any, layout: Layout) -> Table:
    name = str(source) if is_path(source) else f"The {layout.what}"
    if not is_path(source := loaded(source)):
        records = _flattened(source, layout) if isinstance(source, Mapping) else _records(source)
        return _from_records(name, "row", enumerate(records, 1), layout)
    path = Path(source).expanduser()
    if format_suffix(path) in json_records.SUFFIXES:
        return _from_records(name, "line", _json_lines(path), layout)
    return parse_table(name, read_text(path), layout)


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


def parse_table(source: str, text: str, layout: Layout) -> Table:
    if layout.has_comments:
        text = re.sub(r"(?m)^#.*", "", text)
    separator = max(layout.separators, key=lambda each: _regularity(text, each))
    try:
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise InputError(f"{source} is not a table of {layout.what}: {error}.") from None
    roles: Sequence[str | None] = ()
    for at, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
        if named := layout.columns_in(cells):
            if above := [row for row in rows[:at] if sum(map(bool, row[1])) == len(cells)]:
                raise InputError(f"{source}, line {above[0][0]}: there is a row above the header.")
            by_name = {name: role for role, name in named.items()}
            roles, rows = [by_name.pop(cell, None) for cell in cells], rows[at + 1 :]
            break
    if not rows:
        raise InputError(f"{source} holds no {layout.what}.")
    width = len(roles) or Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    for number, cells in rows:
        if len(cells) != width and (len(cells) < width or any(cells[width:])):
            raise InputError(
                f"{source}, line {number}: expected {width} columns, not {len(cells)}."
            )
    columns = [[cells[at] for _, cells in rows] for at in range(width)]
    try:
        roles = roles or layout.guess([column for column in columns if any(column)])
    except BadRecord as error:
        raise InputError(f"Cannot read {source} as {layout.what}: {error}.") from None
    by_role = {role: column for role, column in zip(roles, columns) if role}
    return Table(source, "line", [number for number, _ in rows], by_role)


def _rows(text: str, separator: str) -> Iterator[Row]:
    if separator == BLANKS:
        rows = enumerate(map(str.split, text.split("\n")), 1)
        yield from ((number, cells) for number, cells in rows if cells)
        return
    lines, quoting = io.StringIO(text), quoting_of(text, separator, _LONE_QUOTE)
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)
    for cells in reader:
        if any(cells := list(map(str.strip, cells))):
            yield reader.line_num, cells


def _regularity(text: str, separator: str) -> int:
    """How many of the first lines a separator splits into the same number of cells."""
    rows = _rows(text[:_SAMPLED_CHARACTERS].replace("\0", ""), separator)
    if separator == BLANKS:  # these would be left over from another separator
        rows = (row for row in rows if not re.search('[,;"]', row[1][0]))
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(widths.values(), default=0)


def _json_lines(path: Path) -> Iterator[tuple[int, object]]:
    with File.at(path).open() as stream:
        try:
            for _, number, record in json_records.json_records(stream):
                if isinstance(record, BadRecord):
                    raise BadRecord(f"on line {number} {record}")
                yield number, record
        except BadRecord as error:
            raise InputError(f"Cannot read {path}: {error}.") from None


def _records(source: Any) -> Iterable[object]:
    if not isinstance(source, Iterable):
        raise InputError(f"Expected a path, a DataFrame or records, not {source!r:.40}.")
    return frame_records(source) if hasattr(source, "itertuples") else source


def frame_records(frame: Any) -> Iterator[dict[str, Any]]:
    """The rows of a pandas DataFrame, with None for its empty cells."""
    if frame.index.name and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    cells = frame.astype(object).where(frame.notna(), None)
    return (dict(zip(cells.columns, row)) for row in cells.itertuples(index=False, name=None))


def _from_records(
    source: str, unit: str, records: Iterable[tuple[int, Any]], layout: Layout
) -> Table:
    places, named = [], None
    columns: dict[str, list[str]] = {}
    for place, record in records:
        fields = record._asdict() if hasattr(record, "_asdict") else record
        if isinstance(fields, tuple | list) and len(fields) == len(layout.names):
            fields = dict(zip((names[0] for names in layout.names.values()), fields))
        if isinstance(fields, Mapping):
            named = named or layout.columns_in(fields)
        if (
            not named
            or not isinstance(fields, Mapping)
            or any(n not in fields for n in named.values())
        ):
            wanted = ", ".join(repr(names[0]) for names in layout.names.values())
            raise InputError(f"{source}, {unit} {place}: expected the fields {wanted}.")
        places.append(place)
        for role, name in named.items():
            columns.setdefault(role, []).append(as_text(fields[name]).strip())
    if not places:
        raise InputError(f"{source}: there are no {layout.what}.")
    return Table(source, unit, places, columns)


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
