"""An experiment: a tree for each method, linkage, similarity and choice of similarities to keep."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks
from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.options import as_list
from dendrosearch.base.progress import stage
from dendrosearch.clustering.methods import METHODS, AnyMethod
from dendrosearch.clustering.options import TreeOptions
from dendrosearch.clustering.tree.cuts import check_cut, cut_tree, flat_clusters
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.eval.evaluate import score_rows
from dendrosearch.eval.grid.differences import add_differences
from dendrosearch.eval.grid.tree_cache import COSTS, TreeCache
from dendrosearch.eval.measures.class_agreement import cophenetic_correlation, labels_in
from dendrosearch.eval.measures.e_measure import BETAS, best_node
from dendrosearch.eval.measures.rankings import OwnRanking, RankingMeasures
from dendrosearch.eval.options import GridOptions
from dendrosearch.eval.report.evaluation import mean_and_deviation
from dendrosearch.eval.report.experiment import AXES, trees_section
from dendrosearch.eval.systems import E_MEASURES, Scores, by_measure, searched
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.testbed import Testbed, load_testbed
from dendrosearch.export.report import Report
from dendrosearch.retrieval.query.interpreting import plain_query
from dendrosearch.trees.stored import NO_TERM_LEAVES, store_tree

DENSE = "dense"


def run_grid(
    collection: EvaluatedCollection, folder: Path, options: GridOptions, usual: TreeOptions
) -> Report:
    if options["topics"] is not None and options["qrels"] is None:
        raise InputError("Topics need their judgments too, with --qrels.")
    if not (options["methods"] and options["linkages"] and options["similarities"]):
        raise InputError("A grid needs at least one method, linkage and similarity.")
    testbed = load_testbed(collection, options) if options["qrels"] is not None else None
    labels = labels_in(collection.index, options["labels"]) if options["labels"] else None
    k = options["k"] if options["k"] is not None or not labels else labels.n_classes
    if k is not None:
        check_cut(k, options["cut"], len(collection.index))
    distinct = {tuple(_axes(each).values()): each for each in _methods(options, usual, k)}
    plan = list(distinct.values())
    cache, rows = TreeCache(collection, folder / "trees"), []
    by_tree: Scores = {}
    dense_trees: dict[tuple[str, ...], Tree] = {}
    with stage(f"Trees of {collection.name}", len(plan)) as advance:
        for method in plan:
            tree, costs = cache.tree(method)
            row: dict[str, Any] = _axes(method)
            row["name"] = "/".join(filter(None, row.values()))
            if testbed:
                best = partial(best_node, tree, clusters_only=options["clusters_only"])
                results = [best(topic.findable, len(topic.relevant)) for topic in testbed.topics]
                scores = {m: own for m, own in by_measure(results).items() if m in E_MEASURES}
                if options["searches"]:
                    scores |= _searched(collection, tree, testbed)
                by_tree[row["name"]] = scores
                for measure, values in scores.items():
                    row[measure], row[f"{measure}_sd"] = mean_and_deviation(values)
            if labels and k and method.is_flat:
                row |= labels.agreement(flat_clusters(tree))
            elif labels and k:
                cut = cut_tree(tree, k, options["cut"], collection.graph, collection.vectors)
                row |= labels.agreement(cut.clusters)
            family = method.name, row["similarity"], row["linkage"]
            if row["kept"] == DENSE:
                dense_trees[family] = tree
            elif family in dense_trees:
                row["cophenetic"] = cophenetic_correlation(dense_trees[family], tree)
            row["seconds"] = float(costs[:3].sum())
            rows.append(row | dict(zip(COSTS, costs.tolist())))
            advance(1)

    notes = [*(testbed.notes if testbed else ()), *(labels.notes if labels else ())]
    notes += _cautions(options, plan)
    if cache.reused:
        reused = counted(cache.reused, "tree")
        notes.append(f"Kept from an earlier run, with their costs: {reused}.")
    settings = collection.settings({**options, "k": k})
    per_topic = list(score_rows(by_tree, testbed.every_topic if testbed else []))
    summary = {"terms": collection.vectors.shape[1], "per_topic": per_topic}
    title = f"Experiment on {collection.name}"
    report = Report(title, settings, summary, rows, sections=[trees_section(rows)], notes=notes)
    if testbed and len(testbed.topics) > 1:
        add_differences(report, by_tree, usual.linkage)
    return report


def _methods(options: GridOptions, usual: TreeOptions, k: int | None) -> Iterator[AnyMethod]:
    """List the methods so that those which share a step follow each other, the dense ones first."""
    kept = [TreeOptions(n_neighbors=None)] * options["dense"]
    kept += [TreeOptions(n_neighbors=count) for count in as_list(options["n_neighbors"])]
    kept += [TreeOptions(percentile=percentile) for percentile in as_list(options["percentiles"])]
    kept += [TreeOptions(threshold=threshold) for threshold in as_list(options["thresholds"])]
    counts = {"n_components": options["n_components"], "n_clusters": k}
    left_out = _left_out(options)
    for name, kernel, choice, linkage in product(
        options["methods"], options["similarities"], kept or [usual], options["linkages"]
    ):
        if METHODS[name].is_flat:
            yield METHODS[name].of(TreeOptions(), counts)
        elif kernel not in left_out[name]:
            yield METHODS[name].of(replace(choice, linkage=linkage, kernel=kernel), counts)


def _left_out(options: GridOptions) -> dict[str, set[str]]:
    """Find the similarities that each method does not take, but another in the grid does."""
    taken = {name: set(METHODS[name].similarities) for name in options["methods"]}
    usable = set(options["similarities"]) & set().union(*taken.values())
    return {name: usable - own for name, own in taken.items() if not METHODS[name].is_flat}


def _cautions(options: GridOptions, plan: list[AnyMethod]) -> Iterator[str]:
    for name, left in _left_out(options).items():
        if left:
            yield f"Left out: {name} with {' and '.join(sorted(left))}, which it does not take."
    if len(list(options["linkages"])) > 1 and not any(own.options.keeps_every_pair for own in plan):
        yield (
            "A pair that is not kept counts as unrelated, which harms some linkages far more than "
            "others; add --dense to compare them on every pair."
        )


def _searched(collection: EvaluatedCollection, tree: Tree, testbed: Testbed) -> dict[str, Array]:
    """Measure each strategy's E at β = 1 on a tree, and the default ranker's AP with it."""
    stored = store_tree(
        tree, NO_TERM_LEAVES, Blocks([collection.vectors]), collection.index.catalog.ids
    )
    on_tree = replace(collection, trees={"grid": stored})
    searcher, ranking = on_tree.searcher(), OwnRanking(on_tree, "default")
    scores, retrieved = defaultdict(list), {}
    for topic in testbed.every_topic:
        query = plain_query(collection.index, topic.words)
        hits = ranking.hits(topic, query)
        retrieved[topic.id] = hits.ids
        results = searched(searcher, topic, query, hits.ranking) if topic.relevant else ()
        for strategy, result in results:
            scores[strategy].append(result.e[BETAS.index(1)])
    precisions = RankingMeasures(testbed.every_topic, ["AP"]).of(retrieved)
    return {strategy: np.array(own) for strategy, own in scores.items()} | precisions


def _axes(method: AnyMethod) -> dict[str, str]:
    own = method.options
    if method.is_flat:
        return dict(zip(AXES, [method.name, "", "", ""]))
    chosen = {"k": own.n_neighbors, "p": own.percentile, "t": own.threshold}
    kept = next((f"{letter}{value:g}" for letter, value in chosen.items() if value), DENSE)
    return dict(zip(AXES, [method.name, own.kernel, kept, own.linkage]))
