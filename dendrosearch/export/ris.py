"""Documents as RIS records, which reference managers import."""

from collections.abc import Iterator

from dendrosearch.data.citations import JOURNAL, YEAR_IN
from dendrosearch.data.documents import Document, as_text, find_column

_TAGS = {
    "AU": ("authors", "author"),
    "PY": ("year", "publication year", "publication date", "date"),
    "T2": JOURNAL,
    "VL": ("volume",),
    "IS": ("issue",),
    "SP": ("pages", "start page"),
    "DO": ("doi",),
    "KW": ("keywords",),
}


def ris_record(document: Document, note: str) -> str:
    lines = (f"{tag}  - {text}\r\n" for tag, own in _values(document, note) if (text := _line(own)))
    return "".join(lines) + "ER  - \r\n\r\n"


def _values(document: Document, note: str) -> Iterator[tuple[str, object]]:
    yield from (("TY", "JOUR"), ("ID", document.id), ("TI", document.heading))
    for tag, names in _TAGS.items():
        held = document.fields.get(find_column(document.fields, names) or "")
        if tag == "PY":
            held = YEAR_IN.findall(as_text(held))[:1]
        yield from ((tag, value) for value in (held if isinstance(held, list) else [held]))
    yield from (("AB", document.text), ("UR", document.link), ("N1", note))


def _line(value: object) -> str:
    """Put a value on one line, so that none of it can be taken for a tag."""
    return " ".join(as_text(value).split())
