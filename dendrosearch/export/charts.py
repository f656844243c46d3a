"""Pictures of measurements, for reports."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from dendrosearch.base.arrays import Array

_INK, _GREEN, _ORANGE = "#1d2523", "#14805e", "#c8641e"
_WIDTH = 9

Curves = Mapping[str, tuple[Sequence[Any], Sequence[float]]]


def spreads(values: Mapping[str, Array], label: str) -> Figure:
    """Draw each series' values, from 0 to 1, as a row of dots with a mark at their mean."""
    figure = Figure(figsize=(_WIDTH, 0.8 + 0.36 * len(values)), layout="constrained")
    axes, rng = figure.subplots(), np.random.default_rng(0)
    for row, own in enumerate(values.values()):
        shown = rng.permutation(own)[:300]
        ys = row + rng.uniform(-0.2, 0.2, len(shown))
        axes.plot(shown, ys, ".", color=_GREEN, alpha=0.4, mew=0, ms=8)
        axes.plot(own.mean(), row, "|", color=_INK, ms=18, mew=2.5)
    axes.set_yticks(range(len(values)), list(values), parse_math=False)
    axes.set(xlim=(-0.01, 1.01), ylim=(len(values) - 0.5, -0.5), xlabel=label)
    _tidy(axes, "x")
    return figure


def gains(differences: Array, label: str) -> Figure:
    """Draw each topic's gain, from the largest to the largest loss."""
    figure = Figure(figsize=(_WIDTH, 2.8), layout="constrained")
    axes, ordered = figure.subplots(), np.sort(differences)[::-1]
    for side, colour, word in ((1, _GREEN, "better"), (-1, _ORANGE, "worse")):
        own = np.where(side * ordered > 0, ordered, 0)
        axes.stairs(own, fill=True, color=colour, label=f"{word}: {np.count_nonzero(own):,}")
    axes.set_title(label, loc="left", fontsize=10, parse_math=False)
    axes.set(xlabel="topics", xlim=(0, len(ordered)))
    axes.legend(frameon=False)
    _tidy(axes, "y")
    return figure


def distributions(shares: Mapping[str, Array], edges: Array, label: str) -> Figure:
    figure = Figure(figsize=(_WIDTH, 2.8), layout="constrained")
    axes = figure.subplots()
    for (name, own), colour in zip(shares.items(), (_GREEN, _ORANGE)):
        axes.stairs(own, edges, fill=True, alpha=0.55, color=colour, label=name)
    common = np.flatnonzero(np.max(list(shares.values()), axis=0) > 0.002)
    axes.set(xlabel=label, ylabel="share of pairs", xlim=(0, edges[common.max(initial=9) + 1]))
    axes.legend(frameon=False)
    _tidy(axes, "y")
    return figure


def recall_curves(recalls: Mapping[str, Array], shares: Array) -> Figure:
    figure = Figure(figsize=(_WIDTH, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, own), colour in zip(recalls.items(), (_GREEN, _ORANGE)):
        axes.plot(shares, own, color=colour, label=name)
    axes.plot([0, 1], [0, 1], ":", color=_INK, lw=1, label="Reading at random")
    axes.set(xlabel="share of the collection read", ylabel="recall", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend(frameon=False, loc="lower right")
    _tidy(axes, "y")
    return figure


def curves(
    panels: Mapping[tuple[str, str], Curves], label: str, log_rows: Sequence[str] = ()
) -> Figure:
    """Draw a grid of line plots from each (row, column)'s curves. A row shares its scale."""
    rows, columns = (list(dict.fromkeys(side)) for side in zip(*panels))
    size = min(_WIDTH, 2.5 + 3.5 * len(columns)), 1.2 + 1.9 * len(rows)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), len(columns), sharex=True, sharey="row", squeeze=False)
    names = list(dict.fromkeys(name for own in panels.values() for name in own))
    lines = {}
    for (row, column), own in panels.items():
        axes = grid[rows.index(row), columns.index(column)]
        for name, (xs, ys) in own.items():
            at = names.index(name)
            marker = "osD^vPX"[at % 7]
            [lines[name]] = axes.plot(xs, ys, marker=marker, color=f"C{at}", ms=4, lw=1.3)
        if row in log_rows:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(NullFormatter())
        _tidy(axes, "y")
    for axes, row in zip(grid[:, 0], rows):
        axes.set_ylabel(row)
    for top, bottom, column in zip(grid[0], grid[-1], columns):
        top.set_title(column, fontsize=10, parse_math=False)
        bottom.set_xlabel(label)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _tidy(axes: Axes, grid: Any) -> None:
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis=grid, color="#e3e9e7")
    axes.set_axisbelow(True)
