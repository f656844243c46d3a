"""The table and the curves of an experiment's trees."""

from itertools import product
from typing import Any

from dendrosearch.eval.report.evaluation import BETA_HEADERS, chart, figure
from dendrosearch.eval.systems import E_MEASURES
from dendrosearch.export.report import HIGHEST, LOWEST, Section
from dendrosearch.retrieval.options import STRATEGIES

AXES = ("method", "similarity", "kept", "linkage")
_QUALITIES = {
    **dict(zip(E_MEASURES, BETA_HEADERS)),
    **{strategy: strategy.capitalize() for strategy in STRATEGIES},
    "AP": "MAP",
    "ARI": "ARI",
    "NMI": "NMI",
    "cophenetic": "CC",
}
_BEST = dict.fromkeys([*E_MEASURES, *STRATEGIES], LOWEST) | dict.fromkeys(
    ["AP", "ARI", "NMI"], HIGHEST
)
_MEANINGS = {
    "E1": "E is that of each topic's best node, which takes the judgments to find. ",
    "AP": "Each strategy's E is at β = 1, of what it returns without them; MAP is that of the "
    "default ranker on the tree. ",
    "cophenetic": "CC is the cophenetic correlation with the dense tree. ",
}

Panels = dict[tuple[str, str], dict[str, tuple[list[Any], list[float]]]]


def trees_section(rows: list[dict[str, Any]]) -> Section:
    shown = [measure for measure in _QUALITIES if any(measure in row for row in rows)]
    table = []
    for row in rows:
        qualities = (figure(row.get(measure)) for measure in shown)
        costs = figure(row["seconds"]), figure(row["peak_bytes"] / 1e6, 1)
        table.append([*(row[axis] for axis in AXES), *qualities, *costs])
    plotted: dict[str, str] = {_QUALITIES[key]: key for key in ("E1", "ARI") if key in shown}
    plotted |= {"seconds": "seconds", "peak MB": "peak_mb"}
    trees = [row | {"peak_mb": row["peak_bytes"] / 1e6} for row in rows if row["linkage"]]
    curves = panels(trees, plotted, "{method}, {similarity}")
    return Section(
        "Trees",
        "Kept is every pair (dense), the k nearest, or the similarities from a percentile (p) or "
        "threshold (t) up. "
        + "".join(_MEANINGS.get(measure, "") for measure in shown)
        + "Time and memory include the steps that cells share.",
        [*map(str.title, AXES), *map(_QUALITIES.__getitem__, shown), "Seconds", "Peak MB"],
        table,
        names=len(AXES),
        best=[_BEST.get(key) for key in shown],
        plot=chart("curves", curves, "kept", ["seconds", "peak MB"]) if trees else None,
    )


def panels(
    rows: list[dict[str, Any]],
    measures: dict[str, str],
    column: str,
    x: str = "kept",
    line: str = "linkage",
) -> Panels:
    """Gather curves: a row of plots for each measure, and a column for each value of `column`."""
    curves: Panels = {}
    for (label, measure), row in product(measures.items(), rows):
        panel = curves.setdefault((label, column.format_map(row)), {})
        xs, ys = panel.setdefault(row[line], ([], []))
        xs.append(str(row[x]))
        ys.append(row[measure])
    return curves
