"""The parts of a long document that name its subjects but say nothing of them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile

FEWEST_PAGES = 3  # that share a running header
EDGE_LINES, LONGEST_HEADER = 2, 120
FEWEST_ENTRIES, LISTED_SHARE = 4, 0.6

_LINE = re.compile(r"\S[^\n\f]*")
_NUMBERS = re.compile(r"[\d\W]+|\b[ivxl]+\b")
_NUMBERING = "0123456789.)-*• \t\r\xa0"
_SECTION_NUMBER = re.compile(r"\d+\.\d+[\d.]*\s+[^\W\d]")
_PAGE_NUMBER = re.compile(r"(?:[^\W\d]\W*[ ,.]|\. ?\. ?|\d, )(?:\d{1,4}|[ivxl]+)(?:[-–]\d+)?$")
_LISTING = re.compile(
    r"(?:[\w.]+ ){0,3}(?:contents|index|inhalt|(?:inhalts|stichwort)verzeichnis|inhoud(?:sopgave)?|"
    r"table des matières|sommaire|[íi]ndice|sumário)|list of (?:figures|tables|examples)",
    re.I,
)


def running_headers(text: str, pages: list[int]) -> list[tuple[int, int]]:
    """Find the lines at the top and the foot of pages that recur there, but for their numbers."""
    spans = pairwise([*pages, len(text)])
    edges = [list(lines) for start, end in spans for lines in _edges(text, start, end)]
    counts = Counter(key for lines in edges for key in {key for key, _, _ in lines})
    headers = []
    for lines in edges:
        for depth, (key, start, end) in enumerate(lines):
            if counts[key] < max(FEWEST_PAGES, depth * len(pages) / 4):
                break
            headers.append((start, end))
    return headers


def _edges(text: str, start: int, end: int) -> Iterator[Iterator[tuple[str, int, int]]]:
    """Give a page's first lines and its last, each from the outside in."""
    reach = EDGE_LINES * (LONGEST_HEADER + 2)
    top, foot = (start, min(end, start + reach)), (max(start, end - reach), end)
    for span, step in ((top, 1), (foot, -1)):
        lines = list(_LINE.finditer(text, *span))[::step][:EDGE_LINES]
        short = takewhile(lambda line: len(line[0]) <= LONGEST_HEADER, lines)
        yield ((_NUMBERS.sub("", line[0]), *line.span()) for line in short)


class Listings:
    """Knows a contents page or an index by its heading, its numbers, or its repeated lines."""

    def __init__(self, text: str) -> None:
        self._counts = Counter(line.strip(_NUMBERING) for line in text.split("\n"))

    def holds(self, passage: str, heading: str | None) -> bool:
        lines = [line for line in map(str.strip, passage.split("\n")) if line]
        if len(lines) < FEWEST_ENTRIES:
            return False
        is_named = heading and _LISTING.fullmatch(heading.strip(_NUMBERING))
        if is_named and sum(line.endswith(".") for line in lines) < len(lines) / 10:
            return True
        return sum(map(self._is_entry, lines)) >= LISTED_SHARE * len(lines)

    def _is_entry(self, line: str) -> bool:
        if line[-1] in "0123456789ivxl" and _PAGE_NUMBER.search(line, max(0, len(line) - 20)):
            return True
        if _SECTION_NUMBER.match(line) and line[-1] != ".":
            return True
        words = line.strip(_NUMBERING)
        return self._counts[words] > 1 and words[:1].isupper() and line[-1].isalnum()
