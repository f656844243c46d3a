"""Tallying the uses of phrases, to find the few that could be in a set's name."""

from math import frexp
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.hashing import new_numbering, number_of
from dendrosearch.base.kernels import kernel
from dendrosearch.base.selecting import highest
from dendrosearch.topics.naming.excerpts import NO_TERM, Excerpts
from dendrosearch.topics.naming.terms import NOWHERE, Evidence
from dendrosearch.topics.naming.usage import has_odd_capital, meaning
from dendrosearch.topics.naming.weights import Weights

MANY = 30  # documents, among which a phrase that only one uses is not worth weighing

PHRASE = np.dtype(
    [
        ("key", "u8"),
        ("columns", "i8"),  # a bit for each of its terms in the evidence
        ("last_use", "i4"),
        ("users", "i4"),
        ("credit", "f4"),  # of the last user's best use
        ("support", "f4"),  # the sum of each user's best
        ("likeness", "f4"),  # to a noun phrase, summed over its uses
        ("uses", "i4"),
        ("as_name", "i4"),  # the uses that give a common word a capital: "Lake City"
        ("quality", "f4"),  # how well it reads, and how typical it is of its terms
        ("is_in_text", "?"),
    ],
    align=True,
)


@kernel
def best_phrases(
    excerpts: Excerpts,
    uses: Array,
    evidence: Evidence,
    bits: Array,
    standings: Array,
    weights: Weights,
) -> Array:
    """Find the likeliest phrases, and link the uses of each. `bits` has each term's column."""
    words, usage = excerpts.words, excerpts.usage.terms
    phrases = _tally(words, usage, uses, bits)
    totals, holders = np.zeros(len(evidence.terms)), np.zeros(len(evidence.terms))
    for row in evidence.strengths:
        for column, strength in enumerate(row):
            totals[column] += strength
            holders[column] += strength > 0
    # Each term puts up its own phrases, or those of the heaviest would crowd out all the others.
    scores = np.zeros((len(totals), len(phrases)))
    for i, phrase in enumerate(phrases):
        if phrase.users == 1 and len(evidence.strengths) > MANY:
            continue
        worth, main = joint_strength(totals, phrase.columns, weights)
        use, quality, seen = uses[phrase.last_use], 1.0, 0
        for at in range(use.start, use.stop):
            # A word that adds little only narrows the phrase, unless the reader expects it.
            term = words[at].term
            is_joint = term == NO_TERM and use.start < at < use.stop - 1
            if not is_joint and (term == NO_TERM or not standings[term].is_known):
                share = joint_strength(totals, bits[term] & ~seen, weights)[0] / totals[main]
                quality *= min(1.0, weights.stray_word + share * weights.fellow)
            seen |= bits[term]
        first = words[use.start]
        is_one_word = meaning(usage[first.term], first, use.start)[1] == use.stop == use.start + 1
        quality *= weights.one_word if is_one_word else 1
        phrase.quality = quality * _quality(phrase, use.stop - use.start, holders[main], weights)
        scores[main, i] = worth * phrase.quality
    best, n = np.zeros(len(totals) * weights.candidates, PHRASE), 0
    for row in scores:
        for i in highest(row, weights.candidates):
            best[n], n = phrases[i], n + 1
    return best[:n]


@kernel
def joint_strength(strengths: Array, columns: int, weights: Weights) -> tuple[float, int]:
    """Combine the strengths in some columns, and find the column of the greatest."""
    greatest, total, main = 0.0, 0.0, 0
    while columns:
        column = frexp(float(columns & -columns))[1] - 1  # the lowest bit's
        columns &= columns - 1
        total += strengths[column]
        if strengths[column] > greatest:
            greatest, main = strengths[column], column
    return greatest + weights.lesser_term * (total - greatest), main


@kernel
def _tally(words: Array, usage: Array, uses: Array, bits: Array) -> Array:
    phrases = np.zeros(len(uses), PHRASE)
    numbering, n = new_numbering(len(uses)), 0
    for i, use in enumerate(uses):
        phrase = phrases[number_of(numbering, use.key, n)]
        use.earlier = phrase.last_use if phrase.users else NOWHERE
        n += phrase.users == 0
        if phrase.users == 0 or uses[phrase.last_use].member != use.member:
            phrase.users, phrase.credit = phrase.users + 1, 0
        phrase.key, phrase.last_use = use.key, i
        phrase.support += max(use.credit - phrase.credit, 0)
        phrase.credit = max(use.credit, phrase.credit)
        phrase.likeness, phrase.uses = phrase.likeness + use.likeness, phrase.uses + 1
        last = words[use.stop - 1]
        phrase.is_in_text |= not last.is_title
        phrase.as_name += not last.is_title and has_odd_capital(usage[last.term], last)
        for at in range(use.start, use.stop):
            phrase.columns |= bits[words[at].term]
    return phrases[:n]


@kernel
def _quality(phrase: Any, length: int, holders: float, weights: Weights) -> float:
    """How well a phrase reads, and how typical it is of its main term, which `holders` use."""
    holders = max(holders, phrase.users)
    typicality = phrase.users / holders
    quality = typicality**weights.typicality
    quality *= (phrase.support / phrase.users) ** weights.wholeness
    likeness = phrase.likeness / phrase.uses
    if length > 1:
        likeness = max(likeness, phrase.support / holders)  # a set phrase, whatever its words are
        quality *= weights.long_phrase ** float(length - 2)
        quality *= 1 - (1 - weights.proper) * phrase.as_name / phrase.uses
    quality *= weights.one_user if phrase.users == 1 else 1
    return float(quality * likeness * (1 if phrase.is_in_text else weights.title_only))
