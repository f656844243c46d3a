"""Turning words as written into terms. Documents and queries go through the same analyzer."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import Stemmer

from dendrosearch.base.arrays import Strings
from dendrosearch.base.importing import import_alone
from dendrosearch.indexer.analysis.characters import EDITION, INVISIBLE
from dendrosearch.indexer.analysis.tokenizer import tokenize
from dendrosearch.indexer.analysis.word_roles import STOP_WORDS

# Accents, invisible characters and the dots of "U.S.". Most scripts' other marks must stay.
_NEVER_COUNTED = f"\u0300-\u036f\ufe00-\ufe0f{INVISIBLE}."
# The vowel points of Hebrew, Arabic and Syriac and the dot of Hindi, which are often left out.
_POINTS = "\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u0730-\u074a\u093c"
_IGNORED = {1: re.compile(f"[{_NEVER_COUNTED}]"), 2: re.compile(f"[{_NEVER_COUNTED}{_POINTS}]")}
_PLAIN_LETTERS = {"’": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
NLTK_PORTER, WHOOSH_PORTER = "nltk-porter", "whoosh-porter"
ENGLISH_STEMMERS = (None, "english", "porter", NLTK_PORTER, WHOOSH_PORTER)  # blind to accents


@dataclass(frozen=True)
class Analyzer:
    stemmer: str | None = "english"  # a Snowball algorithm, NLTK_PORTER or WHOOSH_PORTER
    drops_stop_words: bool = True
    stop_list: str | None = None  # with spaces between; by default the English one
    edition: int = EDITION  # of the rules; a collection keeps those that made its terms

    @cached_property
    def stop_words(self) -> frozenset[str]:
        words = STOP_WORDS if self.stop_list is None else frozenset(self.stop_list.split())
        return words if self.drops_stop_words else frozenset()

    @property
    def stems_accents(self) -> bool:
        """Whether the stemmer sees a word's accents, as it must to know "ções" for an ending."""
        return self.edition > 1 and self.stemmer not in ENGLISH_STEMMERS

    def terms(self, text: str) -> list[str]:
        """Return the terms of a text, in order."""
        tokens = tokenize(Strings.of([text]), self.edition)
        terms = self.terms_of(self.normalize(tokens.spellings))
        return [terms[form] for form in tokens.forms.tolist() if terms[form]]

    def terms_of(self, words: list[str]) -> list[str]:
        """Return the term for each normalized word, or "" for a stop word."""
        stems = _stems(self.stemmer, words) if self.stemmer else words
        stems, stop_words = self.fold(stems) if self.stems_accents else stems, self.stop_words
        return ["" if word in stop_words else stem for word, stem in zip(words, stems)]

    def normalize(self, spellings: list[str]) -> list[str]:
        """Put words in lower case for the stemmer, keeping any accents that it needs."""
        if not (self.stems_accents and spellings):
            return self.fold(spellings)
        lines = unicodedata.normalize("NFKC", "\n".join(spellings)).replace("’", "'")
        if self.stemmer == "turkish":
            lines = lines.replace("I", "ı")
        # In composed text, only the marks that are part of no letter are left to be removed.
        lines = unicodedata.normalize("NFC", lines.casefold())
        return _IGNORED[self.edition].sub("", lines).split("\n")

    def fold(self, spellings: list[str]) -> list[str]:
        """Remove the case and the accents of words."""
        if not spellings:
            return []
        lines = "\n".join(spellings)  # one pass over all of them is far quicker than one for each
        if lines.isascii():
            return lines.lower().replace(".", "").split("\n")
        # The Cyrillic short i is a letter of its own, which the stemmers need.
        lines = unicodedata.normalize("NFKD", lines).casefold().replace("и\u0306", "й")
        lines = _IGNORED[self.edition].sub("", lines)
        for letter, plain in _PLAIN_LETTERS.items():
            lines = lines.replace(letter, plain)
        return unicodedata.normalize("NFC", lines).split("\n")


def _stems(stemmer: str, words: list[str]) -> list[str]:
    if stemmer == NLTK_PORTER:
        return list(map(import_alone("nltk.stem.porter").PorterStemmer().stem, words))
    if stemmer == WHOOSH_PORTER:
        from whoosh.lang.porter import stem

        return list(map(stem, words))
    # A stemmer holds state, so each call has its own; without a cache it costs next to nothing.
    return list(Stemmer.Stemmer(stemmer, 0).stemWords(words))
