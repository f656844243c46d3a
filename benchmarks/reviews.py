"""Reviews beside ASReview's default model: the reading needed, when they stop, and their speed."""

import random
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import product

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks import datasets, testsets
from benchmarks.measuring import Figure, built, left_out, seconds
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.eval.reviews import RECALLS, reading_needed, reading_order
from dendrosearch.retrieval.query.interpreting import plain_query
from dendrosearch.retrieval.review.model import RelevanceModel, ReviewWeights
from dendrosearch.retrieval.review.stopping import StoppingTest

STARTS, FEWEST_RELEVANT = 5, 10
GRID = [
    ReviewWeights(fit=fit, balance=balance, rarity=rarity)
    for (fit, balance), rarity in product([(0.22, 10), (0.6, 30), (1.2, 100)], [0.7, 1.0])
]


class Trials:
    """Reviews of one collection, each from a relevant and another document drawn at random."""

    def __init__(self, collection, records, questions):
        self._own = own = collection._snapshot.evaluated([None])
        texts = {record["id"]: f"{record['title']} {record['text']}" for record in records}
        self._texts, rng, self.trials = (
            [texts[key] for key in own.ids],
            np.random.default_rng(0),
            [],
        )
        for words, relevant in questions:
            is_relevant = np.array([key in relevant for key in own.ids])
            first = [rng.choice(np.flatnonzero(side)) for side in (is_relevant, ~is_relevant)]
            by_query = own.searcher().ranking(plain_query(own.index, words)).scores
            self.trials.append((by_query, is_relevant, first))

    def marks(self, score):
        """Each trial's marks, in the order of reading."""

        def run(trial):
            by_query, is_relevant, first = trial
            lots = self._own.index.catalog.fingerprints
            return is_relevant[reading_order(partial(score, by_query), is_relevant, first, lots)]

        return list(in_parallel(run, self.trials))

    def ours(self, weights):
        return self.marks(RelevanceModel(self._own.index, self._own.neighborhoods, weights).scores)

    def asreview(self):
        """ASReview 3's default, ELAS u4, from the parts of scikit-learn that it is made of."""
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95)
        vectors = words.fit_transform(self._texts)

        def score(_, documents, is_relevant):
            costs = np.where(is_relevant, 9.8 / is_relevant.sum(), 1 / (~is_relevant).sum())
            model = LinearSVC(C=0.11, random_state=0)
            model.fit(vectors[documents], is_relevant, costs / costs.mean())
            margins = model.decision_function(vectors)
            return margins - margins.min() + 1e-3

        return self.marks(score)


def families(stack):
    """The systematic reviews, and the judged collections' topics that have enough to find."""
    reviews, judged = {}, {}
    for name, (query, papers) in datasets.reviews().items():
        texts = [{key: paper[key] for key in ("id", "title", "text")} for paper in papers]
        question = query, {paper["id"] for paper in papers if paper["included"]}
        reviews[name] = Trials(stack.enter_context(built(texts)), texts, [question] * STARTS)
    for name in datasets.JUDGED:
        records, topics, relevant = testsets.published(name)
        if rich := [(topics[t], own) for t, own in relevant.items() if len(own) >= FEWEST_RELEVANT]:
            judged[name] = Trials(stack.enter_context(built(records)), records, rich)
    return {"systematic reviews": (reviews, 0.97), "judged collections": (judged, 0.8)}


def log_reading(runs):
    return np.log(list(map(reading_needed, runs))).mean(axis=0)


def reading() -> Iterator[Figure]:
    with ExitStack() as stack:
        both = families(stack)
        every = {name: own for family, _ in both.values() for name, own in family.items()}
        theirs = np.array([log_reading(own.asreview()) for own in every.values()])
        runs = [[own.ours(weights) for own in every.values()] for weights in GRID]
    logs = np.array([list(map(log_reading, own)) for own in runs]) - theirs
    usual = GRID.index(ReviewWeights())
    held_out = left_out(-logs.mean(axis=2), logs)
    for kind, (family, floor) in both.items():
        rows = [list(every).index(name) for name in family]
        for row, name in zip(rows, family):
            ours, peer = (np.exp(own) for own in (logs[usual, row] + theirs[row], theirs[row]))
            detail = "{:.0f} and {:.0f} against {:.0f} and {:.0f}".format(*ours, *peer)
            yield Figure(f"  {name}", np.exp(logs[usual, row].mean()), detail)
        for (at, recall), (how, own) in product(
            enumerate(RECALLS), [("", logs[usual]), (", each left out", held_out)]
        ):
            ratio = np.exp(own[rows, at].mean())
            yield Figure(f"read for {recall:.0%}, {kind}{how}", ratio, at_most=floor)
    yield from stopping([marks for own in runs[usual] for marks in own])


def stopping(runs) -> Iterator[Figure]:
    for test in (StoppingTest(0.95, 0.95), StoppingTest(0.8, 0.95), StoppingTest(0.9, 0.8)):
        stops = [test.first_stop(marks, 2) for marks in runs]
        recalls = np.array([marks[:stop].sum() / marks.sum() for marks, stop in zip(runs, stops)])
        read = np.mean([stop / len(marks) for marks, stop in zip(runs, stops)])
        name = f"share of stops that reach {test.recall:.0%}, at {test.confidence:.0%}"
        detail = f"of {len(runs)}; {read:.0%} is read"
        yield Figure(name, np.mean(recalls >= test.recall - 1e-9), detail, test.confidence)


def speed() -> Iterator[Figure]:
    for name, source, query, limit in [
        ("arXiv", datasets.ARXIV, "image segmentation", 50),
        ("Wikipedia", datasets.WIKIPEDIA, "history of the river", 300),
    ]:
        with built(source) as collection:
            review, rng = collection.review("timed", query), random.Random(0)
            review.add_marks({key: rng.random() < 0.3 for key, _ in collection.rank(query, 1000)})
            first = seconds(review.next, 1)

            def step(review=review, rng=rng):
                review.mark(review.next()[0].id, rng.random() < 0.3)

            times = [1e3 * seconds(step, 1) for _ in range(30)]
            detail = f"the slowest {max(times):.0f}, and the first {1e3 * first:.0f}"
            what = f"ms to offer and mark after 1,000 marks, {name}"
            yield Figure(what, np.median(times), detail, at_most=limit)


def figures() -> Iterator[Figure]:
    yield from reading()
    yield from speed()
