"""The TF-IDF vectors by which documents are compared."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings, offsets_of, transposed
from dendrosearch.base.errors import InputError, check_range
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.index import Index

# A cut-off never drops a term for being in this few documents, or a tiny collection keeps none.
_NEVER_TOO_COMMON = 10


@dataclass(frozen=True)
class Weighting:
    """Which terms count towards similarity, and how much. Search itself keeps every term."""

    min_share: float = 0.0  # of the documents; a term must in any case be in two
    max_share: float = 0.5
    sublinear: bool = True
    title_weight: int = 2

    def __post_init__(self) -> None:
        check_range("lowest share of the documents", self.min_share, 0, 1)
        check_range("highest share of the documents", self.max_share, 0, 1)
        if self.min_share >= self.max_share:
            raise InputError("A term's lowest share of the documents must be below its highest.")

    def kept_terms(self, index: Index) -> Array:
        frequencies = index.catalog.frequencies
        is_kept = _is_word(index.catalog.terms) & (
            frequencies >= max(2, self.min_share * len(index))
        )
        # Copies count once here, or a text that is repeated often enough would lose all its terms.
        distinct = np.unique(index.catalog.fingerprints, return_index=True)[1]
        most = max(_NEVER_TOO_COMMON, self.max_share * len(distinct))
        common = np.flatnonzero(is_kept & (frequencies > most))
        is_first = np.zeros(len(index), np.int32)
        is_first[distinct] = 1
        offsets, holders, _ = index.postings(common)
        is_kept[common] = np.diff(offsets_of(is_first[holders])[offsets]) <= most
        return np.flatnonzero(is_kept)


def document_vectors(index: Index, weighting: Weighting) -> tuple[Any, Array]:
    """A CSR matrix with a unit or empty row for each document, and the term in each column."""
    by_term, terms = term_vectors(index, weighting)
    return transposed(by_term, len(index)).to_scipy(len(terms)), terms


def term_vectors(index: Index, weighting: Weighting) -> tuple[Rows, Array]:
    """The same matrix with a row for each term."""
    terms = weighting.kept_terms(index)
    rows = index.postings(terms, weighting.title_weight)
    if weighting.sublinear:
        np.add(np.log(rows.values, out=rows.values), 1, out=rows.values)
    _weigh(rows, index.idf[terms], len(index))
    return rows, terms


@kernel
def _weigh(by_term: Rows, idf: Array, n_documents: int) -> None:
    """Multiply each term by its idf, and then scale each document to unit length."""
    offsets, documents, values = by_term
    squares = np.zeros(n_documents)
    for term in range(len(idf)):
        for at in range(offsets[term], offsets[term + 1]):
            values[at] *= idf[term]
            squares[documents[at]] += np.float64(values[at]) ** 2
    lengths = np.sqrt(squares)
    for at in range(len(values)):
        values[at] /= lengths[documents[at]]


def _is_word(terms: Strings) -> Array:
    """Numbers, lone Latin letters and "don't" match by accident: list items, initials, talk."""
    utf8, starts, ends = terms.utf8, terms.offsets[:-1], terms.offsets[1:]
    is_number = np.logical_and.reduceat((ord("0") <= utf8) & (utf8 <= ord("9")), starts)
    is_negation = (utf8[ends - 1] == ord("t")) & (utf8.take(ends - 2, mode="clip") == ord("'"))
    is_word: Array = (ends - starts > 1) & ~is_number & ~is_negation
    return is_word
