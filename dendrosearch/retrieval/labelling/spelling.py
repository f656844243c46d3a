"""Writing words and phrases as their documents do."""

from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.tokenizer import Gap
from dendrosearch.indexer.word_roles import Role

# A running majority vote among the uses of one word or phrase.
BALLOT = np.dtype([("spelling", "u8"), ("start", "i8"), ("lead", "f8")], align=True)

_JOINTS = {Gap.HYPHEN.value: "-", Gap.NOTHING.value: ""}
_LONGEST_ACRONYM = 5


@kernel
def vote(ballot: Any, spelling: Any, start: int, first: Any, last: Any) -> None:
    """Count a use. Those in mid-sentence count most, as others have capitals whatever the word."""
    weight = 1.0 if not first.is_title and first.gap < Gap.BREAK else 0.1
    weight *= 0.1 if last.role == Role.MODIFIER else 1.0
    if spelling != ballot.spelling and weight > ballot.lead:
        ballot.spelling, ballot.start, ballot.lead = spelling, start, weight - ballot.lead
    elif spelling != ballot.spelling:
        ballot.lead -= weight
    else:
        ballot.start = start if weight == 1 else ballot.start
        ballot.lead += weight


def spell_words(index: Index, words: Array, places: Array) -> list[str]:
    spellings = [part.segment.lexicon.spellings for part in index.parts]
    forms = zip(words["part"][places].tolist(), words["form"][places].tolist())
    return [spellings[part][form] for part, form in forms]


def join_phrase(spelt: list[str], gaps: list[int], is_title: bool) -> str:
    """A phrase that is only known from a headline in capitals is toned down; an acronym is not."""
    is_shouted = "".join(spelt).isupper() and len("".join(spelt)) > _LONGEST_ACRONYM
    if is_shouted and (is_title or len(spelt) > 1):
        spelt = [word.lower() if word.isalpha() and len(word) > 3 else word for word in spelt]
        spelt[0] = spelt[0][0].upper() + spelt[0][1:]
    return "".join(_JOINTS.get(gap, " ") + word for gap, word in zip(gaps, spelt)).lstrip()
