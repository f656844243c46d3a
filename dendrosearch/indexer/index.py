"""A snapshot's segments, read as one index."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.kernels import kernel
from dendrosearch.data.documents import Document
from dendrosearch.indexer.analyzer import Analyzer
from dendrosearch.indexer.catalog import DELETED, Catalog
from dendrosearch.indexer.segment import Segment


class Part(NamedTuple):
    """A segment, with the catalog's number for each of its rows and terms."""

    segment: Segment
    documents: Array
    terms: Array


class Index:
    """Read-only, so any number of threads can share one."""

    def __init__(self, analyzer: Analyzer, segments: Sequence[Segment], catalog: Catalog) -> None:
        self.analyzer = analyzer
        self.catalog = catalog
        self._row_starts = offsets_of([len(segment) for segment in segments])
        term_starts = offsets_of([len(segment.terms) for segment in segments])
        documents = np.split(catalog.row_documents, self._row_starts[1:-1])
        terms = np.split(catalog.term_numbers, term_starts[1:-1])
        self.parts = list(map(Part, segments, documents, terms))

    def __len__(self) -> int:
        return len(self.catalog.ids)

    @cached_property
    def idf(self) -> Array:
        """The weight of each term in a TF-IDF vector."""
        idf: Array = 1 + np.log((1 + len(self)) / (1 + self.catalog.frequencies))
        return idf.astype(np.float32)

    @cached_property
    def mean_length(self) -> float:
        return float(self.catalog.lengths.mean())

    def find_terms(self, terms: list[str]) -> Array:
        """The number of each term, or -1 if no document holds it."""
        numbers = self.catalog.terms.find(terms)
        numbers[self.catalog.frequencies[numbers] == 0] = -1
        return numbers

    def locate(self, documents: Array) -> tuple[Array, Array]:
        """The part that holds each document, and its row there."""
        rows = self.catalog.document_rows[documents]
        parts = np.searchsorted(self._row_starts, rows, side="right") - 1
        return parts, rows - self._row_starts[parts]

    def documents(self, documents: Array) -> list[Document]:
        parts, rows = self.locate(documents)
        return [self.parts[p].segment.document(r) for p, r in zip(parts.tolist(), rows.tolist())]

    def term_counts(self, terms: Array, title_weight: int = 1) -> Any:
        """The counts as a SciPy CSR matrix of every document by the given sorted terms."""
        columns = np.full(len(self.catalog.terms), -1, np.int32)
        columns[terms] = np.arange(len(terms))
        offsets = offsets_of(self.catalog.frequencies[terms])
        by_term = Rows(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32))
        filled = offsets[:-1].copy()
        for segment, documents, numbers in self.parts:
            postings = segment.counts, segment.title_counts, title_weight
            _append(by_term, filled, columns[numbers], documents, *postings)
        return by_term.to_scipy(len(self)).T.tocsr()


@kernel
def weighted_postings(
    counts: Rows, title_counts: Rows, title_weight: int, term: int
) -> tuple[Array, Array]:
    """A segment's rows that hold a term, and its count in each, with the title's multiplied."""
    span = slice(counts.offsets[term], counts.offsets[term + 1])
    rows, weighted = counts.columns[span], counts.values[span].astype(np.float32)
    if title_weight != 1:
        at = 0
        for posting in range(title_counts.offsets[term], title_counts.offsets[term + 1]):
            while rows[at] != title_counts.columns[posting]:
                at += 1
            weighted[at] += (title_weight - 1) * title_counts.values[posting]
    return rows, weighted


@kernel
def _append(
    target: Rows,
    filled: Array,
    terms: Array,
    documents: Array,
    counts: Rows,
    title_counts: Rows,
    title_weight: int,
) -> None:
    """Copy a segment's live postings to the rows `terms` of `target`, leaving out negative ones."""
    for local_term, term in enumerate(terms):
        if term >= 0:
            rows, weighted = weighted_postings(counts, title_counts, title_weight, local_term)
            for i in range(len(rows)):
                if documents[rows[i]] != DELETED:
                    target.columns[filled[term]] = documents[rows[i]]
                    target.values[filled[term]] = weighted[i]
                    filled[term] += 1
