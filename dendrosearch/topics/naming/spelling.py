"""Writing words and phrases as their documents do."""

import re
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.analysis.word_roles import Role
from dendrosearch.indexer.index import Index
from dendrosearch.topics.naming.excerpts import NO_TERM, Excerpts

# A running majority vote among the uses of one word or phrase.
BALLOT = np.dtype([("spelling", "u8"), ("start", "i8"), ("lead", "f8")], align=True)

_JOINTS = {Gap.HYPHEN.value: "-", Gap.NOTHING.value: ""}
_LONGEST_ACRONYM = 5


@kernel
def vote(ballot: Any, spelling: Any, start: int, first: Any, last: Any) -> None:
    """Count a use towards a spelling. Mid-sentence ones weigh most, as their case is their own."""
    weight = 1.0 if not first.is_title and first.gap < Gap.BREAK else 0.1
    weight *= 0.1 if last.role == Role.MODIFIER else 1.0
    if spelling != ballot.spelling and weight > ballot.lead:
        ballot.spelling, ballot.start, ballot.lead = spelling, start, weight - ballot.lead
    elif spelling != ballot.spelling:
        ballot.lead -= weight
    else:
        ballot.start = start if weight == 1 else ballot.start
        ballot.lead += weight


class WrittenWord(NamedTuple):
    text: str
    term: int  # in the catalog
    gap: int
    is_title: bool


def spellings_at(index: Index, excerpts: Excerpts, positions: list[int]) -> list[str]:
    spellings = [part.segment.lexicon.spellings for part in index.parts]
    words = excerpts.words.take(positions)
    forms = zip(words["part"].tolist(), words["form"].tolist())
    return [spellings[part][form] for part, form in forms]


def read_words(index: Index, excerpts: Excerpts, positions: list[int]) -> dict[int, WrittenWord]:
    words, texts = excerpts.words.take(positions), spellings_at(index, excerpts, positions)
    terms = np.where(words["term"] == NO_TERM, NO_TERM, excerpts.terms[words["term"]]).tolist()
    rows = zip(texts, terms, words["gap"].tolist(), words["is_title"].tolist())
    return dict(zip(positions, map(WrittenWord._make, rows)))


def join_phrase(words: list[WrittenWord]) -> str:
    """Join words into a label, toning down a headline's capitals but not an acronym's."""
    text = "".join(_JOINTS.get(word.gap, " ") + word.text for word in words).lstrip()
    if text.isupper() and len(text) > _LONGEST_ACRONYM and (len(words) > 1 or words[0].is_title):
        return text[0] + re.sub(r"\b[^\W\d]{4,}\b", lambda word: word[0].lower(), text)[1:]
    return text
