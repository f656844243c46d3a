"""The options of an evaluation, of an experiment and of a comparison of groupings."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, TypedDict

from dendrosearch.base.errors import InputError, check_name
from dendrosearch.base.options import Option
from dendrosearch.clustering import options as trees
from dendrosearch.data.options import MAX_GRADE
from dendrosearch.retrieval.options import MIN_SIZE, RANKERS, BM25Options
from dendrosearch.retrieval.review.options import StopOptions


def _runs(runs: Any) -> Any:
    if not isinstance(runs, Mapping):
        raise InputError("Give the runs as a dict of each run by its name.")
    for name in runs:
        check_name("run", name)
    return runs


def _pairs(pairs: list[Any]) -> list[Any]:
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise InputError("Give the systems to compare as a list of pairs of names.")
    return pairs


def _measures(names: list[Any]) -> list[str]:
    """Divide at commas, but not at those between a measure's own settings."""
    return [own.strip() for name in names for own in re.split(r",(?![^(]*\))", str(name))]


def _several(option: Option) -> Option:
    return replace(option, metavar="A,B")


# fmt: off
ClusterCount = Annotated[int | None, Option(
    "Cut each tree into this many clusters; by default as many as there are labels.",
    flag="-k", metavar="N")]
ClustersOnly = Annotated[bool, Option(
    "Never count a lone document as a topic's best node, as in the thesis.", False)]


class TopicOptions(TypedDict, total=False):
    topic_fields: Annotated[str | Iterable[str], Option(
        "The parts of TREC topics to use: title, which is the default, desc or narr.",
        metavar="A,B")]
    topic_numbers: Annotated[str | None, Option(
        "Whether a topic goes by its id or by its position in the file.", noun="topic numbering",
        choices=("id", "position"))]


class JudgmentOptions(TopicOptions, total=False):
    min_grade: Annotated[int, Option(
        "A document is relevant from this grade up.", 1, "least relevant grade", least=-MAX_GRADE,
        most=MAX_GRADE, metavar="N")]
    grades: Annotated[str | None, Option(
        "The order of the grades: falling if 1 is the best. By default only Cleverdon's codes are.",
        noun="order of grades", choices=("rising", "falling"))]
    drop_missing: Annotated[bool, Option(
        "Forget the judged documents that the collection lacks.", False)]
    labels: Annotated[str | None, Option(
        "The field that holds each document's class.", metavar="FIELD")]


class TestbedOptions(JudgmentOptions, total=False):
    topics: Annotated[Any, Option("TREC, SMART, JSON Lines or id<TAB>words.", metavar="FILE")]
    qrels: Annotated[Any, Option("TREC, SMART, BEIR or TSV judgments.", metavar="FILE")]


class EvaluateOptions(JudgmentOptions, StopOptions, BM25Options, total=False):
    review: Annotated[bool, Option(
        "Simulate a review of each topic or of the labels, and measure only that.", False)]
    query: Annotated[str | None, Option("The query of a review of the labels.", metavar="QUERY")]
    trees: Annotated[str | Iterable[str], Option(
        "The trees to measure and compare.", flag="--tree", metavar="A,B")]
    rankers: Annotated[str | Iterable[str], Option(
        "The ranking behind the strategies.", ["default"], "ranker", RANKERS, flag="--ranker",
        metavar="NAME")]
    runs: Annotated[Mapping[str, Any], Option(
        "A TREC or MS MARCO run, as another such ranking.", {}, convert=_runs, flag="--run",
        metavar="NAME=FILE")]
    measures: Annotated[str | Iterable[Any], Option(
        "Add one of ir_measures' measures, such as RR@10.", convert=_measures, flag="--measure",
        metavar="NAME")]
    weights: Annotated[Mapping[str, float], Option(
        "Change one of the default ranker's weights.", {}, flag="--weight", metavar="NAME=VALUE")]
    by_ranks: Annotated[bool, Option("Let the strategies use runs' ranks, not scores.", False)]
    compare: Annotated[tuple[str, str] | Iterable[tuple[str, str]], Option(
        "Test these two systems, and not the usual pairs.", convert=_pairs, metavar="A B")]
    cutoff: Annotated[int, Option(
        "How many hits the flat ranking keeps.", 10, "cut-off", least=1, metavar="N")]
    depth: Annotated[int, Option(
        "How many hits are reclustered.", 100, least=2, most=1000, metavar="N")]
    min_size: Annotated[int, Option(
        "The least size of a cluster.", MIN_SIZE, "least size", least=1, metavar="N")]
    clusters_only: ClustersOnly
    k: ClusterCount


class GridOptions(TestbedOptions, total=False):
    methods: Annotated[str | Iterable[str], Option(
        "The methods to try.", ["sim-ahc"], "method", trees.METHOD_NAMES, flag="--method",
        metavar="A,B")]
    linkages: Annotated[str | Iterable[str], Option(
        "The linkages to try.", trees.LINKAGE_NAMES, "linkage", trees.LINKAGE_NAMES,
        flag="--linkage", metavar="A,B")]
    similarities: Annotated[str | Iterable[str], Option(
        "The similarities to try.", ["linear"], "similarity", trees.SIMILARITIES,
        flag="--similarity", metavar="A,B")]
    n_neighbors: Annotated[int | Iterable[int], _several(trees.NEIGHBORS)]
    thresholds: Annotated[float | Iterable[float], _several(trees.THRESHOLD)]
    percentiles: Annotated[float | Iterable[float], _several(trees.PERCENTILE)]
    dense: Annotated[bool, Option("Keep every pair too, as the baseline of the others.", False)]
    n_components: trees.Components
    k: ClusterCount
    cut: Annotated[str, Option("How to cut each tree.", "branches", choices=trees.CUTS)]
    searches: Annotated[bool, Option("With judgments, search each tree too.", True, flag=None)]
    clusters_only: ClustersOnly


class GroupingOptions(TestbedOptions, total=False):
    ranker: Annotated[str, Option(
        "The ranking whose hits are grouped.", "default", choices=RANKERS, metavar="NAME")]
    n_groups: Annotated[int | Iterable[int], Option(
        "The numbers of groups.", [3, 5, 10, 20], "number of groups", least=1, flag="--groups",
        metavar="A,B")]
    n_hits: Annotated[int | Iterable[int], Option(
        "The numbers of hits.", [50, 100, 200], "number of hits", least=3, most=1000,
        flag="--hits", metavar="A,B")]
    n_queries: Annotated[int, Option(
        "Use at most this many queries.", 30, "number of queries", least=1, flag="--queries",
        metavar="N")]
# fmt: on


class EvalOptions(TestbedOptions, EvaluateOptions, total=False):
    """The options of `evaluate`, with the topics and judgments that are arguments of its own."""


def as_settings(value: Any) -> Any:
    """Turn an option's value into JSON for a report. Data in memory is only named by its type.

    Reports are passed on, so a file is named without the folders of the sender's machine.
    """
    if isinstance(value, str | PathLike):
        return path.name if (path := Path(value)).is_absolute() else str(value)
    if value is None or isinstance(value, int | float):
        return value
    if hasattr(value, "dtype") and not value.shape:
        return value.item()
    if isinstance(value, list | tuple) and not any(
        hasattr(v, "_fields") or isinstance(v, Mapping) for v in value[:1]
    ):
        return list(map(as_settings, value))
    return f"a {type(value).__name__}"
