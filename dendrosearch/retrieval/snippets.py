"""The passage of a document that shows best why it was found."""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import GAP_BITS, GAP_MASK
from dendrosearch.indexer.tokenizer import Gap, find_words

WINDOW = 32  # words
LEAD = 8  # of them before the first match, at most
MAX_CHARACTERS = 600

_SPACES = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class Snippet(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]  # the characters of each query word in it


def make_snippet(index: Index, part: int, row: int, terms: Array) -> Snippet:
    segment, _, numbers = index.parts[part]
    tokens = segment.tokens[segment.token_offsets[2 * row + 1] : segment.token_offsets[2 * row + 2]]
    first, matches = _best_window(
        tokens, segment.lexicon.form_terms, numbers, terms, index.idf[terms]
    )
    text = segment.passages.only(2 * row + 1)
    words = find_words(text)
    starts, ends = (side[first : first + WINDOW].tolist() for side in (words.starts, words.ends))
    if not starts:
        return Snippet("", [])
    is_cut = first + WINDOW < len(words.starts)
    # Cut at each match, so that the odd pieces are the matches.
    cuts = [starts[0] if first else 0]
    cuts += [side[i] for i in matches.tolist() if i < len(starts) for side in (starts, ends)]
    cuts.append(ends[-1] if is_cut else len(text.utf8))
    utf8 = text.utf8.data
    pieces = [_tidy(str(utf8[start:end], "utf-8")) for start, end in pairwise(cuts)]
    pieces[0] = ("… " if first else "") + pieces[0].lstrip()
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
    tokens: Array, form_terms: Array, numbers: Array, terms: Array, weights: Array
) -> tuple[int, Array]:
    """The first word of the window with the most distinct query terms, and the matches in it."""
    places, found, n = np.empty(len(tokens), np.int64), np.empty(len(tokens), np.int64), 0
    for place, token in enumerate(tokens):
        local = form_terms[token >> GAP_BITS]
        if local >= 0 and len(terms):
            which = min(np.searchsorted(terms, numbers[local]), len(terms) - 1)
            places[n], found[n] = place, which
            n += terms[which] == numbers[local]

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
