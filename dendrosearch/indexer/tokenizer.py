"""Finding the words in text, and what separates each from the one before."""

import sys
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, mix, offsets_of
from dendrosearch.base.kernels import kernel

MAX_WORD_LENGTH = 100  # a longer word is known by its start


class Gap(IntEnum):
    """What lies before a word. Phrases run across the gaps below BREAK."""

    SPACE = 0
    HYPHEN = 1
    NOTHING = 2  # between ideographs
    BREAK = 3  # punctuation, a blank line or the start of the text
    SYMBOL = 4  # \emph, &amp, user@host: code or markup, which is searchable but is not prose


class Words(NamedTuple):
    """The words of several texts. Those of text i are `offsets[i]` up to `offsets[i + 1]`."""

    starts: Array  # in characters, with the texts end to end
    ends: Array
    gaps: Array
    offsets: Array


class Tokens(NamedTuple):
    words: Words
    forms: Array  # each word's place in `spellings`
    spellings: list[str]  # the distinct words, exactly as written


def tokenize(texts: Sequence[str]) -> Tokens:
    characters, words = find_words(texts)
    forms, lines = _intern(characters, words.starts, words.ends)
    return Tokens(words, forms, lines.tobytes().decode("utf-32-le").split("\n")[:-1])


def find_words(texts: Sequence[str]) -> tuple[Array, Words]:
    """The texts' code points, end to end, and the words among them."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    unknown = _next_unknown(characters, 0, _classes)
    while unknown < len(characters):
        _learn_page(characters[unknown])
        unknown = _next_unknown(characters, unknown, _classes)
    return characters, Words(*_scan(characters, offsets_of(list(map(len, texts))), _classes))


# The classes of characters. Those up to MARK make up words.
_UNKNOWN, _LETTER, _DIGIT, _MARK, _IDEOGRAPH, _SPACE, _HYPHEN, _SYMBOL, _PUNCTUATION = range(9)
_NEWLINE, _DOT, _PLUS, _HASH, _APOSTROPHE, _CURLY_APOSTROPHE = map(ord, "\n.+#'’")
_INVISIBLE = "\u00ad\u200c\u200d\u2060"
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "IDEOGRAPHIC")

# Filled in a page at a time as characters are met, because classifying all of Unicode takes a second.
_classes = np.zeros(sys.maxunicode + 1, np.uint8)
_PAGE_SIZE = 256


def _learn_page(code: int) -> None:
    page = range(code - code % _PAGE_SIZE, code - code % _PAGE_SIZE + _PAGE_SIZE)
    _classes[page] = [_classify(chr(code)) for code in page]


def _classify(character: str) -> int:
    if character.isalpha():
        is_unspaced = unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
        return _IDEOGRAPH if is_unspaced else _LETTER
    if character.isalnum():
        return _DIGIT
    if unicodedata.category(character).startswith("M") or character in _INVISIBLE:
        return _MARK
    if character.isspace():
        return _SPACE
    if character in "-‐‑":
        return _HYPHEN
    return _SYMBOL if character in "\\&@/_^$=<{%~#.:" else _PUNCTUATION


@kernel
def _next_unknown(characters: Array, start: int, classes: Array) -> int:
    for at in range(start, len(characters)):
        if classes[characters[np.uint64(at)]] == _UNKNOWN:
            return at
    return len(characters)


@kernel
def _scan(characters: Array, bounds: Array, classes: Array) -> tuple[Array, Array, Array, Array]:
    starts = np.empty(len(characters), np.int32)
    ends = np.empty(len(characters), np.int32)
    gaps = np.empty(len(characters), np.uint8)
    offsets = np.zeros(len(bounds), np.int64)
    count = 0
    for text in range(len(bounds) - 1):
        at, limit = bounds[text], bounds[text + 1]
        gap, newlines = Gap.BREAK, 0
        while at < limit:
            kind = classes[characters[at]]
            if kind in (_LETTER, _DIGIT, _IDEOGRAPH):
                end = _word_end(characters, at, limit, classes)
                starts[count], ends[count], gaps[count] = at, min(end, at + MAX_WORD_LENGTH), gap
                count += 1
                at, gap, newlines = end, Gap.NOTHING, 0
            else:
                newlines += characters[at] == _NEWLINE
                gap = _widen(gap, kind, newlines)
                at += 1
        offsets[text + 1] = count
    return starts[:count], ends[:count], gaps[:count], offsets


@kernel
def _widen(gap: Gap, kind: int, newlines: int) -> Gap:
    """The gap after one more character that is not part of a word."""
    if kind == _SPACE and newlines < 2 and gap in (Gap.NOTHING, Gap.SPACE):
        return Gap.SPACE
    if kind == _HYPHEN and gap == Gap.NOTHING:
        return Gap.HYPHEN
    return Gap.SYMBOL if kind == _SYMBOL else Gap.BREAK


@kernel
def _word_end(characters: Array, start: int, limit: int, classes: Array) -> int:
    """Where the word at `start` ends. "don't", "U.S", "C++" and "C#" are each one word."""

    def code(at: int) -> int:
        return int(characters[at]) if at < limit else _NEWLINE

    def is_within_word(at: int) -> bool:
        return at < limit and bool(classes[characters[np.uint64(at)]] <= _MARK)

    def is_letter(at: int) -> bool:
        return at < limit and bool(classes[characters[at]] == _LETTER)

    end = start + 1
    if classes[characters[start]] == _IDEOGRAPH:
        while end < limit and classes[characters[end]] == _MARK:
            end += 1
        return end
    if is_letter(start) and not is_within_word(end):
        if code(end) == _PLUS and code(end + 1) == _PLUS:
            return end + 2
        if code(end) == _HASH and not is_within_word(end + 1):
            return end + 1
        while code(end) == _DOT and is_letter(end + 1) and not is_within_word(end + 2):
            end += 2
    while is_within_word(end) or (
        code(end) in (_APOSTROPHE, _CURLY_APOSTROPHE) and is_letter(end + 1)
    ):
        end += 1
    return end


@kernel
def _intern(characters: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Number the distinct words. Returns each word's number, and the distinct ones as lines."""
    forms = np.empty(len(starts), np.uint32)
    lines = np.empty(len(characters) + len(starts), np.uint32)
    line_starts = np.zeros(len(starts) + 1, np.uint32)
    slots = np.zeros(1 << int(np.log2(len(starts) + 1) + 1), np.uint32)  # form + 1; never full
    mask = np.uint64(len(slots) - 1)
    count = 0
    for word in range(len(starts)):
        start, length = np.uint32(starts[word]), np.uint32(ends[word] - starts[word])
        digest = np.uint64(0)
        for i in range(length):
            digest = mix(digest, characters[start + i])
        slot = digest & mask
        while slots[slot]:
            line = line_starts[slots[slot] - 1]
            matched = np.uint32(0)
            while matched < length and lines[line + matched] == characters[start + matched]:
                matched = np.uint32(matched + 1)
            if matched == length and lines[line + length] == _NEWLINE:
                break
            slot = (slot + np.uint64(1)) & mask
        else:
            line = line_starts[count]
            for i in range(length):
                lines[line + i] = characters[start + i]
            lines[line + length] = _NEWLINE
            count += 1
            line_starts[count], slots[slot] = line + length + 1, count
        forms[word] = slots[slot] - 1
    return forms, lines[: line_starts[count]]
