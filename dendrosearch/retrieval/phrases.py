"""Finding the phrases that could name a set of documents.

A good name is a whole noun phrase that many of the documents use, each in its own way, and that
holds the terms which set them apart.
"""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.hashing import mix
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.tokenizer import Gap
from dendrosearch.indexer.word_roles import Role
from dendrosearch.retrieval.excerpts import NO_TERM, Excerpts

WEIGHED_TERMS = 24  # only phrases that hold one of the heaviest terms are counted
MAX_UNITS = 4  # a hyphenated compound is one unit
MAX_WORDS = 7

# What one use of a phrase is worth, as factors.
IN_TITLE = 1.5
CUT_SHORT = 0.15  # the noun phrase goes on: "large language"
STARTED_LATE = 0.5  # it began earlier: "language models"
COPIED = 0.1  # another document has it amid the same words: a quotation, signature or template
ONE_WORD = 0.6

_PHRASE = np.dtype(
    [("key", "u8"), ("start", "i4"), ("stop", "i4"), ("weight", "f4"), ("support", "f4"),
     ("document", "i4"), ("credit", "f4"), ("users", "i4")],
    align=True,
)  # fmt: skip


@kernel
def best_phrases(excerpts: Excerpts, members: Array, weights: Array, count: int) -> Array:
    """The spans of words of the best phrases, given each term's weight. Rows are (start, stop)."""
    words, offsets = excerpts.words, excerpts.offsets
    heaviest = np.zeros(len(weights))
    for term in highest(weights, WEIGHED_TERMS):
        heaviest[term] = weights[term]
    uses = _uses(words, offsets, members, heaviest)
    size = 2 << int(np.log2(len(uses) + 1) + 1)
    places, contexts = np.zeros(size, np.uint64), np.zeros(size, np.uint64)
    numbers, first_users = np.full(size, -1, np.int32), np.full(size, -1, np.int32)
    phrases, n_phrases = np.empty(len(uses), _PHRASE), 0
    for use in uses:
        first, last = offsets[use.document], offsets[use.document + 1]
        context = _slot(
            contexts, _key(words, max(first, use.start - 2), min(last, use.stop + 2), use.key)
        )
        if first_users[context] < 0:
            first_users[context] = use.document
        is_copy = first_users[context] != use.document
        credit = use.credit * (COPIED if is_copy else 1)

        place = _slot(places, use.key)
        if numbers[place] < 0:
            numbers[place], phrases[n_phrases] = n_phrases, use
            phrases[n_phrases].document = -1
            n_phrases += 1
        phrase = phrases[numbers[place]]
        if phrase.document != use.document:
            phrase.document, phrase.credit = use.document, 0
            phrase.users += 1
        # A document supports a phrase by its best use of it.
        phrase.support += max(credit - phrase.credit, 0)
        phrase.credit = max(credit, phrase.credit)

    scores = np.empty(n_phrases)
    for i in range(n_phrases):
        phrase = phrases[i]
        scores[i] = phrase.weight * phrase.support**0.7
        scores[i] *= ONE_WORD if phrase.stop - phrase.start == 1 else 1
        scores[i] *= 0.2 if phrase.users == 1 else 1
    best = highest(scores, count)
    spans = np.empty((len(best), 2), np.int64)
    for i in range(len(best)):
        spans[i, 0], spans[i, 1] = phrases[best[i]].start, phrases[best[i]].stop
    return spans


@kernel
def _uses(words: Array, offsets: Array, members: Array, weights: Array) -> Array:
    """Every run of words that has the shape of a noun phrase and holds a term with some weight."""
    total = 0
    for document in members:
        total += offsets[document + 1] - offsets[document]
    uses, n = np.empty(MAX_UNITS * total, _PHRASE), 0
    for document in members:
        first, last = offsets[document], offsets[document + 1]
        for start in range(first, last):
            credit = _opening(words, start)
            stop, units, weight = start, 0, 0.0
            while credit > 0 and units < MAX_UNITS and stop < last:
                unit, stop = stop, _unit_end(words, stop, last)
                role = _role(words, unit, stop)
                is_joined = unit == start or words[unit].gap < Gap.BREAK
                if role >= Role.FILLER or not is_joined or stop - start > MAX_WORDS:
                    break
                units += 1
                for at in range(unit, stop):
                    weight += _new_weight(words, start, at, weights)
                if weight > 0 and (role == Role.HEAD or (role == Role.VAGUE and units > 1)):
                    use = uses[n]
                    use.key, use.start, use.stop = (
                        _key(words, start, stop, np.uint64(1)),
                        start,
                        stop,
                    )
                    use.document, use.weight, use.support, use.users = document, weight, 0, 0
                    use.credit = credit * _closing(words, stop, last)
                    n += use.credit > 0
    return uses[:n]


@kernel
def _opening(words: Array, start: int) -> float:
    """How well a phrase could start here; 0 if it cannot."""
    word = words[start]
    if word.gap in (Gap.HYPHEN, Gap.SYMBOL) or word.role == Role.LINK:
        return 0.0
    credit = IN_TITLE if word.is_title else 1.0
    if word.gap == Gap.BREAK:
        return credit
    if words[start - 1].role == Role.VERB_CUE:
        return 0.0
    return credit if words[start - 1].role >= Role.LINK else credit * STARTED_LATE


@kernel
def _closing(words: Array, stop: int, last: int) -> float:
    if stop == last or words[stop].gap == Gap.BREAK:
        return 1.0
    if words[stop].gap == Gap.SYMBOL:
        return 0.0
    return CUT_SHORT if words[stop].role == Role.HEAD else 1.0


@kernel
def _unit_end(words: Array, start: int, last: int) -> int:
    stop = start + 1
    while stop < last and words[stop].gap == Gap.HYPHEN:
        stop += 1
    return stop


@kernel
def _role(words: Array, start: int, stop: int) -> int:
    """A compound is what its last word is, except that "GPT-4" and "trade-off" are nouns."""
    role = int(words[stop - 1].role)
    if role >= Role.LINK and stop - start > 1:
        return Role.HEAD.value if words[start].role == Role.HEAD else Role.FILLER.value
    return role


@kernel
def _new_weight(words: Array, start: int, at: int, weights: Array) -> float:
    """A word's weight, unless the phrase already has its term."""
    for earlier in range(start, at):
        if words[earlier].term == words[at].term:
            return 0.0
    return 0.0 if words[at].term == NO_TERM else float(weights[words[at].term])


@kernel
def _key(words: Array, start: int, stop: int, seed: np.uint64) -> np.uint64:
    for at in range(start, stop):
        seed = mix(seed, words[at].term + 2)
    return seed | np.uint64(1)


@kernel
def _slot(table: Array, key: np.uint64) -> int:
    """Where a key is in an open hash table, putting it there if it is new. 0 is no key."""
    mask = len(table) - 1
    slot = np.int64(key >> np.uint64(8)) & mask
    while table[slot] != 0 and table[slot] != key:
        slot = (slot + 1) & mask
    table[slot] = key
    return int(slot)


@kernel
def highest(scores: Array, count: int) -> Array:
    """The places of the few highest positive scores, best first; the earlier of equals."""
    best, n = np.empty(count + 1, np.int64), 0
    for place in range(len(scores)):
        at = n
        while at > 0 and scores[best[at - 1]] < scores[place]:
            best[at] = best[at - 1]
            at -= 1
        if scores[place] > 0:
            best[at] = place
            n = min(n + 1, count)
    return best[:n]


@kernel
def usual_spelling(excerpts: Excerpts, members: Array, start: int, stop: int) -> int:
    """Where the phrase at `start:stop` stands as the members most often write it.

    Mid-sentence uses count most, since titles and sentences begin with capitals whatever the word.
    """
    words, length = excerpts.words, stop - start
    places, spellings, votes = np.empty(16, np.int64), np.empty(16, np.uint64), np.zeros(16)
    n = 0
    for document in members:
        for at in range(excerpts.offsets[document], excerpts.offsets[document + 1] - length + 1):
            matched, spelling = 0, np.uint64(0)
            while matched < length and _is_same(words, at, start, matched):
                word = words[at + matched]
                spelling = mix(mix(spelling, word.spelling), word.gap if matched else 0)
                matched += 1
            if matched == length and n < len(places):
                places[n], spellings[n] = at, spelling
                is_prose = not words[at].is_title and words[at].gap < Gap.BREAK
                is_noun = words[at + length - 1].role <= Role.VAGUE
                first = 0
                while spellings[first] != spelling:
                    first += 1
                votes[first] += (1 if is_prose else 0.1) * (1 if is_noun else 0.5)
                n += first == n
    return int(places[highest(votes, 1)[0]]) if n else start


@kernel
def _is_same(words: Array, at: int, model: int, i: int) -> bool:
    word, wanted = words[at + i], words[model + i]
    return bool(
        word.term == wanted.term
        and (word.term != NO_TERM or word.role == wanted.role)
        and (i == 0 or word.gap < Gap.BREAK)
    )
