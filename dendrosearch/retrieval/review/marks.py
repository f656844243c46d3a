"""The marks that come with a search, and the order that they give its hits."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.options import Request
from dendrosearch.retrieval.ranking.rankers import Ranking
from dendrosearch.retrieval.review.model import RelevanceModel

LEAST_SCORE = 1e-9  # of a hit that is marked as not relevant, since one with none is not listed
FIRST = 1.01  # the score of one that is marked as relevant, beside the best of the others


class Marks(NamedTuple):
    documents: Array
    is_relevant: Array

    @property
    def relevant(self) -> Array:
        relevant: Array = self.documents[self.is_relevant]
        return relevant

    def rerank(self, model: RelevanceModel, ranking: Ranking) -> Ranking:
        """Put the relevant documents first, the others last, and the rest as the marks suggest."""
        originals = model.index.originals
        scores = model.scores(ranking.scores, *self).astype(np.float32)
        is_first, is_last = (
            np.isin(originals, originals[self.documents[own]])
            for own in (self.is_relevant, ~self.is_relevant)
        )
        best = scores.max(initial=0, where=(ranking.scores > 0) & ~is_first & ~is_last)
        scores = (scores / (best or 1)).clip(2 * LEAST_SCORE, 1)
        scores[is_last] = LEAST_SCORE
        scores = np.where(is_first, np.float32(FIRST), scores * (ranking.scores > 0))
        return ranking._replace(scores=scores, by_words=scores)


def marks_in(index: Index, options: Request) -> Marks:
    relevant, others = (
        dict.fromkeys(map(str, ids or ())) for ids in (options["relevant"], options["irrelevant"])
    )
    if both := relevant.keys() & others:
        raise InputError(f"The document {min(both)!r:.80} is marked as relevant and as not.")
    if not (ids := [*relevant, *others]):
        return Marks(np.zeros(0, np.int32), np.zeros(0, np.bool_))
    return Marks(index.find_documents(ids), np.arange(len(ids)) < len(relevant))
