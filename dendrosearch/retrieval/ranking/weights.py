"""The weights of the default ranker, which `eval --weight` can vary."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

from dendrosearch.base.errors import InputError, check_choice, check_range

CHOSEN_ON = "MED, CISI, CACM, Cranfield and SciFact"
_RANGES: dict[str, tuple[float, float]] = {
    "b": (0, 1), "whole": (0, 1),
    "meaning": (0, 1), "title": (1, 100), "sharpness": (1, 16), "steepness": (1, 16),
    "easing": (0, 1), "lead": (0, 2), "unseen": (0.1, 100),
}  # fmt: skip


@dataclass(frozen=True)
class RankingWeights:
    """How much each kind of evidence counts. The defaults were `CHOSEN_ON` judged collections."""

    k1: float = 1.2  # BM25's, for a document's own words
    b: float = 0.6
    title: int = 2  # a word of the title, against one of the text
    pairs: float = 0.3  # two of the query's words in a row
    inside: float = 0.25  # a word that is only a part of another
    whole: float = 0.2  # a long document's whole text; its best passage has the rest
    meaning: float = 0.45  # the embeddings' share of a score
    neighbors: float = 2.0  # the scores of a document's nearest neighbours
    long_lift: float = 0.5  # the share of that, and of the next, which a long document gives
    cluster: float = 0.15  # the scores in its best small cluster
    sharpness: float = 4.0  # scores blend as this power, so many weak hits do not beat a strong one

    # A hit's chance of being relevant is a power of its share of the top score.
    steepness: float = 4.0  # that power, in the usual case
    lead: float = 1.0  # how it rises where one document has the query's words far better than any
    easing: float = 0.5  # how it sinks where all the scores fall fast
    unseen: float = 2.0  # all the relevant documents, over those that the top hits promise

    @classmethod
    def changed(cls, weights: Mapping[str, float]) -> Self:
        own = asdict(cls())
        for name, weight in weights.items():
            check_choice("weight", name, own)
            check_range(f"weight {name}", weight, *_RANGES.get(name, (0, 100)))
            own[name] = type(own[name])(weight)
            if own[name] != weight:
                raise InputError(f"The weight {name} must be a whole number, not {weight!r}.")
        return cls(**own)


DEFAULT_WEIGHTS = RankingWeights()
