"""What can be chosen about an evaluation, checked in one place for every front door."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from dendrosearch.base.errors import (
    InputError,
    check_choice,
    check_count,
    check_name,
    check_options,
    check_range,
)
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.tree.cuts import CUTS
from dendrosearch.data.sources.paths import is_path
from dendrosearch.data.testsets.judgments import MAX_GRADE
from dendrosearch.retrieval.options import RANKERS


@dataclass(frozen=True)
class TestbedOptions:
    """What results are held against, and how its files are to be read."""

    topics: Any = None
    qrels: Any = None
    labels: str | None = None  # a field that holds each document's class
    topic_fields: Sequence[str] = ()
    topic_numbers: str | None = None  # what the judgments call a topic: its "id" or "position"
    grades: str | None = None  # "rising", or "falling" if 1 is the best
    min_grade: int = 1
    drop_missing: bool = False  # forget the judged documents that are not in the collection

    @classmethod
    def of(cls, **options: Any) -> Self:
        """A lone value may stand for a list of one."""
        check_options("option", options, cls)
        for name, value in options.items():
            if isinstance(cls.__dataclass_fields__[name].default, tuple):
                is_one = isinstance(value, str) or not isinstance(value, Iterable)
                options[name] = [value] if is_one else list(value)
        return cls(**options)

    def __post_init__(self) -> None:
        check_choice("topic numbering", self.topic_numbers or "id", ("id", "position"))
        check_choice("order of grades", self.grades or "rising", ("rising", "falling"))
        check_range("least relevant grade", self.min_grade, -MAX_GRADE, MAX_GRADE)
        if self.qrels is not None and self.topics is None:
            raise InputError("Judgments need their topics too, with --topics.")

    def settings(self) -> dict[str, Any]:
        return {each.name: _recorded(getattr(self, each.name)) for each in fields(self)}


@dataclass(frozen=True)
class EvalOptions(TestbedOptions):
    trees: Sequence[str] = ()
    rankers: Sequence[str] = ("default",)  # behind the strategies, as each run is
    runs: Mapping[str, Any] = field(default_factory=dict)
    by_ranks: bool = False  # the strategies pass over the scores of runs
    cutoff: int = 10  # of the flat ranking
    depth: int = 100  # how many hits are reclustered
    min_size: int = 2  # of a cluster
    compare: Sequence[tuple[str, str]] = ()  # pairs of systems to test, instead of the usual
    k: int | None = None  # clusters to hold against the labels; by default, as many

    def __post_init__(self) -> None:
        super().__post_init__()
        for ranker in self.rankers:
            check_choice("ranker", ranker, RANKERS)
        if not isinstance(self.runs, Mapping):
            raise InputError("Give the runs as a dict of each run by its name.")
        for name in self.runs:
            check_name("run", name)
        check_count("cut-off", self.cutoff)
        check_count("least size", self.min_size)
        check_count("depth", self.depth)
        check_range("depth", self.depth, 2, 1000)
        if any(isinstance(pair, str) or len(pair) != 2 for pair in self.compare):
            raise InputError("Give the systems to compare as a list of pairs of names.")
        if self.qrels is None and (self.topics is not None or self.runs or self.compare):
            raise InputError("Topics, runs and comparisons need judgments, with --qrels.")
        if self.k is not None and not self.labels:
            raise InputError("A number of clusters is only for --labels.")
        if not (self.rankers or self.runs):
            raise InputError("Name at least one ranker or run.")

    def settings(self) -> dict[str, Any]:
        return super().settings() | {
            "runs": {name: _recorded(run) for name, run in self.runs.items()}
        }


def _recorded(value: Any) -> Any:
    """A setting as JSON. Data that came in memory is only said to have."""
    if is_path(value):
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    if hasattr(value, "dtype") and not value.shape:
        return value.item()
    if isinstance(value, list | tuple) and not any(
        hasattr(v, "_fields") or isinstance(v, Mapping) for v in value[:1]
    ):
        return list(map(_recorded, value))
    return f"a {type(value).__name__}"


@dataclass(frozen=True)
class GridOptions(TestbedOptions):
    """Without a choice of similarities to keep, the collection's preset makes it."""

    methods: Sequence[str] = ("sim-ahc",)
    linkages: Sequence[str] = tuple(LINKAGES)
    similarities: Sequence[str] = ("linear",)
    n_neighbors: Sequence[int] = ()
    thresholds: Sequence[float] = ()
    percentiles: Sequence[float] = ()
    dense: bool = False
    n_components: int | None = None
    k: int | None = None  # clusters, for labels and for dhillon; by default, as many as labels
    cut: str = "branches"
    searches: bool = True  # with judgments, also search each tree

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("cut", self.cut, CUTS)
        if self.topics is not None and self.qrels is None:
            raise InputError("Topics need their judgments too, with --qrels.")
        if not (self.methods and self.linkages and self.similarities):
            raise InputError("A grid needs at least one method, linkage and similarity.")


@dataclass(frozen=True)
class GroupingOptions(TestbedOptions):
    n_groups: Sequence[int] = (3, 5, 10, 20)
    n_hits: Sequence[int] = (50, 100, 200)
    n_queries: int = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("number of queries", self.n_queries)
        for count in self.n_groups or [0]:
            check_count("number of groups", count)
        for count in self.n_hits or [0]:
            check_count("number of hits", count)
            check_range("number of hits", count, 3, 1000)
