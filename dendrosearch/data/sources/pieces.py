"""Cutting one large table into pieces that workers read on their own.

Each piece is read after the file's head, so that all choose the same columns, and its records keep
the numbers that they have in the whole file.
"""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.libraries import library, parsing
from dendrosearch.data.sources.files import BUFFER_BYTES, File
from dendrosearch.data.sources.limits import SAMPLED_RECORDS

PIECE_BYTES = 16_000_000
_HEAD_ROWS = SAMPLED_RECORDS + 100  # which leaves room for a title, and for blank lines
_NOT_LINES = (b"[", b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0")  # an array, or wide characters


class Cut(NamedTuple):
    """Where a row starts."""

    offset: int  # in bytes, or in a Parquet file's rows
    lines: int  # before it


@dataclass
class Piece:
    head: Cut  # where the head ends; the first piece needs none
    start: Cut
    stop: int
    ids: set[str] = field(default_factory=set)  # of a table: those met before it, then in it too

    def of(self, file: File) -> File:
        """Make a text file of the head and this piece."""
        with file.open() as stream:
            head = stream.read(self.head.offset)
            stream.seek(self.start.offset)
            content = head + stream.read(self.stop - self.start.offset)
        return replace(file, raw=lambda: io.BufferedReader(io.BytesIO(content)))

    def own(self, records: Iterable[Record]) -> Iterator[Record]:
        """Drop the head's records, and number the others as in the whole file."""
        head, skipped = self.head.lines, self.start.lines - self.head.lines
        return ((unit, at + skipped, record) for unit, at, record in records if at > head)


def pieces_of(file: File, size: int, form: str | None) -> list[Piece]:
    """Cut a file of a `form` into pieces, or give none if it must be read in one go."""
    if size < 2 * PIECE_BYTES or not file.label.lower().endswith(file.suffix):  # it is compressed
        return []
    if form == "parquet":
        return _of_parquet(file, size)
    return _of_lines(file, size, has_quotes=form == "csv") if form in ("json", "csv") else []


def _of_parquet(file: File, size: int) -> list[Piece]:
    with file.open_seekable() as stream, parsing("Parquet file"):
        facts = library("pyarrow.parquet", file.label).ParquetFile(stream).metadata
    rows = facts.num_rows
    sizes = [facts.row_group(at).num_rows for at in range(facts.num_row_groups)]
    starts = np.linspace(0, rows, size // PIECE_BYTES, endpoint=False).astype(int)
    if len(sizes) > 1:  # a group is decoded from its start
        groups = offsets_of(sizes)
        starts = groups[np.searchsorted(groups, starts, "right") - 1]
    cuts = [Cut(row, row) for row in np.unique(starts).tolist() if row >= SAMPLED_RECORDS]
    return _between(Cut(SAMPLED_RECORDS, SAMPLED_RECORDS), cuts, rows)


class _Stretch(NamedTuple):
    lines: int
    quotes: int
    cuts: list[Cut]  # its first row, if an even or an odd number of quotes came before it


def _of_lines(file: File, size: int, has_quotes: bool) -> list[Piece]:
    """Guess from the count of quotes where rows start. A wrong guess makes a bad record."""

    def read(start: int, count: int) -> bytes:
        with file.open() as stream:
            stream.seek(start)
            return stream.read(count)

    def survey(start: int) -> _Stretch:
        content = read(start, PIECE_BYTES + 1)  # one more, in case a line ends with two bytes
        ends, is_odd = _line_ends(content, PIECE_BYTES, has_quotes)
        firsts = [int(np.argmax(is_odd == odd)) for odd in (0, 1)] if len(ends) else []
        quotes = content.count(b'"', 0, PIECE_BYTES) * has_quotes
        return _Stretch(len(ends), quotes, [Cut(start + int(ends[at]), at + 1) for at in firsts])

    opening = read(0, PIECE_BYTES)
    ends, is_odd = _line_ends(opening, len(opening) - 1, has_quotes)
    rows = np.flatnonzero(~is_odd)[_HEAD_ROWS:]
    rows = rows[ends[rows] > min(BUFFER_BYTES, PIECE_BYTES // 2)]  # by which a dialect is found
    if not len(rows) or opening.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(_NOT_LINES):
        return []
    cuts, lines, quotes = [], 0, 0
    for at, stretch in enumerate(distribute(survey, range(0, size, PIECE_BYTES))):
        if at and stretch.cuts:
            cut = stretch.cuts[quotes % 2]
            cuts.append(Cut(cut.offset, lines + cut.lines))
        lines, quotes = lines + stretch.lines, quotes + stretch.quotes
    return _between(Cut(int(ends[rows[0]]), int(rows[0]) + 1), cuts, size)


def _line_ends(content: bytes, stop: int, has_quotes: bool) -> tuple[Array, Array]:
    """Find where each line ends, up to `stop`, and whether an odd number of quotes precede that."""
    codes = np.frombuffer(content + b"\0", np.uint8)
    feeds, returns = (np.flatnonzero(codes[:stop] == code) for code in b"\n\r")
    ends = np.union1d(feeds, returns[codes[returns + 1] != ord("\n")]) + 1
    quotes = np.flatnonzero(codes[: stop * has_quotes] == ord('"'))
    return ends, np.searchsorted(quotes, ends) % 2 == 1


def _between(head: Cut, cuts: list[Cut], end: int) -> list[Piece]:
    first, bounds = Cut(0, 0), [*(cut for cut in cuts if cut.offset < end), Cut(end, 0)]
    later = [Piece(head, start, stop.offset) for start, stop in pairwise(bounds)]
    return [Piece(first, first, bounds[0].offset), *later] if later else []
