"""Making documents of a long one's passages, pages or sections, for `--split`."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import groupby

from dendrosearch.data.documents import Document
from dendrosearch.data.passages.cutting import Kind, cut, section_starts
from dendrosearch.data.passages.outline import Outline

PARENT = "parent"


def parts_of(document: Document, unit: str) -> Iterator[Document]:
    """A document that has no pages or no headings is split into passages, and a short one not."""
    text, outline = document.text, Outline.of(document.outline, document.text)
    cuts = [own for own in cut(text, outline) if own.kind != Kind.HEADER]
    if not cuts:
        yield _with_fields(document, {PARENT: document.id})
        return
    chosen = {"pages": outline.pages, "sections": section_starts(text, outline)}.get(unit)
    borders = chosen if chosen and len(chosen) > 1 else [own.start for own in cuts]
    for number, run in groupby(cuts, lambda own: bisect_right(borders, own.start)):
        members = list(run)
        start, end = members[0].start, members[-1].end
        listed = sum(own.end - own.start for own in members if own.kind == Kind.LISTING)
        part = document._replace(
            id=f"{document.id}:{number}",
            title=outline.heading_at(start) or "",
            text=text[start:end],
            outline=outline.of_part(start, end, 2 * listed > end - start).to_json(),
        )
        own = {PARENT: document.id, "parent_title": document.title, "page": outline.page_at(start)}
        yield _with_fields(part, own)


def _with_fields(document: Document, given: Mapping[str, object]) -> Document:
    """Add some fields. The document's own of those names are kept under others."""
    added = {name: value for name, value in given.items() if value}
    kept = {f"own_{key}" if key in added else key: own for key, own in document.fields.items()}
    return document._replace(fields=kept | added)
