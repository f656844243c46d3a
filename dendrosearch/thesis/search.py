"""Chapter 5: optimal cluster search in Sim_AHC's and SHCoClust's trees."""

import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from dendrosearch.base.errors import InputError
from dendrosearch.eval.grid.experiment import DENSE
from dendrosearch.eval.measures.e_measure import BETAS
from dendrosearch.eval.measures.significance import LEVEL, paired_tests
from dendrosearch.eval.options import as_settings
from dendrosearch.eval.report.evaluation import chart, figure
from dendrosearch.eval.report.experiment import panels
from dendrosearch.eval.systems import E_MEASURES
from dendrosearch.export.report import Report, Section
from dendrosearch.thesis.shared import (
    KERNELS,
    PERCENTILES,
    Files,
    TreeRow,
    indexed,
    published,
    with_relative_costs,
)

# The usual names of each collection's documents, topics and judgments.
COLLECTIONS = {
    "MED": (["MED.ALL"], ["MED.QRY"], ["MED.REL"]),
    "CISI": (["CISI.ALL"], ["CISI.QRY"], ["CISI.REL"]),
    "CACM": (["cacm.all"], ["CACM.QRY", "query.text"], ["CACM.REL", "qrels.text"]),
}
METHODS = {"sim-ahc": "Sim_AHC", "shcoclust": "SHCoClust"}
TITLES = {
    "5.3": "Mean optimal E of Sim_AHC",
    "5.4": "Standard deviation of Sim_AHC's optimal E",
    "5.6": "Mean optimal E of SHCoClust",
    "5.7": "Standard deviation of SHCoClust's optimal E",
    "5.8": "Paired t of Sim_AHC's optimal E less SHCoClust's",
}
_SHARED_SETTINGS = ("preset", "analyzer", "weighting", "n_components", "percentiles")
_NAMING_KEYS = ("table", "dataset", "similarity", "linkage")
_SOURCES = {
    "5.3": ("sim-ahc", ""),
    "5.4": ("sim-ahc", "_sd"),
    "5.6": ("shcoclust", ""),
    "5.7": ("shcoclust", "_sd"),
}


def reproduce_search(
    data: str | os.PathLike[str], output: str | os.PathLike[str], curves: bool = True
) -> Report:
    """Repeat tables 5.3, 5.4 and 5.6 to 5.8, and the `curves`, for what the folder `data` has."""
    found, notes = _find(Files(data))
    trees: list[TreeRow] = []
    values: dict[tuple[str, ...], list[float]] = defaultdict(list)  # of each topic
    sizes, settings = {}, {}
    for name, (documents, topics, qrels) in found.items():
        with indexed(name, documents) as collection:
            grid = collection.experiment(
                output, topics=topics, qrels=qrels, methods=list(METHODS), similarities=KERNELS,
                dense=True, percentiles=PERCENTILES if curves else (), searches=False,
                clusters_only=True,
            )  # fmt: skip
        trees += with_relative_costs(grid.rows, name)
        for row in grid.summary["per_topic"]:
            values[name, row["name"], row["measure"]].append(row["value"])
        notes += [f"{name}: {note}" for note in grid.notes]
        n_topics, n_terms = len(values[name, grid[0]["name"], "E1"]), grid.summary["terms"]
        sizes[name] = {"documents": len(collection), "terms": n_terms, "topics": n_topics}
        settings = {key: grid.settings[key] for key in _SHARED_SETTINGS}

    rows = list(_beside_published(trees, values, list(found)))
    sections = [_sizes(sizes), *(_table(number, rows) for number in TITLES)]
    sections += _curves(trees) if curves else []
    summary = {"collections": sizes, "cells": trees}
    title = "Wang's thesis, chapter 5, repeated"
    settings, findings = {"data": as_settings(data)} | settings, list(_findings(rows))
    return Report(title, settings, summary, rows, sections, findings=findings, notes=notes)


def _find(files: Files) -> tuple[dict[str, list[Any]], list[str]]:
    found, notes = {}, []
    for name, wanted in COLLECTIONS.items():
        paths = [files.find(*names) for names in wanted]
        if missing := [names[-1] for names, path in zip(wanted, paths) if not path]:
            notes.append(f"{name} is left out, as there is no {' or '.join(missing)}.")
        else:
            found[name] = paths
    if not found:
        raise InputError(f"{files.folder} has none of the collections. {' '.join(notes)}")
    return found, notes


def _beside_published(
    trees: list[TreeRow], values: dict[tuple[str, ...], list[float]], datasets: list[str]
) -> Iterator[dict[str, Any]]:
    by_name = {(tree["dataset"], tree["name"]): tree for tree in trees}
    for line, (beta, measure) in product(published("chapter5"), zip(BETAS, E_MEASURES)):
        dataset, name = line["dataset"], f"{line['similarity']}/{DENSE}/{line['linkage']}"
        if dataset not in datasets:
            continue
        row: dict[str, Any] = {key: line[key] for key in _NAMING_KEYS}
        row |= {"beta": beta, "published": float(line[str(beta)])}
        if line["table"] in _SOURCES:
            method, suffix = _SOURCES[line["table"]]
            yield row | {"value": by_name[dataset, f"{method}/{name}"][measure + suffix]}
        else:
            first, second = (np.array(values[dataset, f"{m}/{name}", measure]) for m in METHODS)
            [test] = paired_tests([(first, second)])
            yield row | {"value": test.t, "p": test.p}


def _findings(rows: list[dict[str, Any]]) -> Iterator[str]:
    for number, method in zip(("5.3", "5.6"), METHODS.values()):
        gaps = np.array([row["value"] - row["published"] for row in rows if row["table"] == number])
        yield (
            f"Table {number}: our E of {method} differs from the published by {gaps.mean():+.3f} "
            f"on average, from {gaps.min():+.3f} to {gaps.max():+.3f}."
        )
    tests = [row for row in rows if row["table"] == "5.8"]
    significant = [row["value"] or 0 for row in tests if row["p"] < LEVEL]
    better, worse = sum(t < 0 for t in significant), sum(t > 0 for t in significant)
    yield (
        f"Table 5.8: of {len(tests)} tests, uncorrected as in the thesis, Sim_AHC is significantly "
        f"better than SHCoClust in {better} and worse in {worse}."
    )


def _sizes(sizes: dict[str, dict[str, int]]) -> Section:
    theirs = {line["dataset"]: line for line in published("table5.1")}
    rows = [
        [name, *(f"{count:,} ({int(theirs[name][key]):,})" for key, count in own.items())]
        for name, own in sizes.items()
    ]
    about = "The published figures are in brackets. The thesis's AP and WSJ samples are licensed."
    return Section("Table 5.1: The collections", about, ["", "Documents", "Terms", "Topics"], rows)


def _table(number: str, rows: list[dict[str, Any]]) -> Section:
    lines: dict[tuple[str, ...], list[str]] = defaultdict(list)
    digits = 2 if number == "5.8" else 3
    for row in rows:
        if row["table"] == number:
            figures = (figure(row[key], digits) for key in ("value", "published"))
            lines[row["dataset"], row["similarity"], row["linkage"]] += figures
    return Section(
        f"Table {number}: {TITLES[number]}",
        "Every pair is kept. Each of our figures has the published one to its right.",
        ["", "Kernel", "Linkage", *(text for beta in BETAS for text in (f"β = {beta}", "thesis"))],
        [[*names, *figures] for names, figures in lines.items()],
        names=3,
    )


def _curves(trees: list[TreeRow]) -> Iterator[Section]:
    measures = {f"E, β = {beta}": measure for beta, measure in zip(BETAS, E_MEASURES)}
    measures |= {"relative memory": "relative_memory", "relative time": "relative_time"}
    for number, (method, kernel) in zip(("5.2", "5.3", "5.5", "5.6"), product(METHODS, KERNELS)):
        own = [tree for tree in trees if (tree["method"], tree["similarity"]) == (method, kernel)]
        lines: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for tree in own:
            lines[tree["dataset"], tree["linkage"]].append(figure(tree["E1"]))
        curves = panels(own, measures, "{dataset}")
        yield Section(
            f"Figure {number}: Sparsifying {METHODS[method]}, {kernel} kernel",
            "Mean optimal E, at β = 1 in the table, as the similarities below a percentile are "
            "left out. Memory is the share of pairs kept, and time that of merging beside "
            "fastcluster's on every pair.",
            ["", "Linkage", *dict.fromkeys(tree["kept"] for tree in own)],
            [[*names, *figures] for names, figures in lines.items()],
            names=2,
            plot=chart("curves", curves, "percentile", ["relative time"]),
        )
