"""CSV and TSV files of documents."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from dendrosearch.data.files import File
from dendrosearch.data.formats.headers import (
    SAMPLED_ROWS,
    TITLE_ROWS,
    Row,
    headed_records,
    known_columns,
)
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.limits import MAX_DOCUMENT, BadRecord
from dendrosearch.data.records import ReadOptions

_SAMPLED_CHARACTERS = 200_000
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

    return chain(headed_records(file, "line", rows(), options, dialect["delimiter"]), broken)


def has_known_header(head: str, options: ReadOptions) -> bool:
    return any(
        known_columns(re.split("[\t,;]", line), options) > 1 for line in head.split("\n", 1)[:1]
    )


def quoting_of(text: str, separator: str, lone_quote: re.Pattern[str] = _LONE_QUOTE) -> Any:
    """Only a spreadsheet quotes cells; in a plain file of tabs, a quote belongs to the text."""
    return csv.QUOTE_NONE if separator == "\t" and lone_quote.search(text) else csv.QUOTE_MINIMAL


def _dialect(head: str, suffix: str, options: ReadOptions) -> dict[str, Any]:
    """The separator that gives a header with known names or, failing that, rows of one width."""
    usual = "\t" if suffix == ".tsv" else ","

    def merit(separator: str) -> tuple[int, int, bool]:
        reader = csv.reader(io.StringIO(head[:_SAMPLED_CHARACTERS]), delimiter=separator)
        csv.field_size_limit(MAX_DOCUMENT)
        rows = list(islice(filter(any, reader), SAMPLED_ROWS))
        known = max(
            (len(row) for row in rows[:TITLE_ROWS] if known_columns(row, options)), default=0
        )
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return known, 0 if known else max(widths.values(), default=0), separator == usual

    separator = max(",\t;|", key=merit)
    quoting = quoting_of(head, separator)
    return {"delimiter": separator, "quoting": quoting, "skipinitialspace": True, "strict": True}
