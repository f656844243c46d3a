"""How far a review is, whether it may stop, and where in the map its relevant documents lie."""

from dataclasses import dataclass

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import counted
from dendrosearch.retrieval.answers import Plain
from dendrosearch.retrieval.review.screening import Screening
from dendrosearch.retrieval.review.stopping import StoppingTest
from dendrosearch.topics.outline import Entry, Outline

LEVELS = 2
_RESTARTED = (
    " Some unread documents were added or indexed anew, so only later marks count for that."
)


@dataclass(frozen=True)
class Progress(Plain):
    """Identical documents count as one here."""

    name: str
    query: str
    read: int
    relevant: int
    unread: int
    skipped: int  # of the unread
    lost: int  # marked documents that have left the collection
    latest: int  # the marks that `undo` would take back
    found_at: list[int]  # how many had been read when each relevant one was found
    recall: float
    confidence: float
    p_value: float  # of the hypothesis that less than `recall` has been found
    can_stop: bool
    advice: str


@dataclass(frozen=True)
class Place(Plain):
    """A topic of the map that holds relevant documents."""

    id: str
    label: str
    relevant: int
    unread: int
    children: list["Place"]


def progress_of(name: str, query: str, screening: Screening, test: StoppingTest) -> Progress:
    tally, skipped = screening.tally, len(screening.skipped)
    return Progress(
        name=name,
        query=query,
        read=len(screening.read),
        relevant=tally.found,
        unread=tally.unread,
        skipped=skipped,
        lost=screening.lost,
        latest=screening.latest,
        found_at=(np.flatnonzero(screening.is_relevant) + 1).tolist(),
        recall=test.recall,
        confidence=test.confidence,
        p_value=test.p_value(tally),
        can_stop=test.passes(tally) and not skipped,
        advice=_advice(screening, test),
    )


def _advice(screening: Screening, test: StoppingTest) -> str:
    tally, skipped = screening.tally, len(screening.skipped)
    claim = (
        f"found at least {100 * test.recall:g}% of the relevant documents, "
        f"with {100 * test.confidence:g}% confidence"
    )
    if not tally.unread:
        return "Every document has been read."
    if more := test.still_needed(tally):
        run = f"{more:,} more in a row are" if more > 1 else "the next one is"
        advice = f"It is too soon to stop. If {run} not relevant, you will have {claim}."
        return advice + _RESTARTED * screening.has_restarted
    if skipped:  # the hard ones are the likeliest to be relevant, and the test has seen none
        return f"Mark the {counted(skipped, 'skipped document')} before you stop."
    return f"You may stop: you have {claim}."


def places_of(screening: Screening, outline: Outline) -> list[Place]:
    """List the topics that hold relevant documents, those with the most first."""
    is_relevant = np.zeros(len(screening.index), np.bool_)
    is_relevant[screening.read[screening.is_relevant]] = True

    def count(mask: Array, entry: Entry) -> int:
        return int(np.count_nonzero(mask.take(outline.members(entry.id))))

    def below(path: list[Entry]) -> list[Place]:
        places = [
            Place(
                own.id, own.label.text, found, count(screening.is_unread, own), below([*path, own])
            )
            for own in (outline.children(path) if len(path) <= LEVELS else ())
            if (found := count(is_relevant, own))
        ]
        return sorted(places, key=lambda place: -place.relevant)

    return below(outline.path(None))
