"""Exports of literature databases and reference managers: RIS, MEDLINE, BibTeX and their like.

Each gives records with the usual names of columns, which `citations` then brings to one shape.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from dendrosearch.data.formats.bibtex import bibtex_records, is_bibtex
from dendrosearch.data.formats.embase import embase_records, is_embase
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.records import NoText
from dendrosearch.data.sources.text import Text, split_before

_LISTS = ("authors", "keywords")
_MEDLINE_TAG = re.compile(r"\n(?=[A-Z ]{4}- )([A-Z]+) *- ")


class Tagged(NamedTuple):
    """A format in which each field is a line that starts with a tag."""

    start: re.Pattern[str]  # of a record
    tag: re.Pattern[str]
    end: str  # the tag that closes a record, if there is one
    names: dict[str, str]  # each field's tags, the surest first
    listed_by_line: str = ""  # the tags whose further lines are further members, not more words


TAGGED = {
    "ris": Tagged(
        re.compile(r"\nTY  ?- "),
        re.compile(r"\n([A-Z][A-Z0-9])  ?-(?: |(?=\n|$))"),
        "ER",
        {"title": "TI T1 CT BT", "abstract": "AB N2", "authors": "AU A1", "year": "PY Y1 DA",
         "keywords": "KW", "doi": "DO L3", "journal": "JF T2 JO JA J2", "url": "UR", "type": "TY",
         "volume": "VL", "issue": "IS", "language": "LA", "notes": "N1", "label": "LB"},
        "KW AU",
    ),
    "medline": Tagged(
        re.compile(r"\nPMID- "),
        _MEDLINE_TAG,
        "",
        {"pmid": "PMID", "title": "TI BTI", "abstract": "AB OAB", "authors": "FAU AU CN",
         "year": "DP", "keywords": "OT MH", "doi": "LID AID", "journal": "JT TA", "type": "PT",
         "volume": "VI", "issue": "IP", "language": "LA"},
    ),
    "eric": Tagged(
        re.compile(r"\nOWN - ERIC"),
        _MEDLINE_TAG,
        "",
        {"id": "OID", "title": "TI", "abstract": "AB", "authors": "AU", "year": "DP",
         "keywords": "OT", "doi": "LID AID", "journal": "JT", "type": "PT", "language": "LA"},
    ),
    "cochrane": Tagged(
        re.compile(r"\nRecord #\d+ of \d+"),
        re.compile(r"\n([A-Z]{2,3}):(?: |(?=\n|$))"),
        "",
        {"id": "ID", "title": "TI", "abstract": "AB", "authors": "AU", "year": "YR",
         "keywords": "KY", "doi": "DOI", "journal": "SO", "url": "US", "type": "PT"},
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

_ANY_START = re.compile("|".join(tagged.start.pattern for tagged in TAGGED.values()))


def literature_format(head: str) -> str | None:
    """Name the kind of export that a file starts like. Some open with lines about the search."""
    opening = f"\n{head[:1000]}"
    for form, tagged in TAGGED.items() if _ANY_START.search(opening) else ():
        start = tagged.start.search(opening)
        if start and tagged.tag.match(opening, opening.find("\n", start.end())):
            return form
    return "bibtex" if is_bibtex(head) else "embase" if is_embase(head) else None


def literature_records(form: str, file: File, text: Text) -> Iterator[Record]:
    form = literature_format(text.head) or form  # Web of Science, for one, saves its own as .ris
    if form == "bibtex":
        records = bibtex_records(file.name, file.label, "".join(text.chunks()))
    elif form == "embase":
        records = embase_records(text.chunks())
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
            if name == "doi":  # its tags hold other ids and links too
                values = [value for value in values if "10." in value]
            if values:
                record[name] = "; ".join(values) + ";" if name in _LISTS else " ".join(values)
        yield "record", number, record
