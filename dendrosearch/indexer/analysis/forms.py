"""A table of what naming needs to know of each of a collection's forms.

It is made when first needed, so a stored collection gains from better word lists.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings, offsets_of
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.base.sorting import concatenated
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.analysis.grammars import Grammar, grammar_of
from dendrosearch.indexer.analysis.lexicon import STOP_WORD, Lexicon
from dendrosearch.indexer.analysis.word_roles import Role

LETTER_BITS = 5
LONGEST_ACRONYM = 6

FORM = np.dtype(
    [
        ("term", "i4"),  # in the catalog, or STOP_WORD
        ("spelling", "u4"),  # a hash
        ("letters", "u4"),  # its initial and any later capitals, of LETTER_BITS each
        ("role", "u1"),
        ("case", "u1"),
        ("size", "u1"),  # in characters
        ("has_article", "?"),  # written onto it: "l'image"
        ("ends_in_s", "?"),  # as English plurals, possessives and verbs do
    ],
    align=True,
)

_FEWEST_CAPITALS = 0.2  # of the forms, in German that is not all in one case
_IS_CAPITAL = np.array([chr(code).isupper() for code in range(0x800)])  # of up to two bytes


class Case(IntEnum):
    LOWER = 0
    CAPITAL = 1  # "Japan", "ChatGPT"
    UPPER = 2  # "JAPAN", "LLMs", "LoRA"


class Forms(NamedTuple):
    """The forms of several lexicons, end to end."""

    table: Array  # of FORM
    spellings: Strings
    starts: Array  # of each lexicon's


def describe_forms(
    lexicons: Sequence[Lexicon], term_numbers: Sequence[Array], analyzer: Analyzer
) -> Forms:
    """Describe the forms of some lexicons, given the catalog's numbers for the terms of each."""
    starts = offsets_of([len(lexicon.form_terms) for lexicon in lexicons])
    table = np.empty(starts[-1], FORM)
    grammar = grammar_of(analyzer)
    parts = zip(np.split(table, starts[1:-1]), lexicons, term_numbers)
    list(in_parallel(lambda part: _fill(*part, grammar), (own for own in parts if len(own[0]))))
    return Forms(table, concatenated([lexicon.spellings for lexicon in lexicons]), starts)


def _fill(forms: Array, lexicon: Lexicon, term_numbers: Array, grammar: Grammar) -> None:
    forms["term"] = np.append(term_numbers, STOP_WORD).take(lexicon.form_terms)
    forms["spelling"] = lexicon.form_hashes
    utf8, offsets = lexicon.spellings.utf8, lexicon.spellings.offsets
    _read_shapes(forms, utf8, offsets)

    last, last_but_one = (utf8.take(offsets[1:] - back, mode="clip") for back in (1, 2))
    ends_in_s = (last == ord("s")) & ~np.isin(last_but_one, list(b"cisu"))
    forms["ends_in_s"] = ends_in_s & grammar.is_english

    roles = lexicon.form_roles.copy()
    if not grammar.is_english:  # the stored roles are guesses at English
        roles[roles != Role.NUMBER] = Role.HEAD
    if grammar.capitalises_nouns and np.mean(forms["case"] == Case.CAPITAL) > _FEWEST_CAPITALS:
        # Of the other words, only an adjective in its plain form belongs in a name. The rest
        # stand before a noun much as a preposition does.
        is_small = (forms["case"] == Case.LOWER) & (roles == Role.HEAD)
        is_plain = (last == ord("e")) | (last_but_one == ord("e")) & np.isin(last, list(b"rs"))
        roles[is_small] = np.where(is_plain[is_small], Role.MODIFIER, Role.PREPOSITION)
    listed = _listed_roles(lexicon, grammar).take(lexicon.form_words)
    forms["role"] = np.where(listed < 0, roles, listed)
    forms["has_article"] = _elided(lexicon, grammar.before_nouns).take(lexicon.form_words)


def _elided(lexicon: Lexicon, elisions: tuple[str, ...]) -> Array:
    """Mark the words that start with one of some small words."""
    is_elided = np.zeros(len(lexicon.words), np.bool_)
    for span in map(lexicon.words.starting_with, elisions):
        is_elided[span.start : span.stop] = True
    return is_elided


def _listed_roles(lexicon: Lexicon, grammar: Grammar) -> Array:
    """Find the role that the grammar gives each word, or -1."""
    words, roles = lexicon.words, np.full(len(lexicon.words), -1, np.int8)
    roles[_elided(lexicon, grammar.before_verbs)] = Role.FILLER
    starts, stops = words.spans_of(Strings.of(grammar.roles))
    listed = np.fromiter(grammar.roles.values(), np.int8)
    while (is_left := starts < stops).any():  # a word comes again for each way of accenting it
        roles[starts[is_left]] = listed[is_left]
        starts += 1
    return roles


@kernel
def _read_shapes(forms: Array, utf8: Array, offsets: Array) -> None:
    for number, form in enumerate(forms):
        size = capitals = letters = 0
        for at in range(offsets[number], offsets[number + 1]):
            code = int(np.int64(utf8[at]))
            if code >> 6 == 0b10:  # not a character's first byte
                continue
            if code >> 5 == 0b110:
                code = (code & 0x1F) << 6 | utf8[at + 1] & 0x3F
            elif code >> 7:
                code = 0
            if _IS_CAPITAL[code] or size == 0:
                letters = letters << LETTER_BITS | code % (1 << LETTER_BITS)
            size, capitals = size + 1, capitals + _IS_CAPITAL[code]
        form.size, form.letters = size, letters
        is_upper = capitals >= 2 and 2 * capitals >= size
        form.case = Case.UPPER.value if is_upper else min(capitals, Case.CAPITAL.value)
