"""What kind of character each byte of a UTF-8 text belongs to."""

import sys
import unicodedata
from enum import IntEnum
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel

INVISIBLE = "\u00ad\u200c\u200d\u2060"
# The edition of the rules of analysis. In the first, which format 1 has, Thai and its like are not
# divided, superscripts stick to their words, vowel points count, and accents go before stemming.
EDITION = 2


class Kind(IntEnum):
    """A kind of character. Those up to TAIL continue a word; from SYMBOL on they suggest code."""

    LETTER = 1
    DIGIT = 2
    MARK = 3
    TAIL = 4  # a later byte of any character
    IDEOGRAPH = 5  # a word by itself
    OPENER = 6  # a vowel that is written before its consonant, and is one word with it
    SPACE = 7
    NEWLINE = 8
    HYPHEN = 9
    APOSTROPHE = 10
    PLUS = 11
    PUNCTUATION = 12
    SYMBOL = 13
    DOT = 14
    HASH = 15
    AT = 16
    COLON = 17


_SPECIAL = {
    **dict.fromkeys(INVISIBLE, Kind.MARK),
    **dict.fromkeys("-‐‑", Kind.HYPHEN),
    **dict.fromkeys("'’", Kind.APOSTROPHE),
    **dict.fromkeys("\\&/_^$=<{%~", Kind.SYMBOL),
    "\n": Kind.NEWLINE,
    "+": Kind.PLUS,
    ".": Kind.DOT,
    "#": Kind.HASH,
    "@": Kind.AT,
    ":": Kind.COLON,
}
_KANA = ("HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA")
# Korean has spaces, but particles stick to its words.
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HANGUL SYLLABLE", *_KANA)

# These have no spaces either. A letter with its vowels and marks takes an ideograph's place.
_SYLLABIC_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "TAI THAM", "NEW TAI LUE")
_SINCE_EDITION_2 = {
    **dict.fromkeys("เแโใไເແໂໃໄ", Kind.OPENER),
    **dict.fromkeys("ะาำๅະາຳ", Kind.MARK),
    **dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹", Kind.IDEOGRAPH),
}

# Filled in a page at a time as characters are met, because classifying all of Unicode takes a
# second. Threads that race to fill a page write the same values.
_known = np.zeros((EDITION + 1, sys.maxunicode + 1), np.uint8)
_PAGE = 256


def kinds_of(utf8: Array, edition: int) -> Array:
    kinds, known = np.empty(len(utf8), np.uint8), _known[edition]
    at, unknown = _fill(kinds, utf8, 0, known)
    while at < len(utf8):
        page = range(unknown - unknown % _PAGE, unknown - unknown % _PAGE + _PAGE)
        known[page] = [_classify(chr(code), edition) for code in page]
        at, unknown = _fill(kinds, utf8, at, known)
    return kinds


def _classify(character: str, edition: int) -> Kind:
    if kind := _SPECIAL.get(character) or (edition > 1 and _SINCE_EDITION_2.get(character)):
        return kind
    if character.isalpha():
        scripts = _UNSPACED_SCRIPTS + _SYLLABIC_SCRIPTS * (edition > 1)
        is_unspaced = unicodedata.name(character, "").startswith(scripts)
        return Kind.IDEOGRAPH if is_unspaced else Kind.LETTER
    if character.isalnum():
        return Kind.DIGIT
    if unicodedata.category(character).startswith("M"):
        return Kind.MARK
    return Kind.SPACE if character.isspace() else Kind.PUNCTUATION


@kernel
def _fill(kinds: Array, utf8: Array, start: int, known: Array) -> tuple[int, int]:
    """Fill in the kinds up to the end or an unknown character. Return its offset and its code."""
    for at in range(np.uint64(start), np.uint64(len(utf8))):
        code: Any = np.int64(utf8[at])
        if code < 0x80 and known[utf8[at]]:
            kinds[at] = known[utf8[at]]
            continue
        if code >= 0xC0:
            tail = 1 + (code >= 0xE0) + (code >= 0xF0)
            code &= 0x3F >> tail
            for byte in utf8[np.int64(at) + 1 : np.int64(at) + 1 + tail]:
                code = code << 6 | byte & 0x3F
        elif code >= 0x80:
            kinds[at] = Kind.TAIL
            continue
        kinds[at] = known[min(code, len(known) - 1)]
        if kinds[at] == 0:
            return int(np.int64(at)), int(min(code, len(known) - 1))
    return len(utf8), 0
