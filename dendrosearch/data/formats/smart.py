"""The SMART layout of the classic test collections: `.I 1`, then sections such as `.T` and `.W`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dendrosearch.base.progress import log
from dendrosearch.data.documents import Document, with_prefix

_START = re.compile(r"\s*\.I[ \t]+\S+\s*\n[ \t]*\.[A-Z][ \t]*\n")
# Lines are found by the line end before them, which is several times as fast as by ^.
_RECORD = re.compile(r"\n[ \t]*\.I[ \t]+(\S+)[ \t]*$", re.MULTILINE)
_SECTION = re.compile(r"\n[ \t]*\.([A-Z])[ \t]*$", re.MULTILINE)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_LINK_TYPES, _CITATION = {"4", "5", "6"}, "5"
_FIELD_NAMES = {
    "A": "author", "B": "published", "C": "categories", "K": "keywords", "N": "note",
    "X": "references",
}  # fmt: skip


def is_smart(text: str) -> bool:
    return _START.match(text) is not None


def smart_documents(text: str) -> Iterator[Document]:
    records = _RECORD.split(f"\n{text}")
    for number, record in zip(records[1::2], records[2::2]):
        unmarked, *marked = _SECTION.split(record)
        parts = defaultdict(list, W=[unmarked])
        for marker, body in zip(marked[::2], marked[1::2]):
            parts[marker].append(body)  # a marker can repeat
        sections = {marker: "\n".join(bodies).strip() for marker, bodies in parts.items()}
        title, body = " ".join(sections.pop("T", "").split()), sections.pop("W")
        fields: dict[str, Any] = {
            _FIELD_NAMES.get(key, key): part for key, part in sections.items()
        }
        if "author" in fields:
            fields["author"] = [
                line.strip() for line in fields["author"].split("\n") if line.strip()
            ]
        # Judgments write as 1 what some collections write as 001.
        yield Document(str(int(number)) if number.isdecimal() else number, title, body, fields)


def kept_apart(files: dict[str, list[Document]]) -> dict[str, list[Document]]:
    """Start each id with its file's name if files share ids, since each counts from 1."""
    ids = [{document.id for document in file} for file in files.values()]
    if len(set().union(*ids)) == sum(map(len, ids)):
        return files
    log.info("The SMART files share record numbers, so each id starts with its file's name.")
    return {name: [with_prefix(f"{name}:", each) for each in own] for name, own in files.items()}


def with_citations(documents: list[Document]) -> list[Document]:
    """Turn `.X` rows of `other type self` into `links`, in files that type their rows that way.

    A citation is listed under both of its documents, so the later one is taken to cite the other.
    """
    rows = {
        d.id: [line.split() for line in d.fields.get("references", "").splitlines()]
        for d in documents
    }
    types = {row[1] if len(row) == 3 else None for held in rows.values() for row in held if row}
    if not types or not types <= _LINK_TYPES:
        return documents
    ages = {
        d.id: (*_year_and_month(d.fields.get("published", "")), n) for n, d in enumerate(documents)
    }
    for document in documents:
        others = dict.fromkeys(row[0] for row in rows[document.id] if row and row[1] == _CITATION)
        document.fields.pop("references", None)
        document.fields["links"] = [
            key for key in others if key in ages and ages[key] < ages[document.id]
        ]
    return documents


def _year_and_month(date: str) -> tuple[int, int]:
    year = re.search(r"\d{4}", date)
    months = (number for number, name in enumerate(_MONTHS) if name in date.lower())
    return int(year[0]) if year else 0, next(months, 0)
