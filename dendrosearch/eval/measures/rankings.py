"""Rankings, ours or from a run, and trec_eval's measures of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import ir_measures
import numpy as np
from ir_measures import AP, P, R, nDCG

from dendrosearch.base.arrays import Array
from dendrosearch.base.selecting import best_first
from dendrosearch.data.testsets.runs import Run
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.ranking.rankers import Ranking

DEPTH = 1000
BINARY_MEASURES, GRADED_MEASURE = (AP, P @ 10, R @ 100, R @ 1000), nDCG @ 10
RANKING_MEASURES = ("AP", "nDCG@10", "P@10", "R@100", "R@1000")

FLAT = 0.75  # scores that stay above this share of the top one do not tell good hits from poor
RANK_DECAY = 0.15  # BM25's scores fall with about this power of the rank


class Hits(NamedTuple):
    ids: list[str]  # best first
    documents: Array  # those of them that the collection has
    ranking: Ranking


@dataclass(frozen=True)
class OwnRanking:
    collection: EvaluatedCollection
    ranker: str
    tree: str | None = None

    def hits(self, topic: JudgedTopic, query: Query) -> Hits:
        ranking = self.collection.searcher(self.tree, self.ranker).ranking(query)
        top = best_first(ranking.scores, DEPTH)
        return Hits(self.collection.ids[top].tolist(), top, ranking)


class RunRanking:
    """Another system's ranking. The strategies read its scores as chances, or else its ranks."""

    def __init__(self, collection: EvaluatedCollection, run: Run, by_ranks: bool) -> None:
        self._subject, self._run = collection, run
        self._numbers = dict(zip(collection.ids.tolist(), range(len(collection.ids))))
        is_positive = all(hits[0][1] > 0 and hits[-1][1] >= 0 for hits in run.values())
        self.uses_scores = (
            is_positive
            and not by_ranks
            and np.median([hits[:100][-1][1] / hits[0][1] for hits in run.values()]) < FLAT
        )

    def hits(self, topic: JudgedTopic, query: Query) -> Hits:
        hits = self._run.get(topic.id, [])
        ids, own = [key for key, _ in hits], np.array([score for _, score in hits])
        own = own / own[:1] if self.uses_scores else np.arange(1, len(hits) + 1) ** -RANK_DECAY
        documents = np.array([self._numbers.get(key, -1) for key in ids], np.int32)
        is_known = documents >= 0
        scores = np.zeros(len(self._numbers), np.float32)
        scores[documents[is_known]] = own[is_known]
        return Hits(ids, documents[is_known], Ranking(scores, scores, scores))


def ranking_measures(
    topics: Sequence[JudgedTopic], rankings: Mapping[str, Sequence[str]]
) -> dict[str, Array]:
    """Each measure's value for each topic, given the ids that each retrieves, best first."""
    positions = {topic.id: at for at, topic in enumerate(topics)}
    values = {name: np.zeros(len(topics)) for name in RANKING_MEASURES}
    relevant = {topic.id: dict.fromkeys(topic.relevant, 1) for topic in topics}
    graded = {topic.id: topic.grades for topic in topics}
    scores = np.arange(max(map(len, rankings.values()), default=0), 0.0, -1).tolist()
    passes = (BINARY_MEASURES, relevant, None), ([GRADED_MEASURE], graded, 10)
    for measures, qrels, depth in passes:
        run = {topic: dict(zip(ids[:depth], scores)) for topic, ids in rankings.items() if ids}
        for metric in ir_measures.pytrec_eval.iter_calc(measures, qrels, run):
            values[str(metric.measure)][positions[metric.query_id]] = metric.value
    return values
