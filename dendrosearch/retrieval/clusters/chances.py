"""What is known or guessed of which documents are relevant."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.retrieval.ranking.weights import RankingWeights

LIKELY_DEPTH, LIKELY_CHANCE = 30, 0.2  # the top hits count, and any later ones that are this likely
UNLIKELY_CHANCE = 0.1
USUAL_FALL = 0.5  # in the log of the score, from the third hit to the thirtieth
GREATEST_LEAD = 3


class Evidence(NamedTuple):
    documents: Array  # the likeliest first
    chances: Array  # beside that of the top hit
    total: float  # the expected number of relevant documents, on the same scale
    least_score: float = 0  # below which a document is unlikely to be relevant

    def where(self, is_kept: Array) -> "Evidence":
        return self._replace(documents=self.documents[is_kept], chances=self.chances[is_kept])


def from_marks(documents: Array) -> Evidence:
    return Evidence(documents.astype(np.int32), np.ones(len(documents)), float(len(documents)))


def from_scores(
    documents: Array, scores: Array, by_words: Array, copies: Array, weights: RankingWeights
) -> Evidence:
    """Guess what is relevant from the top hits, each of which stands for its `copies` too."""
    shares = scores.astype(np.float64) / scores[0]
    power = weights.steepness * _lead(by_words) ** weights.lead / _fall(shares) ** weights.easing
    chances = shares**power
    depth = max(LIKELY_DEPTH, int(np.count_nonzero(chances >= LIKELY_CHANCE)))
    chances, least = (chances * (1 + copies))[:depth], scores[0] * UNLIKELY_CHANCE ** (1 / power)
    total = weights.unseen * float(chances.sum())
    return Evidence(documents[:depth].astype(np.int32), chances, total, float(least))


def _fall(shares: Array) -> float:
    """How much faster than usual the scores fall, as a plain ranker's do.

    A slow fall needs no correction, since it comes of there being many relevant documents.
    """
    return max(float(np.log(shares[:3][-1] / shares[:LIKELY_DEPTH][-1])) / USUAL_FALL, 1)


def _lead(by_words: Array) -> float:
    """How far the best match is ahead of the next, as it is when a query has only one answer.

    The default ranker's scores hide that, since a hit shares its own with its neighbours.
    """
    second, first = np.sort(np.append([0, 0], by_words))[-2:].tolist()
    return float(first / max(second, first / GREATEST_LEAD)) if first else 1.0
