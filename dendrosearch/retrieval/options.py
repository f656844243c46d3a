"""What can be chosen about a search, checked in one place for every front door."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from dendrosearch.base.errors import (
    InputError,
    check_choice,
    check_count,
    check_range,
)
from dendrosearch.data.dates import read_date
from dendrosearch.indexer.fields import field_value

LINK_RANKERS = ("pagerank", "authorities", "hubs")
EMBEDDING_RANKERS = ("lexical", "semantic")  # the default one's two halves
CLUSTER_RANKERS = ("default", "lexical")  # which draw on neighbours and on a tree
RANKERS = ("default", "bm25", "cosine", *EMBEDDING_RANKERS, *LINK_RANKERS)
STRATEGIES = ("optimal", "top-down", "bottom-up")
GROUPINGS = (
    "default", "k-means", "online-k-means", "best-k-means", "group-average", "buckshot",
    "bisecting",
)  # fmt: skip

# The options that have a bearing on a bare ranking, and on the explorer.
RANKING = ("k", "offset", "ranker", "pagerank_weight", "vector", "filters", "within")
EXPLORING = (*RANKING, "since", "date_field")


@dataclass(frozen=True)
class SearchOptions:
    k: int = 10  # hits to list
    offset: int = 0  # hits to pass over first
    ranker: str = "default"
    pagerank_weight: float | None = None
    vector: Any = None  # the query's embedding, for a collection of users' own vectors

    filters: Collection[tuple[str, Any]] = ()  # fields, each with the values that it may have
    facets: bool = False  # count the matches by the values of their fields
    since: str | None = None  # count the documents from this date on as new
    date_field: str | None = None

    # The best cluster
    strategy: str = "optimal"
    beta: float = 1.0  # above 1 recall counts for more, and clusters get larger
    min_size: int = 2
    max_size: int | None = None
    relevant: Collection[str] = ()  # ids that the user has marked
    within: str | None = None  # a cluster's id

    # The groups
    grouping: str = "default"
    n_groups: int | None = None
    seed: int = 0
    group: str | None = None  # list only the hits of the group with this id

    @classmethod
    def of(cls, options: dict[str, Any], usable: Collection[str] | None = None) -> Self:
        for name in options:
            check_choice("search option", name, usable or cls.__dataclass_fields__)
        return cls(**options)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "relevant", [] if self.relevant is None else _listed(self.relevant)
        )
        filters: Any = self.filters
        pairs = _listed(filters.items() if isinstance(filters, Mapping) else filters or ())
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise InputError("Give the filters as a dict, or as pairs of a field and a value.")
        object.__setattr__(self, "filters", [(field, _listed(values)) for field, values in pairs])
        if self.offset != 0:
            check_count("offset", self.offset)
        if self.since is not None and not any(read_date(field_value(self.since))):
            raise InputError(
                f"A date is written 2024, 2024-05 or 2024-05-17, not {self.since!r:.40}."
            )
        if self.pagerank_weight is not None and self.ranker != "pagerank":
            raise InputError("Only the pagerank ranker takes a PageRank weight.")
        check_choice("ranker", self.ranker, RANKERS)
        check_choice("strategy", self.strategy, STRATEGIES)
        check_choice("grouping", self.grouping, GROUPINGS)
        check_count("number of hits", self.k)
        check_count("least size", self.min_size)
        check_range("PageRank weight", self.pagerank_weight, 0, 1)
        check_range("beta", self.beta, 0.01, 100)
        check_range("seed", self.seed, 0, 2**63)
        if self.n_groups is not None:
            check_count("number of groups", self.n_groups)
        if self.max_size is not None:
            check_count("greatest size", self.max_size)
            if self.min_size > max(self.max_size, SearchOptions.min_size):
                raise InputError("The least size of a cluster cannot be above its greatest.")


def _listed(given: Any) -> list[Any]:
    return (
        [given]
        if isinstance(given, str | bytes) or not isinstance(given, Iterable)
        else list(given)
    )
