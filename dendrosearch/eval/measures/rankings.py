"""Rankings, ours or from a run, and trec_eval's measures of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import ir_measures
import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.base.selecting import best_first
from dendrosearch.data.testsets.runs import Run
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.ranking.rankers import Ranking
from dendrosearch.retrieval.ranking.runs import are_telling, as_shares

DEPTH = 1000
RANKING_MEASURES = ("AP", "nDCG@10", "P@10", "R@100", "R@1000")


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
        lists = [[score for _, score in hits] for hits in run.values()]
        self.uses_scores = not by_ranks and are_telling(lists)

    def hits(self, topic: JudgedTopic, query: Query) -> Hits:
        hits = self._run.get(topic.id, [])
        ids, own = [key for key, _ in hits], as_shares([own for _, own in hits], self.uses_scores)
        documents = np.array([self._numbers.get(key, -1) for key in ids], np.int32)
        is_known = documents >= 0
        scores = np.zeros(len(self._numbers), np.float32)
        scores[documents[is_known]] = own[is_known]
        return Hits(ids, documents[is_known], Ranking(scores, scores, scores))


class RankingMeasures:
    """Some of ir_measures' measures, on some topics."""

    def __init__(self, topics: Sequence[JudgedTopic], names: Iterable[Any]) -> None:
        measures = list(dict.fromkeys(map(_measure, names)))
        self.names = list(map(str, measures))
        # Topics go by their positions, since some of its providers take only numbers.
        self._keys = {topic.id: str(at) for at, topic in enumerate(topics, 1)}
        graded = {self._keys[topic.id]: topic.grades for topic in topics if topic.grades}
        binary = {
            self._keys[topic.id]: {
                key: 1 if key in topic.relevant else min(grade, 0)
                for key, grade in topic.grades.items()
            }
            for topic in topics
            if topic.grades
        }
        # One that has no level of its own follows the least relevant grade.
        by_level = [own for own in measures if "rel" in own.SUPPORTED_PARAMS.keys() - own.params]
        passes = (by_level, binary), ([own for own in measures if own not in by_level], graded)
        self._evaluators = [ir_measures.evaluator(own, qrels) for own, qrels in passes if own]

    def of(self, rankings: Mapping[str, Sequence[str]]) -> dict[str, Array]:
        """Each measure's value for each topic, given the ids that each retrieves, best first."""
        values = {name: np.zeros(len(self._keys)) for name in self.names}
        scores = np.arange(max(map(len, rankings.values()), default=0), 0.0, -1).tolist()
        run = {self._keys[topic]: dict(zip(ids, scores)) for topic, ids in rankings.items() if ids}
        for evaluator in self._evaluators:
            for metric in evaluator.iter_calc(run):
                values[str(metric.measure)][int(metric.query_id) - 1] = metric.value
        return values


def _measure(name: Any) -> Any:
    try:
        measure = ir_measures.parse_measure(name)
        measure.validate_params()
        if not measure.params.get("cutoff", 1) >= 1 <= measure.params.get("rel", 1):
            raise ValueError("its cut-off and its level start at 1")  # trec_eval would crash
        ir_measures.evaluator([measure], {"1": {"a": 1}})
    except (AssertionError, NameError, TypeError, ValueError) as error:
        raise InputError(
            f"ir_measures cannot give {name!r:.60}: {' '.join(str(error).split()).rstrip('.')}. "
            "Its measures are named like RR@10, nDCG@20, Bpref and P(rel=2)@5."
        ) from None
    return measure
