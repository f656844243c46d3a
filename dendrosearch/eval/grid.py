"""An experiment: a tree for each method, linkage, similarity and choice of similarities to keep."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import counted
from dendrosearch.base.progress import stage
from dendrosearch.clustering.cuts import check_cut, cut_tree, flat_clusters
from dendrosearch.clustering.options import Method, TreeOptions
from dendrosearch.clustering.tree import Tree
from dendrosearch.eval.agreement import cophenetic_correlation, labels_in
from dendrosearch.eval.bounds import best_node
from dendrosearch.eval.cells import COSTS, Cells
from dendrosearch.eval.evaluating import score_rows
from dendrosearch.eval.options import GridOptions
from dendrosearch.eval.sections import BETA_HEADERS, chart, figure, mean_and_deviation
from dendrosearch.eval.subject import Subject
from dendrosearch.eval.systems import E_MEASURES, by_measure
from dendrosearch.eval.testbed import load_testbed
from dendrosearch.export.report import Report, Section

AXES = ("method", "similarity", "kept", "linkage")
DENSE = "dense"

_QUALITIES = dict(zip(E_MEASURES, BETA_HEADERS)) | {"ARI": "ARI", "NMI": "NMI", "cophenetic": "CC"}


def run_grid(subject: Subject, folder: Path, options: GridOptions, usual: TreeOptions) -> Report:
    testbed = load_testbed(subject, options) if options.qrels is not None else None
    labels = labels_in(subject.index, options.labels) if options.labels else None
    k = options.k if options.k is not None or not labels else labels.n_classes
    if k is not None:
        check_cut(k, options.cut, len(subject.index))
    plan = list(
        {tuple(_axes(each).values()): each for each in _methods(options, usual, k)}.values()
    )
    built, cells = Cells(subject, folder / "trees"), []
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
    if built.reused:
        notes.append(
            f"Kept from an earlier run, with their costs: {counted(built.reused, 'tree')}."
        )
    settings = subject.settings(options.settings() | {"k": k})
    summary = {"terms": subject.vectors.shape[1], "per_topic": rows}
    return Report(
        f"Experiment on {subject.name}", settings, summary, cells, [_section(cells)], notes=notes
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
            yield Method(name, replace(choice, linkage=linkage, kernel=kernel), n_components)


def _axes(method: Method) -> dict[str, str]:
    options = method.options
    if method.name == "dhillon":
        return dict(zip(AXES, [method.name, "", "", ""]))
    chosen = {"k": options.n_neighbors, "p": options.percentile, "t": options.threshold}
    kept = next((f"{letter}{value:g}" for letter, value in chosen.items() if value), DENSE)
    return dict(zip(AXES, [method.name, options.kernel, kept, options.linkage]))


def _section(cells: list[dict[str, Any]]) -> Section:
    shown = [measure for measure in _QUALITIES if any(measure in cell for cell in cells)]
    rows = [
        [
            *(cell[axis] for axis in AXES),
            *(figure(cell.get(measure)) for measure in shown),
            figure(cell["seconds"]),
            figure(cell["peak_bytes"] / 1e6, 1),
        ]
        for cell in cells
    ]
    plotted: dict[str, str] = {_QUALITIES[key]: key for key in ("E1", "ARI") if key in shown}
    plotted |= {"seconds": "seconds", "peak MB": "peak_mb"}
    trees = [cell | {"peak_mb": cell["peak_bytes"] / 1e6} for cell in cells if cell["linkage"]]
    return Section(
        "Trees",
        "Kept is every pair (dense), the k nearest, or the similarities from a percentile (p) or "
        "threshold (t) up. E is that of each topic's best node, which takes the judgments to find. "
        "CC is the cophenetic correlation with the dense tree. Time and memory include the steps "
        "that cells share.",
        [*map(str.title, AXES), *map(_QUALITIES.__getitem__, shown), "Seconds", "Peak MB"],
        rows,
        names=len(AXES),
        plot=chart(
            "curves",
            panels(trees, plotted, "{method}, {similarity}"),
            "kept",
            ["seconds", "peak MB"],
        )
        if trees
        else None,
    )


def panels(
    cells: list[dict[str, Any]],
    measures: dict[str, str],
    column: str,
    x: str = "kept",
    line: str = "linkage",
) -> dict[tuple[str, str], dict[str, tuple[list[Any], list[float]]]]:
    """Curves for a row of plots for each measure, and a column for each way to fill in `column`."""
    curves: dict[tuple[str, str], dict[str, tuple[list[Any], list[float]]]] = {}
    for (label, measure), cell in product(measures.items(), cells):
        panel = curves.setdefault((label, column.format_map(cell)), {})
        xs, ys = panel.setdefault(cell[line], ([], []))
        xs.append(str(cell[x]))
        ys.append(cell[measure])
    return curves
