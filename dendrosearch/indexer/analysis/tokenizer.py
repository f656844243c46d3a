"""Finding the words in text, and what separates each from the one before."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings, eight_bytes
from dendrosearch.base.hashing import mix, new_numbering, number_of, with_room
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.characters import Kind, kinds_of

MAX_WORD_BYTES = 120  # a longer word is known by its start
_LONGEST_BYLINE = 160  # a short line with an address or a header's name is no prose
_USUAL_FORMS, _BATCH = 1 << 15, 256
_EACH_BYTE, _ALL_BITS = 0x0101010101010101, np.uint64(2**64 - 1)


class Gap(IntEnum):
    """What lies before a word. Phrases run across the gaps below BREAK."""

    SPACE = 0
    HYPHEN = 1
    NOTHING = 2  # between ideographs
    BREAK = 3  # punctuation, a blank line or the start of the text
    SYMBOL = 4  # \emph, &amp, user@host: code or markup, which is searchable but is not prose


class Words(NamedTuple):
    """The words of several texts. Those of text i are `offsets[i]` up to `offsets[i + 1]`."""

    starts: Array  # in bytes, with the texts end to end
    ends: Array
    gaps: Array
    offsets: Array


class Tokens(NamedTuple):
    words: Words
    forms: Array  # each word's index in `spellings`
    spellings: list[str]  # the distinct words, exactly as written


def tokenize(texts: Strings, edition: int) -> Tokens:
    words = find_words(texts, edition)
    forms, lines = _intern(texts.utf8, words.starts, words.ends)
    # A word that was cut short may end within a character.
    return Tokens(words, forms, lines.tobytes().decode(errors="ignore").split("\n")[:-1])


def find_words(texts: Strings, edition: int) -> Words:
    starts, ends, gaps, offsets = _scan(kinds_of(texts.utf8, edition), texts.offsets)
    return Words(starts=starts, ends=ends, gaps=gaps, offsets=offsets)


@kernel
def _scan(kinds: Array, bounds: Array) -> tuple[Array, Array, Array, Array]:
    starts, ends = np.empty(len(kinds), np.uint32), np.empty(len(kinds), np.uint32)
    gaps, offsets = np.empty(len(kinds), np.uint8), np.zeros(len(bounds), np.int64)
    count = 0
    for text in range(len(bounds) - 1):
        at, limit = bounds[text], bounds[text + 1]
        gap, newlines = Gap.BREAK, 0
        line_start, line_words, is_byline = at, count, False
        while at < limit:
            kind, size = kinds[np.uint64(at)], _plain_run(kinds, at) if at + 16 < limit else 0
            is_usual_word = kind <= Kind.DIGIT and kinds[np.uint64(at + size)] == Kind.SPACE
            if is_usual_word:
                starts[count], ends[count], gaps[count] = at, at + size, gap
                at, gap, newlines, count = at + size + 1, Gap.SPACE, 0, count + 1
            elif kind in (Kind.LETTER, Kind.DIGIT, Kind.IDEOGRAPH, Kind.OPENER):
                end = _word_end(kinds, at, limit)
                starts[count], ends[count], gaps[count] = at, end, gap
                count += 1
                at, gap, newlines = end, Gap.NOTHING, 0
            else:
                if kind >= Kind.AT and gap == Gap.NOTHING and at - line_start <= _LONGEST_BYLINE:
                    is_byline |= kind == Kind.AT or _is_header_name(gaps[line_words:count])
                if kind == Kind.NEWLINE:
                    if is_byline and at - line_start <= _LONGEST_BYLINE:
                        gaps[line_words:count] = Gap.SYMBOL.value
                    line_start, line_words, is_byline = at, count, False
                    newlines += 1
                gap = gap if kind == Kind.TAIL else _widen(gap, kind, newlines)
                at += 1
        offsets[text + 1] = count
    return starts[:count], ends[:count], gaps[:count], offsets


@kernel
def _plain_run(kinds: Array, at: int) -> int:
    """Count the bytes that continue a word, up to 16, with no branch for the processor to guess."""
    first, second = _plain_among_eight(kinds, at), _plain_among_eight(kinds, at + 8)
    return first + second * (first == 8)


@kernel
def _plain_among_eight(kinds: Array, at: int) -> int:
    past_tail = (127 - Kind.TAIL.value) * _EACH_BYTE  # which, added, sets such a byte's high bit
    others = np.int64(eight_bytes(kinds, at)) + past_tail >> 7 & _EACH_BYTE
    before = ((others & -others) - 1) & _EACH_BYTE  # a 1 in each byte before the first of those
    return int(before * _EACH_BYTE >> 56)


@kernel
def _is_header_name(gaps: Array) -> bool:
    """Whether the words so far on a line are one compound, such as "Reply-To"."""
    for gap in gaps[1:]:
        if gap != Gap.HYPHEN:
            return False
    return len(gaps) > 1


@kernel
def _widen(gap: Gap, kind: int, newlines: int) -> Gap:
    """Return what a gap becomes after one more character that is not part of a word."""
    if kind in (Kind.SPACE, Kind.NEWLINE) and newlines < 2 and gap in (Gap.NOTHING, Gap.SPACE):
        return Gap.SPACE
    if kind == Kind.HYPHEN and gap == Gap.NOTHING:
        return Gap.HYPHEN
    return Gap.SYMBOL if kind >= Kind.SYMBOL else Gap.BREAK


@kernel
def _word_end(kinds: Array, start: int, limit: int) -> int:
    """Find where the word at `start` ends. "don't", "U.S.", "C++" and "C#" are each one word."""

    def kind(at: int) -> int:
        return _kind_at(kinds, at, limit)

    end = start + 1
    if kind(start) == Kind.OPENER:
        while kind(end) == Kind.TAIL:
            end += 1
        end += kind(end) == Kind.IDEOGRAPH
    if kind(start) in (Kind.IDEOGRAPH.value, Kind.OPENER.value):
        while kind(end) in (Kind.TAIL, Kind.MARK):
            end += 1
        return end
    if kind(end) > Kind.TAIL and kind(start) == Kind.LETTER:
        if kind(end) == Kind.PLUS and kind(end + 1) == Kind.PLUS:
            return end + 2
        if kind(end) == Kind.HASH and kind(end + 1) > Kind.TAIL:
            return end + 1
        while kind(end) == Kind.DOT and kind(end + 1) == Kind.LETTER and kind(end + 2) > Kind.TAIL:
            end += 2
        if end > start + 1 and kind(end) == Kind.DOT:
            return end + 1
    while True:
        while kind(end) <= Kind.TAIL:
            end += 1
        after = end + 1
        while kind(end) == Kind.APOSTROPHE and kind(after) == Kind.TAIL:
            after += 1
        if kind(end) != Kind.APOSTROPHE or kind(after) != Kind.LETTER:
            return end
        end = after


@kernel
def _kind_at(kinds: Array, at: int, limit: int) -> int:
    return int(kinds[np.uint64(at)]) if at < limit else Kind.SPACE.value


@kernel
def _intern(utf8: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Number the distinct words. Returns each word's number, and the distinct ones as lines.

    Words are told apart by a 64-bit digest, which is the word itself for up to eight bytes.
    """
    forms, lines = np.empty(len(starts), np.uint32), np.empty(len(utf8) + len(starts), np.uint8)
    table = new_numbering(min(len(starts), _USUAL_FORMS))
    count = written = 0
    for first in range(0, len(starts), _BATCH):
        last = min(first + _BATCH, len(starts))
        table = with_room(table, count + last - first)  # which is slow to do for each word
        for word in range(np.uint64(first), np.uint64(last)):
            start = int(np.int64(starts[word]))
            end = min(ends[word], start + MAX_WORD_BYTES)
            forms[word] = number_of(table, _digest(utf8, start, end), count)
            if forms[word] == count:
                for at in range(start, end):
                    lines[written], written = utf8[at], written + 1
                lines[written], written, count = ord("\n"), written + 1, count + 1
    return forms, lines[:written]


@kernel
def _digest(utf8: Array, start: int, end: int) -> np.uint64:
    digest = np.uint64(0)
    while end - start > 8:
        digest, start = mix(mix(digest, eight_bytes(utf8, start)), end - start), start + 8
    if start + 8 <= len(utf8):
        return digest ^ eight_bytes(utf8, start) & _ALL_BITS >> np.uint64(64 - 8 * (end - start))
    for at in range(start, end):
        digest ^= np.uint64(utf8[at]) << np.uint64(8 * (at - start))
    return digest
