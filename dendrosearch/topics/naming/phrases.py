"""Finding the noun phrases that could name a set of documents."""

from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.hashing import mix
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.analysis.word_roles import Role
from dendrosearch.topics.naming.excerpts import Excerpts
from dendrosearch.topics.naming.usage import is_verb, meaning, noun_likeness
from dendrosearch.topics.naming.weights import Weights

MAX_UNITS = 4  # a hyphenated compound is one unit
MAX_WORDS = 6

USE = np.dtype(
    [
        ("key", "u8"),  # a hash of its terms, with acronyms written out
        ("start", "i4"),
        ("stop", "i4"),
        ("member", "i4"),
        ("credit", "f4"),  # how surely it is a whole noun phrase, and the document's own
        ("likeness", "f4"),  # of its words to those of a noun phrase
        ("earlier", "i4"),  # the phrase's use before this one, or -1
    ],
    align=True,
)


@kernel
def find_uses(excerpts: Excerpts, members: Array, is_heavy: Array, weights: Weights) -> Array:
    """List every run of words that is shaped like a noun phrase and holds a heavy term."""
    words, offsets, total = excerpts.words, excerpts.offsets, 0
    for document in members:
        total += offsets[document + 1] - offsets[document]
    uses, n = np.empty(MAX_UNITS * total, USE), 0
    for member, document in enumerate(members):
        untried, last = offsets[document], offsets[document + 1]
        for heavy in range(untried, last):
            if not is_heavy[words[heavy].term]:
                continue
            first, earliest = heavy, max(untried, heavy + 1 - MAX_WORDS)
            while first > earliest and _may_join(words[first - 1], words[first]):
                first -= 1
            for start in range(first, heavy + 1):
                stop, units, has_head = start, 0, False
                while units < MAX_UNITS and stop < last:
                    unit, stop = stop, stop + 1
                    while stop < last and words[stop].gap == Gap.HYPHEN:
                        stop += 1
                    role = _role(words[unit], words[stop - 1], stop - unit)
                    is_particle = role == Role.PARTICLE and units == 1
                    if is_particle and _is_phrasal(words[start - 1], words[start]):
                        role = Role.HEAD.value
                    is_broken = units > 0 and words[unit].gap >= Gap.BREAK
                    if role >= Role.FILLER or stop - start > MAX_WORDS or is_broken:
                        break
                    units, has_head = units + 1, has_head or role == Role.HEAD
                    if stop > heavy and has_head and role in (Role.HEAD, Role.VAGUE):
                        use = uses[n]
                        use.start, use.stop, use.member, n = start, stop, member, n + 1
            untried = heavy + 1
    return _weighed(uses[:n], excerpts, weights)


@kernel
def _weighed(uses: Array, excerpts: Excerpts, weights: Weights) -> Array:
    """Give the uses their keys and their worth, and keep those that have some."""
    words, usage, n = excerpts.words, excerpts.usage.terms, 0
    late, short = weights.started_late, weights.cut_short
    if excerpts.is_noun_first:  # so it is at its start that a phrase can lose its noun
        late, short = short, late
    for use in uses:
        first, last = words[use.start], words[use.stop - 1]
        credit = _opening(words[use.start - 1], first, late, weights)
        credit *= 1 if use.stop == len(words) else _closing(words[use.stop], short, weights)
        key, likeness = np.uint64(0), 1.0
        for at in range(use.start, use.stop):
            word = words[at]
            credit *= word.role != Role.BANNED
            start, stop = meaning(usage[word.term], word, at)
            for meant in range(start, stop):
                key = mix(key, words[meant].term + 2)
            if at > use.start and words[at - 1].ends_in_s and word.role != Role.LINK:
                likeness = weights.after_s
        noun = first if excerpts.is_noun_first else last
        likeness *= noun_likeness(
            usage[noun.term], noun, weights.noun_rate * excerpts.usage.noun_rate
        )
        likeness *= weights.verb if is_verb(usage[first.term], first) else 1
        likeness *= last.role != Role.PARTICLE or last.gap == Gap.HYPHEN
        use.key, use.credit, use.likeness = key, credit, likeness
        uses[n] = use
        n += credit > 0
    return uses[:n]


@kernel
def _is_phrasal(before: Any, word: Any) -> bool:
    """Whether a word and the particle after it make one noun: "my top up"."""
    return bool(word.role == Role.MODIFIER or before.role in (Role.ARTICLE, Role.MODIFIER))


@kernel
def _may_join(before: Any, word: Any) -> bool:
    is_in_compound = before.gap == Gap.HYPHEN or word.gap == Gap.HYPHEN
    return bool(word.gap < Gap.BREAK and (before.role < Role.FILLER or is_in_compound))


@kernel
def _opening(before: Any, word: Any, late: float, weights: Weights) -> float:
    """How well a phrase could start with a word; 0 if it cannot."""
    if word.gap in (Gap.HYPHEN, Gap.SYMBOL) or word.role == Role.LINK:
        return 0.0
    credit = weights.copied if word.is_copied else 1.0
    if word.has_article:
        return credit
    if word.gap == Gap.BREAK:
        return credit * (1.0 if word.is_title else weights.unsure_start)
    if before.role in (Role.ARTICLE, Role.PREPOSITION, Role.LINK):
        return credit
    if before.role in (Role.VERB_CUE, Role.NUMBER):
        return credit * (weights.as_unit if before.role == Role.NUMBER else 0.0)
    return credit * (late if before.role < Role.LINK else weights.unsure_start)


@kernel
def _closing(after: Any, short: float, weights: Weights) -> float:
    """How well a phrase could end before a word."""
    if after.gap >= Gap.BREAK:
        return 1.0 if after.gap == Gap.BREAK else 0.0
    if after.role in (Role.ARTICLE, Role.SPEECH):
        return weights.maybe_verb
    if after.role in (Role.HEAD, Role.VAGUE, Role.PARTICLE):
        return short
    return weights.unsure_end if after.role in (Role.LINK, Role.MODIFIER) else 1.0


@kernel
def _role(first: Any, last: Any, length: int) -> int:
    """The role of a compound: its last word's, except that "GPT-4" and "trade-off" are nouns."""
    if last.role >= Role.LINK and length > 1:
        return Role.HEAD.value if first.role == Role.HEAD else Role.FILLER.value
    return int(last.role)
