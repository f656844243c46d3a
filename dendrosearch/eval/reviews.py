"""Simulating reviews whose answers are known, to see how much reading they save."""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.options import defaults
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.base.progress import stage
from dendrosearch.data.testsets.marks import marks_in_field
from dendrosearch.eval.options import EvalOptions, TestbedOptions
from dendrosearch.eval.report.evaluation import chart, figure
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.testbed import load_testbed
from dendrosearch.export.report import Report, Section
from dendrosearch.retrieval.query.interpreting import like, plain_query
from dendrosearch.retrieval.review.screening import with_lots
from dendrosearch.retrieval.review.stopping import StoppingTest

RECALLS = (0.8, 0.95)
GROWTH = 8  # the model learns again whenever the marks have grown by this part
REVIEW_OPTIONS = ("review", "query", "recall", "confidence")
SYSTEMS = {"review": "A review", "ranking": "Reading down the ranking"}

_PERCENTS = [round(100 * recall) for recall in RECALLS]
_CURVE = np.linspace(0, 1, 201) ** 2  # shares of the collection

Scorer = Callable[[Array, Array], Array]  # of every document, from some and their marks
_Outcome = tuple[dict[str, dict[str, float]], Array]  # each system's figures, and its recall curve


class Question(NamedTuple):
    id: str
    words: str
    is_relevant: Array


def reading_order(score: Scorer, is_relevant: Array, first: Array, lots: Array) -> Array:
    """List all the documents as a reviewer meets them, who has read the `first` beforehand."""
    order, total = np.asarray(first, np.int64), np.count_nonzero(is_relevant)
    while len(order) < len(is_relevant):
        scores = with_lots(score(order, is_relevant[order]), lots)
        scores[order] = 0
        unread = np.argsort(-scores, kind="stable")[: len(scores) - len(order)]
        is_done = np.count_nonzero(is_relevant[order]) == total
        order = np.append(order, unread if is_done else unread[: max(1, len(order) // GROWTH)])
    return order


def reading_needed(marks: Array) -> list[int]:
    """Count the documents up to each of the RECALLS, given whether each is relevant, in order."""
    found_at = np.flatnonzero(marks) + 1
    return [int(found_at[ceil(recall * len(found_at) - 1e-9) - 1]) for recall in RECALLS]


def simulate_reviews(collection: EvaluatedCollection, options: EvalOptions) -> Report:
    used = {*TestbedOptions.__annotations__, *REVIEW_OPTIONS, "trees"}
    for name, value in options.items():
        if name not in used and value != defaults(EvalOptions).get(name):
            raise InputError(f"A simulated review takes no {name.replace('_', ' ')}.")
    settings = collection.settings({name: own for name, own in options.items() if name in used})
    report = Report(f"Reviews of {collection.name}", settings, summary={}, rows=[], sections=[])
    questions, size = list(_questions(collection, options, report.notes)), len(collection.index)
    test, outcomes = StoppingTest(options["recall"], options["confidence"]), []
    with stage("Simulating reviews", len(questions)) as advance:
        for outcome in in_parallel(partial(_simulate, collection, test), questions):
            outcomes.append(outcome)
            advance(1)
    figures = {
        name: {
            key: np.array([own[name][key] for own, _ in outcomes]) for key in outcomes[0][0][name]
        }
        for name in SYSTEMS
    }
    means = report.summary["review"] = {
        name: {key: float(values.mean()) for key, values in own.items()}
        for name, own in figures.items()
    }
    report.rows.extend(
        {"name": name, "qid": question.id, "measure": key, "value": value}
        for question, (outcome, _) in zip(questions, outcomes)
        for name, own in outcome.items()
        for key, value in own.items()
    )
    ours, plain = means["review"], means["ranking"]
    kept = int(np.count_nonzero(figures["review"]["recall@stop"] >= test.recall - 1e-9))
    report.findings.extend([
        *(
            f"To find {own}% of the relevant documents, a review reads {ours[f'read@{own}']:,.0f} "
            f"of {size:,}, and plain ranking {plain[f'read@{own}']:,.0f}."
            for own in _PERCENTS
        ),
        f"The test of {100 * test.recall:g}% recall at {100 * test.confidence:g}% confidence "
        f"stops it after {ours['read@stop']:,.0f}, and is right in {kept:,} of "
        f"{counted(len(questions), 'review')}.",
    ])  # fmt: skip
    report.sections.extend(_sections(questions, means, outcomes))
    return report


def _simulate(collection: EvaluatedCollection, test: StoppingTest, question: Question) -> _Outcome:
    index, is_relevant, first = collection.index, question.is_relevant, np.zeros(0, np.int64)
    ranking = collection.searcher().ranking
    by_query = plain = ranking(plain_query(index, question.words)).scores
    if not question.words.strip():
        first = np.random.default_rng(0).choice(np.flatnonzero(is_relevant), 1)
        plain = ranking(like(index, int(first[0]))).scores
    figures, curves = {}, []
    scorers: list[Scorer] = [partial(collection.model.scores, by_query), lambda *_: plain]
    for name, score in zip(SYSTEMS, scorers):
        marks = is_relevant[reading_order(score, is_relevant, first, index.catalog.fingerprints)]
        own: dict[str, float] = {}
        for percent, read in zip(_PERCENTS, reading_needed(marks)):
            own |= {f"read@{percent}": read, f"WSS@{percent}": percent / 100 - read / len(marks)}
        recalls = np.append(0, marks.cumsum() / marks.sum())
        stop = test.first_stop(marks, len(first))
        figures[name] = own | {"read@stop": stop, "recall@stop": float(recalls[stop])}
        curves.append(recalls[np.rint(_CURVE * len(marks)).astype(int)])
    return figures, np.array(curves)


def _questions(
    collection: EvaluatedCollection, options: EvalOptions, notes: list[str]
) -> Iterator[Question]:
    index, field, everyone = collection.index, options["labels"], np.arange(len(collection.index))
    if (options["qrels"] is None) == (not field) or (options["query"] and not field):
        raise InputError("A review needs --topics and --qrels, or else --labels and any --query.")
    if not field:
        testbed = load_testbed(collection, options)
        notes += [*testbed.notes, "A document that is not judged counts as not relevant."]
        for topic in (own for own in testbed.topics if len(own.findable)):
            yield Question(topic.id, topic.words, np.isin(everyone, topic.findable))
        return
    if not options["query"]:
        notes.append(
            "With no --query, the review starts from one relevant document, and the ranking is "
            "by likeness to that."
        )
    marks = marks_in_field(index.documents(everyone), index.columns, field)
    if not any(marks.values()):
        raise InputError(f"The field {field!r} marks no document as relevant.")
    if unmarked := len(index) - len(marks):
        notes.append(f"Counted as not relevant: {counted(unmarked, 'document')} with no mark.")
    relevant = index.find_documents(key for key, is_relevant in marks.items() if is_relevant)
    yield Question(field, options["query"] or "", np.isin(everyone, relevant))


def _sections(
    questions: list[Question], means: dict[str, dict[str, float]], outcomes: list[_Outcome]
) -> Iterator[Section]:
    header = [f"{what} {own}%" for what in ("Read for", "Saved at") for own in _PERCENTS]
    header += ["Read at the stop", "Recall there"]

    def cells(own: dict[str, float]) -> list[str]:
        reads = [figure(own[f"read@{percent}"], 0) for percent in _PERCENTS]
        saved = [figure(own[f"WSS@{percent}"]) for percent in _PERCENTS]
        return [*reads, *saved, figure(own["read@stop"], 0), figure(own["recall@stop"])]

    curves = np.mean([own for _, own in outcomes], axis=0)
    yield Section(
        "Reading needed",
        "The mean number of documents that are read to find a share of the relevant ones. The work "
        "saved (WSS) is the share of the collection that reading in a random order would add. The "
        "stop is where the statistical test first lets a reviewer stop.",
        ["Method", *header],
        [[SYSTEMS[name], *cells(own)] for name, own in means.items()],
        plot=chart("recall_curves", dict(zip(SYSTEMS.values(), curves)), _CURVE),
    )
    yield Section(
        "Each review",
        "The same figures of the review, for each topic.",
        ["Topic", "Relevant", *header],
        [
            [question.id, f"{question.is_relevant.sum():,}", *cells(own["review"])]
            for question, (own, _) in zip(questions, outcomes)
        ],
        is_detail=True,
    )
