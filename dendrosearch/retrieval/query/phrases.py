"""Finding words in a row. Postings give the candidates, and the stored tokens settle the order."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Lookup, Rows, Strings
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch
from dendrosearch.indexer.analysis.lexicon import STOP_WORD, stop_key
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.catalog import DELETED, Part
from dendrosearch.indexer.index import Index, localise
from dendrosearch.indexer.segment import GAP_BITS, GAP_MASK, Segment
from dendrosearch.retrieval.query.terms import UNKNOWN
from dendrosearch.retrieval.query.words import Word

PASSAGES = {None: (0, 2), "title": (0, 1), "text": (1, 2)}  # of a row, by the field asked for

_FILTER_SIZE, _FIRST_WORDS, _AHEAD = 1024, 200, 2

_NO_PASSAGES = np.zeros((0, 2), np.int64)


class Fit(IntEnum):
    """How closely a document has a phrase."""

    IN_A_ROW = 1  # perhaps with other endings or punctuation
    AS_WRITTEN = 2
    AS_TITLE = 3  # as written, and the whole of the title


class PhraseMatches(NamedTuple):
    documents: Array
    counts: Array
    fits: Array  # the closest in each
    passages: Array  # a row for each use in a long text: the first and the last that it is in


class _Pattern(NamedTuple):
    """A phrase in one segment's numbers, with a column for each word."""

    terms: Array  # any of which will do
    words: Array  # the start and stop of those of the lexicon that are spelt so
    gaps: Array  # before each, as the query has them
    is_stop: Array


@dataclass(frozen=True)
class Phrase:
    """Words in order, stop words too, each at most `slop` words after the one before."""

    index: Index
    words: list[Word]
    within: str | None = None  # the title or the text
    slop: int = 1
    _patterns: dict[int, _Pattern] = field(default_factory=dict)

    @cached_property
    def everywhere(self) -> PhraseMatches:
        return self._found([(part, self._candidates(part)) for part in self.index.parts])

    def among(self, documents: Array) -> PhraseMatches:
        return self._found([(part, rows) for part, _, rows in self.index.by_part(documents)])

    @property
    def mask(self) -> Array:
        mask = np.zeros(len(self.index), np.bool_)
        mask[self.everywhere.documents] = True
        return mask

    def positions(self, part: Part, bounds: Array) -> Array:
        """Find each occurrence's words among some tokens, if none lies between them."""
        ends = self._scan(part, bounds)[0]
        return (ends[:, None] - np.arange(len(self.words))).ravel() if len(ends) else ends

    def _found(self, candidates: list[tuple[Part, Array]]) -> PhraseMatches:
        nothing = np.empty(0, np.int32)
        found = [(nothing, nothing, np.empty(0, np.uint8), _NO_PASSAGES)]
        found += [self._in_rows(part, rows) for part, rows in candidates if len(rows)]
        documents, counts, fits, passages = map(np.concatenate, zip(*found))
        is_found = (counts > 0) & (documents != DELETED)
        return PhraseMatches(documents[is_found], counts[is_found], fits[is_found], passages)

    def _in_rows(self, part: Part, rows: Array) -> tuple[Array, Array, Array, Array]:
        table, bounds = part.segment.inner, part.segment.bounds(rows)
        if not len(table.rows):
            return part.documents[rows], *self._scan(part, bounds)[1:], _NO_PASSAGES
        bounds, owners = self._narrowed(part, rows, bounds)
        ends, counts, own_fits = self._scan(part, bounds)
        np.maximum.at(fits := np.zeros(len(rows), np.uint8), owners, own_fits)
        words = np.column_stack([ends + 1 - len(self.words), ends])
        passages = np.searchsorted(table.tokens[:, 0], words, "right") - 1
        passages = passages[(passages[:, 0] >= 0) & (ends < table.tokens[passages[:, 1], 1])]
        counts = np.bincount(owners, counts, len(rows)).astype(np.int32)
        return part.documents[rows], counts, fits, self.index.passages.first_of(part) + passages

    def _narrowed(self, part: Part, rows: Array, bounds: Array) -> tuple[Array, Array]:
        """Keep only what is near the rarest word in long texts. Also say whose each range is."""
        table, pattern, owners = part.segment.inner, self._pattern(part), np.arange(len(rows))
        if pattern.is_stop.all():
            return bounds, owners
        words = pattern.terms.T[~pattern.is_stop].tolist()
        passages = np.unique(min((holders(table.counts, terms) for terms in words), key=len))
        places = Lookup.of(rows).find(table.rows[passages])
        passages, places = passages[places >= 0], places[places >= 0]
        reach, (_, text_starts, text_ends) = len(self.words) * self.slop, bounds[places].T
        starts = np.maximum(table.tokens[passages, 0] - reach, text_starts)
        ends = np.minimum(table.tokens[passages, 1] + reach, text_ends)
        is_first = (np.diff(places, prepend=-1) != 0) | (starts > np.roll(ends, 1))
        near = np.column_stack([starts[is_first], starts[is_first], ends[np.roll(is_first, -1)]])
        is_long = np.isin(rows, table.rows, kind="table")
        bounds[is_long, 2] = bounds[is_long, 1]  # which leaves the title
        return np.concatenate([bounds, near]), np.append(owners, places[is_first])

    def _candidates(self, part: Part) -> Array:
        """The rows that have each of the words. Stop words have no postings, so any row may."""
        segment, pattern = part.segment, self._pattern(part)
        counts = segment.title_counts if self.within == "title" else segment.counts
        is_candidate = np.ones(len(segment), np.bool_)
        for terms in set(map(tuple, pattern.terms.T[~pattern.is_stop].tolist())):
            has_word = np.zeros(len(segment), np.bool_)
            has_word[holders(counts, terms).astype(np.intp)] = True
            is_candidate &= has_word
        return np.flatnonzero(is_candidate)

    def _scan(self, part: Part, bounds: Array) -> tuple[Array, Array, Array]:
        keys = part.segment.lexicon.form_keys
        return _scan_texts(part.segment, keys, bounds, self.within, self._pattern(part), self.slop)

    def _pattern(self, part: Part) -> _Pattern:
        if id(part) not in self._patterns:
            terms, texts, *rest = self._columns
            local = localise(part.terms, terms.ravel()).reshape(terms.shape)
            words = part.segment.lexicon.words.spans_of(texts)
            self._patterns[id(part)] = _Pattern(local, words, *rest)
        return self._patterns[id(part)]

    @cached_property
    def _columns(self) -> tuple[Array, Strings, Array, Array]:
        terms = zip_longest(*(word.terms or [UNKNOWN] for word in self.words), fillvalue=UNKNOWN)
        return (
            np.array(list(terms), np.int32),
            Strings.of(word.text for word in self.words),
            np.array([word.gap for word in self.words]),
            np.array([not word.stem for word in self.words]),
        )


def holders(counts: Rows, terms: tuple[int, ...] | list[int]) -> Array:
    """The rows of each term's postings, end to end. A negative term has none."""
    offsets, rows, _ = counts
    spans = (rows[offsets[term] : offsets[term + 1]] for term in terms if term >= 0)
    return np.concatenate([rows[:0], *spans], dtype=np.int32)


def rows_with_any(segment: Segment, words: Array, within: str | None) -> Array:
    """The rows that have one of a lexicon's words, and not only another with the same stem."""
    lexicon = segment.lexicon
    terms = np.unique(lexicon.word_terms[words]).tolist()
    is_open = STOP_WORD in terms
    rows = np.arange(len(segment)) if is_open else np.unique(holders(segment.counts, terms))
    is_wanted = np.zeros(len(lexicon.words), np.int32)
    is_wanted[words] = 1
    keys, no_words = np.ones((1, 1), np.int32), np.zeros((2, 1), np.int32)
    pattern = _Pattern(terms=keys, words=no_words, gaps=np.zeros(1, int), is_stop=np.zeros(1, bool))
    counts = _scan_texts(
        segment, is_wanted[lexicon.form_words], segment.bounds(rows), within, pattern, 1
    )[1]
    return rows[counts > 0]


def _scan_texts(
    segment: Segment, keys: Array, bounds: Array, within: str | None, pattern: _Pattern, slop: int
) -> tuple[Array, Array, Array]:
    text = segment.tokens, keys, segment.lexicon.form_words
    return _scan(*text, bounds, PASSAGES[within], pattern, slop)


@kernel
def _scan(
    tokens: Array,
    form_keys: Array,
    form_words: Array,
    bounds: Array,
    sides: tuple[int, int],
    pattern: _Pattern,
    slop: int,
) -> tuple[Array, Array, Array]:
    """Find the token that ends each occurrence, and each text's count of them and closest Fit."""
    terms, words, gaps, is_stop = pattern
    size, room = len(gaps), 0
    for i in range(len(bounds)):
        room += bounds[i, 2] - bounds[i, 0]
    ends, n = np.empty(room, np.int64), 0
    counts, fits = np.zeros(len(bounds), np.int32), np.zeros(len(bounds), np.uint8)
    may_match = np.zeros(_FILTER_SIZE, np.bool_)  # by a key's low bits, which rule out most words
    for j in range(size):
        for term in terms[:, j]:
            may_match[term & _FILTER_SIZE - 1] = True
        for word in range(words[0, j], words[1, j] if is_stop[j] else 0):
            may_match[stop_key(word) & _FILTER_SIZE - 1] = True
    reached = np.empty(size, np.int64)  # where each start of the phrase last ended

    def key_at(position: int) -> int:
        key: int = form_keys[tokens[np.uint64(position)] >> GAP_BITS]
        return key

    def is_word(j: int, key: int) -> bool:
        is_it: bool = is_stop[j] and words[0, j] <= stop_key(key) < words[1, j]
        for other in range(len(terms)):
            is_it |= terms[other, j] == key
        return is_it

    def is_as_written(start: int) -> bool:
        for j in range(size):
            word, gap = form_words[tokens[start + j] >> GAP_BITS], tokens[start + j] & GAP_MASK
            # A line with an address has lost its gaps to SYMBOL.
            is_gap_right = j == 0 or gap in (gaps[j], Gap.SYMBOL.value)
            if not (is_gap_right and words[0, j] <= word < words[1, j]):
                return False
        return True

    # Words in a row cover one of every `size` tokens, so only the places around those are read.
    stride = size if slop == 1 else 1
    for i in range(len(bounds)):
        if i + _AHEAD < len(bounds):
            prefetch(tokens, bounds[i + _AHEAD, 0], bounds[i + _AHEAD, 0] + _FIRST_WORDS)
        for side in range(sides[0], sides[1]):
            start, end, longest = bounds[i, side], bounds[i, side + 1], 0
            unread = start
            for probe in range(start + stride - 1, end, stride):
                if not may_match[key_at(probe) & _FILTER_SIZE - 1]:
                    continue
                first, unread = max(unread, probe + 1 - stride), min(probe + stride, end)
                for at in range(first, unread):
                    for j in range(min(longest, size - 1), -1, -1):
                        if is_word(j, key_at(at)) and (j == 0 or at - reached[j - 1] <= slop):
                            reached[j], longest = at, max(longest, j + 1)
                    if longest == size and reached[-1] == at:
                        is_title = side == 0 and end - start == size
                        fit = Fit.IN_A_ROW.value + is_as_written(at + 1 - size) * (1 + is_title)
                        ends[n], n, counts[i], fits[i] = at, n + 1, counts[i] + 1, max(fits[i], fit)
    return ends[:n], counts, fits
