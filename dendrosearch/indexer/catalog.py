"""The catalog: one numbering of documents and terms across a snapshot's segments.

Documents are numbered in the order of their ids and terms in alphabetical order. Everything above
the indexer uses these numbers, so no answer depends on the input's order or on its segments.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings, offsets_of
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.base.sorting import concatenated, numbered
from dendrosearch.indexer.analysis.identifiers import NO_IDENTIFIERS, Identifiers, merge_identifiers
from dendrosearch.indexer.links import Links, resolve_links
from dendrosearch.indexer.segment import Segment

DELETED = -1


@dataclass(frozen=True)
class Catalog:
    ids: Strings  # of the live documents, sorted
    terms: Strings  # sorted
    row_documents: Array  # the document in each row of each segment in turn, or DELETED
    document_rows: Array  # the inverse
    term_numbers: Array  # the number of each term of each segment in turn
    lengths: Array  # of each document, in terms
    norms: Array  # of each document's TF-IDF vector over every term
    fingerprints: Array  # of each document
    frequencies: Array  # the number of documents that hold each term
    links: Links
    identifiers: Identifiers = NO_IDENTIFIERS


class Part(NamedTuple):
    """A segment, with the catalog's number for each of its rows and terms."""

    segment: Segment
    documents: Array
    terms: Array


def make_catalog(segments: Sequence[Segment], is_live: Array) -> Catalog:
    """Number the documents and terms. Of the live rows that share an id, the last one lives."""
    ids, row_ids = numbered(concatenated([segment.ids for segment in segments]), is_live)
    live_rows, document_rows = np.flatnonzero(is_live), np.zeros(len(ids), np.int32)
    np.maximum.at(document_rows, row_ids[live_rows], live_rows.astype(np.int32))
    row_documents = np.full(len(row_ids), DELETED, np.int32)
    row_documents[document_rows] = np.arange(len(ids))
    terms, term_numbers = numbered(concatenated([segment.lexicon.terms for segment in segments]))
    parts = split_parts(segments, row_documents, term_numbers)

    frequencies, squares = np.zeros(len(terms), np.int32), np.zeros(len(ids) + 1)
    for part, counts in zip(parts, distribute(_frequencies, parts)):
        frequencies[part.terms] += counts
    idf = inverse_frequencies(frequencies, len(ids))

    def row_squares(part: Part) -> Array:
        return _squares(part.segment.counts, idf[part.terms], len(part.segment))

    for part, sums in zip(parts, distribute(row_squares, parts)):
        squares[part.documents] = sums  # the extra slot takes DELETED
    identifiers = [(part.segment.lexicon.identifiers, part.terms) for part in parts]
    return Catalog(
        ids=ids,
        terms=terms,
        row_documents=row_documents,
        document_rows=document_rows,
        term_numbers=term_numbers,
        lengths=np.concatenate([segment.lengths for segment in segments])[document_rows],
        norms=np.sqrt(squares[:-1]).astype(np.float32),
        fingerprints=np.concatenate([segment.fingerprints for segment in segments])[document_rows],
        frequencies=frequencies,
        links=resolve_links(ids, [(part.segment.field_index, part.documents) for part in parts]),
        identifiers=merge_identifiers(identifiers, frequencies),
    )


def split_parts(
    segments: Sequence[Segment], row_documents: Array, term_numbers: Array
) -> list[Part]:
    row_starts = offsets_of([len(segment) for segment in segments])
    term_starts = offsets_of([len(segment.lexicon.terms) for segment in segments])
    documents = np.split(row_documents, row_starts[1:-1])
    terms = np.split(term_numbers, term_starts[1:-1])
    return list(map(Part, segments, documents, terms))


def inverse_frequencies(frequencies: Array, n_documents: int) -> Array:
    """Compute the weight of each term in a TF-IDF vector."""
    idf: Array = 1 + np.log((1 + n_documents) / (1 + frequencies))
    return idf.astype(np.float32)


def bm25_idf(frequencies: Array, n_documents: int) -> Array:
    idf: Array = np.log1p((n_documents - frequencies + 0.5) / (frequencies + 0.5))
    return idf.astype(np.float32)


def _frequencies(part: Part) -> Array:
    """Count the live documents that hold each of a segment's terms."""
    offsets, rows, _ = part.segment.counts
    if (is_live := part.documents != DELETED).all():
        return np.diff(offsets)
    return np.diff(offsets_of(is_live.take(rows))[offsets])


@kernel
def _squares(counts: Rows, idf: Array, n_rows: int) -> Array:
    squares = np.zeros(n_rows)
    for term in range(len(idf)):
        for posting in range(counts.offsets[term], counts.offsets[term + 1]):
            row, count = counts.columns[posting], counts.values[posting]
            squares[row] += (idf[term] * (1 + np.log(count) if count > 1 else 1)) ** 2
    return squares
