"""The one reader of separated values, for documents, topics, judgments, runs and clusterings."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, product
from typing import Any, NamedTuple

from dendrosearch.data.sources.limits import MAX_DOCUMENT, BadRecord

BLANKS = " "  # as a separator, any run of spaces and tabs
SAMPLED_ROWS = 50

# A table that was pasted from Markdown has a fence, and one for Excel may have "sep=;".
_MARKER = re.compile(r"```\w*|sep=.?")

Cells = Sequence[Any]
Row = tuple[int, Cells | BadRecord]  # its number, and its cells or what is wrong with it


class Dialect(NamedTuple):
    separator: str
    is_quoted: bool = True  # in a plain file of tabs, a quote belongs to the text
    escape: str | None = None  # Spark writes \" where others write ""


def read_rows(chunks: Iterable[str], dialect: Dialect) -> Iterator[Row]:
    """The rows that are not empty."""
    lines = chain.from_iterable(map(io.StringIO, chunks))
    if dialect.separator == BLANKS:
        yield from (row for row in enumerate(map(str.split, lines), 1) if row[1])
        return
    csv.field_size_limit(MAX_DOCUMENT)
    quoting: Any = csv.QUOTE_MINIMAL if dialect.is_quoted else csv.QUOTE_NONE
    options = {"quoting": quoting, "escapechar": dialect.escape, "skipinitialspace": True}
    reader = csv.reader(lines, delimiter=dialect.separator, strict=True, **options)
    line = 1
    while True:
        try:
            for cells in reader:
                if any(map(str.strip, cells)) and (
                    len(cells) > 2 or not _MARKER.fullmatch(cells[0])
                ):
                    yield line, cells
                line = reader.line_num + 1
            return
        except csv.Error as error:
            problem = BadRecord(f"a quoted cell from line {line} does not end well ({error})")
            if reader.line_num > line:  # it may have swallowed any number of rows
                raise problem from None
            yield line, problem
            line += 1


def find_dialect(head: str, separators: str) -> list[Dialect]:
    """Those that give a file's first rows the most regular shape, in the order of `separators`."""
    escapes = [None, "\\"][: 1 + ('\\"' in head)]
    dialects = [Dialect(own, True, escape) for own, escape in product(separators, escapes)]
    dialects += [Dialect("\t", is_quoted=False)] * ("\t" in separators and '"' in head)
    # A quote or an escape may first show far down, so between those all of the head decides.
    for count in (SAMPLED_ROWS, None):
        merits = [_merit(head, dialect, count) for dialect in dialects]
        dialects = [dialect for dialect, merit in zip(dialects, merits) if merit == max(merits)]
        if len(dialects) == 1 or _merit(head, dialects[0], None)[0] == 1:
            break
    return dialects


def _merit(head: str, dialect: Dialect, count: int | None) -> tuple[float, int, int]:
    """The share of the rows that have the usual width, then their number, and then that width."""
    widths: Counter[int] = Counter()
    try:
        for _, cells in islice(read_rows([head[: count and 2000 * count]], dialect), count):
            own = () if isinstance(cells, BadRecord) else cells
            is_left_over = dialect.separator == BLANKS and re.search('[,;"]', own[0])  # of another
            widths[0 if is_left_over else len(own)] += 1
    except BadRecord:  # which may only be the head's end, within a cell
        widths[0] += widths.total() < SAMPLED_ROWS
    rows, width = max([(0, 0), *((rows, width) for width, rows in widths.items() if width > 1)])
    return rows / (widths.total() or 1), rows, width
