"""Chapters 3 and 4: how well cuts of Sim_AHC's and SHCoClust's trees match known classes."""

import os
from typing import Any

from dendrosearch.base.errors import InputError, counted
from dendrosearch.eval.grid.experiment import DENSE
from dendrosearch.eval.options import as_settings
from dendrosearch.eval.report.evaluation import chart, figure
from dendrosearch.eval.report.experiment import panels
from dendrosearch.export.report import Report, Section
from dendrosearch.thesis.samples import SAMPLES, WANTED, draw, read_corpora
from dendrosearch.thesis.shared import (
    KERNELS,
    PERCENTILES,
    Files,
    TreeRow,
    indexed,
    published,
    with_relative_costs,
)

# Sections 3.3.1 and 4.3.1.
PREPARATION: dict[str, dict[str, Any]] = {
    "3.2": {"stem": False, "stop_words": False, "min_share": 0.002, "max_share": 0.95},
    "4.2": {"stem": False, "stop_words": True, "min_share": 0.01, "max_share": 0.2},
}
GRIDS: dict[str, dict[str, Any]] = {
    "3.2": {"methods": ["sim-ahc"], "similarities": KERNELS},
    "4.2": {"methods": ["shcoclust", "dhillon"]},
}
SHARED: dict[str, Any] = {
    "labels": "label",
    "cut": "plain",
    "dense": True,
    "percentiles": PERCENTILES,
}


def reproduce_clustering(data: str | os.PathLike[str], output: str | os.PathLike[str]) -> Report:
    """Repeat tables 3.2 and 4.2, for the corpora that the folder `data` has."""
    files = Files(data)
    corpora = read_corpora(files)
    missing = [name for name in WANTED if name not in corpora]
    notes = [f"{name} is left out: it needs {WANTED[name]}." for name in missing]
    if not corpora:
        raise InputError(f"{files.folder} has none of the corpora. {' '.join(notes)}")
    lines = [own for own in published("chapters3and4") if SAMPLES[own["dataset"]].corpus in corpora]
    grids: dict[str, list[TreeRow]] = {}
    for line in lines:
        name, table = line["dataset"], line["table"]
        if name not in grids:
            drawn = list(draw(corpora[SAMPLES[name].corpus], SAMPLES[name]))
            records = _with_terms(drawn, PREPARATION[table])
            if len(records) < len(drawn):
                count = counted(len(drawn) - len(records), "empty document")
                notes.append(f"{name}: left out {count}.")
            dimension: dict[str, Any] = {"n_components": int(line["l"]) - 1} if line["l"] else {}
            with indexed(name, records, **PREPARATION[table]) as collection:
                grid = collection.experiment(output, **SHARED, **GRIDS[table], **dimension)
            size = {"table": table, "documents": len(collection), "terms": grid.summary["terms"]}
            grids[name] = [tree | size for tree in with_relative_costs(grid.rows, name)]
            notes += [f"{name}: {note}" for note in grid.notes]

    rows = [_beside(line, grids[line["dataset"]]) for line in lines]
    trees = [tree for own in grids.values() for tree in own]
    settings = {
        "data": as_settings(data),
        **SHARED,
        "percentiles": list(PERCENTILES),
        "table": PREPARATION,
    }
    sections = [_table(number, rows, trees) for number in GRIDS]
    notes.append(
        "The samples are drawn anew, with a fixed seed; the thesis's own are not published."
    )
    title = "Wang's thesis, chapters 3 and 4, repeated"
    return Report(title, settings, {"cells": trees}, rows, sections, notes=notes)


def _with_terms(records: list[dict[str, str]], preparation: dict[str, Any]) -> list[dict[str, str]]:
    """Drop the records with no term left, on each of which a plain cut would spend a cluster."""
    with indexed("sample", records, **preparation) as collection:
        matrix, ids, _ = collection.term_matrix()
    empty = {key for key, count in zip(ids, matrix.getnnz(axis=1)) if count == 0}
    return [record for record in records if record["id"] not in empty]


def _beside(line: dict[str, str], trees: list[TreeRow]) -> dict[str, Any]:
    """Set our best tree beside a published line: by ARI, as in the thesis, then the sparsest."""
    if line["row"] == "Dhillon":
        rivals = [tree for tree in trees if tree["method"] == "dhillon"]
    else:
        is_dense = line["row"] == DENSE
        rivals = [tree for tree in trees if tree["kept"] and (tree["kept"] == DENSE) == is_dense]
    best = max(rivals, key=lambda tree: (round(tree["ARI"], 3), -tree["kept_pairs"]))
    names = {key: line[key] for key in ("table", "dataset", "row")}
    theirs = {f"published_{key}": value for key, value in line.items() if key not in names}
    return names | best | theirs


def _table(number: str, rows: list[dict[str, Any]], trees: list[TreeRow]) -> Section:
    def saving(row: dict[str, Any], cost: str) -> str:
        if row["row"] != "sparse":
            return ""
        return f"{100 * row[f'relative_{cost}'] - 100:+.0f} ({row[f'published_{cost}']})"

    def choice(row: dict[str, Any], prefix: str) -> str:
        keys = ("linkage", "similarity") if number == "3.2" else ("linkage",)
        return " ".join(row[prefix + key] for key in keys).strip()

    lines = [
        [
            f"{row['dataset']}, {row['documents']:,} × {row['terms']:,}",
            row["kept"] or "Dhillon",
            f"{choice(row, '')} ({choice(row, 'published_')})" if row["kept"] else "",
            f"{figure(row['ARI'])} ({row['published_ARI']})",
            figure(row["NMI"]),
            *(saving(row, cost) for cost in ("memory", "time")),
            f"{figure(row.get('cophenetic'), 2)} ({row['published_CC']})"
            if row["published_CC"]
            else "",
        ]
        for row in rows
        if row["table"] == number
    ]
    header = ["Documents × terms", "Kept", "Best tree", "ARI", "NMI", "Memory %", "Time %", "CC"]
    width = len(header) - (number == "4.2")
    linear = [own for own in trees if own["table"] == number and own["similarity"] == "linear"]
    curves = panels(linear, {"ARI": "ARI", "NMI": "NMI"}, "{dataset}")
    return Section(
        f"Table {number}: The best ARI of {'Sim_AHC' if number == '3.2' else 'SHCoClust'}",
        "The published figures are in brackets. Each tree is cut plainly into as many clusters as "
        "there are classes. Memory is the change in the pairs kept, and time that in merging "
        "beside fastcluster's on every pair. The plot is of the linear kernel.",
        header[:width],
        [line[:width] for line in lines],
        names=3,
        plot=chart("curves", curves, "percentile"),
    )
