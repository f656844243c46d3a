"""One evaluation: measuring what was asked for, and putting the report together."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import combinations, product
from typing import Any

import numpy as np

from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.options import defaults, picked
from dendrosearch.clustering.options import CUTS
from dendrosearch.clustering.tree.cuts import cut_tree, flat_clusters
from dendrosearch.eval.measures.class_agreement import Labels, cophenetic_correlation, labels_in
from dendrosearch.eval.measures.cluster_hypothesis import run_tests
from dendrosearch.eval.measures.comparisons import compare_systems
from dendrosearch.eval.measures.e_measure import BETAS
from dendrosearch.eval.measures.rankings import (
    RANKING_MEASURES,
    OwnRanking,
    RankingMeasures,
    RunRanking,
)
from dendrosearch.eval.options import EvalOptions, as_settings
from dendrosearch.eval.report import evaluation
from dendrosearch.eval.reviews import REVIEW_OPTIONS, simulate_reviews
from dendrosearch.eval.systems import E_MEASURES, Scores, Systems, ranking_name
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.eval.testbed.runs import load_run
from dendrosearch.eval.testbed.testbed import Testbed, load_testbed
from dendrosearch.export.report import Report
from dendrosearch.retrieval.options import RANKERS, BM25Options
from dendrosearch.retrieval.ranking.rankers import usable_rankers
from dendrosearch.retrieval.ranking.weights import CHOSEN_ON, RankingWeights

SIMILARITY = "similarity"  # the system that the tests of the hypothesis measure
_JUDGED = ("runs", "measures", "compare")


def evaluate(collection: EvaluatedCollection, options: EvalOptions) -> Report:
    if options["review"]:
        return simulate_reviews(collection, options)
    if any(options.get(name) != defaults(EvalOptions).get(name) for name in REVIEW_OPTIONS):
        raise InputError("A query, a recall and a confidence are only for --review.")
    needs_judgments = options["topics"] is not None or any(map(options.get, _JUDGED))
    if options["qrels"] is None and needs_judgments:
        raise InputError("Topics, runs, measures and comparisons need judgments, with --qrels.")
    if options["k"] is not None and not options["labels"]:
        raise InputError("A number of clusters is only for --labels.")
    if not (options["rankers"] or options["runs"]):
        raise InputError("Name at least one ranker or run.")
    if options["qrels"] is None and not options["labels"] and len(collection.trees) < 2:
        raise InputError("Give --topics and --qrels, or --labels, or two trees to compare.")
    if options["min_size"] > max(2, len(collection.index)):
        raise InputError(f"No cluster can have {options['min_size']:,} documents (see --min-size).")
    labels = labels_in(collection.index, options["labels"]) if options["labels"] else None
    weights = RankingWeights.changed(options["weights"])
    collection = replace(collection, weights=weights, bm25=picked(BM25Options, options))
    settings = collection.settings({k: v for k, v in options.items() if k not in REVIEW_OPTIONS})
    settings["runs"] = {name: as_settings(run) for name, run in options["runs"].items()}
    settings["weights"] = asdict(collection.weights) | {"defaults_chosen_on": CHOSEN_ON}
    report = Report(f"Evaluation of {collection.name}", settings, summary={}, rows=[], sections=[])
    if options["qrels"] is not None:
        _add_judged(report, collection, options)
    if labels:
        k = labels.n_classes if options["k"] is None else options["k"]
        _add_agreement(report, collection, labels, k)
    if len(collection.trees) > 1:
        _add_cophenetic(report, collection)
    _add_duplicates(report, collection)
    return report


def _add_judged(report: Report, collection: EvaluatedCollection, options: EvalOptions) -> None:
    testbed = load_testbed(collection, options, needs_words=not options["runs"])
    topics, systems = testbed.topics, _systems(collection, options, testbed, report.notes)
    scores, misses = systems.score(testbed)
    comparisons = compare_systems(systems, scores, topics) if len(topics) > 1 else []
    tested = run_tests(collection, topics)
    scores[SIMILARITY] = tested.values

    best = scores[f"best-node:{next(iter(collection.trees))}"]
    duplicated = sum(int(collection.is_duplicated[topic.findable].sum()) for topic in topics)
    report.summary.update(
        optimal_e={str(beta): float(best[e].mean()) for beta, e in zip(BETAS, E_MEASURES)},
        counts=testbed.counts | {"relevant_duplicated": duplicated, "topics_without_hits": misses},
        systems={name: {m: _spread(v) for m, v in own.items()} for name, own in scores.items()},
        density=tested.density,
        tests=[comparison.to_dict() for comparison in comparisons],
    )
    report.rows.extend(score_rows(scores, testbed.every_topic))
    report.findings.extend(each.finding for each in comparisons if each.question.text)
    if comparisons and 2 * (lone := sum(len(own.relevant) == 1 for own in topics)) > len(topics):
        report.findings.append(
            f"{lone:,} of the {len(topics):,} topics have one relevant document, so E mostly "
            "rewards a small answer. Compare cluster search with a --cutoff near its own size too."
        )
    relevant = counted(testbed.counts["relevant"], "relevant document")
    measured = f"Measured on {counted(len(testbed.every_topic), 'topic')} with {relevant}."
    report.notes[:0] = [measured, *testbed.notes]
    report.notes.extend(
        f"Scored as misses: {counted(count, 'topic')} for which {name} has no hits."
        for name, count in misses.items()
        if count and name in [*systems.leading_names, systems.baseline]
    )
    if options["topics"] is not None:
        report.notes.append(f"The default ranker's weights were chosen on {CHOSEN_ON}.")
    if tested.skipped:
        skipped = counted(tested.skipped, "topic")
        report.notes.append(f"The tests of the hypothesis leave out {skipped}, for speed.")
    report.sections.extend(evaluation.judged(systems, scores, comparisons, tested, topics))


def _systems(
    collection: EvaluatedCollection, options: EvalOptions, testbed: Testbed, notes: list[str]
) -> Systems:
    measures = RankingMeasures(testbed.every_topic, [*RANKING_MEASURES, *options["measures"]])
    chosen, usable = list(options["rankers"]), usable_rankers(collection.index)
    if options["topics"] is None:
        if chosen not in ([], ["default"]):
            raise InputError("A ranker needs the topics' words, with --topics.")
        chosen, usable = [], []
    rankings: dict[str, OwnRanking | RunRanking] = {
        ranking_name(collection, ranker, tree): OwnRanking(collection, ranker, tree)
        for ranker, tree in product([*usable, *chosen], collection.trees)
    }
    runs = []
    for given_name, source in options["runs"].items():
        name = f"{given_name}.run" if given_name in (*RANKERS, SIMILARITY) else given_name
        hits, own_notes = load_run(collection, testbed, name, source)
        rankings[name] = run = RunRanking(collection, hits, options["by_ranks"])
        notes += own_notes
        runs.append(name)
        if not (run.uses_scores or options["by_ranks"]):
            notes.append(
                f"The scores of {name} are negative or level, so the strategies use its ranks; "
                "--by-ranks treats every run so."
            )
    return Systems(collection, options, rankings, [*dict.fromkeys(chosen), *runs], measures)


def _add_agreement(report: Report, collection: EvaluatedCollection, labels: Labels, k: int) -> None:
    cuts = report.summary["agreement"] = []
    for tree, cut, count, clusters in _cuts(collection, k):
        figures = labels.agreement(clusters)
        cuts.append({"tree": tree, "cut": cut, "clusters": count, **figures})
        report.rows.extend(_row(f"{cut}:{tree}", None, *figure) for figure in figures.items())
    for tree in collection.trees:
        best = max((own for own in cuts if own["tree"] == tree), key=lambda own: own["NMI"])
        report.findings.append(
            "The tree {tree!r} agrees best with the labels in its {cut} cut, with an NMI of "
            "{NMI:.3f} and an ARI of {ARI:.3f}; 1 would be perfect.".format_map(best)
        )
    report.sections.append(evaluation.agreement(cuts, labels))
    report.notes.extend(labels.notes)


def _add_cophenetic(report: Report, collection: EvaluatedCollection) -> None:
    pairs = report.summary["cophenetic"] = []
    trees = collection.trees
    for first, second in combinations(trees, 2):
        correlation = cophenetic_correlation(trees[first].tree, trees[second].tree)
        pairs.append({"first": first, "second": second, "correlation": correlation})
        report.rows.append(_row(f"{first}:{second}", None, "cophenetic", correlation))
    report.sections.append(evaluation.cophenetic(pairs))


def _cuts(collection: EvaluatedCollection, k: int) -> Iterator[tuple[str, str, int, Any]]:
    for name, stored in collection.trees.items():
        if flat_count := collection.info["trees"][name].get("n_clusters"):
            yield name, "flat", flat_count, flat_clusters(stored.tree)
            continue
        for cut in CUTS:
            made = cut_tree(stored.tree, k, cut, collection.graph, collection.vectors)
            yield name, cut, k, made.clusters


def _add_duplicates(report: Report, collection: EvaluatedCollection) -> None:
    fingerprints = collection.index.catalog.fingerprints[collection.is_duplicated]
    copies = len(fingerprints) - len(np.unique(fingerprints))
    counts = report.summary.setdefault("counts", {})
    counts.update(documents=len(collection.index), duplicates=copies)
    note = f"Documents with exactly another's words: {copies:,} of {len(collection.index):,}."
    if copies and "relevant_duplicated" in counts:
        note += f" Relevant documents that have a duplicate: {counts['relevant_duplicated']:,}."
    report.notes.append(note)


def score_rows(scores: Scores, topics: list[JudgedTopic]) -> Iterator[dict[str, Any]]:
    """Yield a row for each system, measure and topic, as PyTerrier's experiments do."""
    for name, measures in scores.items():
        for measure, values in measures.items():
            for topic, value in zip(topics, values.tolist()):
                if value == value:
                    yield _row(name, topic.id, measure, value)


def _row(name: str, topic: str | None, measure: str, value: Any) -> dict[str, Any]:
    return {"name": name, "qid": topic, "measure": measure, "value": value}


def _spread(values: Any) -> dict[str, float | None]:
    mean, deviation = evaluation.mean_and_deviation(values)
    return {"mean": mean, "sd": deviation}
