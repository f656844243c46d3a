"""An experiment: a tree for each method, linkage, similarity and choice of similarities to keep."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks
from dendrosearch.base.errors import counted
from dendrosearch.base.progress import stage
from dendrosearch.clustering.options import KERNELS, SIMILARITIES, Method, TreeOptions
from dendrosearch.clustering.tree.cuts import check_cut, cut_tree, flat_clusters
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.eval.evaluate import score_rows
from dendrosearch.eval.grid.tree_cache import COSTS, TreeCache
from dendrosearch.eval.measures.class_agreement import cophenetic_correlation, labels_in
from dendrosearch.eval.measures.e_measure import BETAS, best_node
from dendrosearch.eval.measures.rankings import OwnRanking, ranking_measures
from dendrosearch.eval.options import GridOptions
from dendrosearch.eval.report.evaluation import mean_and_deviation
from dendrosearch.eval.report.experiment import AXES, trees_section
from dendrosearch.eval.systems import E_MEASURES, by_measure, searched
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.eval.testbed.testbed import load_testbed
from dendrosearch.export.report import Report
from dendrosearch.retrieval.query.interpreting import plain_query
from dendrosearch.trees.stored import NO_TERM_LEAVES, store_tree

DENSE = "dense"

_ONLY_SIM_AHC = set(SIMILARITIES) - set(KERNELS)


def run_grid(
    subject: EvaluatedCollection, folder: Path, options: GridOptions, usual: TreeOptions
) -> Report:
    testbed = load_testbed(subject, options) if options.qrels is not None else None
    labels = labels_in(subject.index, options.labels) if options.labels else None
    k = options.k if options.k is not None or not labels else labels.n_classes
    if k is not None:
        check_cut(k, options.cut, len(subject.index))
    plan = list(
        {tuple(_axes(each).values()): each for each in _methods(options, usual, k)}.values()
    )
    built, cells = TreeCache(subject, folder / "trees"), []
    rows: list[dict[str, Any]] = []
    dense_trees: dict[tuple[str, ...], Tree] = {}
    with stage(f"Trees of {subject.name}", len(plan)) as advance:
        for method in plan:
            tree, costs = built.cell(method)
            cell: dict[str, Any] = _axes(method)
            cell["name"] = "/".join(filter(None, cell.values()))
            if testbed:
                results = [
                    best_node(tree, each.held, len(each.relevant)) for each in testbed.topics
                ]
                scores = {m: own for m, own in by_measure(results).items() if m in E_MEASURES}
                if options.searches:
                    scores |= _searched(subject, tree, testbed.topics)
                rows += score_rows({cell["name"]: scores}, testbed.topics)
                for measure, values in scores.items():
                    cell[measure], cell[f"{measure}_sd"] = mean_and_deviation(values)
            if labels and k:
                cell |= labels.agreement(
                    flat_clusters(tree)
                    if method.n_clusters
                    else cut_tree(tree, k, options.cut, subject.graph, subject.vectors).clusters
                )
            family = method.name, cell["similarity"], cell["linkage"]
            if cell["kept"] == DENSE:
                dense_trees[family] = tree
            elif family in dense_trees:
                cell["cophenetic"] = cophenetic_correlation(dense_trees[family], tree)
            cells.append(
                cell | {"seconds": float(costs[:3].sum())} | dict(zip(COSTS, costs.tolist()))
            )
            advance(1)

    notes = [*(testbed.notes if testbed else ()), *(labels.notes if labels else ())]
    notes += _cautions(options, plan)
    if built.reused:
        notes.append(
            f"Kept from an earlier run, with their costs: {counted(built.reused, 'tree')}."
        )
    settings = subject.settings(options.settings() | {"k": k})
    summary = {"terms": subject.vectors.shape[1], "per_topic": rows}
    return Report(
        f"Experiment on {subject.name}",
        settings,
        summary,
        cells,
        [trees_section(cells)],
        notes=notes,
    )


def _methods(options: GridOptions, usual: TreeOptions, k: int | None) -> Iterator[Method]:
    """In an order in which those that share a step follow each other, and dense ones come first."""
    kept = [TreeOptions(n_neighbors=None)] * options.dense
    kept += [TreeOptions(n_neighbors=count) for count in options.n_neighbors]
    kept += [TreeOptions(percentile=percentile) for percentile in options.percentiles]
    kept += [TreeOptions(threshold=threshold) for threshold in options.thresholds]
    for name in options.methods:
        if name == "dhillon":
            yield Method(name, n_components=options.n_components, n_clusters=k)
            continue
        for kernel, choice, linkage in product(
            options.similarities, kept or [usual], options.linkages
        ):
            n_components = options.n_components if name == "shcoclust" else None
            if name != "sim-ahc" and kernel in _ONLY_SIM_AHC and "sim-ahc" in options.methods:
                continue
            yield Method(name, replace(choice, linkage=linkage, kernel=kernel), n_components)


def _cautions(options: GridOptions, plan: list[Method]) -> Iterator[str]:
    if "shcoclust" in options.methods and (left := _ONLY_SIM_AHC & set(options.similarities)):
        yield f"Left out: shcoclust with {' and '.join(sorted(left))}, which only sim-ahc takes."
    if len(options.linkages) > 1 and not any(each.options.keeps_every_pair for each in plan):
        yield (
            "A pair that is not kept counts as unrelated, which harms some linkages far more than "
            "others; add --dense to compare them on every pair."
        )


def _searched(
    subject: EvaluatedCollection, tree: Tree, topics: list[JudgedTopic]
) -> dict[str, Array]:
    """Each strategy's E at β = 1, and the average precision of the default ranker on this tree."""
    stored = store_tree(tree, NO_TERM_LEAVES, Blocks([subject.vectors]), subject.index.catalog.ids)
    on_tree = replace(subject, trees={"cell": stored})
    searcher, ranking = on_tree.searcher(), OwnRanking(on_tree, "default")
    scores, retrieved = defaultdict(list), {}
    for topic in topics:
        query = plain_query(subject.index, topic.words)
        hits = ranking.hits(topic, query)
        retrieved[topic.id] = hits.ids
        for strategy, result in searched(searcher, topic, query, hits.ranking):
            scores[strategy].append(result.e[BETAS.index(1)])
    precisions = ranking_measures(topics, retrieved)["AP"]
    return {strategy: np.array(own) for strategy, own in scores.items()} | {"AP": precisions}


def _axes(method: Method) -> dict[str, str]:
    options = method.options
    if method.name == "dhillon":
        return dict(zip(AXES, [method.name, "", "", ""]))
    chosen = {"k": options.n_neighbors, "p": options.percentile, "t": options.threshold}
    kept = next((f"{letter}{value:g}" for letter, value in chosen.items() if value), DENSE)
    return dict(zip(AXES, [method.name, options.kernel, kept, options.linkage]))
