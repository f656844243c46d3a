"""The passage of a document that shows best why it was found."""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.index import Index, local_term
from dendrosearch.indexer.segment import GAP_BITS, GAP_MASK, KeyedText
from dendrosearch.indexer.tokenizer import Gap, Words, find_words

WINDOW = 32  # words
LEAD = 8  # of them before the first match, at most
MAX_CHARACTERS = 600

_SPACES = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class Snippet(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]  # the characters of each query word in it


def make_snippets(index: Index, documents: Array, terms: Array) -> list[Snippet]:
    weights, windows, stretches = index.idf[terms], [], []
    for (segment, _, numbers), row in index.places(documents):
        first, matches = _best_window(segment.as_terms, 2 * row + 1, numbers, terms, weights)
        stretch, skipped = segment.stretch(2 * row + 1, first, first + WINDOW)
        windows.append((first - skipped, first == 0, matches.tolist()))
        stretches.append(stretch)
    texts = Strings.of_encoded(stretches)
    words = find_words(texts)
    return [_cut_out(texts, words, number, *window) for number, window in enumerate(windows)]


def _cut_out(
    texts: Strings, words: Words, number: int, first: int, is_opening: bool, matches: list[int]
) -> Snippet:
    start, stop = words.offsets[number : number + 2].tolist()
    window = slice(start + first, min(start + first + WINDOW, stop))
    starts, ends = words.starts[window].tolist(), words.ends[window].tolist()
    if not starts:
        return Snippet("", [])
    is_cut = window.stop < stop
    # Cut at each match, so that the odd pieces are the matches.
    cuts = [texts.offsets[number] if is_opening else starts[0]]
    cuts += [side[i] for i in matches if i < len(starts) for side in (starts, ends)]
    cuts.append(ends[-1] if is_cut else texts.offsets[number + 1])
    utf8 = texts.utf8.data
    pieces = [_tidy(str(utf8[start:end], "utf-8")) for start, end in pairwise(cuts)]
    pieces[0] = ("" if is_opening else "… ") + pieces[0].lstrip()
    pieces[-1] = pieces[-1].rstrip() + (" …" if is_cut else "")
    piece_ends = list(accumulate(map(len, pieces)))
    return Snippet("".join(pieces), list(zip(piece_ends[::2], piece_ends[1::2])))


def _tidy(passage: str) -> str:
    """One line, with long rules and runs of symbols shortened."""
    if not passage.isprintable() or "  " in passage:
        passage = _SPACES.sub(" ", passage)
    half = MAX_CHARACTERS // 2
    return passage if len(passage) <= MAX_CHARACTERS else f"{passage[:half]}…{passage[-half:]}"


@kernel
def _best_window(
    text: KeyedText, passage: int, numbers: Array, terms: Array, weights: Array
) -> tuple[int, Array]:
    """The first word of the window with the most distinct query terms, and the matches in it."""
    tokens, form_terms = text.tokens[text.offsets[passage] : text.offsets[passage + 1]], text.keys
    places, found, n = np.empty(len(tokens), np.int64), np.empty(len(tokens), np.int64), 0
    may_match = np.zeros(256, np.bool_)  # by a local term's low bits, which rule out most words
    for term in terms:
        may_match[local_term(numbers, term) & 255] = True
    for place, token in enumerate(tokens):
        local = form_terms[token >> GAP_BITS]
        if may_match[local & 255] and local >= 0:
            places[n], found[n] = place, local_term(terms, numbers[local])
            n += found[n] >= 0

    best, most, seen_from = 0, 0.0, np.full(len(terms), -1)
    for i in range(n):
        worth, j = 0.0, i
        while j < n and places[j] < places[i] + WINDOW - LEAD:
            worth += weights[found[j]] * (0.1 if seen_from[found[j]] == i else 1)
            seen_from[found[j]] = i
            j += 1
        if worth > most:
            best, most = places[i], worth

    first = max(0, min(best - LEAD, len(tokens) - WINDOW))
    for place in range(first, best + 1 if first else 0):  # begin with a clause, if one is near
        if tokens[place] & GAP_MASK == Gap.BREAK:
            first = place
            break
    matches = places[:n] - first
    return first, matches[(matches >= 0) & (matches < WINDOW)]
