"""The options of a search, and the smaller sets of them that other questions take."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypedDict

from dendrosearch.base.errors import InputError
from dendrosearch.base.options import Option, as_list, checked, defaults

LINK_RANKERS = ("pagerank", "authorities", "hubs")
EMBEDDING_RANKERS = ("lexical", "semantic")  # the default one's two halves
CLUSTER_RANKERS = ("default", "lexical")  # which draw on neighbours and on a tree
RANKERS = ("default", "bm25", "cosine", *EMBEDDING_RANKERS, *LINK_RANKERS, "whoosh")
STRATEGIES = ("optimal", "top-down", "bottom-up")
GROUPINGS = (
    "default", "k-means", "online-k-means", "best-k-means", "group-average", "buckshot",
    "bisecting", "bisecting-worst",
)  # fmt: skip
HITS, MIN_SIZE = 10, 2


def as_pairs(filters: Any) -> list[tuple[str, list[Any]]]:
    pairs = as_list(filters.items() if isinstance(filters, Mapping) else filters or ())
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError("Give the filters as a dict, or as pairs of a field and a value.")
    flat = []
    for field, values in pairs:
        if isinstance(values, Mapping):
            flat += as_pairs({f"{field}.{key}": inner for key, inner in values.items()})
        else:
            flat.append((field, as_list(values)))
    return flat


Filters = Mapping[str, Any] | list[tuple[str, Any]] | tuple[tuple[str, Any], ...] | None
TreeName = Annotated[
    str | None,
    Option("Use this tree, in place of the topic map and the default tree.", metavar="NAME"),
]


# fmt: off
class BM25Options(TypedDict, total=False):
    k1: Annotated[float, Option(
        "How much a repeated word counts, for the bm25 ranker.", 1.5, "BM25 k1", least=0, most=100,
        metavar="X")]
    b: Annotated[float, Option(
        "How much length counts against a document, for the bm25 ranker.", 0.75, "BM25 b", least=0,
        most=1, metavar="X")]


class _Scoring(BM25Options, total=False):
    tree: TreeName
    pagerank_weight: Annotated[float, Option(
        "PageRank's share of a score, for the pagerank ranker.", 0.2, "PageRank weight",
        least=0, most=1, metavar="W")]
    vector: Annotated[Any, Option("The query's own embedding.", flag=None)]
    filters: Annotated[Filters, Option(
        "Fields, each with a whole value that every hit must have.", (), convert=as_pairs,
        flag=None)]
    within: Annotated[str | None, Option(
        "Search only the topic or cluster with this id.", metavar="CLUSTER")]


class _Listing(_Scoring, total=False):
    ranker: Annotated[str, Option("How to order the hits.", "default", choices=RANKERS,
        metavar="NAME")]
    since: Annotated[Any, Option(
        "Count the documents from this date on as new, such as 2024-05-17.", flag=None)]
    date_field: Annotated[str | None, Option(
        "The field that holds those dates; by default one that most documents have.", flag=None)]


class RankOptions(_Scoring, total=False):
    offset: Annotated[int, Option("How many hits to pass over first.", 0, least=0, flag=None)]


class ExploreOptions(RankOptions, _Listing, total=False):
    k: Annotated[int, Option("How many hits to list.", HITS, "number of hits", least=1,
        flag="-k", metavar="N")]


class ResultsOptions(_Listing, total=False):
    strategy: Annotated[str, Option(
        "How to find the best cluster.", "optimal", choices=STRATEGIES, metavar="NAME")]
    relevant: Annotated[str | Iterable[str] | None, Option(
        "The id of a document that is marked as relevant.", metavar="ID")]
    irrelevant: Annotated[str | Iterable[str] | None, Option(
        "The id of a document that is marked as not relevant.", metavar="ID")]
    beta: Annotated[float, Option(
        "Above 1, the best cluster favours recall and is larger.", 1.0, least=0.01, most=100)]
    min_size: Annotated[int, Option(
        "The least size of the best cluster.", MIN_SIZE, "least size", least=1, metavar="N")]
    max_size: Annotated[int | None, Option(
        "The greatest size of the best cluster.", noun="greatest size", least=1, metavar="N")]
    grouping: Annotated[str, Option(
        "How to group the hits.", "default", choices=GROUPINGS, metavar="NAME")]
    n_groups: Annotated[int | None, Option(
        "How many groups to make.", noun="number of groups", least=1, flag="--groups", metavar="N")]
    seed: Annotated[int, Option(
        "The seed of the groupings that start at random.", 0, least=0, most=2**63)]
    group: Annotated[str | None, Option(
        "List and count only the hits of the group with this id.", flag=None)]
    facets: Annotated[bool, Option("Count the matches by their fields' values.", False, flag=None)]
# fmt: on


class SearchOptions(RankOptions, ResultsOptions, total=False):
    """The options of `search` and `similar`, whose `k` is an argument of its own."""


class Request(SearchOptions, ExploreOptions, total=False):
    """All the options of searching and exploring. A searcher has a value for each."""


def request(kind: Any = Request, given: Mapping[str, Any] = {}, **more: Any) -> Request:
    """Check the options of one kind of question, and complete them with `more` and the defaults."""
    own: Request = {**checked(kind, given), **checked(Request, more)}
    options = defaults(Request) | own
    if "pagerank_weight" in own and options["ranker"] != "pagerank":
        raise InputError("Only the pagerank ranker takes a PageRank weight.")
    if ("k1" in own or "b" in own) and options["ranker"] != "bm25":
        raise InputError("Only the bm25 ranker takes k1 and b.")
    if (most := options["max_size"]) and options["min_size"] > max(most, MIN_SIZE):
        raise InputError("The least size of a cluster cannot be above its greatest.")
    return options
