"""Writing words and phrases as their documents do, in an even case."""

import re
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.hashing import mix
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.forms import Case
from dendrosearch.indexer.analysis.tokenizer import MAX_WORD_BYTES, Gap
from dendrosearch.indexer.analysis.word_roles import Role
from dendrosearch.topics.naming.excerpts import NO_TERM, Excerpts
from dendrosearch.topics.naming.phrases import USE
from dendrosearch.topics.naming.terms import NOWHERE
from dendrosearch.topics.naming.usage import (
    has_odd_capital,
    is_shouted,
    noun_likeness,
    shows_case,
)
from dendrosearch.topics.naming.weights import Weights

_BALLOT = np.dtype(
    [("spelling", "u8"), ("votes", "f8"), ("weightiest", "f8"), ("start", "i8"), ("stop", "i8")]
)

# A kernel knows nothing of Unicode, so it marks the few words that Python must change.
_LOWER, _CAPITALISE, _DROP_ARTICLE = 1, 2, 3
_MARKED = re.compile("([\1\2])([^- \n\1\2]*)")
_ARTICLE = re.compile("\3([\1\2]?)[^'’\n]*['’]")
_UNSPEAKABLE = re.compile(r"[B-DF-HJ-NP-TV-XZ]{2,4}|.*[\d.].*")  # "BBC", "U.S.", "MP3"


@kernel
def usual_word(excerpts: Excerpts, examples: Array, weights: Weights) -> int:
    """Find a use of a term that has its usual spelling."""
    uses, n, usage = np.empty(weights.voters, USE), 0, excerpts.usage
    for at in examples:
        if at != NOWHERE and n < len(uses):
            use, word = uses[n], excerpts.words[at]
            use.start, use.stop, use.earlier, use.credit, n = at, at + 1, n - 1, 1, n + 1
            use.likeness = noun_likeness(usage.terms[word.term], word, usage.noun_rate)
    return usual_phrase(excerpts, uses, np.int32(n - 1), weights)[0]


@kernel
def usual_phrase(excerpts: Excerpts, uses: Array, last: Any, weights: Weights) -> tuple[int, int]:
    """Let a phrase's linked uses vote for a spelling, and return the span of its weightiest."""
    words, usage = excerpts.words, excerpts.usage.terms
    ballots: Array = np.zeros(weights.voters, _BALLOT)
    winner = 0
    for _ in range(weights.voters):
        use, spelling, has_capital, is_odd = uses[last], np.uint64(0), False, False
        first, vote = words[use.start], use.credit * max(use.likeness, 1e-3)
        for at in range(use.start, use.stop):
            word = words[at]
            spelling = mix(spelling, word.spelling + (word.gap if at > use.start else 0))
            has_capital |= word.case != Case.LOWER
            is_odd |= has_odd_capital(usage[word.term], word)
            if excerpts.declines and first.role == Role.HEAD:
                vote *= weights.ending ** float(word.size)
        if usage[first.term].long_stop:
            vote *= weights.abbreviated if use.stop == use.start + 1 else weights.capitalised
        before, after = words[use.start - 1], words[(use.start + 1) % len(words)]
        vote *= weights.capitalised if is_odd else 1
        vote *= weights.unsure_case if has_capital and not shows_case(before, first, after) else 1
        vote *= weights.particular if before.role == Role.ARTICLE else 1
        vote *= weights.plural if first.ends_in_s and use.stop == use.start + 1 else 1
        vote *= weights.cut_short if words[use.stop - 1].role == Role.MODIFIER else 1

        party = 0
        while ballots[party].stop and ballots[party].spelling != spelling:
            party += 1
        ballot = ballots[party]
        ballot.spelling, ballot.votes = spelling, ballot.votes + vote
        if vote >= ballot.weightiest:
            ballot.weightiest, ballot.start, ballot.stop = vote, use.start, use.stop
        winner = party if ballot.votes > ballots[winner].votes else winner
        last = use.earlier
        if last == NOWHERE:
            break
    return ballots[winner].start, ballots[winner].stop


def write(spellings: Strings, excerpts: Excerpts, spans: Array) -> list[str]:
    """Write out the words of each row of starts and stops."""
    lines = _lines(excerpts.words, excerpts.usage.terms, spans, spellings.utf8, spellings.offsets)
    text = _ARTICLE.sub(r"\1", lines.tobytes().decode())
    return _MARKED.sub(_recased, text).split("\n")[:-1]


def _recased(marked: re.Match[str]) -> str:
    mark, word = marked.groups()
    if ord(mark) == _LOWER:
        return word.lower()
    return word if _UNSPEAKABLE.fullmatch(word) else word.capitalize()


@kernel
def _lines(words: Array, usage: Array, spans: Array, utf8: Array, offsets: Array) -> Array:
    room = len(spans)
    for row in range(len(spans)):
        room += (spans[row, 1] - spans[row, 0]) * (MAX_WORD_BYTES + 3)
    lines, n = np.empty(room, np.uint8), 0
    for row in range(len(spans)):
        for at in range(spans[row, 0], spans[row, 1]):
            word, after = words[at], words[(at + 1) % len(words)]
            if at > spans[row, 0] and word.gap != Gap.NOTHING:
                lines[n], n = ord("-") if word.gap == Gap.HYPHEN else ord(" "), n + 1
            elif word.has_article:
                lines[n], n = _DROP_ARTICLE, n + 1
            case = _due_case(usage[word.term], words[at - 1], word, after)
            if at == spans[row, 0] and at + 1 < spans[row, 1] and word.case == Case.CAPITAL:
                following = _due_case(usage[after.term], word, after, words[(at + 2) % len(words)])
                case = Case.CAPITAL.value if following == Case.CAPITAL else case
            if case != word.case:
                lines[n], n = _LOWER if case == Case.LOWER else _CAPITALISE, n + 1
            for byte in range(offsets[word.form], offsets[word.form + 1]):
                lines[n], n = utf8[byte], n + 1
        lines[n], n = ord("\n"), n + 1
    return lines[:n]


@kernel
def _due_case(own: Any, before: Any, word: Any, after: Any) -> int:
    """Find a word's own case: the one it shows, or else the one that its term has elsewhere."""
    case: int = word.case + 0
    if case == Case.LOWER or shows_case(before, word, after):
        return case
    if word.term == NO_TERM:
        return Case.LOWER.value
    usual = 0
    for each in range(len(own.cases)):
        usual = each if own.cases[each] > own.cases[usual] else usual
    if own.cases[usual]:
        return min(case, usual)
    return Case.CAPITAL.value if is_shouted(before, word, after) else case
