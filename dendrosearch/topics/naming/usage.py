"""What a text shows of its words: which are nouns, their own case, and what acronyms stand for."""

from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.hashing import new_numbering, number_of
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.forms import LETTER_BITS, LONGEST_ACRONYM, Case
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.analysis.word_roles import Role

INFLECTIONS = 8  # a term's forms are told apart by their sizes: "adapts", "adaptation"

_NOUN_CUES = (Role.ARTICLE.value, Role.PREPOSITION.value, Role.LINK.value, Role.MODIFIER.value)

_TERM = np.dtype(
    [
        ("uses", "i4", INFLECTIONS),
        ("as_noun", "i4", INFLECTIONS),  # the uses that can only be a noun's
        ("as_verb", "i4", INFLECTIONS),  # those that look like a verb's, less those that cannot be
        ("cases", "i4", len(Case)),  # of the uses that show their own
        ("long_start", "i4"),  # the words that an acronym stands for, if any
        ("long_stop", "i4"),
    ],
    align=True,
)


class Usage(NamedTuple):
    terms: Array  # of _TERM, with a last one for all stop words
    noun_rate: float  # the share of all uses that can only be a noun's
    acronyms: Array  # the terms whose long forms are known


@kernel
def study(words: Array, n_terms: int, is_noun_first: bool) -> Usage:
    """Learn the usage of each term from the words of some excerpts."""
    terms, uses, nouns = np.zeros(n_terms + 1, _TERM), 0, 0
    for at in range(1, len(words) - 1):
        before, word, after = words[at - 1], words[at], words[at + 1]
        if word.term == STOP_WORD or word.is_title or word.is_copied:
            continue
        own, inflection = terms[word.term], word.size % INFLECTIONS
        is_cued = word.has_article or (word.gap == Gap.SPACE and before.role in _NOUN_CUES)
        has_object = after.gap == Gap.SPACE and after.role == Role.ARTICLE
        is_last = after.gap == Gap.BREAK or (after.gap == Gap.SPACE and after.role >= Role.LINK)
        is_noun = is_cued and (is_noun_first or (is_last and not has_object))
        is_verb = has_object or (word.gap == Gap.SPACE and before.role == Role.VERB_CUE)
        own.uses[inflection] += 1
        own.as_noun[inflection] += is_noun
        own.as_verb[inflection] += -1 if is_cued and not has_object else np.int64(is_verb)
        own.cases[word.case] += shows_case(before, word, after)
        uses, nouns = uses + 1, nouns + is_noun
    return Usage(terms, nouns / max(uses, 1), _note_acronyms(terms, words))


@kernel
def noun_likeness(own: Any, word: Any, rate: float) -> float:
    """How far a word stands where only nouns do, up to 1 for a `rate` of its uses."""
    inflection = word.size % INFLECTIONS
    return float(min(1.0, (own.as_noun[inflection] + 0.5) / (own.uses[inflection] * rate + 0.5)))


@kernel
def is_verb(own: Any, word: Any) -> bool:
    """Whether a word stands where verbs do more often than where they cannot."""
    return bool(own.as_verb[word.size % INFLECTIONS] > 0)


@kernel
def has_odd_capital(own: Any, word: Any) -> bool:
    """Whether a word has a capital, though its term often has none."""
    is_often_lower = 3 * own.cases[Case.LOWER.value] > own.cases[word.case]
    return bool(word.case != Case.LOWER and (word.term == STOP_WORD or is_often_lower))


@kernel
def is_shouted(before: Any, word: Any, after: Any) -> bool:
    """Whether a word and its neighbour are both in capitals."""
    follows = word.gap <= Gap.HYPHEN and before.case == Case.UPPER
    leads = after.gap == Gap.SPACE and after.case == Case.UPPER
    return bool(word.case == Case.UPPER and (follows or leads))


@kernel
def shows_case(before: Any, word: Any, after: Any) -> bool:
    """Whether a word's case is its own, and not that of a title, an opening or a shout."""
    return bool(word.gap < Gap.BREAK and not word.is_title and not is_shouted(before, word, after))


@kernel
def meaning(own: Any, word: Any, at: Any) -> tuple[Any, Any]:
    """The span of the words that a word stands for: an acronym's long form, or else itself."""
    if word.case == Case.UPPER and word.term != STOP_WORD and own.long_stop:
        return np.int64(own.long_start), np.int64(own.long_stop)
    return np.int64(at), np.int64(at + 1)


@kernel
def _note_acronyms(terms: Array, words: Array) -> Array:
    """Find what acronyms stand for. Those with the same capitals, as a plural has, are one."""
    acronyms, n = np.empty(len(words), np.int64), 0
    for at, word in enumerate(words):
        acronyms[n] = at
        n += word.case == Case.UPPER and word.term != STOP_WORD
    numbering, definitions = new_numbering(n), np.zeros((n, 2), np.int64)
    for i, at in enumerate(acronyms[:n]):
        number = number_of(numbering, np.uint64(words[at].letters), i)
        if words[at].gap == Gap.BREAK and definitions[number, 1] == 0:
            start = _long_form(words, at)
            definitions[number, 0], definitions[number, 1] = start, at if start < at - 1 else 0
    found = 0
    for at in acronyms[:n]:
        own, number = terms[words[at].term], number_of(numbering, np.uint64(words[at].letters), 0)
        if definitions[number, 1] and not own.long_stop:
            own.long_start, own.long_stop = definitions[number, 0], definitions[number, 1]
            acronyms[found], found = words[at].term, found + 1
    return acronyms[:found]


@kernel
def _long_form(words: Array, acronym: int) -> int:
    """Find where the words that an acronym follows and stands for start, or return `acronym`."""
    letters = np.int64(words[acronym].letters)
    for at in range(acronym - 1, max(acronym - 2 - LONGEST_ACRONYM, -1), -1):
        word, bits = words[at], LETTER_BITS
        while word.letters >> bits:  # "3D" gives two letters
            bits += LETTER_BITS
        if word.letters == letters & (1 << bits) - 1:
            letters >>= bits
        elif word.term != STOP_WORD:
            break
        if letters == 0:
            return at
        if word.gap >= Gap.BREAK:
            break
    return acronym
