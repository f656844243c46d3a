"""Segments: batches of documents, each analysed once and then never changed."""

import json
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dendrosearch.base.arrays import Array, Rows, Strings
from dendrosearch.base.errors import InputError
from dendrosearch.base.hashing import mix
from dendrosearch.base.kernels import kernel
from dendrosearch.data.documents import Document, as_text
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.analysis.lexicon import STOP_WORD, Lexicon, make_lexicon
from dendrosearch.indexer.analysis.tokenizer import tokenize
from dendrosearch.indexer.fields import ADDED, SOURCE, FieldIndex, index_fields, path_words
from dendrosearch.indexer.passage_table import NO_PASSAGES, PassageTable, passage_table
from dendrosearch.indexer.postings import Postings, invert, narrowed
from dendrosearch.indexer.texts import Texts

SEGMENT_CHARACTERS = 20_000_000  # bounds the memory that one thread needs to write a segment
SMALLEST_DOCUMENT = 310  # as it is counted, so that a segment's rows fit in 16 bits

NO_STRINGS = Strings.of([])
NO_WORDS = 0  # the fingerprint of a scan, say, which makes it no copy of another
MILE = 64
GAP_BITS = 3
GAP_MASK = (1 << GAP_BITS) - 1


class KeyedText(NamedTuple):
    """A segment's passages for kernels, which read a word as `keys[tokens[at] >> GAP_BITS]`."""

    tokens: Array
    offsets: Array
    keys: Array


@dataclass(frozen=True)
class Segment:
    """A batch of analysed documents. Its rows, forms and terms are numbered within it alone."""

    ids: Strings
    passages: Texts  # row r's title is at 2r, and its whole text at 2r + 1
    fields: Strings  # as JSON
    sources: Strings
    added: Strings
    readings: Array
    vectors: Strings  # the bytes of those that the documents brought
    field_index: FieldIndex
    tokens: Array  # each word's form << GAP_BITS | the Gap before it
    token_offsets: Array  # of each passage
    milestones: Array  # where every MILE-th word starts among the passages' bytes
    lexicon: Lexicon
    counts: Rows  # term by row, over title and text together
    title_counts: Rows  # the title's part of those
    lengths: Array  # the number of terms in each row
    fingerprints: Array  # equal for rows that have the same words
    outlines: Strings = NO_STRINGS  # format 1 has none
    inner: PassageTable = NO_PASSAGES  # the passages of the long texts; format 1 has none

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def as_terms(self) -> KeyedText:
        return KeyedText(self.tokens, self.token_offsets, self.lexicon.form_terms)

    def field_postings(self) -> dict[str, Postings]:
        """Rebuild the postings of the title and of the text, as `analyse` gave them."""
        terms = self.lexicon.form_terms[self.tokens >> GAP_BITS]
        return _by_field(terms, self.token_offsets, len(self.lexicon.terms))

    def bounds(self, rows: Array) -> Array:
        """Give a row for each: where its title's tokens start, its text's start, and they end."""
        bounds: Array = self._bounds[rows]
        return bounds

    @cached_property
    def _bounds(self) -> Array:
        return sliding_window_view(self.token_offsets, 3)[::2]

    def title(self, row: int) -> str:
        return self.passages[2 * row]

    def origin(self, row: int) -> tuple[int, str]:
        """Return the reading and the file that a row came from."""
        return int(self.readings[row]), self.sources[row]

    def document(self, row: int) -> Document:
        start, middle, end = self.passages.offsets[2 * row : 2 * row + 3].tolist()
        both = self.passages.between(start, end)
        return Document(
            id=self.ids[row],
            title=both[: middle - start].decode(),
            text=both[middle - start :].decode(),
            fields=self.fields_of(row),
            source=self.sources[row],
            added=self.added[row],
            reading=int(self.readings[row]),
            vector=self.vectors.encoded_at(row),
            outline=self.outlines[row] if len(self.outlines) else "",
        )

    def pieces(self, numbers: Array) -> Iterator[Document]:
        """Give what is embedded: each row, and after those each passage. A long row is blank."""
        table = self.inner
        for number, is_long in zip(numbers.tolist(), np.isin(numbers, table.rows)):
            row, title, text = number, "", ""
            if (passage := number - len(self)) >= 0:
                row, text = table.rows[passage], self.text_of(passage, passage)
            elif not is_long:
                title, text = self.title(row), self.passages[2 * row + 1]
            yield Document(self.ids[row], title, text, {}, vector=self.vectors.encoded_at(row))

    def text_of(self, first: int, last: int) -> str:
        """Read from the start of one passage to the end of another."""
        spans = self.inner.bytes
        return self.passages.between(int(spans[first, 0]), int(spans[last, 1])).decode()

    def fields_of(self, row: int) -> dict[str, Any]:
        return decode_fields(self.fields[row])

    def terms_in(self, passage: int) -> Array:
        tokens = self.tokens[self.token_offsets[passage] : self.token_offsets[passage + 1]]
        terms = self.lexicon.form_terms.take(tokens >> GAP_BITS)
        return terms.compress(terms != STOP_WORD)

    def brief(self, row: int) -> Document:
        """Read just enough of a document for its `heading` and its `link`, whatever its size."""
        title, fields = self.title(row), self.fields[row]
        opening = "" if title else self.stretch(2 * row + 1, 0, MILE)[0].decode()
        link_fields = decode_fields(fields) if "://" in fields or '"doi"' in fields else {}
        return Document(id=self.ids[row], title=title, text=opening, fields=link_fields)

    def stretch(self, passage: int, start: int, stop: int) -> tuple[bytes, int]:
        """Cut out a piece of a passage around some words, and count the words before it."""
        first, end = self.token_offsets[passage : passage + 2].tolist()
        left, right = self.passages.offsets[passage : passage + 2].tolist()
        before, after = (first + start) // MILE, (first + stop) // MILE + 2
        skipped = max(0, before * MILE - first)
        left = self.milestones[before] if skipped else left
        right = self.milestones[after] if after * MILE < end else right
        return self.passages.between(int(left), int(right)), skipped

    def holds(self, row: int, document: Document) -> bool:
        for passage, text in enumerate([document.title, document.text], 2 * row):
            if self.passages.encoded_at(passage) != _without_colours(text).encode(errors="replace"):
                return False
        if self.vectors.encoded_at(row) != document.vector:
            return False
        stored, encoded = self.fields[row], encode_fields(document.fields)
        return stored == encoded or json.loads(stored) == json.loads(encoded)

    def word_counts_without(self, rows: Array) -> Array:
        starts, ends = self.token_offsets[2 * rows], self.token_offsets[2 * rows + 2]
        texts = (self.tokens[start:end] for start, end in zip(starts, ends))
        lexicon, tokens = self.lexicon, np.concatenate([self.tokens[:0], *texts])
        lost = np.bincount(lexicon.form_words[tokens >> GAP_BITS], minlength=len(lexicon.words))
        counts: Array = lexicon.word_counts - lost if len(rows) else lexicon.word_counts
        return counts


def rough_size(document: Document) -> int:
    """Estimate a document's size in characters."""
    size = len(document.id) + len(document.title) + len(document.text) + len(document.vector)
    for value in document.fields.values():
        size += len(value) if type(value) is str else 20 * length_hint(value, 1)
    return max(size, SMALLEST_DOCUMENT)


def analyse(documents: list[Document], analyzer: Analyzer) -> tuple[Segment, dict[str, Postings]]:
    """Make a segment, and the postings of its title and text fields for Whoosh."""
    ids, titles, texts, fields, sources, added, readings, vectors, outlines = zip(*documents)
    plain = list(map(_without_colours, chain.from_iterable(zip(titles, texts))))
    passages = Strings.of(plain)
    words, forms, spellings = tokenize(passages, analyzer.edition)
    lexicon = make_lexicon(spellings, forms, analyzer)
    word_terms = lexicon.form_terms[forms]
    by_field = _by_field(word_terms, words.offsets, len(lexicon.terms))
    starts, ends = words.offsets[:-1:2].copy(), words.offsets[2::2].copy()
    whole = invert(word_terms, starts, ends, len(lexicon.terms))
    segment = Segment(
        ids=Strings.of(ids),
        passages=Texts.of(passages),
        fields=Strings.of_words(_encode_all(fields)),
        sources=Strings.of(sources),
        added=Strings.of(added),
        readings=np.array(readings, np.int32),
        vectors=Strings.of_encoded(list(vectors)),
        field_index=index_fields(fields, {SOURCE: sources, ADDED: added}, path_words(ids, sources)),
        tokens=forms << GAP_BITS | words.gaps,
        token_offsets=words.offsets,
        milestones=words.starts[::MILE].copy(),
        lexicon=lexicon,
        counts=narrowed(whole.counts),
        title_counts=narrowed(by_field["title"].counts),
        lengths=whole.lengths,
        fingerprints=_fingerprints(forms, lexicon.form_hashes, words.offsets),
        outlines=Strings.of(outlines),
        inner=passage_table(plain[1::2], outlines, passages, words, word_terms, len(lexicon.terms)),
    )
    return segment, by_field


def _by_field(terms: Array, offsets: Array, n_terms: int) -> dict[str, Postings]:
    return {
        name: invert(terms, offsets[at:-1:2].copy(), offsets[at + 1 :: 2].copy(), n_terms)
        for at, name in enumerate(["title", "text"])
    }


@kernel
def _fingerprints(forms: Array, form_hashes: Array, token_offsets: Array) -> Array:
    fingerprints = np.zeros(len(token_offsets) // 2, np.uint64)
    for row in range(len(fingerprints)):
        for form in forms[token_offsets[2 * row] : token_offsets[2 * row + 2]]:
            fingerprints[row] = mix(fingerprints[row], form_hashes[form])
    return fingerprints


def _without_colours(text: str) -> str:
    """Remove the colour codes of saved terminal output, which would stick to the next word."""
    return re.sub("\x1b\\[[0-9;]*m", "", text) if "\x1b" in text else text


def encode_fields(fields: dict[str, Any]) -> str:
    try:
        return _encoder.encode(fields) if fields else "{}"
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"The fields {', '.join(map(str, fields))} cannot be stored as JSON: {error}."
        ) from None


def decode_fields(stored: str) -> dict[str, Any]:
    fields: dict[str, Any] = _decoder.raw_decode(stored)[0]  # in half the time of `json.loads`
    return fields


def _encode_all(rows: Sequence[dict[str, Any]]) -> list[str]:
    """Encode each row's fields. One call for all of them takes a third of the time."""
    mark = secrets.token_hex(8)
    try:
        whole = _encoder.encode([part for fields in rows for part in (fields, mark)])
    except (TypeError, ValueError, RecursionError):
        return list(map(encode_fields, rows))  # which says what is wrong
    return f"{whole[1:-1]},".split(f',"{mark}",')[:-1]


def _as_json(value: Any) -> object:
    """Convert a value for JSON so that it is indexed as before, if it is indexed again."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=as_text)
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "M" or value.dtype in (np.float16, np.float32):  # as they print
            value = value.astype(str).astype(str if value.dtype.kind == "M" else float)
        return value.tolist()
    return value.tolist() if hasattr(value, "tolist") else as_text(value)


_decoder = json.JSONDecoder()
_encoder = json.JSONEncoder(separators=(",", ":"), default=_as_json)
