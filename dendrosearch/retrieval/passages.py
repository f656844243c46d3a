"""Choosing the passages of a hit, and reading them."""

from typing import NamedTuple

from dendrosearch.base.arrays import Array
from dendrosearch.base.selecting import highest
from dendrosearch.data.passages.cutting import LONG, Kind
from dendrosearch.data.passages.outline import Outline, link_to_page
from dendrosearch.indexer.catalog import Part
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Passage
from dendrosearch.retrieval.ranking.rankers import PassageScores

LISTED_PASSAGES = 3
WEAKEST = 0.5  # of the best one's score, for another to be listed


class Span(NamedTuple):
    """A passage of a segment, or a few that a phrase runs across."""

    first: int
    last: int
    score: float


class Place(NamedTuple):
    """Where a hit is stored, and where in it a query is best met."""

    part: Part
    row: int
    spans: list[Span]


def places_of(index: Index, documents: Array, scored: PassageScores | None) -> list[Place]:
    places = []
    for document, (part, row) in zip(documents.tolist(), index.locate_each(documents)):
        spans = best_spans(index, document, scored, LISTED_PASSAGES)
        places.append(Place(part, row, spans and _worth_listing(part, spans)))
    return places


def best_spans(index: Index, document: int, scored: PassageScores | None, count: int) -> list[Span]:
    """Choose a long document's best passages, or its first of prose if none has a score."""
    start, end = index.passages.ranges[document].tolist() if index.passages else (0, 0)
    if start == end:
        return []
    shift, spans = index.passages.locate(start)[1] - start, list[Span]()
    if scored:
        for best in (start + highest(scored.scores[start:end], count)).tolist():
            first, last = best + shift, scored.ends.get(best, best) + shift
            if not any(first <= own.last and own.first <= last for own in spans):
                spans.append(Span(first, last, float(scored.scores[best])))
    opening = start + shift + (0 if spans else int(index.passages.kinds[start:end].argmin()))
    return spans or [Span(opening, opening, 0)]


def _worth_listing(part: Part, spans: list[Span]) -> list[Span]:
    """Keep the first span, and those others that are worth showing beside it."""
    kinds = part.segment.inner.kinds
    others = (own for own in spans[1:] if own.score >= WEAKEST * spans[0].score)
    return [*spans[:1], *(own for own in others if kinds[own.first] == Kind.TEXT)]


def read_passages(part: Part, row: int, spans: list[Span], link: str | None) -> list[Passage]:
    """Read some spans. A short document has none, and is its own passage."""
    segment, table = part.segment, part.segment.inner
    if not spans:
        start, end = segment.passages.offsets[2 * row + 1 : 2 * row + 3].tolist()
        # A long one of format 1 has no passages until it is indexed again.
        if end - start > 4 * LONG or not 0 < len(text := segment.passages[2 * row + 1]) <= LONG:
            return []
        if not (len(segment.outlines) and (stored := segment.outlines[row])):
            return [Passage(text, 0, len(text), None, None, link)]
        page, heading = (outline := Outline.of(stored)).page_at(0), outline.heading_at(0)
        return [Passage(text, 0, len(text), page, heading, link_to_page(link, page))]
    passages = []
    for first, last, _ in spans:
        text = segment.text_of(first, last)
        start, page = int(table.characters[first, 0]), int(table.pages[first]) or None
        heading, own_link = table.headings[first] or None, link_to_page(link, page)
        passages.append(Passage(text, start, start + len(text), page, heading, own_link))
    return passages


def token_range(part: Part, row: int, spans: list[Span]) -> tuple[int, int]:
    """The tokens of the first span, or else of the whole text."""
    segment = part.segment
    if not spans:
        return int(segment.token_offsets[2 * row + 1]), int(segment.token_offsets[2 * row + 2])
    return int(segment.inner.tokens[spans[0].first, 0]), int(segment.inner.tokens[spans[0].last, 1])
