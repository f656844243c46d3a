"""Running every system on every topic.

A system's name says what it does and then on what, such as `best-node:default` for a tree or
`top-down:bm25` for a ranking. With several trees, a name that depends on one ends with it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import fastcluster
import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import squareform

from dendrosearch.base.arrays import Array
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.base.progress import stage
from dendrosearch.clustering.tree.tree import tree_from_linkage
from dendrosearch.eval.measures.e_measure import (
    BETAS,
    EScores,
    best_cutoff,
    best_node,
    best_random_node,
    lowest_e,
)
from dendrosearch.eval.measures.rankings import Hits, OwnRanking, RankingMeasures, RunRanking
from dendrosearch.eval.options import EvalOptions
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.eval.testbed.testbed import Testbed
from dendrosearch.retrieval.clusters.chances import from_marks
from dendrosearch.retrieval.clusters.several import candidates, together
from dendrosearch.retrieval.clusters.strategies import choose, e_measure, found_in
from dendrosearch.retrieval.options import CLUSTER_RANKERS, STRATEGIES, request
from dendrosearch.retrieval.query.interpreting import Query, plain_query
from dendrosearch.retrieval.ranking.rankers import Ranking
from dendrosearch.retrieval.ranking.scoring import cosine
from dendrosearch.retrieval.searcher import Searcher

# Each system's value of each measure for each topic. Only a ranking has values for the topics that
# have no relevant document, which come last.
Scores = dict[str, dict[str, Array]]

BASELINE = "bm25"  # the ranking that knows no clusters
UNION = "-union"  # after a strategy's name, for all the clusters that it returns
BOUNDS = ("best-node", "random-tree", "reclustered", "random-reclustered", "best-cutoff")
E_MEASURES = tuple(f"E{beta}" for beta in BETAS)
SIZE_MEASURES = tuple(f"size{beta}" for beta in BETAS)


@dataclass(frozen=True)
class Systems:
    collection: EvaluatedCollection
    options: EvalOptions
    rankings: Mapping[str, OwnRanking | RunRanking]
    leading: list[str]  # the rankings behind the strategies
    measures: RankingMeasures

    @property
    def baseline(self) -> str:
        """The ranking that the others are tested against. With no topics, it is the first run."""
        return BASELINE if BASELINE in self.rankings else self.leading[0]

    @property
    def leading_names(self) -> list[str]:
        """The names of the rankings behind the strategies, on each of the trees."""
        pairs = product(self.leading, self.collection.trees)
        return list(dict.fromkeys(ranking_name(self.collection, *pair) for pair in pairs))

    def flat_name(self, ranking: str) -> str:
        return f"top-{self.options['cutoff']}:{ranking}"

    def strategy_name(self, strategy: str, ranking: str, tree: str) -> str:
        return f"{strategy}:{ranking}" + (f":{tree}" if len(self.collection.trees) > 1 else "")

    def score(self, testbed: Testbed) -> tuple[Scores, dict[str, int]]:
        """Score every system, and count for each ranking the topics for which it has no hit."""
        results: dict[str, list[EScores]] = defaultdict(list)
        retrieved: dict[str, dict[str, list[str]]] = defaultdict(dict)
        topics = testbed.every_topic
        with stage("Evaluating", len(topics)) as advance:
            for topic, (own, ids) in zip(topics, in_parallel(self._on_topic, topics)):
                for system, result in own.items():
                    results[system].append(result)
                for name in ids:
                    retrieved[name][topic.id] = ids[name]
                advance(1)
        scores = {system: by_measure(own) for system, own in results.items()}
        scores |= {name: self.measures.of(ids) for name, ids in retrieved.items()}
        return scores, {name: list(ids.values()).count([]) for name, ids in retrieved.items()}

    def _on_topic(self, topic: JudgedTopic) -> tuple[dict[str, EScores], dict[str, list[str]]]:
        query = plain_query(self.collection.index, topic.words)
        hits = {name: ranking.hits(topic, query) for name, ranking in self.rankings.items()}
        retrieved = {name: own.ids for name, own in hits.items()}
        return dict(self._results(topic, query, hits) if topic.relevant else ()), retrieved

    def _results(
        self, topic: JudgedTopic, query: Query, hits: Mapping[str, Hits]
    ) -> Iterator[tuple[str, EScores]]:
        total, min_size = len(topic.relevant), self.options["min_size"]
        # Each use gets a new generator, so that no figure depends on what else is evaluated.
        rng = partial(np.random.default_rng, list(topic.id.encode(errors="replace")))
        for name, stored in self.collection.trees.items():
            rules = total, min_size, self.options["clusters_only"]
            yield f"best-node:{name}", best_node(stored.tree, topic.findable, *rules)
            chance = best_random_node(stored.tree, len(topic.findable), rng(), *rules)
            yield f"random-tree:{name}", chance
        for name, tree in product(self.leading, self.collection.trees):
            ranker = name if name in self.options["rankers"] else BASELINE
            searcher = self.collection.searcher(tree, ranker)
            ranking = hits[ranking_name(self.collection, name, tree)].ranking
            for strategy, result in searched(searcher, topic, query, ranking, min_size):
                yield self.strategy_name(strategy, name, tree), result
        for name in dict.fromkeys([*self.leading_names, self.baseline]):
            if name in self.leading_names:
                reclustered, chance = self._reclustered(topic, hits[name], rng())
                yield f"reclustered:{name}", reclustered
                yield f"random-reclustered:{name}", chance
            is_relevant = np.array([key in topic.relevant for key in hits[name].ids], np.bool_)
            yield f"best-cutoff:{name}", best_cutoff(is_relevant, total, min_size)
            top = is_relevant[: self.options["cutoff"]]
            found, sizes = np.full(len(BETAS), top.sum()), np.full(len(BETAS), len(top))
            yield self.flat_name(name), _result(found, sizes, total)

    def _reclustered(
        self, topic: JudgedTopic, hits: Hits, rng: Generator
    ) -> tuple[EScores, EScores]:
        """Score an average-linkage tree of the top hits (Tombros 2002), and a shuffled one."""
        top, total = hits.documents[: self.options["depth"]], len(topic.relevant)
        relevant, min_size = np.flatnonzero(np.isin(top, topic.findable)), self.options["min_size"]
        if len(top) < 2:
            return (lowest_e(np.array([len(relevant)]), np.array([len(top)]), total),) * 2
        vectors = self.collection.vectors[top]
        distances = np.maximum(1 - squareform((vectors @ vectors.T).toarray(), checks=False), 0)
        tree = tree_from_linkage(fastcluster.average(distances), np.arange(len(top)), len(top))
        rules = total, min_size, True  # clusters only, as a cut-off is never one document either
        return best_node(tree, relevant, *rules), best_random_node(tree, len(relevant), rng, *rules)


def ranking_name(collection: EvaluatedCollection, ranker: str, tree: str) -> str:
    return f"{ranker}:{tree}" if ranker in CLUSTER_RANKERS and len(collection.trees) > 1 else ranker


def searched(
    searcher: Searcher, topic: JudgedTopic, query: Query, ranking: Ranking, min_size: int = 2
) -> Iterator[tuple[str, EScores]]:
    """Score what each strategy returns without the judgments: its best cluster, and its union."""
    stored, evidence = searcher.stored, searcher.evidence(ranking, searcher.listing(ranking))
    assert stored
    tree, cosines = stored.tree, cache(partial(cosine, searcher.index, query.terms))
    marks, total = from_marks(topic.findable), len(topic.relevant)
    for strategy in STRATEGIES:
        found, sizes = np.zeros((2, 2, len(BETAS)))
        for at, beta in enumerate(BETAS if evidence else ()):
            assert evidence
            options = request(strategy=strategy, min_size=min_size, beta=beta)
            # Beta does not steer a walk down that has words to follow.
            if at == 0 or strategy != "top-down" or not len(query.terms.numbers):
                best = choose(stored, cosines, evidence, options, tree.root).node
                met = candidates(stored, cosines, evidence, options, tree.root)
            for row, nodes in enumerate(
                [np.array([best]), together(tree, met, best, evidence, options)]
            ):
                found[row, at] = found_in(tree, nodes, marks).sum()
                sizes[row, at] = tree.sizes[nodes].sum()
        yield strategy, _result(found[0], sizes[0], total)
        yield strategy + UNION, _result(found[1], sizes[1], total)


def by_measure(results: list[EScores]) -> dict[str, Array]:
    """Turn a result for each topic into the topics' values of each measure."""
    return dict(zip(E_MEASURES + SIZE_MEASURES, np.reshape(results, (len(results), -1)).T))


def _result(found: Array, sizes: Array, total: int) -> EScores:
    return EScores(e_measure(found, sizes, total, np.array(BETAS)), sizes)
