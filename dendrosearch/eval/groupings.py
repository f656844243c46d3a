"""Comparing the ways of grouping hits, by quality, stability and time."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.options import as_list
from dendrosearch.base.progress import stage
from dendrosearch.clustering.flat import cohesion
from dendrosearch.clustering.graph.scorers import serial_blas
from dendrosearch.data.testsets.topics import read_topics
from dendrosearch.eval.measures.class_agreement import UNLABELLED, Labels, labels_in
from dendrosearch.eval.measures.e_measure import BETAS, lowest_e
from dendrosearch.eval.options import GroupingOptions
from dendrosearch.eval.report.evaluation import chart, figure
from dendrosearch.eval.report.experiment import panels
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.eval.testbed.testbed import load_testbed
from dendrosearch.export.report import Report, Section
from dendrosearch.retrieval.groups.grouper import Grouper
from dendrosearch.retrieval.groups.hit_tree import hit_similarities
from dendrosearch.retrieval.options import GROUPINGS, request
from dendrosearch.retrieval.query.interpreting import plain_query

KEPT_HITS = 0.9  # of the hits, when stability is measured without the last of them

_HEADERS = {
    "cohesion": "Cohesion", "NMI": "NMI", "E1": "E, β = 1", "seed_stability": "New seed",
    "hit_stability": "Fewer hits", "milliseconds": "ms",
}  # fmt: skip


def compare_groupings(collection: EvaluatedCollection, options: GroupingOptions) -> Report:
    if not (options["n_groups"] and options["n_hits"]):
        raise InputError("Give at least one number of groups and one number of hits.")
    labels = labels_in(collection.index, options["labels"]) if options["labels"] else None
    topics, notes = _topics(collection, options)
    measured: dict[tuple[str, int, int], list[dict[str, float]]] = defaultdict(list)
    searcher = collection.searcher(ranker=options["ranker"])
    hit_counts = sorted(set(as_list(options["n_hits"])))
    group_counts = sorted(set(as_list(options["n_groups"])))
    with stage("Grouping", len(topics)) as advance, serial_blas():
        for topic in topics:
            ranking = searcher.ranking(plain_query(collection.index, topic.words))
            top = searcher.listing(ranking).top(hit_counts[-1])
            for n_hits in (count for count in hit_counts if count <= len(top)):
                for key, figures in _measure(collection, topic, top[:n_hits], labels, options):
                    measured[key].append(figures)
            advance(1)
    if not measured:
        fewest = hit_counts[0]
        raise InputError(f"No query has {fewest} hits and more hits than groups; ask for fewer.")
    rows = [
        {"grouping": name, "hits": hits, "groups": k, "queries": len(own), **_typical(own)}
        for hits, k, name in product(hit_counts, group_counts, GROUPINGS)
        if (own := measured.get((name, hits, k)))
    ]
    notes.insert(0, f"Measured on {counted(len(topics), 'query', 'queries')}.")
    if unmet := sorted(set(hit_counts) - {row["hits"] for row in rows}):
        notes.append(f"Left out, as no query has so many: {', '.join(map(str, unmet))} hits.")
    title = f"Ways of grouping the hits of {collection.name}"
    settings = collection.settings(options)
    return Report(title, settings, {}, rows, list(_sections(rows)), notes=notes)


def _topics(
    collection: EvaluatedCollection, options: GroupingOptions
) -> tuple[list[JudgedTopic], list[str]]:
    count, rng = options["n_queries"], np.random.default_rng(0)
    if options["qrels"] is not None:
        testbed = load_testbed(collection, options)
        chosen = rng.permutation(len(testbed.topics))[:count]
        return [testbed.topics[at] for at in chosen], testbed.notes
    if options["topics"] is not None:
        queries = list(read_topics(options["topics"], list(options["topic_fields"])).values())
    else:
        sample = collection.index.documents(rng.permutation(len(collection.index))[:count])
        queries = [document.heading for document in sample]
    unjudged = JudgedTopic("", "", {}, frozenset(), np.empty(0, np.int32))
    chosen = rng.permutation(len(queries))[:count]
    return [unjudged._replace(words=queries[at]) for at in chosen], []


def _measure(
    collection: EvaluatedCollection,
    topic: JudgedTopic,
    hits: Array,
    labels: Labels | None,
    options: GroupingOptions,
) -> Iterator[tuple[tuple[str, int, int], dict[str, float]]]:
    stored, fewer = collection.searcher().stored, hits[: int(KEPT_HITS * len(hits))]
    tree, read = stored.tree if stored else None, collection.labeller.read
    whole, part = (Grouper(hit_similarities(read(own)), own, tree) for own in (hits, fewer))
    vectors = collection.vectors[hits]
    cosines = (vectors @ vectors.T).toarray()
    for k, name in product(set(as_list(options["n_groups"])), GROUPINGS):
        if k >= len(fewer):
            continue
        chosen = request(grouping=name, n_groups=k)
        reseeded = whole.groups(chosen | {"seed": 1})
        started = time.perf_counter()
        groups = replace(whole).groups(chosen)  # a copy, which has cached nothing
        milliseconds = 1e3 * (time.perf_counter() - started)
        own = {"cohesion": cohesion(cosines, groups)}
        if labels and (is_known := labels.classes[hits] != UNLABELLED).any():
            classes = labels.classes[hits][is_known]
            own["NMI"] = normalized_mutual_info_score(classes, groups[is_known])
        if topic.relevant:
            found = np.bincount(groups + 1, np.isin(hits, topic.findable))
            best = lowest_e(found, np.bincount(groups + 1), len(topic.relevant))
            own["E1"] = best.e[BETAS.index(1)]
        own["seed_stability"] = adjusted_rand_score(groups, reseeded)
        own["hit_stability"] = adjusted_rand_score(groups[: len(fewer)], part.groups(chosen))
        yield (name, len(hits), k), own | {"milliseconds": milliseconds}


def _typical(measured: list[dict[str, Any]]) -> dict[str, float]:
    """The mean of each measure, but the median of the times."""
    values = {key: [own[key] for own in measured if key in own] for key in _HEADERS}
    averages = {key: np.median if key == "milliseconds" else np.mean for key in _HEADERS}
    return {key: float(averages[key](own)) for key, own in values.items() if own}


def _sections(rows: list[dict[str, Any]]) -> Iterator[Section]:
    shown = [key for key in _HEADERS if all(key in row for row in rows)]
    headers = [_HEADERS[key] for key in shown]

    def figures(row: dict[str, Any]) -> list[str]:
        return [figure(row[key], 2 if key == "milliseconds" else 3) for key in shown]

    overall = {name: _typical([r for r in rows if r["grouping"] == name]) for name in GROUPINGS}
    curves = panels(rows, dict(zip(headers, shown)), "{hits} hits", x="groups", line="grouping")
    yield Section(
        "Over all numbers of groups and hits",
        "Cohesion is a hit's mean cosine with its group. NMI is against the labels, and E is the "
        "best group's by the judgments. Stability is the ARI with the groups from a new seed, and "
        "with those of a tenth fewer hits. Times are medians, and leave out reading and labelling.",
        ["Grouping", *headers],
        [[name, *figures(row)] for name, row in overall.items()],
        plot=chart("curves", curves, "groups", ["ms"]),
    )
    keys = ("hits", "groups", "grouping", "queries")
    yield Section(
        "By the numbers of hits and groups",
        "The same measures, for each combination.",
        [*map(str.title, keys), *headers],
        [[*(str(row[key]) for key in keys), *figures(row)] for row in rows],
        names=3,
    )
