"""A segment's words: as written (forms), without case and accents (words), and stemmed (terms)."""

import zlib
from dataclasses import dataclass

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.sorting import numbered
from dendrosearch.indexer.analyzer import Analyzer, fold
from dendrosearch.indexer.word_roles import Role, roles_of

STOP_WORD = -1  # in place of a term


@dataclass(frozen=True)
class Lexicon:
    spellings: Strings  # of each form
    form_hashes: Array  # the same for a spelling in every segment
    form_roles: Array
    form_words: Array
    form_terms: Array
    words: Strings  # sorted
    word_terms: Array
    word_counts: Array  # of occurrences
    terms: Strings  # sorted


def make_lexicon(spellings: list[str], forms: Array, analyzer: Analyzer) -> Lexicon:
    """The lexicon of a text, given its distinct spellings and the form of each of its words."""
    sorted_words, form_words = numbered(Strings.of(fold(spellings)))
    words = sorted_words.tolist()
    terms, word_terms = numbered(Strings.of(["", *analyzer.terms_of(words)]))
    word_terms = word_terms[1:] + STOP_WORD  # a stop word's "" sorts first
    roles = roles_of(words)
    roles[(word_terms == STOP_WORD) & (roles < Role.LINK)] = Role.FILLER  # in other languages
    written = list(map(str.encode, spellings))
    form_counts = np.bincount(forms, minlength=len(spellings))
    return Lexicon(
        spellings=Strings.of_encoded(written),
        form_hashes=np.fromiter(map(zlib.crc32, written), np.uint32, len(written)),
        form_roles=roles[form_words],
        form_words=form_words,
        form_terms=word_terms[form_words],
        words=sorted_words,
        word_terms=word_terms,
        word_counts=np.bincount(form_words, form_counts).astype(np.int32),
        terms=Strings(terms.utf8, terms.offsets[1:]),
    )
