"""Cutting a long document's text into passages, which follow each other with no overlap."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from dendrosearch.data.passages.furniture import Listings, running_headers
from dendrosearch.data.passages.outline import Outline
from dendrosearch.data.passages.sentences import break_near

# In characters.
LONG = 4000  # a document
SHORTEST, USUAL, LONGEST = 400, 1000, 2000  # a passage, unless a page or a heading ends it
BARE_HEADING = 100  # a section that is no longer stays with the next

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n\s*")


class Kind(IntEnum):
    TEXT = 0
    LISTING = 1  # contents or an index
    HEADER = 2  # a running header or footer


class Cut(NamedTuple):
    start: int
    end: int
    kind: Kind


def may_be_long(text: str, outline: str) -> bool:
    """A quick test, which spares short documents all else."""
    return len(text) > LONG or bool(outline) or "\f" in text


def cut(text: str, outline: Outline) -> list[Cut]:
    """Cut a text into passages without the space around them. A short page of text has none."""
    if len(text) <= LONG and len(outline.pages) < 2 and not outline.is_listing:
        return []
    titles, listings, cuts = {own.start for own in outline.headings}, Listings(text), []
    # Slides often repeat a title.
    headers = [own for own in running_headers(text, outline.pages) if own[0] not in titles]
    starts = {start for start, _ in headers}
    sections = section_starts(text, outline)
    borders = {0, len(text), *outline.pages, *sections, *starts, *(end for _, end in headers)}
    for first, last in pairwise(sorted(own for own in borders if own <= len(text))):
        for start, end in pairwise([first, *_inner_starts(text, first, last), last]):
            passage = text[start:end]
            if not (own := passage.strip()):
                continue
            start += len(passage) - len(passage.lstrip())
            is_listing = outline.is_listing or listings.holds(own, outline.heading_at(start))
            kind = Kind.HEADER if first in starts else Kind.LISTING if is_listing else Kind.TEXT
            cuts.append(Cut(start, start + len(own), kind))
    return cuts


def section_starts(text: str, outline: Outline) -> list[int]:
    starts = [heading.start for heading in outline.headings if heading.start < len(text)]
    spaced = pairwise([-BARE_HEADING - 1, *starts])
    return [start for before, start in spaced if start - before > BARE_HEADING]


def _inner_starts(text: str, start: int, end: int) -> Iterator[int]:
    """Join short paragraphs, and divide long ones between their sentences."""
    for stop in [*(found.end() for found in _BLANK_LINE.finditer(text, start, end)), end]:
        if stop < end and min(stop - start, end - stop) < SHORTEST:
            continue
        count = round((stop - start) / USUAL) if stop - start > LONGEST else 1
        for part in range(1, count):
            yield break_near(text, start + part * (stop - start) // count)
        if (start := stop) < end:
            yield stop
