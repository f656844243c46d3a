"""Workbooks and Parquet files, as rows and records."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import PurePath
from typing import IO, Any

from dendrosearch.base.progress import log
from dendrosearch.data.documents import Document, as_text
from dendrosearch.data.formats.headers import TITLE_ROWS, NoWords, headed_records, known_header
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.libraries import library, parsing
from dendrosearch.data.formats.whole_file import Paragraph, laid_out
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.files import BUFFER_BYTES, File

Sheets = dict[str, Callable[[], Iterator[tuple[int, list[Any]]]]]  # the rows of each, by its name
TableReader = Callable[[Iterator[Record], str], Iterator[Document]]  # given the start of its ids

_UNSAVED_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read_workbook(file: File, options: ReadSettings, as_table: TableReader) -> Iterator[Document]:
    """The rows of each sheet that has text. A workbook of figures alone is one document."""
    with file.open_seekable() as stream:
        sheets = visible_sheets(file, stream)
        chosen = _with_text(sheets, options)
        try:
            for title in chosen:
                unit, rows = f"sheet {title!r}, row", sheets[title]()
                name = file.name if title == chosen[0] else f"{file.name}:{title}"
                yield from as_table(headed_records(file.label, unit, rows, options), name)
        except NoWords:
            yield laid_out(_paragraphs(sheets), PurePath(file.name).stem).document(file.name)
        else:
            if others := [title for title in sheets if title not in chosen]:
                log.info("Passed over these sheets of %s: %s.", file.label, ", ".join(others))


def parquet_records(file: File) -> Iterator[Record]:
    parquet = library("pyarrow.parquet", file.label)
    with file.open_seekable() as stream, parsing("Parquet file"):
        batches = (batch.to_pylist() for batch in parquet.ParquetFile(stream).iter_batches(500))
        yield from (("row", *each) for each in enumerate(chain.from_iterable(batches), 1))


def visible_sheets(file: File, stream: IO[bytes]) -> Sheets:
    """openpyxl streams a workbook of any size. Calamine reads the other kinds, a sheet at once."""
    with parsing("Excel workbook" if file.suffix != ".ods" else "spreadsheet"):
        if zipfile.is_zipfile(stream):
            _check_formulas(file, file.as_zip(stream))
        stream.seek(0)
        if file.suffix in (".xls", ".xlsb", ".ods"):
            calamine = library("python_calamine", file.label)
            book = calamine.CalamineWorkbook.from_filelike(stream)
            shown = calamine.SheetVisibleEnum.Visible
            names = [own.name for own in book.sheets_metadata if own.visible == shown]
            cells = {name: book.get_sheet_by_name(name).to_python(False) for name in names}
            return {name: partial(_rows, cells[name].__iter__) for name in names}
        book = library("openpyxl", file.label).load_workbook(stream, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record them wrongly
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        return {
            own.title: partial(_rows, partial(own.iter_rows, values_only=True)) for own in visible
        }


def _with_text(sheets: Sheets, options: ReadSettings) -> list[str]:
    """The sheets that name a column of text, or else of titles, or else the first with any rows."""
    starts = {name: [row for _, row in islice(rows(), TITLE_ROWS)] for name, rows in sheets.items()}
    known = {name: known_header(start, options)[1] for name, start in starts.items() if start}
    by_role = ([name for name in known if role in known[name]] for role in ("text", "title"))
    return next(filter(None, by_role), list(known)[:1])


def _paragraphs(sheets: Sheets) -> Iterator[Paragraph]:
    for title, rows in sheets.items():
        if text := "\n".join(" ".join(map(as_text, cells)) for _, cells in rows()):
            yield from (Paragraph(title, level=1), Paragraph(text))


def _rows(rows: Callable[[], Iterable[Iterable[Any]]]) -> Iterator[tuple[int, list[Any]]]:
    with parsing("Excel workbook"):
        for number, row in enumerate(rows(), 1):
            cells = list(map(_plain, row))
            if any(cells) or 0 in cells:
                yield number, cells


def _plain(cell: Any) -> Any:
    if isinstance(cell, str):
        return "" if cell.isspace() else cell.replace("_x000D_", "")
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _check_formulas(file: File, book: zipfile.ZipFile) -> None:
    sheets = (book.open(name) for name in book.namelist() if name.startswith("xl/worksheets/sh"))
    if any(_UNSAVED_FORMULA.search(sheet.read(BUFFER_BYTES)) for sheet in sheets):
        finding = "has formulas with no saved value, which are read as empty"
        log.warning("%s %s; saving it in a spreadsheet program fills them in.", file.label, finding)
