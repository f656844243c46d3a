"""Documents, and the values in their fields."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from dendrosearch.data.sources.text import decode

PathLike = str | os.PathLike[str]
Sources = PathLike | Iterable[PathLike] | Iterable[Any]  # such as dicts

_MAX_DEPTH = 50  # of the lists and objects in a cell

_LINK_NAMES = ("url", "link", "permalink", "href", "page", "source", "abs", "doi")
_PICTURE = re.compile(r"\.(jpe?g|png|gif|webp|svg|avif)([?#]|$)", re.I)
_PICTURE_NAME = re.compile("image|img|photo|picture|thumb|avatar|icon|logo", re.I)
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f\x7f]+", re.I)


class Document(NamedTuple):
    id: str
    title: str
    text: str
    fields: dict[str, Any]  # everything else in the record: kept, but not searched or clustered
    source: str = ""  # the file that it came from, as a path below the source
    added: str = ""  # when its id was first added, in ISO form and UTC
    reading: int = 0  # which of the recorded readings of sources gave it; 0 for none
    vector: bytes = b""  # its own embedding, if it brought one
    # JSON, if its format has them: where each of its "pages" or slides starts in the text, and its
    # "headings", each as a start, a level and its words.
    outline: str = ""

    def stamped(self, added: str, reading: int) -> "Document":
        """Record when and by which reading it came. `_replace` would take twice as long."""
        key, title, text, fields, source, _, _, vector, outline = self
        return Document(key, title, text, fields, source, added, reading, vector, outline)

    @property
    def heading(self) -> str:
        """What to call the document: its title, or failing that its first words."""
        opening = " ".join(self.text[:200].split())
        return self.title or (
            opening if len(opening) <= 80 else opening[:80].rsplit(" ", 1)[0] + " …"
        )

    @property
    def link(self) -> str | None:
        """Where the document is on the web: its DOI, a field that is an address, or else its id."""
        if doi := find_doi(self.fields.get("doi")):
            return f"https://doi.org/{quote(doi, safe='/():;')}"
        addresses = {name: value for name, value in self.fields.items() if is_address(value)}
        if len(addresses) > 1:
            pages = {key: own for key, own in addresses.items() if not _is_picture(key, own)}
            addresses = pages or addresses
        if len(addresses) > 1 and (usual := find_column(addresses, _LINK_NAMES)):
            return str(addresses[usual])
        return next(iter(addresses.values()), self.id if is_address(self.id) else None)


def _is_picture(name: str, address: str) -> bool:
    return bool(_PICTURE_NAME.search(name) or _PICTURE.search(address))


def with_prefix(prefix: str, document: Document) -> Document:
    """Put a prefix before a document's id, and before those of its links and its parent."""
    links = document.fields.get("links")
    changed: dict[str, Any] = {}
    if isinstance(links, list):
        changed["links"] = [f"{prefix}{link}" for link in links]
    if isinstance(parent := document.fields.get("parent"), str) and document.id.startswith(parent):
        changed["parent"] = prefix + parent
    return document._replace(id=prefix + document.id, fields=document.fields | changed)


def is_address(value: object) -> bool:
    """Whether a value is an http or https address. A link to any other could run a script."""
    return isinstance(value, str) and _ADDRESS.fullmatch(value) is not None


def find_doi(value: object) -> str | None:
    found = _DOI.search(value) if isinstance(value, str) else None
    return found[0].rstrip(".,;") if found else None


def find_column(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """Find the column with the earliest of `names`, however it is capitalised or punctuated."""
    loose = _by_plain_name(exact := tuple(columns))
    for name in names:
        if (plain := _plain(name)) in loose:
            return name if name in exact else loose[plain]
    return None


@lru_cache(32)  # the same columns are searched for each role in turn
def _by_plain_name(columns: tuple[str, ...]) -> dict[str, str]:
    return {_plain(column): column for column in sorted(columns, key=str, reverse=True)}


def as_text(value: object, depth: int = 0) -> str:
    """Turn a cell into text. Tables turn the id 1 into 1.0 and an empty cell into NaN."""
    if isinstance(value, str):
        return value
    if type(value) is int:  # common, and spared the slower tests
        return str(value)
    if value is None or (isinstance(value, Real) and value != value):
        return ""
    if isinstance(value, bytes):
        return decode(value)
    if isinstance(value, datetime):  # a spreadsheet's dates are all midnights
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, Mapping | list | tuple | np.ndarray):
        if depth == _MAX_DEPTH:
            return ""
        members = value.values() if isinstance(value, Mapping) else value
        return "\n".join(as_text(member, depth + 1) for member in members)
    return str(value)


def is_row_id(key: str) -> bool:
    """Whether an id is a row's number, which passes to the next row when one is deleted."""
    return re.fullmatch(r".*:\d+", key) is not None


def as_id(text: str) -> str:
    """Escape what is not Unicode, such as an old file name's bytes, so that ids stay distinct."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


@lru_cache(10_000)
def _plain(name: object) -> str:
    return "".join(filter(str.isalnum, str(name).casefold()))
