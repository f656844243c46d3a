"""Laying out a path's levels as a dendrogram: a row for each topic, and lines for their merges."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dendrosearch.clustering.tree.tree import tree_from_linkage
from dendrosearch.retrieval.answers import Branch


class Row(NamedTuple):
    branch: Branch
    rank: int  # by size, among its siblings
    below: "Fan | None"  # its own children, if it is on the path


class Fan(NamedTuple):
    """One topic's children. In its `lines`, an SVG path, x runs from 0 to 1 and y counts rows."""

    rows: list[Row]
    height: int
    lines: str


def dendrogram(path: list[Branch]) -> Fan | None:
    here, onward = path[0], path[1:]
    if onward and all(child.id != onward[0].id for child in here.children):
        here = replace(here, children=[onward[0], _remainder(here, onward[0])], linkage=[])
    merged = [child for child in here.children if not child.is_rest]
    loose = [child for child in here.children if child.is_rest]
    if not merged + loose:
        return None
    linkage = np.array(here.linkage).reshape(-1, 4)
    n = len(merged)
    order = tree_from_linkage(linkage, np.arange(n), n).order.tolist() if merged else []

    rows, ys, height = [], {}, 0
    for number, child in [*((at, merged[at]) for at in order), *enumerate(loose, 2 * n)]:
        below = dendrogram(onward) if onward and child.id == onward[0].id else None
        rows.append(Row(child, min(number, n), below))
        ys[number], height = height + 0.5, height + 1 + (below.height if below else 0)

    # Heights crowd near their maximum on a sparse graph, so merges are spaced by their order.
    xs, lines = dict.fromkeys(ys, 1.0), []
    for node, (first, second) in enumerate(linkage[:, :2].astype(int).tolist(), n):
        xs[node] = 0.9 - 0.8 * (node - n + 1) / (n - 0.5)
        ys[node] = (ys[first] + ys[second]) / 2
        lines.append(f"M{xs[first]:.3f} {ys[first]}H{xs[node]:.3f}V{ys[second]}H{xs[second]:.3f}")
    tops = [2 * n - 2] * bool(merged) + [2 * n + at for at in range(len(loose))]
    lines += [f"M0.02 0V{ys[top]}H{xs[top]:.3f}" for top in tops]
    return Fan(rows, height, "".join(lines))


def _remainder(parent: Branch, part: Branch) -> Branch:
    """Describe what a parent has besides a cluster between two levels, such as a search's best."""
    counts = {
        name: None if getattr(part, name) is None else getattr(parent, name) - getattr(part, name)
        for name in ("size", "hits", "matches", "new")
    }
    return replace(parent, label="The rest", terms=[], is_rest=True, children=[], **counts)  # type: ignore[arg-type]
