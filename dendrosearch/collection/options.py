"""The options of the methods that write to a collection, and of those that sum it up."""

import os
from typing import Annotated, Any, TypedDict

from dendrosearch.base.options import Option
from dendrosearch.clustering.options import CUTS, Exact, MethodOptions
from dendrosearch.data.options import ReadOptions, SkipBad
from dendrosearch.distributed.options import SparkOptions
from dendrosearch.retrieval.options import Filters, TreeName, as_pairs

PRESET_NAMES = ("default", "thesis")

# fmt: off
Force = Annotated[bool, Option("Go ahead even if documents would be lost.", False)]


class AnalysisOptions(TypedDict, total=False):
    preset: Annotated[str, Option(
        "A named set of settings. thesis has Porter stems, terms in 2% to 20% of the documents, "
        "and every pair.", "default", choices=PRESET_NAMES)]
    language: Annotated[str | None, Option(
        "The language of the stems and stop words, such as german or de.", metavar="NAME")]
    stem: Annotated[bool, Option("Reduce words to their stems.", True)]
    stop_words: Annotated[bool, Option("Leave out the stop words.", True)]
    min_share: Annotated[float | None, Option(
        "Cluster by the terms in at least this share of the documents.", metavar="S")]
    max_share: Annotated[float | None, Option(
        "Cluster by the terms in at most this share; by default 0.5.", metavar="S")]


class BuildOptions(AnalysisOptions, ReadOptions, SparkOptions, total=False):
    replace: Annotated[bool, Option("Replace the collection that is there.", False)]
    force: Force
    cluster: Annotated[bool, Option("Build the default tree too.", True)]
    exact: Exact
    semantic: Annotated[bool, Option("Also embed the documents with a sentence model.", False)]
    model: Annotated[str | os.PathLike[str] | None, Option(
        "Embed them with this model: a folder, or a name on Hugging Face.", metavar="NAME")]
    vector_field: Annotated[str | None, Option(
        "The column that holds your own embeddings.", metavar="NAME")]


class AddOptions(ReadOptions, total=False):
    prefix: Annotated[str | None, Option("Put this and a slash before each id.", metavar="NAME")]
    follow: Annotated[bool, Option(
        "Whether sync is to follow these sources too.", True, flag="--follow/--once")]
    force: Force


class SyncOptions(TypedDict, total=False):
    dry_run: Annotated[bool, Option("Only count what would change.", False)]
    max_lost: Annotated[float, Option(
        "Refuse to lose a larger share of the documents.", 0.5,
        "share of documents that may be lost", least=0, most=1, metavar="S")]
    force: Force
    skip_bad: SkipBad


class SyncRecordOptions(SyncOptions, ReadOptions, total=False):
    """The options of `sync` in Python, where it can be given records to read."""


class SelectOptions(TypedDict, total=False):
    tree: TreeName
    within: Annotated[str | None, Option(
        "Take only the topic with this id or name, and show its subtopics.", metavar="TOPIC")]
    query: Annotated[str | None, Option(
        "Take only the documents that match this, such as product:lamp.", metavar="QUERY")]
    filters: Annotated[Filters, Option(
        "Fields, each with a whole value that every document must have.", (), convert=as_pairs,
        flag=None)]


class TrendOptions(SelectOptions, total=False):
    since: Annotated[Any, Option(
        "Count the documents from this date on as new; by default about the latest fifth.",
        metavar="DATE")]
    date_field: Annotated[str | None, Option(
        "The field that holds the dates; by default one that most documents have.", metavar="NAME")]


class OverviewOptions(SelectOptions, total=False):
    cut: Annotated[str | None, Option(
        "How to cut a tree. plain undoes the last merges; branches spends no topic on outliers; "
        "refined, the default, then moves each document to the topic that suits it best.",
        choices=CUTS)]
# fmt: on


class ClusterOptions(MethodOptions, SparkOptions, total=False):
    """The options of `cluster`: a method's, and Spark's."""
