"""The stretch of a long document that its page shows, and the ways on from there."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from dendrosearch.data.passages.cutting import LONGEST
from dendrosearch.data.passages.outline import Heading, Outline, link_to_page
from dendrosearch.retrieval.answers import Context

SHOWN = 30_000  # characters at a time
APART = 300  # matches that are closer are one stop
MOST_HEADINGS = 150  # with more, the outline has only the top ones and those nearby
_BLANKS = ("\n\n", "\n", " ")


class Block(NamedTuple):
    start: int
    text: str
    highlights: list[tuple[int, int]]
    page: int | None  # if one starts here


@dataclass(frozen=True)
class Reading:
    document: Context
    wanted: int | None  # a position in the text; by default that of the best match

    @cached_property
    def at(self) -> int:
        """That position, or a match soon after it, since a link to a passage has only its start."""
        if self.wanted is None:
            return self.document.passage or 0
        at, marks = (
            min(max(self.wanted, 0), max(len(self.document.text) - 1, 0)),
            self.document.highlights,
        )
        following = [start for start, _ in marks[bisect_left(marks, (at,)) :][:1]]
        is_near = following and following[0] < min(at + LONGEST, self._span_at(at)[1])
        return following[0] if is_near else at

    @cached_property
    def span(self) -> tuple[int, int]:
        return self._span_at(self.at)

    def _span_at(self, position: int) -> tuple[int, int]:
        text = self.document.text
        count = max(1, round(len(text) / SHOWN))

        def border(number: int) -> int:
            """Stretches part at the end of a paragraph, or else of a line or a word."""
            at = number * len(text) // count
            ends = (text.find(blank, at, at + SHOWN // 5) + 1 for blank in _BLANKS)
            return next(filter(None, ends), at) if 0 < number < count else at

        number = bisect_right(range(count), position, key=border) - 1
        return border(number), border(number + 1)

    @property
    def blocks(self) -> list[Block]:
        """Divide the stretch where a link may lead: at each page and heading."""
        (first, last), document = self.span, self.document
        starts = {first, last, *document.pages, *(own.start for own in document.headings)}
        blocks, pages, marks = [], set(document.pages), document.highlights
        for start, end in pairwise(sorted(own for own in starts if first <= own <= last)):
            inside = marks[bisect_left(marks, (start,)) : bisect_left(marks, (end,))]
            own = [(left - start, right - start) for left, right in inside]
            page = self._outline.page_at(start) if start in pages else None
            blocks.append(Block(start, document.text[start:end].rstrip(), own, page))
        return blocks

    @cached_property
    def stops(self) -> list[int]:
        starts = [-APART, *(start for start, _ in self.document.highlights)]
        return [start for before, start in pairwise(starts) if start - before >= APART]

    @property
    def stop(self) -> int:
        """How many of the stops are at or before the reader."""
        return bisect_right(self.stops, self.at)

    @property
    def page(self) -> int | None:
        return self._outline.page_at(self.at)

    @property
    def link(self) -> str | None:
        return link_to_page(self.document.link, self.page if self.at else None)

    @property
    def headings(self) -> list[Heading]:
        headings, (first, last) = self.document.headings, self.span
        levels = sorted(own.level for own in headings)
        deepest = max(levels[0], levels[MOST_HEADINGS] - 1) if levels[MOST_HEADINGS:] else 99
        return [own for own in headings if own.level <= deepest or first <= own.start < last]

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self.document.pages, first_page=self.document.first_page)
