"""The TF-IDF vectors by which documents are compared."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings, normalize, offsets_of
from dendrosearch.base.blocks import WORKING_BYTES, Blocks, Matrix, block_count
from dendrosearch.base.errors import InputError, check_range
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.workers import delegate, delegate_if_small, distribute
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
        fewest = max(2, self.min_share * len(index))
        is_kept = _is_word(index.catalog.terms) & (frequencies >= fewest)
        # Copies count once here, or a text that is repeated often enough would lose all its terms.
        distinct = np.unique(index.catalog.fingerprints, return_index=True)[1]
        most = max(_NEVER_TOO_COMMON, self.max_share * len(distinct))
        common = np.flatnonzero(is_kept & (frequencies > most))
        is_first = np.zeros(len(index), np.int32)
        is_first[distinct] = 1
        offsets, documents, _ = index.postings(common)
        is_kept[common] = np.diff(offsets_of(is_first[documents])[offsets]) <= most
        return np.flatnonzero(is_kept)


def document_vectors(index: Index, weighting: Weighting) -> tuple[Any, Array]:
    """Return a CSR matrix with a unit or empty row for each document, and each column's term."""
    vectors, terms = document_blocks(index, weighting)
    return vectors.joined(), terms


def document_blocks(index: Index, weighting: Weighting) -> tuple[Blocks, Array]:
    """Return the documents' TF-IDF vectors in blocks of rows, and each column's term."""
    terms = delegate(lambda: weighting.kept_terms(index))
    postings, count = offsets_of(index.catalog.frequencies[terms]), block_count(len(index))
    shares = np.split(terms, np.searchsorted(postings, np.arange(1, count) * postings[-1] / count))

    def by_term(share: Array) -> Matrix:
        return _weighted(index, weighting, share).to_scipy(len(index))

    def as_unit_rows(part: Matrix, _: int) -> Matrix:
        normalize(Rows.of(part))
        return part

    def weigh() -> Blocks:
        return Blocks(distribute(by_term, shares)).transposed(then=as_unit_rows)

    return delegate_if_small(weigh, WORKING_BYTES * postings[-1]), terms


def term_vectors(index: Index, weighting: Weighting) -> Rows:
    """Return the documents' TF-IDF vectors transposed, with a row for each term."""
    rows = _weighted(index, weighting, weighting.kept_terms(index))
    _normalize_columns(rows, len(index))
    return rows


def _weighted(index: Index, weighting: Weighting, terms: Array) -> Rows:
    rows = index.postings(terms, weighting.title_weight)
    if weighting.sublinear:
        np.add(np.log(rows.values, out=rows.values), 1, out=rows.values)
    _scale_rows(rows, index.idf[terms])
    return rows


@kernel
def _scale_rows(rows: Rows, scales: Array) -> None:
    for row, scale in enumerate(scales):
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            rows.values[at] *= scale


@kernel
def _normalize_columns(rows: Rows, width: int) -> None:
    squares = np.zeros(width)
    for column, value in zip(rows.columns, rows.values):
        squares[column] += np.float64(value) ** 2
    lengths = np.sqrt(squares)
    for at, column in enumerate(rows.columns):
        rows.values[at] /= lengths[column]


def _is_word(terms: Strings) -> Array:
    """Mask out numbers, lone Latin letters and "don't", which match only by accident."""
    utf8, starts, ends = terms.utf8, terms.offsets[:-1], terms.offsets[1:]
    is_number = np.logical_and.reduceat((ord("0") <= utf8) & (utf8 <= ord("9")), starts)
    is_negation = (utf8[ends - 1] == ord("t")) & (utf8.take(ends - 2, mode="clip") == ord("'"))
    is_word: Array = (ends - starts > 1) & ~is_number & ~is_negation
    return is_word
