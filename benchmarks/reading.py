"""Reading each format: beside the first release if that had it, and else beside its parser."""

import tempfile
import textwrap
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import datasets
from benchmarks.features.formats import COLUMNS, FORMATS, printable
from benchmarks.measuring import Figure, seconds
from benchmarks.release import slowdown, versions
from dendrosearch.data.sources.reader import SourceReader

RECORDS = 10_000

# The reader is no public name, and the release has it elsewhere.
_READER = """
import json, sys, time
try:
    from dendrosearch.data.options import ReadOptions
    from dendrosearch.data.sources.reader import SourceReader
except ImportError:
    from dendrosearch.data.sources import ReadOptions, SourceReader
sys.modules[SourceReader.__module__]._SECONDS_ALONE = 1e9  # so that no other process helps
for line in sys.stdin:
    start = time.perf_counter()
    sum(1 for _ in SourceReader(ReadOptions()).documents(json.loads(line)))
    print(time.perf_counter() - start, flush=True)
"""
_TAGGED = {
    "ris": "TY  - JOUR\nAU  - Li, B.\nAU  - Roy, A.\nTI  - {title}\nAB  - {text}\nPY  - 2020\n"
    "KW  - a\nKW  - b\nDO  - 10.1000/{id}\nER  - \n\n",
    "nbib": "PMID- {id}\nDP  - 2020\nTI  - {title}\nAB  - {text}\nFAU - Li, B\nMH  - a\n\n",
    "bib": "@article{{k{id},\n author = {{Li, B. and Roy, A.}},\n title = {{{title}}},\n"
    " abstract = {{{text}}},\n year = 2020\n}}\n",
}


def _tagged(form: str, path: Path, records: list[dict]) -> None:
    def plain(text: str) -> str:
        words = " ".join(printable(text).translate(dict.fromkeys(b"{}\\@")).split())
        return "\n      ".join(textwrap.wrap(words, 82)) if form == "nbib" else words

    own = ({key: plain(each[key]) for key in COLUMNS} for each in records)
    path.write_text("".join(_TAGGED[form].format(**each) for each in own))


def _repeated(sample: str, start: str, end: str, count: int, path: Path, _: list[dict]) -> None:
    """A real XML file, with its one record many times."""
    text = (datasets.DATA / "samples" / sample).read_text()
    record = text[text.index(start) : text.rindex(end) + len(end)]
    root = "PubmedArticleSet" if "Pubmed" in start else "pmc-articleset"
    path.write_text(f"<{root}>{record * count}</{root}>")


def _copies(sample: str, count: int, path: Path, _: list[dict]) -> None:
    path.mkdir()
    content = (datasets.DATA / "samples" / sample).read_bytes()
    for at in range(count):
        (path / f"{at}{Path(sample).suffix}").write_bytes(content)


def _xls(path: Path, records: list[dict]) -> None:
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Papers")
    for row, record in enumerate([{key: key for key in COLUMNS}, *records]):
        for column, key in enumerate(COLUMNS):
            sheet.write(row, column, printable(record[key]))
    book.save(path)


def _ris(path: Path) -> object:
    import rispy

    return rispy.load(path)


def _medline(path: Path) -> object:
    from Bio import Medline

    with path.open() as file:
        return list(Medline.parse(file))


def _bibtex(path: Path) -> object:
    import bibtexparser

    return bibtexparser.parse_file(str(path))


def _xml(path: Path) -> object:
    from lxml import etree

    return "".join(etree.parse(path).getroot().itertext())


def _zipped_xml(path: Path) -> object:
    from lxml import etree

    with zipfile.ZipFile(path) as archive:
        names = (name for name in archive.namelist() if name.endswith(("ml", ".opf", ".rels")))
        parts = filter(None, map(archive.read, names))
        return ["".join(etree.fromstring(part).itertext()) for part in parts]


def _calamine(path: Path) -> object:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_path(path)
    return [book.get_sheet_by_name(name).to_python() for name in book.sheet_names]


def _rtf(path: Path) -> object:
    from striprtf.striprtf import rtf_to_text

    return rtf_to_text(path.read_text("cp1252"))


NEW_FORMATS = {
    "ris": (partial(_tagged, "ris"), _ris),
    "nbib": (partial(_tagged, "nbib"), _medline),
    "bib": (partial(_tagged, "bib"), _bibtex),
    "pubmed.xml": (
        partial(_repeated, "citations/pubmed.xml", "<PubmedArticle>", "</PubmedArticle>", 500),
        _xml,
    ),
    "jats.xml": (
        partial(_repeated, "citations/article.nxml", "<article ", "</article>", 100),
        _xml,
    ),
    "pptx": (partial(_copies, "office/sample.pptx", 30), _zipped_xml),
    "odt": (partial(_copies, "office/sample.odt", 100), _zipped_xml),
    "epub": (partial(_copies, "office/sample.epub", 100), _zipped_xml),
    "rtf": (partial(_copies, "office/sample.rtf", 20), _rtf),
    "xls": (_xls, _calamine),
    "ods": (partial(_copies, "office/sample.ods", 10), _calamine),
}


def _ours(path: Path) -> int:
    return sum(1 for _ in SourceReader({}).documents(path))


def _theirs(parse, path: Path) -> object:
    return list(map(parse, path.iterdir() if path.is_dir() else [path]))


def _timer(work):
    return lambda path: seconds(partial(work, path), 1)


def figures() -> Iterator[Figure]:
    records = datasets.arxiv()[:RECORDS]
    with tempfile.TemporaryDirectory() as folder, versions() as (ours, release):
        for name, (write, parse) in NEW_FORMATS.items():
            write(path := Path(folder, f"new.{name}"), records)
            timers = [_timer(_ours), _timer(partial(_theirs, parse))]
            yield slowdown(f"time over its parser's, {name}", timers, [path], 7, 1.5)
        with ours.timer(_READER) as now, release.timer(_READER) as before:
            for name, (write, _, fraction) in FORMATS.items():
                write(path := Path(folder, name), records[::fraction])
                title = f"time over the release's, {name.removeprefix('docs.')}"
                yield slowdown(title, [now, before], [str(path)], 7, 1.0)
