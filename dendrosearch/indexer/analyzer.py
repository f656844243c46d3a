"""From words as written to terms. Documents and queries go through the same analyzer."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import Stemmer

from dendrosearch.base.arrays import Strings
from dendrosearch.indexer.characters import INVISIBLE
from dendrosearch.indexer.tokenizer import tokenize
from dendrosearch.indexer.word_roles import STOP_WORDS

# Accents, invisible characters and the dots of "U.S.". Other scripts' marks must stay.
_IGNORED = re.compile(f"[\u0300-\u036f\ufe00-\ufe0f{INVISIBLE}.]")
_PLAIN_LETTERS = {"’": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}


@dataclass(frozen=True)
class Analyzer:
    stemmer: str | None = "english"  # a Snowball algorithm
    drops_stop_words: bool = True
    stop_list: str | None = None  # folded, with spaces between; by default the English one

    @cached_property
    def stop_words(self) -> frozenset[str]:
        words = STOP_WORDS if self.stop_list is None else frozenset(self.stop_list.split())
        return words if self.drops_stop_words else frozenset()

    def terms_of(self, words: list[str]) -> list[str]:
        """The term for each folded word, or "" for a stop word."""
        # A stemmer holds state, so each call has its own; without a cache it costs next to nothing.
        stems = Stemmer.Stemmer(self.stemmer, 0).stemWords(words) if self.stemmer else words
        stop_words = self.stop_words
        return ["" if word in stop_words else stem for word, stem in zip(words, stems)]

    def terms(self, text: str) -> list[str]:
        """The terms of a text, in order."""
        tokens = tokenize(Strings.of([text]))
        terms = self.terms_of(fold(tokens.spellings))
        return [terms[form] for form in tokens.forms.tolist() if terms[form]]


def fold(spellings: list[str]) -> list[str]:
    """Words without their case and accents."""
    if not spellings:
        return []
    lines = "\n".join(spellings)  # one pass over all of them is far quicker than one for each
    if lines.isascii():
        return lines.lower().replace(".", "").split("\n")
    # The Cyrillic short i is a letter of its own, which the stemmers need.
    lines = _IGNORED.sub(
        "", unicodedata.normalize("NFKD", lines).casefold().replace("и\u0306", "й")
    )
    for letter, plain in _PLAIN_LETTERS.items():
        lines = lines.replace(letter, plain)
    return unicodedata.normalize("NFC", lines).split("\n")
