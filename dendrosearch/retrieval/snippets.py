"""Where a document matches a query, and the words that show best why it was found."""

import re
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.analysis.tokenizer import Gap, Words, find_words
from dendrosearch.indexer.catalog import Part
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import GAP_BITS, GAP_MASK
from dendrosearch.retrieval.passages import Place, token_range
from dendrosearch.retrieval.query.interpreting import Query

WINDOW = 32  # words
LEAD = 8  # of them before the first match, at most
MAX_CHARACTERS = 600
MARKED_PHRASES = 20

_SPACES = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")

Highlights = list[tuple[int, int]]  # the characters of each match


class Snippet(NamedTuple):
    text: str
    highlights: Highlights
    title_highlights: Highlights


class Marks(NamedTuple):
    """All the matches in a document."""

    highlights: Highlights
    title_highlights: Highlights
    passage: int | None  # the character at which the first match of its snippet starts


class _Matches(NamedTuple):
    """Where a document matches, in words from the start of its title or of its text."""

    in_title: list[int]
    in_text: Array
    window: int  # the first word of the best one


class _Finder:
    """Finds a query's terms, phrases and wildcards, each as a kind of match numbered from 1."""

    def __init__(self, index: Index, query: Query) -> None:
        own, compounds = query.marked or query.terms, query.compounds.terms
        terms = np.append(compounds.numbers, own.numbers)
        self._term_kinds = np.zeros(len(index.catalog.terms), np.int32)
        self._term_kinds[terms] = 1 + np.arange(len(terms))
        self._spelt = [dict(zip(map(id, index.parts), words)) for words in query.spelt]
        self._phrases = [each.phrase for each in query.phrases if each.phrase.slop == 1]
        weights = index.idf[terms] * np.append(compounds.weights / 4, own.weights.clip(max=1))
        n_others = len(self._spelt) + len(self._phrases)
        others = [weights[len(compounds.numbers) :].sum() + 1] * n_others
        self._weights, self._first_other = np.concatenate([[0], weights, others]), 1 + len(terms)

    def find(self, part: Part, row: int, first: int, last: int) -> _Matches:
        """Look in a row's title, and in its text's tokens from `first` up to `last`."""
        segment, lexicon = part.segment, part.segment.lexicon
        start, middle = segment.token_offsets[2 * row : 2 * row + 2].tolist()
        tokens, unread = segment.tokens[start:last], first - middle
        if unread:
            tokens = np.concatenate([tokens[: middle - start], segment.tokens[first:last]])
            tokens.flags.writeable = False  # as a stored array is, so that the kernel is the same
        kinds = np.zeros(len(tokens), np.int32)
        for kind, words in enumerate(self._spelt, self._first_other):
            kinds[np.isin(lexicon.form_words[tokens >> GAP_BITS], words[id(part)])] = kind
        for kind, phrase in enumerate(
            self._phrases[:MARKED_PHRASES], self._first_other + len(self._spelt)
        ):
            found = phrase.positions(
                part, np.array([[start, middle, middle], [first, first, last]])
            )
            if len(found):
                kinds[found - start - unread * (found >= middle)] = kind
        tables = lexicon.form_terms, part.terms, self._term_kinds, self._weights
        in_title, in_text, window = _find(tokens, middle - start, kinds, *tables)
        return _Matches(in_title.tolist(), in_text + unread if unread else in_text, window + unread)


def make_snippets(index: Index, places: list[Place], query: Query) -> list[Snippet]:
    finder, found, pieces = _Finder(index, query), [], list[bytes]()
    for part, row, spans in places:
        matches = finder.find(part, row, *token_range(part, row, spans))
        first = matches.window
        stretch, skipped = part.segment.stretch(2 * row + 1, first, first + WINDOW)
        found.append((matches, skipped))
        pieces += part.segment.passages.encoded_at(2 * row), stretch
    texts = Strings.of_encoded(pieces)
    words = find_words(texts, index.analyzer.edition)
    snippets = []
    for at, (matches, skipped) in enumerate(found):
        text, highlights = _cut_out(texts, words, 2 * at + 1, matches, skipped)
        snippets.append(Snippet(text, highlights, _whole(texts, words, 2 * at, matches.in_title)))
    return snippets


def mark_document(index: Index, place: Place, query: Query) -> Marks:
    (part, row, spans), finder = place, _Finder(index, query)
    in_title, in_text, window = finder.find(part, row, *token_range(part, row, []))
    if spans:
        window = finder.find(part, row, *token_range(part, row, spans)).window
    texts = Strings.of_encoded([part.segment.passages.encoded_at(2 * row + at) for at in (0, 1)])
    words = find_words(texts, index.analyzer.edition)
    highlights, first = _whole(texts, words, 1, in_text.tolist()), np.searchsorted(in_text, window)
    passage = highlights[first][0] if first < len(highlights) else None
    return Marks(highlights, _whole(texts, words, 0, in_title), passage)


def _whole(texts: Strings, words: Words, number: int, matches: list[int]) -> Highlights:
    if not matches:
        return []
    first, sides = int(words.offsets[number]), (words.starts.data, words.ends.data)
    cuts = [texts.offsets[number], *(side[first + i] for i in matches for side in sides)]
    return _odd_spans(_pieces(texts, cuts, str))


def _cut_out(
    texts: Strings, words: Words, number: int, matches: _Matches, skipped: int
) -> tuple[str, Highlights]:
    start, stop = words.offsets[number : number + 2].tolist()
    first, is_opening = start + matches.window - skipped, matches.window == 0
    window = slice(first, min(first + WINDOW, stop))
    starts, ends = words.starts[window].tolist(), words.ends[window].tolist()
    if not starts:
        return "", []
    is_cut, found = window.stop < stop, matches.in_text - matches.window
    cuts = [texts.offsets[number] if is_opening else starts[0]]
    cuts += [side[i] for i in found.tolist() if 0 <= i < len(starts) for side in (starts, ends)]
    cuts.append(ends[-1] if is_cut else texts.offsets[number + 1])
    pieces = _pieces(texts, cuts, _tidy)
    pieces[0] = ("" if is_opening else "… ") + pieces[0].lstrip()
    pieces[-1] = pieces[-1].rstrip() + (" …" if is_cut else "")
    return "".join(pieces), _odd_spans(pieces)


def _pieces(texts: Strings, cuts: list[int], tidy: Callable[[str], str]) -> list[str]:
    """Split the text at cuts that lie around each match, so that the odd pieces are matches."""
    utf8 = texts.utf8.data
    return [tidy(str(utf8[start:end], "utf-8")) for start, end in pairwise(cuts)]


def _odd_spans(pieces: list[str]) -> Highlights:
    ends = list(accumulate(map(len, pieces)))
    return list(zip(ends[::2], ends[1::2]))


def _tidy(passage: str) -> str:
    """Put a passage on one line, and shorten long rules and runs of symbols."""
    if not passage.isprintable() or "  " in passage:
        passage = _SPACES.sub(" ", passage)
    half = MAX_CHARACTERS // 2
    return passage if len(passage) <= MAX_CHARACTERS else f"{passage[:half]}…{passage[-half:]}"


@kernel
def _find(
    tokens: Array,
    n_title: int,
    kinds: Array,
    form_terms: Array,
    numbers: Array,
    term_kinds: Array,
    weights: Array,
) -> tuple[Array, Array, int]:
    """Add the terms to the `kinds` of a row's words, and give the fields of its `_Matches`."""
    positions, n, n_in_title = np.empty(len(tokens), np.int64), 0, 0
    for at, token in enumerate(tokens):
        term = form_terms[token >> GAP_BITS]
        if term != STOP_WORD and not kinds[at]:
            kinds[at] = term_kinds[numbers[term]]
        if kinds[at]:
            positions[n], n = at if at < n_title else at - n_title, n + 1
            n_in_title += at < n_title
    in_text = positions[n_in_title:n]
    window = _best_window(tokens[n_title:], in_text, kinds[n_title:], weights)
    return positions[:n_in_title], in_text, window


@kernel
def _best_window(tokens: Array, positions: Array, kinds: Array, weights: Array) -> int:
    """The first word of the window that has the most distinct terms and phrases of the query."""
    best, most, seen_from = 0, 0.0, np.full(len(weights), -1)
    for i in range(len(positions)):
        worth, j = 0.0, i
        while j < len(positions) and positions[j] < positions[i] + WINDOW - LEAD:
            kind = kinds[positions[j]]
            worth += weights[kind] * (0.1 if seen_from[kind] == i else 1)
            seen_from[kind] = i
            j += 1
        if worth > most:
            best, most = positions[i], worth

    first = max(0, min(best - LEAD, len(tokens) - WINDOW))
    for at in range(first, best + 1 if first else 0):  # begin with a clause, if one is near
        if tokens[at] & GAP_MASK == Gap.BREAK:
            return at
    return first
