"""Writing words and phrases as their documents do."""

import re
from itertools import islice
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


def spell(index: Index, words: Array, spans: list[tuple[int, int]]) -> list[str]:
    """The text of each (start, stop) among an excerpt's words."""
    spellings = [part.segment.lexicon.spellings for part in index.parts]
    places = [at for start, stop in spans for at in range(start, stop)]
    chosen, texts = iter(words.take(places).tolist()), []
    for start, stop in spans:
        text, is_in_title = "", False
        for _, form, _, part, _, gap, is_title, _ in islice(chosen, stop - start):
            word = spellings[part][form]
            text, is_in_title = text + _JOINTS.get(gap, " ") + word if text else word, is_title
        is_shouted = is_in_title and text.isupper() and len(text) > _LONGEST_ACRONYM
        texts.append(text.lower() if is_shouted and not re.search(r"[\d.-]", text) else text)
    return texts
