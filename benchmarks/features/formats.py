"""Records in each input format, and the barest way to read them back with the usual library."""

import csv
import gzip
import html
import json
import re
import zipfile
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

COLUMNS = ("id", "title", "text")


class Format(NamedTuple):
    write: Callable
    read: Callable
    fraction: int = 1  # one in how many records it gets, where writing them all would be slow


def write_json_lines(path, records, opener=open):
    with opener(path, "wt") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _read_json_lines(path, opener=open):
    with opener(path, "rb") as file:
        yield from map(json.loads, file)


def _write_csv(path, records):
    with path.open("w", newline="", errors="replace") as file:
        csv.writer(file).writerows([COLUMNS, *(map(record.get, COLUMNS) for record in records)])


def _read_csv(path):
    with path.open(newline="") as file:
        yield from csv.DictReader(file)


def _write_excel(path, records):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [COLUMNS, *([printable(record[key]) for key in COLUMNS] for record in records)]:
        sheet.append(row)
    book.save(path)


def _read_excel(path):
    import openpyxl

    rows = openpyxl.load_workbook(path, read_only=True).active.iter_rows(2, values_only=True)
    return (dict(zip(COLUMNS, map(str, row))) for row in rows)


def _write_parquet(path, records):
    from pyarrow import Table, parquet

    clean = [record | {"text": printable(record["text"])} for record in records]
    parquet.write_table(Table.from_pylist(clean), path)


def _read_parquet(path):
    from pyarrow import parquet

    return parquet.read_table(path).to_pylist()


def _write_zip(path, records):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for at, record in enumerate(records):
            archive.writestr(f"{at}.txt", printable(record["text"]))


def _read_zip(path):
    with zipfile.ZipFile(path) as archive:
        yield from (_untitled(name, archive.read(name).decode()) for name in archive.namelist())


def _read_mbox(path):
    import mailbox

    return (_untitled(key, mail.get_payload()) for key, mail in mailbox.mbox(path).iteritems())


def _in_one_file(template, escape=str):
    def write(path, records):
        path.write_text("".join(_filled(template, record, escape) for record in records))

    return write


def _by_pattern(pattern):
    return lambda path: (m.groupdict() for m in re.finditer(pattern, path.read_text(), re.DOTALL))


def _in_folder(suffix, write_file, read_file, fraction=1):
    def write(path, records):
        path.mkdir()
        for at, record in enumerate(records):
            write_file(path / f"{at}{suffix}", record)

    return Format(
        write, lambda path: (_untitled(file, read_file(file)) for file in path.iterdir()), fraction
    )


def _as_text(template, escape=str):
    return lambda file, record: file.write_text(_filled(template, record, escape))


def _read_html(file):
    from lxml import html

    return html.fromstring(file.read_bytes()).text_content()


def _read_markdown(file):
    return re.sub("<[^>]*>", " ", _markdown_parser().render(file.read_text()))


@cache
def _markdown_parser():
    from markdown_it import MarkdownIt

    return MarkdownIt()


def _write_pdf(file, record):
    from fpdf import FPDF

    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("helvetica")
    pdf.multi_cell(0, 5, printable(record["text"]))
    pdf.output(file)


def _read_pdf(file):
    from pypdfium2 import PdfDocument

    with PdfDocument(file) as pdf:
        return "\n".join(page.get_textpage().get_text_bounded() for page in pdf)


def _write_word(file, record):
    import docx

    document = docx.Document()
    for paragraph in printable(record["text"]).split("\n\n"):
        document.add_paragraph(paragraph)
    document.save(file)


def _read_word(file):
    import docx

    return "\n".join(paragraph.text for paragraph in docx.Document(file).paragraphs)


def _filled(template, record, escape):
    return template.format(**{key: escape(printable(record[key])) for key in COLUMNS})


def printable(text):
    return re.sub(r"[^\n -~]", " ", text).lstrip("=")


def _untitled(key, text):
    return {"id": str(key), "title": "", "text": text}


_TREC = "<DOC>\n<DOCNO>{id}</DOCNO>\n<TITLE>{title}</TITLE>\n<TEXT>{text}</TEXT>\n</DOC>\n"
_SMART = ".I {id}\n.T\n{title}\n.W\n{text}\n"
_MAIL = "From a@example.org Mon Jan  1 00:00:00 2024\nFrom: a@example.org\nSubject: {title}\n\n"
_HTML = "<html><head><title>{title}</title></head><body><p>{text}</p></body></html>"

FORMATS = {
    "docs.jsonl": Format(write_json_lines, _read_json_lines),
    "docs.jsonl.gz": Format(
        lambda path, records: write_json_lines(path, records, gzip.open),
        lambda path: _read_json_lines(path, gzip.open),
    ),
    "docs.json": Format(
        lambda path, records: path.write_text(json.dumps(records)),
        lambda path: json.loads(path.read_bytes()),
    ),
    "docs.csv": Format(_write_csv, _read_csv),
    "docs.xlsx": Format(_write_excel, _read_excel),
    "docs.parquet": Format(_write_parquet, _read_parquet),
    "docs.trec": Format(
        _in_one_file(_TREC, html.escape),
        _by_pattern("<DOCNO>(?P<id>.*?)<.*?<TITLE>(?P<title>.*?)<.*?<TEXT>(?P<text>.*?)<"),
    ),
    "docs.smart": Format(
        _in_one_file(_SMART),
        _by_pattern(r"\.I (?P<id>\S+)\n\.T\n(?P<title>.*?)\n\.W(?P<text>.*?)(?=\n\.I |\Z)"),
    ),
    "docs.mbox": Format(_in_one_file(_MAIL + "{text}\n\n"), _read_mbox),
    "docs.zip": Format(_write_zip, _read_zip),
    "text": _in_folder(".txt", _as_text("{text}"), lambda file: file.read_text()),
    "html": _in_folder(".html", _as_text(_HTML, html.escape), _read_html),
    "markdown": _in_folder(".md", _as_text("# {title}\n\n{text}"), _read_markdown, 4),
    "pdf": _in_folder(".pdf", _write_pdf, _read_pdf, 20),
    "word": _in_folder(".docx", _write_word, _read_word, 40),
}
