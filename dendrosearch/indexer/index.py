"""A snapshot's segments, read as one index."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings, offsets_of, transposed
from dendrosearch.base.errors import InputError, NotFoundError
from dendrosearch.base.kernels import kernel
from dendrosearch.base.sorting import concatenated, numbered
from dendrosearch.data.documents import Document
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.analysis.forms import Forms, describe_forms
from dendrosearch.indexer.catalog import (
    DELETED,
    Catalog,
    Part,
    bm25_idf,
    inverse_frequencies,
    split_parts,
)
from dendrosearch.indexer.copies import with_same_papers
from dendrosearch.indexer.field_types import Fields
from dendrosearch.indexer.passages import Passages
from dendrosearch.indexer.segment import NO_WORDS, Segment, decode_fields
from dendrosearch.indexer.semantic.embeddings import Codes, Embeddings
from dendrosearch.indexer.semantic.model import Semantics

RARE = 10  # a word in this few documents may be their typo


class Index:
    """The documents, terms and postings of a snapshot. It is read-only, so threads can share it."""

    def __init__(
        self,
        analyzer: Analyzer,
        segments: Sequence[Segment],
        catalog: Catalog,
        semantics: Semantics | None = None,
        codes: Sequence[Codes] = (),
    ) -> None:
        self.analyzer = analyzer
        self.catalog = catalog
        self._row_starts = offsets_of([len(segment) for segment in segments])
        self.parts = split_parts(segments, catalog.row_documents, catalog.term_numbers)
        self.passages = Passages(self.parts, catalog)
        sizes = list(map(len, segments))
        self.embeddings = (
            Embeddings(semantics, codes, catalog, sizes, self.passages) if semantics else None
        )

    def __len__(self) -> int:
        return len(self.catalog.ids)

    @cached_property
    def idf(self) -> Array:
        return inverse_frequencies(self.catalog.frequencies, len(self))

    @cached_property
    def copy_keys(self) -> Array:
        """A random number for each document, which copies share. A user's vector counts too."""
        keys, embeddings = self.catalog.fingerprints, self.embeddings
        return keys ^ embeddings.marks().view(np.uint32) if embeddings else keys

    @cached_property
    def originals(self) -> Array:
        """The copy that stands for each. Two with no text, such as "Editorial", are no copies."""
        _, firsts, sets = np.unique(self.copy_keys, return_index=True, return_inverse=True)
        return with_same_papers(self, np.where(self.has_text, firsts[sets], np.arange(len(self))))

    @cached_property
    def bm25_idf(self) -> Array:
        return bm25_idf(self.catalog.frequencies, len(self))

    @cached_property
    def fields(self) -> Fields:
        return Fields(self.parts, self.catalog.ids)

    @cached_property
    def forms(self) -> Forms:
        """What naming needs to know of each form of each part."""
        lexicons = [part.segment.lexicon for part in self.parts]
        return describe_forms(lexicons, [part.terms for part in self.parts], self.analyzer)

    @cached_property
    def repeated(self) -> Array:
        """The documents that have the same words as another, each set of them together."""
        fingerprints = self.catalog.fingerprints
        ordered = np.sort(fingerprints[fingerprints != NO_WORDS])
        documents = np.flatnonzero(np.isin(fingerprints, ordered[1:][ordered[1:] == ordered[:-1]]))
        return documents[np.argsort(fingerprints[documents], kind="stable")]

    @cached_property
    def mean_length(self) -> float:
        return float(self.catalog.lengths.mean())

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each document's number by its id, for callers that look up many one at a time."""
        return dict(zip(self.catalog.ids.tolist(), range(len(self))))

    @cached_property
    def readings(self) -> Array:
        """Which reading of sources gave each document."""
        every = np.concatenate([part.segment.readings for part in self.parts])
        return every.take(self.catalog.document_rows)

    @cached_property
    def word_counts(self) -> list[Array]:
        """How often each word of each part is in the documents that are not deleted."""
        deleted = (np.flatnonzero(part.documents == DELETED) for part in self.parts)
        return [part.segment.word_counts_without(rows) for part, rows in zip(self.parts, deleted)]

    @cached_property
    def common_words(self) -> tuple[Strings, Array]:
        """The words whose terms are not rare, sorted, and how often each is used."""
        lists, counts = [], []
        for (segment, _, numbers), uses in zip(self.parts, self.word_counts):
            is_common = np.append(self.catalog.frequencies[numbers] > RARE, False)  # no stop words
            is_kept = is_common[segment.lexicon.word_terms]
            lists.append(segment.lexicon.words.where(is_kept))
            counts.append(uses[is_kept])
        words, ranks = numbered(concatenated(lists))
        return words, np.bincount(ranks, np.concatenate(counts))

    def word_shares(self, count: int) -> dict[str, float]:
        """Return the share of all the text that each part's `count` commonest words have."""
        shares: dict[str, float] = defaultdict(float)
        total = sum(int(uses.sum()) for uses in self.word_counts)
        for part, uses in zip(self.parts, self.word_counts):
            top = np.argsort(-uses)[:count]
            for word, times in zip(part.segment.lexicon.words.take(top), uses[top].tolist()):
                shares[word] += times / total
        return shares

    @cached_property
    def columns(self) -> list[str]:
        """The documents' fields by their own names, in the order in which those first come."""
        names: dict[str, Any] = {}
        for segment, documents, _ in self.parts:
            live = segment.fields.take(np.flatnonzero(documents != DELETED))
            for fields in dict.fromkeys(live):
                names |= decode_fields(fields)
        return list(names)

    def required_embeddings(self) -> Embeddings:
        if not self.embeddings:
            raise InputError("The collection has no embeddings; build it with `index --semantic`.")
        return self.embeddings

    def holds(self, number: int, document: Document) -> bool:
        """Whether a stored document has this one's title, text and fields."""
        segment, row = self._segment_row(number)
        return segment.holds(row, document)

    @cached_property
    def has_text(self) -> Array:
        """Whether each document has a word outside its title."""
        sizes = [np.diff(part.segment.token_offsets)[1::2] for part in self.parts]
        mask: Array = np.concatenate(sizes).take(self.catalog.document_rows) > 0
        return mask

    def added(self, number: int) -> str:
        segment, row = self._segment_row(number)
        return segment.added[row]

    def _segment_row(self, number: int) -> tuple[Segment, int]:
        row = int(self.catalog.document_rows[number])
        part = bisect_right(self._row_starts, row) - 1
        return self.parts[part].segment, row - int(self._row_starts[part])

    def find_terms(self, terms: list[str]) -> Array:
        """Find the number of each term, or -1 if no document holds it."""
        numbers = self.catalog.terms.find(terms)
        numbers[self.catalog.frequencies[numbers] == 0] = -1
        return numbers

    def find_documents(self, ids: Iterable[str]) -> Array:
        wanted = list(ids)
        numbers = self.catalog.ids.find(wanted)
        if (numbers < 0).any():
            raise NotFoundError(f"There is no document with the id {wanted[numbers.argmin()]!r}.")
        return numbers

    def mask(self, rows: Iterable[Array]) -> Array:
        """Make a mask of the documents in some rows, which are given part by part."""
        mask = np.zeros(len(self) + 1, np.bool_)  # the extra slot takes DELETED
        for part, part_rows in zip(self.parts, rows):
            mask[part.documents[part_rows]] = True
        return mask[:-1]

    def by_part(self, documents: Array) -> Iterator[tuple[Part, Array, Array]]:
        """Yield each part that has some of the documents, with their positions and rows."""
        parts, rows = self.locate(documents)
        for part in set(parts.tolist()):
            [positions] = (parts == part).nonzero()
            yield self.parts[part], positions, rows[positions]

    def locate(self, documents: Array) -> tuple[Array, Array]:
        """Find the number of the part that holds each document, and its row there."""
        rows = self.catalog.document_rows[documents]
        parts = self._row_starts.searchsorted(rows, "right") - 1
        return parts, rows - self._row_starts[parts]

    def locate_each(self, documents: Array) -> list[tuple[Part, int]]:
        """List the part that holds each document and its row there, as pairs."""
        parts, rows = self.locate(documents)
        return [(self.parts[part], row) for part, row in zip(parts.tolist(), rows.tolist())]

    def documents(self, documents: Array) -> list[Document]:
        return [part.segment.document(row) for part, row in self.locate_each(documents)]

    def every_document(self) -> Iterator[Document]:
        """Stream the documents in the order of their numbers."""
        batches = np.array_split(np.arange(len(self)), len(self) // 500 + 1)
        return (document for batch in batches for document in self.documents(batch))

    def origins(self, documents: Array) -> list[tuple[int, str]]:
        return [part.segment.origin(row) for part, row in self.locate_each(documents)]

    def briefs(self, documents: Array) -> list[Document]:
        return [part.segment.brief(row) for part, row in self.locate_each(documents)]

    def term_counts(self, terms: Array, title_weight: int = 1) -> Any:
        """Return the counts of some sorted terms as a CSR matrix of documents by terms."""
        return transposed(self.postings(terms, title_weight), len(self)).to_scipy(len(terms))

    def postings(self, terms: Array, title_weight: int = 1) -> Rows:
        """Gather the postings of some sorted terms, with a row for each term."""
        columns = np.full(len(self.catalog.terms), -1, np.int32)
        columns[terms] = np.arange(len(terms))
        offsets = offsets_of(self.catalog.frequencies[terms])
        by_term = Rows(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32))
        filled = offsets[:-1].copy()
        for segment, documents, numbers in self.parts:
            postings = segment.counts, segment.title_counts, title_weight
            _append(by_term, filled, columns[numbers], documents, postings)
        return by_term


@kernel
def local_term(segment_terms: Array, term: int) -> int:
    """Find a term in a sorted array, such as a segment's terms, or return -1."""
    low, high = 0, len(segment_terms)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if segment_terms[middle] < term else (low, middle)
    return low if low < len(segment_terms) and segment_terms[low] == term else -1


@kernel
def localise(segment_terms: Array, terms: Array) -> Array:
    local = np.empty(len(terms), np.int32)
    for i, term in enumerate(terms):
        local[i] = local_term(segment_terms, term)
    return local


@kernel
def weighted_postings(
    counts: Rows, title_counts: Rows, title_weight: int, term: int
) -> tuple[Array, Array]:
    """Return a segment's rows that hold a term, and its counts with the title's multiplied."""
    span = slice(counts.offsets[term], counts.offsets[term + 1])
    rows, plain = counts.columns[span], counts.values[span]
    weighted = np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        weighted[i] = plain[i]
    if title_weight != 1:
        at = 0
        for posting in range(title_counts.offsets[term], title_counts.offsets[term + 1]):
            while rows[at] != title_counts.columns[posting]:
                at += 1
            weighted[at] += (title_weight - 1) * title_counts.values[posting]
    return rows, weighted


@kernel
def _append(
    target: Rows, filled: Array, terms: Array, documents: Array, postings: tuple[Rows, Rows, int]
) -> None:
    """Copy a segment's live postings to the rows `terms` of `target`, leaving out negative ones."""
    for local, term in enumerate(terms):
        if term >= 0:
            rows, weighted = weighted_postings(*postings, local)
            for i in range(len(rows)):
                if documents[rows[i]] != DELETED:
                    target.columns[filled[term]] = documents[rows[i]]
                    target.values[filled[term]] = weighted[i]
                    filled[term] += 1
