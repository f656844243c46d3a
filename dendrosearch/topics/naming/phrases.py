"""Finding the phrases that could name a set of documents.

A good name is a whole noun phrase that many of the documents use, each in its own way, and that
holds the terms which set them apart.
"""

from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.hashing import mix, new_numbering, number_of
from dendrosearch.base.kernels import kernel
from dendrosearch.base.selecting import highest
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.analysis.word_roles import Role
from dendrosearch.topics.naming.excerpts import AS_UNIT, COPIED, NO_TERM, Excerpts
from dendrosearch.topics.naming.spelling import BALLOT, vote

MAX_UNITS = 4  # a hyphenated compound is one unit
MAX_WORDS = 6

# What one use of a phrase is worth, as factors.
CUT_SHORT = 0.1  # the noun phrase goes on: "large language"
STARTED_LATE = 0.4  # it began earlier: "language models"
UNSURE_START = 0.6  # nothing says that a noun phrase starts here
MAYBE_VERB = 0.1  # an article follows, or "said"

# What a phrase's shape is worth.
BY_LENGTH = (0.0, 0.55, 1.0, 1.0, 0.7)  # in units
LESSER_TERM = 0.5  # of its weight, for each term but the heaviest
ONE_USER = 0.2
ENDS_IN_VERB = 0.2  # or in an adjective
TITLE_ONLY = 0.3  # headlines drop the small words that would show their verbs

_USE = np.dtype(
    [("key", "u8"), ("spelling", "u8"), ("start", "i4"), ("stop", "i4"), ("document", "i4"),
     ("weight", "f4"), ("credit", "f4")],
    align=True,
)  # fmt: skip
_TALLY = np.dtype(
    [("first_use", "i4"), ("document", "i4"), ("credit", "f4"), ("support", "f4"),
     ("is_shared", "?"), ("is_in_text", "?")],
    align=True,
)  # fmt: skip


@kernel
def best_phrases(
    excerpts: Excerpts, members: Array, weights: Array, count: int
) -> list[tuple[int, int]]:
    """Find the best phrases by their terms' weights, as spans of their usual spellings."""
    words = excerpts.words
    uses = _uses(words, excerpts.offsets, members, weights)
    numbering, n = new_numbering(len(uses)), 0
    tallies, ballots = np.zeros(len(uses), _TALLY), np.zeros(len(uses), BALLOT)
    for i, use in enumerate(uses):
        phrase = number_of(numbering, use.key, n)
        tally = tallies[phrase]
        if phrase == n:
            tally.first_use, tally.document, n = i, use.document, n + 1
        if tally.document != use.document:
            tally.document, tally.credit, tally.is_shared = use.document, 0, True
        # A document supports a phrase by its best use of it.
        tally.support += max(use.credit - tally.credit, 0)
        tally.credit = max(use.credit, tally.credit)
        tally.is_in_text |= not words[use.start].is_title
        vote(ballots[phrase], use.spelling, use.start, words[use.start], words[use.stop - 1])

    scores = np.empty(n)
    for phrase, tally in enumerate(tallies[:n]):
        scores[phrase] = uses[tally.first_use].weight * tally.support ** np.float32(0.75)
        sharing = 1 if tally.is_shared else ONE_USER
        scores[phrase] *= sharing * (1 if tally.is_in_text else TITLE_ONLY)
        last = words[uses[tally.first_use].stop - 1].term
        scores[phrase] *= ENDS_IN_VERB if last != NO_TERM and excerpts.nouniness[last] < 0 else 1
    spans = []
    for phrase in highest(scores, count):
        use, start = uses[tallies[phrase].first_use], ballots[phrase].start
        spans.append((start, start + use.stop - use.start))
    return spans


@kernel
def _uses(words: Array, offsets: Array, members: Array, weights: Array) -> Array:
    """List every run of words that is shaped like a noun phrase and holds a weighted term."""
    total = 0
    for document in members:
        total += offsets[document + 1] - offsets[document]
    uses, n = np.empty(MAX_UNITS * total, _USE), 0
    for document in members:
        untried, last = offsets[document], offsets[document + 1]
        for at in range(untried, last):
            if weights[words[at].term] == 0:
                continue
            start, earliest = at, max(untried, at + 1 - MAX_WORDS)
            while start > earliest and _may_join(words[start - 1], words[start]):
                start -= 1
            for first in range(start, at + 1):
                n = _add_uses(uses, n, words, first, last, document, weights)
            untried = at + 1
    return uses[:n]


@kernel
def _add_uses(
    uses: Array, n: int, words: Array, start: int, last: int, document: int, weights: Array
) -> int:
    """Add the phrases that start at one word, and return the new number of uses."""
    credit = _opening(words[start], words[start - 1])
    stop, units, key, spelling, heaviest, weight = start, 0, np.uint64(0), np.uint64(0), 0.0, 0.0
    while credit > 0 and units < MAX_UNITS and stop < last:
        unit, stop = stop, stop + 1
        while stop < last and words[stop].gap == Gap.HYPHEN:
            stop += 1
        role = _role(words[unit], words[stop - 1], stop - unit)
        is_broken = units > 0 and words[unit].gap >= Gap.BREAK
        if role >= Role.FILLER or stop - start > MAX_WORDS or is_broken:
            break
        units += 1
        for at in range(unit, stop):
            word = words[at]
            key, spelling = mix(key, word.term + 2), mix(spelling, word.spelling + (at > unit))
            own = weights[word.term]
            for earlier in range(start, at):
                own *= words[earlier].term != word.term
            heaviest, weight = max(heaviest, own), weight + own
            credit *= word.role != Role.BANNED
        if weight > 0 and (role == Role.HEAD or (role == Role.VAGUE and units > 1)):
            use = uses[n]
            use.key, use.spelling, use.start = key, spelling, start
            use.stop, use.document = stop, document
            use.weight = BY_LENGTH[units] * (heaviest + LESSER_TERM * (weight - heaviest))
            use.credit = credit * (1.0 if stop == last else _closing(words[stop]))
            n += use.credit > 0
    return n


@kernel
def _may_join(before: Any, word: Any) -> bool:
    is_in_compound = before.gap == Gap.HYPHEN or word.gap == Gap.HYPHEN
    return bool(word.gap < Gap.BREAK and (before.role < Role.FILLER or is_in_compound))


@kernel
def _opening(word: Any, before: Any) -> float:
    """How well a phrase could start with a word; 0 if it cannot."""
    if word.gap in (Gap.HYPHEN, Gap.SYMBOL) or word.role == Role.LINK:
        return 0.0
    credit = COPIED if word.is_copied else 1.0
    if word.gap == Gap.BREAK:
        return credit * (1.0 if word.is_title else UNSURE_START)
    if before.role in (Role.ARTICLE, Role.PREPOSITION, Role.LINK):
        return credit
    if before.role in (Role.VERB_CUE, Role.NUMBER):
        return credit * (AS_UNIT if before.role == Role.NUMBER else 0.0)
    return credit * (STARTED_LATE if before.role < Role.LINK else UNSURE_START)


@kernel
def _closing(after: Any) -> float:
    """How well a phrase could end before a word."""
    if after.gap >= Gap.BREAK:
        return 1.0 if after.gap == Gap.BREAK else 0.0
    if after.role in (Role.ARTICLE, Role.SPEECH):
        return MAYBE_VERB
    return CUT_SHORT if after.role in (Role.HEAD, Role.VAGUE) else 1.0


@kernel
def _role(first: Any, last: Any, length: int) -> int:
    """The role of a compound: its last word's, except that "GPT-4" and "trade-off" are nouns."""
    if last.role >= Role.LINK and length > 1:
        return Role.HEAD.value if first.role == Role.HEAD else Role.FILLER.value
    return int(last.role)
