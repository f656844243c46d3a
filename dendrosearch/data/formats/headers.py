"""Finding the header of a table of documents, which may lie under a title or be missing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from dendrosearch.base.progress import log
from dendrosearch.data.documents import as_text, find_column
from dendrosearch.data.files import File
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.limits import BadRecord
from dendrosearch.data.records import USUAL_NAMES, ReadOptions, no_text

Row = tuple[int, Sequence[Any]]  # its number and its cells
SAMPLED_ROWS, TITLE_ROWS = 50, 10


def headed_records(
    file: File, unit: str, rows: Iterable[Row], options: ReadOptions, separator: str = ""
) -> Iterator[Record]:
    filled = (row for row in rows if any(cell is not None and str(cell).strip() for cell in row[1]))
    sample = list(islice(filled, SAMPLED_ROWS))
    if not sample:
        return
    header, first = _header(file, [cells for _, cells in sample], options)
    # Empty cells make no fields, but the columns that are read must be there to be found.
    blank = dict.fromkeys(
        _roles(header, options).values() if known_columns(header, options) else header
    )
    for number, cells in chain(sample[first:], filled):
        if separator and len(header) == 1:  # nobody quotes the commas in a lone column
            cells = [f"{separator} ".join(cells)]
        if any(cell not in (None, "") for cell in cells[len(header) :]) and separator:
            yield (
                unit,
                number,
                BadRecord(f"it has {len(cells)} cells, and the header {len(header)}"),
            )
        elif list(cells) != header:  # as in files that were joined
            names = chain(header, map("column{}".format, range(len(header) + 1, len(cells) + 1)))
            yield unit, number, blank | {n: c for n, c in zip(names, cells) if c not in (None, "")}


def _header(file: File, rows: list[Sequence[Any]], options: ReadOptions) -> tuple[list[str], int]:
    """The names of the columns, and the place of the first row of data."""
    width = max(map(len, rows))
    lengths = [[_words(row[at]) if at < len(row) else 0 for row in rows] for at in range(width)]
    wordiest = max(range(width), key=lambda at: sum(lengths[at]))
    for at, row in enumerate(rows[:TITLE_ROWS]):
        cells = [cell for cell in row if cell not in (None, "")]
        known = known_columns(row, options)
        if known > 1 or (known and all(map(_is_name, cells))):
            roles, below = _roles(row, options), lengths[wordiest][at + 1 :]
            is_unread = "text" not in roles and roles["title"] not in row[wordiest : wordiest + 1]
            if is_unread and sum(below) > 4 * len(below):
                raise no_text(file.label, row)
            return _distinct(row), at + 1
        if len(cells) == width:  # a title row is never so full
            is_terse = lengths[wordiest][at] < min(lengths[wordiest][at + 1 :], default=0)
            if is_terse and all(map(_is_name, cells)):
                return _distinct(row), at + 1
            if not any(known_columns(later, options) > 1 for later in rows[at + 1 : at + 3]):
                break
    if sum(lengths[wordiest]) < 2 * len(rows) and not options.text_field:
        raise no_text(file.label, rows[0])
    names = [f"column{at + 1}" for at in range(width)]
    if not options.text_field:
        names[wordiest] = "text"
        log.info("%s has no header, so its text is taken from column %d.", file.label, wordiest + 1)
    return names, 0


def _words(cell: object) -> int:
    """In scripts without spaces, two characters count as a word."""
    return len(re.findall(r"[\u2e80-\ud7ff]{1,2}|[^\s\u2e80-\ud7ff]+", as_text(cell)))


def known_columns(cells: Sequence[Any], options: ReadOptions) -> int:
    """How many roles a row has names for, or 0 if it has none for the text or the title."""
    roles = _roles(cells, options)
    return len(roles) if roles.keys() - {"id"} else 0


def _roles(cells: Sequence[Any], options: ReadOptions) -> dict[str, str]:
    names = [cell for cell in cells if isinstance(cell, str) and len(cell) < 100]
    wanted = {
        role: filter(None, [name, *USUAL_NAMES[role]]) for role, name in options.columns.items()
    }
    return {role: found for role in wanted if (found := find_column(names, wanted[role]))}


def _is_name(cell: object) -> bool:
    return isinstance(cell, str) and re.fullmatch(r"\s*[^\W\d][^.!?\n]{0,40}", cell) is not None


def _distinct(cells: Sequence[Any]) -> list[str]:
    names: list[str] = []
    for at, name in enumerate(map(str.strip, map(as_text, cells)), 1):
        names.append(name if name and name not in names else f"{name or 'column'}{at}")
    return names
