"""Ranking and best clusters on each judged collection, with weights chosen on the other four."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import product

import numpy as np

from benchmarks import datasets, testsets
from benchmarks.measuring import Figure, built, left_out
from benchmarks.peers import bm25s_ranker
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.base.selecting import best_first
from dendrosearch.retrieval.clusters.several import candidates, together
from dendrosearch.retrieval.clusters.strategies import choose
from dendrosearch.retrieval.query.interpreting import plain_query
from dendrosearch.retrieval.ranking.weights import DEFAULT_WEIGHTS


def grid(**choices):
    return [
        replace(DEFAULT_WEIGHTS, **dict(zip(choices, own))) for own in product(*choices.values())
    ]


RANKING = grid(
    k1=[1.2, 1.8], b=[0.45, 0.6, 0.75], pairs=[0.15, 0.3], neighbors=[1.0, 2.0, 3.0],
    cluster=[0.05, 0.15], sharpness=[3.0, 4.0],
)  # fmt: skip
CHANCES = grid(
    steepness=[3.5, 4.0, 4.5, 5.0],
    easing=[0.0, 0.25, 0.5],
    lead=[0.0, 0.5, 1.0],
    unseen=[2.0, 3.0],
)


def average_precision(is_relevant, total):
    ranks = np.flatnonzero(is_relevant) + 1
    return (np.arange(1, len(ranks) + 1) / ranks).sum() / total


def e_measure(is_relevant, total):
    return 1 - 2 * np.sum(is_relevant) / (total + len(is_relevant))


class Trials:
    def __init__(self, collection, test_set):
        self._own = own = collection._snapshot.evaluated([None])
        peer, self._topics, theirs = bm25s_ranker(test_set.records), [], []
        for topic, words in test_set.topics.items():
            relevant = test_set.relevant[topic]
            is_relevant = np.array([key in relevant for key in own.ids])
            self._topics.append((plain_query(own.index, words), is_relevant, len(relevant)))
            hits = [key in relevant for key, score in peer(words, 1000) if score > 0]
            theirs.append(
                [average_precision(hits, len(relevant)), e_measure(hits[:10], len(relevant))]
            )
        self._their_map, self._their_e = np.mean(theirs, axis=0)
        self._rankings = [own.searcher().ranking(query) for query, _, _ in self._topics]

    def map_ratio(self, weights):
        ranking = replace(self._own.searcher(), weights=weights).ranking
        precisions = [
            average_precision(is_relevant[best_first(ranking(query).scores, 1000)], total)
            for query, is_relevant, total in self._topics
        ]
        return np.mean(precisions) / self._their_map

    def e_gains(self, weights):
        """How far the E of the union, and that of the best node, is below the peer's top ten."""
        searcher, errors = replace(self._own.searcher(), weights=weights), []
        stored, options, tree = searcher.stored, searcher.options, searcher.stored.tree
        for ranking, (_, is_relevant, total) in zip(self._rankings, self._topics):
            if not (evidence := searcher.evidence(ranking, searcher.listing(ranking))):
                errors.append([1, 1])
                continue
            asked = stored, None, evidence, options, tree.root
            best = choose(*asked).node
            union = together(tree, candidates(*asked), best, evidence, options)
            members = (np.concatenate(list(map(tree.leaves, own))) for own in (union, [best]))
            errors.append([e_measure(is_relevant[own], total) for own in members])
        return self._their_e - np.mean(errors, axis=0)


def measured(every, method, candidates):
    """Figures by weights, collection and variant: with the defaults, and with each left out."""
    values = np.array([
        [list(in_parallel(lambda own, weights=weights: method(own, weights), row)) for row in every]
        for weights in candidates
    ])  # fmt: skip
    merits = values.reshape(*values.shape[:3], -1)[..., 0].mean(axis=2)
    return values[candidates.index(DEFAULT_WEIGHTS)], left_out(merits, values)


def rows(what, usual, held_out, floor=None) -> Iterator[Figure]:
    for at, variant in enumerate(testsets.VARIANTS):
        for how, own in (("", usual[:, at]), (", each left out", held_out[:, at])):
            detail = " ".join(f"{value:.3f}" for value in own)
            yield Figure(f"{what}, {variant}{how}", own.mean(), detail, None if at else floor)


def figures() -> Iterator[Figure]:
    with ExitStack() as stack:
        every = [
            [
                Trials(stack.enter_context(built(own.records)), own)
                for own in (vary(testsets.published(name)) for vary in testsets.VARIANTS.values())
            ]
            for name in datasets.JUDGED
        ]
        usual, held_out = measured(every, Trials.e_gains, CHANCES)
        yield from rows("union's gain in E", usual[..., 0], held_out[..., 0], 0.07)
        lowest = min(usual[:, 0, 0].min(), held_out[:, 0, 0].min())
        yield Figure("  the lowest on a published collection", lowest, at_least=1e-9)
        yield from rows("best node's gain in E", usual[..., 1], held_out[..., 1])
        yield from rows("MAP over bm25s", *measured(every, Trials.map_ratio, RANKING), 1.1)
