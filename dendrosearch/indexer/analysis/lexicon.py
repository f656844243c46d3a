"""A segment's words: as written (forms), without case and accents (words), and stemmed (terms)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.hashing import crc32_of_each
from dendrosearch.base.kernels import kernel
from dendrosearch.base.sorting import numbered
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.analysis.identifiers import NO_IDENTIFIERS, Identifiers, find_identifiers
from dendrosearch.indexer.analysis.word_roles import Role, roles_of

STOP_WORD = -1  # in place of a term


@kernel
def stop_key(word: Any) -> Any:
    """Turn a stop word's number into a key that no term has, or such a key back again."""
    return STOP_WORD - 1 - word


@dataclass(frozen=True)
class Lexicon:
    spellings: Strings  # of each form
    form_hashes: Array  # the same for a spelling in every segment
    form_roles: Array
    form_words: Array
    form_terms: Array
    words: Strings  # sorted; one comes again for each way of accenting it that the stemmer sees
    word_terms: Array
    word_counts: Array  # of occurrences
    terms: Strings  # sorted
    identifiers: Identifiers = NO_IDENTIFIERS

    @cached_property
    def form_keys(self) -> Array:
        """What each form is in a phrase: its term, or for a stop word its `stop_key`."""
        keys, stops = self.form_terms.copy(), np.flatnonzero(self.form_terms == STOP_WORD)
        keys[stops] = stop_key(self.form_words[stops])
        return keys


def make_lexicon(spellings: list[str], forms: Array, analyzer: Analyzer) -> Lexicon:
    """Make a text's lexicon from its distinct spellings and the form of each of its words."""
    sorted_words, form_words = numbered(Strings.of_words(analyzer.normalize(spellings)))
    words = sorted_words.words()
    stems = analyzer.terms_of(words)
    if analyzer.stems_accents:
        folded = analyzer.fold(words)
        order = sorted(range(len(words)), key=folded.__getitem__)
        words, stems = [folded[at] for at in order], [stems[at] for at in order]
        sorted_words, form_words = Strings.of(words), np.argsort(order).astype(np.int32)[form_words]
    terms, word_terms = numbered(Strings.of_words(["", *stems]))
    word_terms = word_terms[1:] + STOP_WORD  # a stop word's "" sorts first
    roles = roles_of(words)
    roles[(word_terms == STOP_WORD) & (roles < Role.LINK)] = Role.FILLER  # in other languages
    form_counts, form_terms = np.bincount(forms, minlength=len(spellings)), word_terms[form_words]
    encoded = Strings.of_words(spellings)
    return Lexicon(
        spellings=encoded,
        form_hashes=crc32_of_each(encoded),
        form_roles=roles[form_words],
        form_words=form_words,
        form_terms=form_terms,
        words=sorted_words,
        word_terms=word_terms,
        word_counts=np.bincount(form_words, form_counts).astype(np.int32),
        terms=Strings(terms.utf8, terms.offsets[1:]),
        identifiers=find_identifiers(encoded, form_terms, form_counts, analyzer),
    )
