"""Rows of values as CSV, Excel, Parquet or a DataFrame."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError, check_choice, counted, extra_needed
from dendrosearch.base.frames import data_frame
from dendrosearch.base.progress import log
from dendrosearch.data.documents import PathLike, as_text
from dendrosearch.export.formats import csv_lines
from dendrosearch.export.saving import save_chunks

MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
EXCEL_ROWS, EXCEL_CELL, EXCEL_DIGITS = 1_048_576, 32_767, 15
_ROWS_PER_CHUNK = 500


@dataclass(frozen=True)
class Table:
    """A header, and rows that may be streamed, in which case they can be read only once."""

    header: list[str]
    rows: Iterable[Sequence[Any]]
    # By column, what turns text into its true type. CSV keeps it as it was typed.
    readers: Mapping[int, Callable[[Any], Any]] = field(default_factory=dict)

    def to_frame(self) -> Any:
        return data_frame(self.header, self._typed_rows())

    def csv_lines(self) -> Iterator[str]:
        return csv_lines(self.header, (map(_flat, row) for row in self.rows))

    def chunks(self, form: str) -> Iterator[bytes]:
        """Write the table as a file. Only CSV is streamed, and any error comes before the first."""
        check_choice("format", form, MEDIA_TYPES)
        if form == "csv":
            # Without a byte order mark, Excel would not read it as UTF-8.
            return encoded_chunks(chain("\ufeff", self.csv_lines()))
        (self._write_excel if form == "xlsx" else self._write_parquet)(file := BytesIO())
        return iter([file.getvalue()])

    def save(self, path: PathLike, form: str | None = None) -> None:
        """Write a file, by default in the format that its suffix names."""
        save_chunks(path, self.chunks(form or Path(path).suffix.lower().lstrip(".")))

    def _typed_rows(self) -> Iterator[list[Any]]:
        for row in map(list, self.rows):
            for column, read in self.readers.items():
                row[column] = read(row[column])
            yield row

    def _write_excel(self, file: BytesIO) -> None:
        book, cells = _library("openpyxl").Workbook(write_only=True), _library("openpyxl.cell.cell")
        sheet, cut = book.create_sheet("Documents"), 0
        sheet.freeze_panes = "A2"

        def cell(value: Any) -> Any:
            nonlocal cut
            if value is None or (isinstance(value, int | float) and abs(value) < 10**EXCEL_DIGITS):
                return value
            text = cells.ILLEGAL_CHARACTERS_RE.sub(" ", as_text(_flat(value)))
            cut += len(text) > EXCEL_CELL
            text = text if len(text) <= EXCEL_CELL else text[: EXCEL_CELL - 1] + "…"
            if not text.startswith(("=", "#")):  # a plain value is written in half the time
                return text
            made = cells.WriteOnlyCell(sheet, text)
            made.data_type = "s"  # or it would be a formula or an error
            return made

        for number, row in enumerate(chain([self.header], self._typed_rows())):
            if number == EXCEL_ROWS:
                raise InputError(f"Excel holds at most {EXCEL_ROWS:,} rows; use CSV or Parquet.")
            sheet.append(list(map(cell, row)))
        sheet.auto_filter.ref = f"A1:{cells.get_column_letter(len(self.header))}{number + 1}"
        book.save(file)
        if cut:
            log.warning(
                "Excel's limit cut %s short; CSV and Parquet hold all.", counted(cut, "text")
            )

    def _write_parquet(self, file: BytesIO) -> None:
        arrow, parquet = _library("pyarrow"), _library("pyarrow.parquet")

        def column(values: Sequence[Any]) -> Any:
            try:
                if not any(isinstance(value, dict) for value in values):
                    return arrow.array(values)
            except (arrow.ArrowException, OverflowError):  # its values are of several types
                pass
            return arrow.array([None if own is None else as_text(_flat(own)) for own in values])

        columns = list(zip(*self._typed_rows())) or [()] * len(self.header)
        parquet.write_table(arrow.table(list(map(column, columns)), self.header), file)


def encoded_chunks(pieces: Iterator[str]) -> Iterator[bytes]:
    while chunk := "".join(islice(pieces, _ROWS_PER_CHUNK)):
        yield chunk.encode(errors="replace")


def _flat(value: Any) -> Any:
    """Make a list or a record fit in one cell."""
    if type(value) is str:  # as nearly all are
        return value
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "; ".join(as_text(_flat(own)) for own in value) if isinstance(value, list) else value


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"Writing Excel or Parquet {extra_needed('formats')}") from None
