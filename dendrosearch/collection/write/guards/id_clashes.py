"""Telling whether an id that two sources share is one document's, or a row's number in each."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from dendrosearch.collection.write.guards.lost_documents import FEW
from dendrosearch.collection.write.recorded_sources import BY_HAND, RECORDS, Origin
from dendrosearch.data.documents import Document
from dendrosearch.indexer.catalog import DELETED, Part
from dendrosearch.indexer.index import Index

SAMPLE = 100  # of the ids that a source shares
SAME_TEXT = 0.5  # of the shorter one's pairs of words
SHORT, SAME_LETTERS = 60, 0.8  # in so few characters, one typo changes most of the pairs

Row = tuple[Part, int]
Pair = tuple[Row, Row]  # a document, and the one that takes its id

_is_first_number = re.compile(r"0*[01](\.0)?").fullmatch
_is_number = re.compile(r"\d[\d\W]{0,20}").fullmatch  # such as 7, 1.0 or 2024-001
_names_records = re.compile(rf"(^|/){RECORDS}([-/]\d+)?$").search


def overwritten(old: Index, new: Index) -> Iterator[Pair]:
    """Pair each old document whose id another source now gives with the one that takes it."""
    numbers = old.catalog.ids.find_all(new.catalog.ids)
    pairs = zip(
        old.locate_each(numbers[numbers >= 0]), new.locate_each(np.flatnonzero(numbers >= 0))
    )
    # What is not followed has only a name, which another file may have too.
    return ((a, b) for a, b in pairs if _origin(a) != _origin(b) or _origin(b)[0] == BY_HAND)


def repeated(new: Index, settled: Index | None = None) -> Iterator[Pair]:
    """Pair the rows whose ids a later source gave again, but for the ids that `settled` has."""
    for part in new.parts:
        rows = np.flatnonzero(part.documents == DELETED)
        if settled:
            rows = rows[settled.catalog.ids.find(part.segment.ids.take(rows)) < 0]
        numbers = new.find_documents(part.segment.ids.take(rows))
        for row, last in zip(rows.tolist(), new.locate_each(numbers)):
            if _origin((part, row)) != _origin(last):
                yield (part, row), last


def find_clash(
    pairs: Iterable[Pair], unchanged: Mapping[Origin, int]
) -> tuple[Document, Document] | None:
    """Find an example from a source whose shared ids are mostly those of unrelated documents.

    `unchanged` counts the documents that each source gave just as they were stored.
    """
    by_source = defaultdict(list)
    for pair in pairs:
        by_source[_origin(pair[1])].append(pair)
    for origin, own in by_source.items():
        sample = [(_document(a), _document(b)) for a, b in own[:: -(-len(own) // SAMPLE)]]
        unrelated = [pair for pair in sample if not _is_related(*pair)]
        count = len(own) * len(unrelated) / len(sample)
        if 2 * count <= len(own) + unchanged.get(origin, 0):
            continue
        if origin[0] == BY_HAND and _names_records(origin[1]):
            # A program that passes records mostly means to update them, whatever with.
            is_plain = count > FEW and _is_count([part.segment.ids[row] for (part, row), _ in own])
        else:
            is_plain = count > 1 or bool(_is_first_number(unrelated[0][1].id))
        if is_plain:
            return unrelated[0]
    return None


def _origin(row: Row) -> Origin:
    return row[0].segment.origin(row[1])


def _document(row: Row) -> Document:
    """Read as much of a row's document as is compared."""
    document = row[0].segment.document(row[1])
    return document._replace(text=document.text[:5000])


def _is_count(ids: list[str]) -> bool:
    """Whether most of the ids are numbers that go up by one step."""
    numbers = sorted({int(re.sub(r"\D", "", key)) for key in ids if _is_number(key)})
    steps = Counter(later - number for number, later in pairwise(numbers))
    return 2 * max(steps.values(), default=0) > len(ids)


def _is_related(old: Document, new: Document) -> bool:
    """Whether a new document is an old one, perhaps corrected, cut, lengthened or rewritten."""
    if old.title == new.title and len(old.title.split()) > 2:  # unlike "Untitled" or "Part 1"
        return True
    a, b = (f"{each.title} {each.text}".casefold() for each in (old, new))
    if max(len(a), len(b)) <= SHORT and SequenceMatcher(None, a, b).ratio() >= SAME_LETTERS:
        return True
    first, second = (set(pairwise(["", *re.findall(r"\w+", each)])) for each in (a, b))
    return len(first & second) >= SAME_TEXT * min(len(first), len(second))
