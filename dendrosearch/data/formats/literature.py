"""Exports of literature databases and reference managers: RIS, MEDLINE, BibTeX and their like.

Each gives records with the usual names of columns, which `citations` then brings to one shape.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.libraries import library, parsing
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.records import NoText
from dendrosearch.data.sources.text import Text, split_before

_LISTS = ("authors", "keywords")


class Tagged(NamedTuple):
    """A format in which each field is a line that starts with a tag."""

    start: re.Pattern[str]  # of a record
    tag: re.Pattern[str]
    end: str  # the tag that closes a record, if there is one
    names: dict[str, str]  # each field's tags, the surest first
    listed_by_line: str = ""  # the tags whose further lines are further members, not more words

    def starts(self, head: str) -> bool:
        """Some exports open with a few lines about the search."""
        start = self.start.search(head := f"\n{head[:1000]}")
        return bool(start and self.tag.match(head, head.find("\n", start.end())))


TAGGED = {
    "ris": Tagged(
        re.compile(r"\nTY  ?- "),
        re.compile(r"\n([A-Z][A-Z0-9])  ?-(?: |(?=\n|$))"),
        "ER",
        {"title": "TI T1 CT BT", "abstract": "AB N2", "authors": "AU A1", "year": "PY Y1 DA",
         "keywords": "KW", "doi": "DO", "journal": "JF T2 JO JA J2", "url": "UR", "type": "TY",
         "volume": "VL", "issue": "IS", "language": "LA", "notes": "N1", "label": "LB"},
        "KW AU",
    ),
    "medline": Tagged(
        re.compile(r"\nPMID- "),
        re.compile(r"\n(?=[A-Z ]{4}- )([A-Z]+) *- "),
        "",
        {"pmid": "PMID", "title": "TI BTI", "abstract": "AB OAB", "authors": "FAU AU CN",
         "year": "DP", "keywords": "OT MH", "doi": "LID AID", "journal": "JT TA", "type": "PT",
         "volume": "VI", "issue": "IP", "language": "LA"},
    ),
    "wos": Tagged(
        re.compile(r"\nPT [A-Z] *(?=\n)"),
        re.compile(r"\n([A-Z][A-Z0-9])(?: |(?=\n|$))"),
        "ER",
        {"title": "TI", "abstract": "AB", "authors": "AF AU", "year": "PY EA", "keywords": "DE ID",
         "doi": "DI", "journal": "SO", "type": "DT", "volume": "VL", "issue": "IS",
         "language": "LA", "cited_by": "TC", "accession": "UT"},
        "AF AU",
    ),
    "endnote": Tagged(
        re.compile(r"\n%0 "),
        re.compile(r"\n%(\S) "),
        "",
        {"title": "T", "abstract": "X", "authors": "A", "year": "D", "keywords": "K", "doi": "R",
         "journal": "J", "url": "U", "type": "0", "volume": "V", "issue": "N", "language": "G"},
        "K",
    ),
}  # fmt: skip

_BIBTEX_START = re.compile(r"\s*[@%]|\w+\nEXPORT")
_BIBTEX = re.compile(r"(?m)^\s*@[A-Za-z]+\s*[{(][^\s,=]*,\s*[\w-]+\s*=")


def _starts_bibtex(head: str) -> bool:
    return bool(_BIBTEX_START.match(head) and _BIBTEX.search(head, 0, 20_000))


STARTS = {form: tagged.starts for form, tagged in TAGGED.items()} | {"bibtex": _starts_bibtex}


def literature_records(form: str, file: File, text: Text) -> Iterator[Record]:
    # Web of Science, for one, saves its own format as .ris.
    form = next((own for own, starts in STARTS.items() if starts(text.head)), form)
    if form == "bibtex":
        records = _bibtex_records(file, "".join(text.chunks()))
    else:
        records = _tagged_records(TAGGED[form], text.chunks())
    if (first := next(records, None)) is None:
        raise NoText(f"Cannot read {file.label}: no {form.upper()} records were found in it.")
    return chain([first], records)


def _tagged_records(tagged: Tagged, chunks: Iterator[str]) -> Iterator[Record]:
    names = {name: tags.split() for name, tags in tagged.names.items()}
    wanted, by_line = {tagged.end, *chain(*names.values())}, tagged.listed_by_line.split()
    # Each line is found by the line end before it. Files that were joined keep their marks.
    lines = ("\n" + chunk.removesuffix("\n").replace("\ufeff", "") for chunk in chunks if chunk)
    lines = (chunk.replace("\xa0", " ") for chunk in lines)
    for number, piece in enumerate(islice(split_before(tagged.start, lines), 1, None), 1):
        held: dict[str, list[str]] = {}
        parts = iter(tagged.tag.split(piece)[1:])
        for tag, value in zip(parts, parts):
            if tag not in wanted:
                continue
            own = held.setdefault(tag, [])
            if "\n" in value:
                members = filter(None, map(str.strip, value.split("\n")))
                own += members if tag in by_line else [" ".join(members)]
            elif value:
                own.append(value.strip())
        if tagged.end and tagged.end not in held:
            problem = BadRecord(f"it has no {tagged.end} line, so the file seems to be cut short")
            yield "record", number, problem
            continue
        record: dict[str, Any] = {"title": "", "abstract": ""}
        for name, tags in names.items():
            values: list[str] = []
            for tag in tags:
                # Keywords and a DOI may be under any of their tags. Other tags say the same thing.
                if tag in held and (not values or name in ("keywords", "doi")):
                    values += held[tag]
            if values:
                record[name] = "; ".join(values) + ";" if name in _LISTS else " ".join(values)
        yield "record", number, record


def _bibtex_records(file: File, text: str) -> Iterator[Record]:
    """A key is only its file's own, so the id has the file's name too."""
    bibtexparser = library("bibtexparser", file.label)
    with parsing("BibTeX file"):
        blocks = bibtexparser.parse_string(text).blocks
    for block in blocks:
        entry = block
        while hasattr(entry, "ignore_error_block"):  # it repeats a key or a field
            entry = entry.ignore_error_block
        if entry is None:
            yield "line", block.start_line + 1, BadRecord("its braces or quotes are not closed")
        elif hasattr(entry, "entry_type"):
            fields = {
                field.key.lower(): _without_latex(field.key.lower(), str(field.value))
                for field in entry.fields
            }
            fields["authors"] = "; ".join(re.split(r"\s+and\s+", fields.pop("author", "")))
            own = {"id": f"{file.name}:{entry.key}", "key": entry.key, "type": entry.entry_type}
            yield "line", block.start_line + 1, {"title": "", "abstract": ""} | fields | own


def _without_latex(field: str, text: str) -> str:
    if field in ("url", "doi", "file"):
        return text.strip('{}"').replace("\\_", "_")
    if "\\" in text:
        with suppress(Exception):  # it fails in many ways, and the words are then still there
            text = _latex().latex_to_text(re.sub(r"(?<!\\)[%&]", r"\\\g<0>", text))
    return " ".join(text.replace("{", "").replace("}", "").replace("~", " ").split())


@cache
def _latex() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()
