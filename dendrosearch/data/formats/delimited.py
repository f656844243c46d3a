"""The one reader of separated values, for documents, topics, judgments, runs and clusterings."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, product, tee
from typing import Any

from dendrosearch.data.sources.limits import MAX_DOCUMENT, BadRecord

BLANKS = " "  # as a separator, any run of spaces and tabs
SAMPLED_ROWS = 50

# A table that was pasted from Markdown has a fence, and one for Excel may have "sep=;".
_MARKER = re.compile(r"```\w*|sep=.?")
_BACKSLASH = re.compile(r'(\\["\\])|(\\)')  # an escape, or else a backslash of the text

Cells = Sequence[Any]
Row = tuple[int, Cells | BadRecord]  # its number, and its cells or what is wrong with it
Dialect = tuple[str, str | None]  # the separator and the escape: Spark writes \" for ""


class _LeftOpen(BadRecord):
    """The text ends within a quoted cell."""


def read_rows(chunks: Iterable[str], separator: str, escape: str | None = None) -> Iterator[Row]:
    """Split text into rows of cells, and leave out the empty ones."""
    chunks = (_BACKSLASH.sub(r"\1\2\2", chunk) for chunk in chunks) if escape else chunks
    lines: Iterator[str] = chain.from_iterable(map(io.StringIO, chunks))
    if separator == BLANKS:
        yield from (row for row in enumerate(map(str.split, lines), 1) if row[1])
        return
    csv.field_size_limit(MAX_DOCUMENT)
    options: Any = {"delimiter": separator, "escapechar": escape, "skipinitialspace": True}
    # Between tabs, a quote that would spoil a row or join whole rows is part of the text.
    lines, copies = tee(lines) if (may_be_plain := separator == "\t") else (lines, None)
    reader = csv.reader(lines, strict=True, **options)
    while line := reader.line_num + 1:
        try:
            cells, problem = next(reader), None
        except StopIteration:
            return
        except csv.Error as error:
            cells = []
            kind = _LeftOpen if "end of data" in str(error) else BadRecord
            problem = kind(f"a quoted cell from line {line} does not end well ({error})")
        taken = copies and [*enumerate(islice(copies, reader.line_num + 1 - line), line)]
        if taken and may_be_plain and (problem or len(taken) > 1):
            plain = [(at, own.rstrip("\n").split("\t")) for at, own in taken if own != "\n"]
            width = max(2, len(cells), len(plain[0][1]))
            if may_be_plain := all(len(own) == width and (problem or own[0]) for _, own in plain):
                yield from plain
                continue
        if problem and reader.line_num > line:  # it may have swallowed any number of rows
            raise problem
        is_marker = 0 < len(cells) < 3 and _MARKER.fullmatch(cells[0])
        if problem or (any(map(str.strip, cells)) and not is_marker):
            yield line, problem or cells


def find_dialect(head: str, separators: str) -> list[Dialect]:
    """List the dialects that give a file's first rows the most regular shape."""
    dialects = list(product(separators, [None, "\\"] if '\\"' in head else [None]))
    for count in (SAMPLED_ROWS, None):  # an escape may first show far down
        merits = [_merit(head, dialect, count) for dialect in dialects]
        dialects = [dialect for dialect, merit in zip(dialects, merits) if merit == max(merits)]
        if len(dialects) == 1:
            break
    return dialects


def _merit(head: str, dialect: Dialect, count: int | None) -> tuple[float, int, int]:
    """Rate a dialect by the share of rows with the usual width, their number, and that width."""
    widths: Counter[int] = Counter()
    try:
        for _, cells in islice(read_rows([head[: count and 2000 * count]], *dialect), count):
            if isinstance(cells, _LeftOpen):
                raise cells
            own = () if isinstance(cells, BadRecord) else cells
            is_left_over = dialect[0] == BLANKS and re.search('[,;"]', own[0])  # of another
            widths[0 if is_left_over else len(own)] += 1
    except BadRecord as error:  # a cell that is left open may only be where the head ends
        widths[0] += widths.total() < SAMPLED_ROWS or not isinstance(error, _LeftOpen)
    rows, width = max([(0, 0), *((rows, width) for width, rows in widths.items() if width > 1)])
    return rows / (widths.total() or 1), rows, width
