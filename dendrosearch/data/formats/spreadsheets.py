"""Tables of documents: CSV and TSV, Excel and Parquet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from dendrosearch.base.progress import log
from dendrosearch.data.documents import USUAL_NAMES, NoText, ReadOptions, as_text, find_column
from dendrosearch.data.files import File
from dendrosearch.data.formats.extras import library, parsing
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.limits import MAX_DOCUMENT, BadRecord

Row = tuple[int, Sequence[Any]]  # its number and its cells

_SAMPLED_ROWS, _TITLE_ROWS, _SAMPLED_CHARACTERS = 50, 10, 200_000
_LONE_QUOTE = re.compile(r'(?m)(^|\t)"(?!([^"]|"")*"(\t|$))')


def separated_records(file: File, chunks: Iterator[str], options: ReadOptions) -> Iterator[Record]:
    head = next(chunks, "")
    dialect = _dialect(head, file.suffix, options)
    csv.field_size_limit(MAX_DOCUMENT)
    reader = csv.reader(chain.from_iterable(map(io.StringIO, chain([head], chunks))), **dialect)

    broken: list[Record] = []

    def rows() -> Iterator[Row]:
        while True:
            line = reader.line_num + 1
            try:
                cells = next(reader)
                if len(cells) != 1 or not re.fullmatch(r"```\w*", cells[0]):  # pasted from Markdown
                    yield line, cells
            except StopIteration:
                return
            except csv.Error as error:
                problem = BadRecord(f"a quoted cell from line {line} does not end well ({error})")
                if reader.line_num > line:  # it may have swallowed any number of rows
                    raise problem from None
                broken.append(("line", line, problem))

    return chain(_records(file, "line", rows(), options, dialect["delimiter"]), broken)


def has_known_header(head: str, options: ReadOptions) -> bool:
    return any(
        _known_columns(re.split("[\t,;]", line), options) > 1 for line in head.split("\n", 1)[:1]
    )


def excel_sheets(file: File, options: ReadOptions) -> Iterator[tuple[str, Iterator[Record]]]:
    """The records of each visible sheet that has a column of text, or else of the first."""
    openpyxl = library("openpyxl", file.label)
    with file.open_seekable() as stream:
        with parsing("Excel workbook"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        usable = [
            sheet
            for sheet in sheets
            if any(
                _known_columns(cells, options)
                for _, cells in islice(_sheet_rows(sheet), _TITLE_ROWS)
            )
        ]
        for sheet in usable or sheets[:1]:
            name = f"{file.name}:{sheet.title}" if usable and sheet is not usable[0] else file.name
            yield name, _records(file, f"sheet {sheet.title!r}, row", _sheet_rows(sheet), options)
        if left_out := [
            sheet.title for sheet in book.worksheets if sheet not in (usable or sheets[:1])
        ]:
            log.info("Passed over these sheets of %s: %s.", file.label, ", ".join(left_out))


def parquet_records(file: File) -> Iterator[Record]:
    parquet = library("pyarrow.parquet", file.label)
    with file.open_seekable() as stream, parsing("Parquet file"):
        batches = parquet.ParquetFile(stream).iter_batches(500)
        for number, record in enumerate(
            chain.from_iterable(batch.to_pylist() for batch in batches), 1
        ):
            yield "row", number, record


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    with parsing("Excel workbook"):
        sheet.reset_dimensions()  # some programs record them wrongly
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [c.replace("_x000D_", "") if isinstance(c, str) else c for c in cells]


def _dialect(head: str, suffix: str, options: ReadOptions) -> dict[str, Any]:
    """The separator that gives a header with known names or, failing that, rows of one width."""
    usual = "\t" if suffix == ".tsv" else ","

    def merit(separator: str) -> tuple[int, int, bool]:
        reader = csv.reader(io.StringIO(head[:_SAMPLED_CHARACTERS]), delimiter=separator)
        csv.field_size_limit(MAX_DOCUMENT)
        rows = list(islice(filter(any, reader), _SAMPLED_ROWS))
        known = max(
            (len(row) for row in rows[:_TITLE_ROWS] if _known_columns(row, options)), default=0
        )
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return known, 0 if known else max(widths.values(), default=0), separator == usual

    separator = max(",\t;|", key=merit)
    # Only a spreadsheet quotes cells; in a plain file of tabs, a quote belongs to the text.
    is_plain = separator == "\t" and _LONE_QUOTE.search(head)
    quoting = csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL
    return {"delimiter": separator, "quoting": quoting, "skipinitialspace": True, "strict": True}


def _records(
    file: File, unit: str, rows: Iterable[Row], options: ReadOptions, separator: str = ""
) -> Iterator[Record]:
    filled = (row for row in rows if any(cell is not None and str(cell).strip() for cell in row[1]))
    sample = list(islice(filled, _SAMPLED_ROWS))
    if not sample:
        return
    header, first = _header(file, [cells for _, cells in sample], options)
    # Empty cells make no fields, but the columns that are read must be there to be found.
    blank = dict.fromkeys(
        _roles(header, options).values() if _known_columns(header, options) else header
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
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        cells, known = (
            [cell for cell in row if cell not in (None, "")],
            _known_columns(row, options),
        )
        if known > 1 or (known and all(map(_is_name, cells))):
            roles, below = _roles(row, options), lengths[wordiest][at + 1 :]
            is_unread = "text" not in roles and roles["title"] not in row[wordiest : wordiest + 1]
            if is_unread and sum(below) > 4 * len(below):
                raise _no_text(file, row)
            return _distinct(row), at + 1
        if len(cells) == width:  # a title row is never so full
            is_terse = lengths[wordiest][at] < min(lengths[wordiest][at + 1 :], default=0)
            if is_terse and all(map(_is_name, cells)):
                return _distinct(row), at + 1
            if not any(_known_columns(later, options) > 1 for later in rows[at + 1 : at + 3]):
                break
    if sum(lengths[wordiest]) < 2 * len(rows) and not options.text_field:
        raise _no_text(file, rows[0])
    names = [f"column{at + 1}" for at in range(width)]
    if not options.text_field:
        names[wordiest] = "text"
        log.info("%s has no header, so its text is taken from column %d.", file.label, wordiest + 1)
    return names, 0


def _no_text(file: File, row: Sequence[Any]) -> NoText:
    return NoText(
        f"{file.label} has no column of text; name one of {list(row)!r:.300} with --text-field."
    )


def _words(cell: object) -> int:
    """In scripts without spaces, two characters count as a word."""
    return len(re.findall(r"[\u2e80-\ud7ff]{1,2}|[^\s\u2e80-\ud7ff]+", as_text(cell)))


def _known_columns(cells: Sequence[Any], options: ReadOptions) -> int:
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
