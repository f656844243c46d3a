"""Workbooks and Parquet files, as rows and records."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, chain, islice, pairwise
from pathlib import PurePath
from typing import IO, Any

from dendrosearch.base.progress import log
from dendrosearch.data.documents import Document, as_text
from dendrosearch.data.formats.headers import TITLE_ROWS, headed_records, known_header
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.libraries import library, parsing
from dendrosearch.data.formats.surveys import is_survey
from dendrosearch.data.formats.whole_file import Paragraph, laid_out
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.files import BUFFER_BYTES, File
from dendrosearch.data.sources.pieces import Piece
from dendrosearch.data.sources.records import NoWords, RecordReader

_UNSAVED_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read_workbook(file: File, reader: RecordReader) -> Iterator[Document]:
    """Read the rows of each sheet of documents. A workbook of figures alone is one document."""
    with file.open_seekable() as stream:
        sheets, read = visible_sheets(file, stream), list[str]()
        tops = {name: islice(rows_of(sheet), TITLE_ROWS) for name, sheet in sheets.items()}
        starts = {name: rows for name in tops if (rows := [cells for _, cells in tops[name]])}
        for title in _with_documents(starts, reader.options) if len(starts) > 1 else starts:
            unit, name = f"sheet {title!r}, row", f"{file.name}:{title}" if read else file.name
            records = headed_records(file.label, unit, rows_of(sheets[title]), reader.options)
            with suppress(NoWords):
                yield from reader.documents(records, name, file.label)
                read.append(title)
        if starts and not read:
            yield workbook_document(file.name, sheets)
        elif others := [title for title in starts if title not in read]:
            log.warning("Passed over these sheets of %s: %s.", file.label, ", ".join(others))


def parquet_records(file: File, piece: Piece | None = None) -> Iterator[Record]:
    parquet = library("pyarrow.parquet", file.label)
    with file.open_seekable() as stream, parsing("Parquet file"):
        table = parquet.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
        whole = [(0, table.metadata.num_rows)]
        spans = [(0, piece.head.offset), (piece.start.offset, piece.stop)] if piece else whole
        rows = chain.from_iterable(rows for span in spans for rows in _parquet_rows(table, *span))
        yield from (("row", *each) for each in enumerate(rows, 1))


def _parquet_rows(table: Any, start: int, stop: int) -> Iterator[list[Any]]:
    """Read a range of rows in batches, from only the groups that hold them."""
    sizes = [table.metadata.row_group(at).num_rows for at in range(table.num_row_groups)]
    for group, (first, end) in enumerate(pairwise(accumulate(sizes, initial=0))):
        for batch in table.iter_batches(500, [group]) if max(start, first) < min(stop, end) else ():
            yield batch[max(0, start - first) : stop - first].to_pylist()
            if (first := first + len(batch)) >= stop:
                return


def visible_sheets(file: File, stream: IO[bytes]) -> dict[str, Any]:
    """Open a workbook. openpyxl streams .xlsx of any size, and Calamine reads the other kinds."""
    with parsing("Excel workbook" if file.suffix != ".ods" else "spreadsheet"):
        if zipfile.is_zipfile(stream):
            parts = file.as_zip(stream)
            sheets = (parts.open(own) for own in parts.namelist() if "xl/worksheets/sh" in own)
            if any(_UNSAVED_FORMULA.search(sheet.read(BUFFER_BYTES)) for sheet in sheets):
                finding = "has formulas with no saved value, which are read as empty"
                log.warning("%s %s; save it in Excel to fill them in.", file.label, finding)
        stream.seek(0)
        if file.suffix in (".xls", ".xlsb", ".ods"):
            calamine = library("python_calamine", file.label)
            book = calamine.CalamineWorkbook.from_filelike(stream)
            shown = calamine.SheetVisibleEnum.Visible
            names = [own.name for own in book.sheets_metadata if own.visible == shown]
            return {name: book.get_sheet_by_name(name).to_python(False) for name in names}
        book = library("openpyxl", file.label).load_workbook(stream, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record them wrongly
        return {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _with_documents(starts: dict[str, Any], options: ReadSettings) -> list[str]:
    """Choose by their first rows the sheets with titles, text or answers, or else the likeliest."""
    headers = {name: known_header(rows, options) for name, rows in starts.items()}
    columns = {cell for name, (top, _) in headers.items() for cell in starts[name][top] if cell}
    ranks = {}
    for name, (top, known) in headers.items():
        header, *rows = starts[name][top:]
        is_codebook = 2 * sum(row[0] in columns for row in rows) > len(rows)
        is_table = len(rows) > 2 or sum(map(bool, header)) > 1  # and no mere note
        has_title = any(title.lower() != "name" for title in known.get("title", ()))
        has_text = "text" in known or has_title or is_survey(header)
        ranks[name] = not is_codebook, is_table, has_text, bool(known)
    best = [name for name in ranks if all(ranks[name][:3])]
    return best or sorted(ranks, key=ranks.__getitem__, reverse=True)[:1]


def workbook_document(name: str, sheets: dict[str, Any]) -> Document:
    paragraphs: list[Paragraph] = []
    for title, sheet in sheets.items():
        if text := "\n".join(" ".join(map(as_text, cells)) for _, cells in rows_of(sheet)):
            paragraphs += Paragraph(title, level=1), Paragraph(text)
    return laid_out(paragraphs, PurePath(name).stem).document(name)


def rows_of(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    with parsing("Excel workbook"):
        for number, row in enumerate(sheet if isinstance(sheet, list) else sheet.values, 1):
            if any(cells := list(map(_plain, row))) or 0 in cells:
                yield number, cells


def _plain(cell: Any) -> Any:
    if isinstance(cell, str):
        return "" if cell.isspace() else cell.replace("_x000D_", "")
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
