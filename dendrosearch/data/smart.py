"""The SMART layout of the classic test collections: `.I 1`, then sections such as `.T` and `.W`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from dendrosearch.data.documents import Document

_START = re.compile(r"\s*\.I[ \t]+\S+\s*\n[ \t]*\.[A-Z][ \t]*\n")
_RECORD = re.compile(r"^[ \t]*\.I[ \t]+(\S+)[ \t]*$", re.MULTILINE)
_SECTION = re.compile(r"^[ \t]*\.([A-Z])[ \t]*$", re.MULTILINE)
_FIELD_NAMES = {
    "A": "author", "B": "published", "C": "categories", "K": "keywords", "N": "note",
    "X": "references",
}  # fmt: skip


def is_smart(text: str) -> bool:
    return _START.match(text) is not None


def smart_documents(text: str) -> Iterator[Document]:
    records = _RECORD.split(text)
    for number, record in zip(records[1::2], records[2::2]):
        unmarked, *marked = _SECTION.split(record)
        parts = defaultdict(list, W=[unmarked])
        for marker, body in zip(marked[::2], marked[1::2]):
            parts[marker].append(body)  # a marker can repeat
        sections = {marker: "".join(bodies).strip() for marker, bodies in parts.items()}
        title, body = " ".join(sections.pop("T", "").split()), sections.pop("W")
        fields = {_FIELD_NAMES.get(marker, marker): value for marker, value in sections.items()}
        # Judgments write as 1 what some collections write as 001.
        yield Document(str(int(number)) if number.isdecimal() else number, title, body, fields)
