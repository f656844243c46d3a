"""Choosing the describing terms and the name of each of several sibling sets of excerpts.

A name is built one phrase at a time. Each is the one that says most about the documents that the
name does not yet fit, so the phrases of a broad set stand for its different parts.
"""

from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.base.selecting import highest
from dendrosearch.indexer.analysis.word_roles import Role
from dendrosearch.topics.naming.candidates import best_phrases, joint_strength
from dendrosearch.topics.naming.excerpts import NO_TERM, Excerpts
from dendrosearch.topics.naming.phrases import find_uses
from dendrosearch.topics.naming.spelling import usual_phrase, usual_word
from dendrosearch.topics.naming.terms import Evidence, gather, survey, weigh_terms
from dendrosearch.topics.naming.usage import meaning
from dendrosearch.topics.naming.weights import Weights

N_TERMS = 6
MOST_TERMS = 12  # of a phrase
SEPARATOR = ", "
_SEPARATOR_SIZE = len(SEPARATOR)
_COUNTS = 3  # that open a set's row

PART = np.dtype([("start", "i8"), ("stop", "i8"), ("key", "u8")])  # start and stop 0: no phrase


class Descriptions(NamedTuple):
    """The names and terms of some sets, as positions among the excerpts' words."""

    spans: Array  # a start and a stop for each phrase and then each term, set after set
    # A row for each set: its numbers of phrases, of terms and of its name's terms, and then those.
    sets: Array


@kernel
def describe(
    excerpts: Excerpts, sets: Array, known: Array, is_leaf: Array, weights: Weights
) -> Descriptions:
    """Choose each set's describing terms and its name.

    `sets` gives each excerpt's set, or -1. `known` has terms of the catalog. `is_leaf` is sets by
    terms, or has no rows.
    """
    n_sets, n_all = sets.max() + 1, len(np.flatnonzero(sets >= 0))
    names = np.zeros((n_sets, weights.phrases), PART)
    spans, n = np.empty((n_sets * (weights.phrases + N_TERMS), 2), np.int64), 0
    rows = np.zeros((n_sets, _COUNTS + weights.phrases * MOST_TERMS), np.int64)
    standings = survey(excerpts, sets, known)
    bits = np.zeros(len(standings), np.int64)
    for own in range(n_sets):
        members = np.flatnonzero(sets == own)
        terms, telling, totals = weigh_terms(excerpts, members, n_all, standings, weights)
        best = highest(totals, weights.heavy_terms)
        evidence = shown = gather(excerpts, members, terms, telling, best, standings, weights)
        if len(is_leaf):
            for i, term in enumerate(terms):
                totals[i] *= is_leaf[own, term]
            best = highest(totals, N_TERMS)
            if len(best):
                shown = gather(excerpts, members, terms, telling, best, standings, weights)
        examples = np.empty(min(N_TERMS, len(shown.terms)), np.int64)
        for column in range(len(examples)):
            examples[column] = usual_word(excerpts, shown.examples[:, column], weights)

        for column, term in enumerate(evidence.terms):
            bits[term] = 1 << column
        uses = find_uses(excerpts, members, bits, weights)
        phrases = best_phrases(excerpts, uses, evidence, bits, standings, weights)
        if not _compose(names, own, excerpts, evidence, phrases, uses, standings, weights):
            _name_by_a_term(names[own], examples, excerpts.words, standings)
        for term in evidence.terms:
            bits[term] = 0

        row = rows[own]
        for part in names[own]:
            if part.stop:
                spans[n, 0], spans[n, 1], row[0], n = part.start, part.stop, row[0] + 1, n + 1
                for term in _terms_of(excerpts, part):
                    standings[term].is_taken = True
                    row[_COUNTS + row[2]], row[2] = excerpts.terms[term], row[2] + 1
        for at in examples:
            spans[n, 0], spans[n, 1], row[1], n = at, at + 1, row[1] + 1, n + 1
    return Descriptions(spans[:n], rows)


@kernel
def _compose(
    names: Array,
    own: int,
    excerpts: Excerpts,
    evidence: Evidence,
    phrases: Array,
    uses: Array,
    standings: Array,
    weights: Weights,
) -> bool:
    """Fill in a set's name. Returns whether it says anything that the reader does not know."""
    wanting, gains = np.ones(len(evidence.strengths)), np.zeros(len(phrases))
    fits = np.zeros((len(phrases), len(wanting)))  # how far each phrase satisfies each document
    for i, phrase in enumerate(phrases):
        for row, strengths in enumerate(evidence.strengths):
            strength = joint_strength(strengths, phrase.columns, weights)[0] * weights.covering
            fits[i, row] = strength / (1 + strength)
    room = weights.characters + _SEPARATOR_SIZE
    n, least, is_news = 0, 0.0, False
    while n < weights.phrases:
        for i, phrase in enumerate(phrases):
            gains[i] = 0
            for row, want in enumerate(wanting):
                gains[i] += want * fits[i, row] * phrase.quality
        best = highest(gains, 1)
        if len(best) == 0 or (is_news and gains[best[0]] < least):
            break
        phrase, part = phrases[best[0]], names[own, n]
        phrase.quality = 0
        part.start, part.stop = usual_phrase(excerpts, uses, phrase.last_use, weights)
        if weights.writes_out and part.stop == part.start + 1:
            _write_out(excerpts, part, room - _SEPARATOR_SIZE)
        terms, size = _terms_of(excerpts, part), _size(excerpts.words, part) + _SEPARATOR_SIZE
        is_new, is_fit = False, size <= room
        is_fit &= not _abbreviates_sibling(excerpts, part, standings)
        for term in terms:
            is_new |= not (standings[term].is_known or standings[term].is_taken)
            is_fit &= standings[term].said_by != own + 1
        for sibling in range(own):
            for other in names[sibling]:
                is_fit &= other.key != phrase.key
        if not is_fit or not (is_news or is_new or n + 1 < weights.phrases):
            part.start = part.stop = 0
            continue
        part.key, least = phrase.key, least or weights.least_gain * gains[best[0]]
        for term in terms:
            standings[term].said_by = own + 1
        n, room, is_news = n + 1, room - size, is_news or is_new
        if is_news and phrase.users >= weights.tight * len(wanting):
            break
        for row in range(len(wanting)):
            wanting[row] *= 1 - fits[best[0], row]
    return is_news


@kernel
def _write_out(excerpts: Excerpts, part: Any, room: int) -> None:
    """Put its long form in the place of an acronym, if that fits and is not banned."""
    words, at = excerpts.words, part.start
    part.start, part.stop = meaning(excerpts.usage.terms[words[at].term], words[at], at)
    is_fit = _size(words, part) <= room
    for word in words[part.start : part.stop]:
        is_fit &= word.role != Role.BANNED
    if not is_fit:
        part.start, part.stop = at, at + 1


@kernel
def _abbreviates_sibling(excerpts: Excerpts, part: Any, standings: Array) -> bool:
    """Whether a phrase has an acronym for words that a sibling's name has."""
    words = excerpts.words
    for at in range(part.start, part.stop):
        start, stop = meaning(excerpts.usage.terms[words[at].term], words[at], at)
        is_taken = start != at
        for word in words[start:stop]:
            is_taken &= word.term == NO_TERM or standings[word.term].is_taken
        if is_taken:
            return True
    return False


@kernel
def _name_by_a_term(name: Array, examples: Array, words: Array, standings: Array) -> None:
    """Name a set that has no phrase of its own by its best term that no other name has."""
    for part in name:
        part.start = part.stop = part.key = 0
    for at in examples:
        standing = standings[words[at].term]
        if not (standing.is_known or standing.is_taken):
            name[0].start, name[0].stop = at, at + 1
            return


@kernel
def _terms_of(excerpts: Excerpts, part: Any) -> Array:
    """List a phrase's terms, with acronyms written out."""
    words, terms, n = excerpts.words, np.empty(MOST_TERMS, np.int32), 0
    for at in range(part.start, part.stop):
        start, stop = meaning(excerpts.usage.terms[words[at].term], words[at], at)
        for meant in range(start, stop):
            terms[n] = words[meant].term
            n += words[meant].term != NO_TERM and n + 1 < MOST_TERMS
    return terms[:n]


@kernel
def _size(words: Array, part: Any) -> int:
    size = -1
    for word in words[part.start : part.stop]:
        size += word.size + 1
    return size
