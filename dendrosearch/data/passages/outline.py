"""Where a document's pages and headings start."""

import json
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self


class Heading(NamedTuple):
    start: int
    level: int  # from 1
    text: str


@dataclass(frozen=True)
class Outline:
    pages: list[int] = field(default_factory=list)  # or slides
    headings: list[Heading] = field(default_factory=list)
    first_page: int = 1  # these two are for a part of another document
    is_listing: bool = False

    @classmethod
    def of(cls, stored: str, text: str = "") -> Self:
        """Read `Document.outline`. Without one, a form feed in the text starts a page."""
        if not stored:
            feeds = [found.end() for found in re.finditer(r"\f(?=\s*\S)", text)]
            return cls([0, *feeds] if feeds else [])
        own = json.loads(stored)
        return cls(**own | {"headings": sorted(Heading(*each) for each in own["headings"])})

    def to_json(self) -> str:
        stored = {key: own for key, own in vars(self).items() if not key.startswith("_")}
        return json.dumps(stored) if self != Outline() else ""

    def page_at(self, position: int) -> int | None:
        count = max(1, bisect_right(self.pages, position))
        return self.first_page + count - 1 if self.pages else None

    def heading_at(self, position: int) -> str | None:
        count = bisect_right(self._heading_starts, position)
        return self.headings[count - 1].text if count else None

    def of_part(self, start: int, end: int, is_listing: bool) -> "Outline":
        pages = self.pages[bisect_right(self.pages, start) : bisect_right(self.pages, end - 1)]
        return Outline(
            pages=[0, *(own - start for own in pages)] if self.pages else [],
            headings=[Heading(0, 1, text) for text in filter(None, [self.heading_at(start)])],
            first_page=self.page_at(start) or 1,
            is_listing=is_listing,
        )

    @cached_property
    def _heading_starts(self) -> list[int]:
        return [heading.start for heading in self.headings]


def link_to_page(link: str | None, page: int | None) -> str | None:
    """Point the address of a PDF at one of its pages, as browsers understand."""
    is_pdf = link and page and re.search(r"\.pdf$|/pdf/", re.split("[?#]", link)[0], re.I)
    return f"{str(link).partition('#')[0]}#page={page}" if is_pdf else link
