"""Tables of documents: Excel and Parquet."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from dendrosearch.base.progress import log
from dendrosearch.data.files import File
from dendrosearch.data.formats.extras import library, parsing
from dendrosearch.data.formats.headers import TITLE_ROWS, Row, headed_records, known_columns
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.records import ReadOptions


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
                known_columns(cells, options) for _, cells in islice(_sheet_rows(sheet), TITLE_ROWS)
            )
        ]
        for sheet in usable or sheets[:1]:
            name = f"{file.name}:{sheet.title}" if usable and sheet is not usable[0] else file.name
            yield (
                name,
                headed_records(file, f"sheet {sheet.title!r}, row", _sheet_rows(sheet), options),
            )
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
