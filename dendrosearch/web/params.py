"""Turning a request's parameters into the collection's answer, for the pages and the API."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from flask import g, request

from dendrosearch.base.errors import InputError
from dendrosearch.base.options import Option, options_of
from dendrosearch.collection.collection import Collection
from dendrosearch.collection.crosstab import Crosstab
from dendrosearch.collection.trends import Trends
from dendrosearch.indexer.fields import ADDED, SOURCE
from dendrosearch.retrieval.answers import Answer, Context, FoundPassage, Level, Result
from dendrosearch.retrieval.options import ExploreOptions, Request
from dendrosearch.retrieval.review.options import StopOptions

MAX_HITS = 1000  # in one answer
BY_WORDS = "The sentence model is not available, so this search went by words alone."
MAX_REPEATS = 200  # of each kind of mark, or of `filter`


def _flag(text: str) -> bool:
    if text not in ("true", "false", "1", "0"):
        raise ValueError
    return text in ("true", "1")


def _filter(text: str) -> tuple[str, str]:
    field, value = text.split(":", 1)
    return field, value


_READERS: dict[Any, tuple[Callable[[str], Any], str]] = {
    int: (int, "a whole number"), float: (float, "a number"), bool: (_flag, "true or false"),
    "filter": (_filter, "field:value"),
}  # fmt: skip


def _parameters(kind: type) -> dict[str, Option]:
    """List a set's options by their HTTP names: as in Python, but one `filter` at a time."""
    own = dict(options_of(kind))
    del own["vector"]
    own["k"] = replace(own["k"], most=MAX_HITS)
    filters = own.pop("filters")
    one_filter = replace(filters, help=f"{filters.help} Write field:value.", is_list=True)
    return own | {"filter": one_filter}


LISTING, SEARCHING = _parameters(ExploreOptions), _parameters(Request)
RETRIEVING = {name: LISTING[name] for name in ("k", "offset", "ranker", "filter", "within")}
STOPPING = dict(options_of(StopOptions))
EXPORTING = {
    "only_relevant": Option("Leave out the others.", False, name="only_relevant", type=bool)
}
DESCRIBED = SEARCHING | STOPPING | EXPORTING
API_PARAMETERS = {
    "/api/search": ["q", "like", *SEARCHING],
    "/api/passages": ["q", *RETRIEVING],
    "/api/explore": ["q", "cluster", *LISTING],
    "/api/document": ["id", "tree", "q"],
    "/api/suggest": ["q"],
    "/api/trends": ["q", "cluster", "tree", "filter", "since", "date_field"],
    "/api/crosstab": ["field", "q", "cluster", "tree", "filter", "format"],
    "/api/download/results": ["q", "like", *SEARCHING, "format"],
    "/api/download/cluster": ["cluster", "tree", "format"],
    "/api/review": ["name", "k", *STOPPING],
    "/api/download/review": ["name", "format", *EXPORTING],
}
_ELSEWHERE = {"query": "q", "limit": "k", "size": "k", "page": "offset", "start": "offset"}


def collection() -> Collection:
    current: Collection = g.collection
    return current


def text(name: str) -> str | None:
    return request.args.get(name) or None


def unused(known: list[str]) -> Iterator[str]:
    """Explain each parameter that would have no effect. Scripts add `_` to defeat caches."""
    for name in request.args:
        values = set(request.args.getlist(name)) - {""}
        if values and name not in known and name != "_":
            other = _ELSEWHERE.get(name) or next(iter(get_close_matches(name[:40], known)), None)
            choice = f"use {other}" if other in known else f"choose from {', '.join(known)}"
            yield f"There is no parameter {name!r:.40} here; {choice}."
        elif len(values) > 1 and not (name in SEARCHING and SEARCHING[name].is_list):
            yield f"{name} can be given only once."
    if text("like") and text("q") and "like" in known:
        yield "A search is for q or for like, and not for both."
    if text("pagerank_weight") and text("ranker") != "pagerank" and "ranker" in known:
        yield "A pagerank_weight is only for ranker=pagerank."


def options(known: dict[str, Option]) -> dict[str, Any]:
    """Read the request's options. A parameter that is blank, as forms send them, is not set."""
    chosen: dict[str, Any] = {}
    for name in known.keys() & request.args.keys():
        if len(given := request.args.getlist(name)) > MAX_REPEATS:
            raise InputError(f"{name} can be given at most {MAX_REPEATS} times.")
        option = known[name]
        kind = "filter" if name == "filter" else option.type
        read, form = _READERS.get(kind, (str, ""))
        try:
            values = [read(each) for each in given if each]
        except ValueError:
            raise InputError(f"{name} must be {form}.") from None
        if values:
            chosen[option.name] = values if option.is_list else values[0]
    if chosen.get("ranker") != "pagerank":
        chosen.pop("pagerank_weight", None)
    if chosen.get("k", 0) > MAX_HITS:
        raise InputError(f"k can be at most {MAX_HITS:,}.")
    return chosen | ({"ranker": "lexical"} if "ranker" in known and _lacks_model() else {})


def _lacks_model() -> bool:
    is_needed = text("q") and (text("ranker") or "default") in ("default", "semantic")
    return bool(is_needed and not g.info["has_model"])


def answer(**fixed: Any) -> Answer:
    chosen = options(SEARCHING) | fixed
    if like := text("like"):
        return collection().similar(like, **chosen)
    is_by_words = _lacks_model()  # before the search, during which the model may come
    found = collection().search(text("q") or "", **chosen)
    return replace(found, note=f"{BY_WORDS} {found.note or ''}".strip()) if is_by_words else found


def marks() -> tuple[dict[str, list[str]], int]:
    """Give each kind of mark's documents, and count those that have left the collection since."""
    given = {kind: options(SEARCHING).get(kind, []) for kind in ("relevant", "irrelevant")}
    kept = {kind: [key for key in ids if key in collection()] for kind, ids in given.items()}
    return kept, sum(len(given[kind]) - len(kept[kind]) for kind in kept)


def results() -> Iterator[Result]:
    """Stream all the request's hits."""
    unwanted = ("k", "offset")
    chosen = {name: value for name, value in options(SEARCHING).items() if name not in unwanted}
    chosen.update(marks()[0])
    return collection().results(text("q") or "", like=text("like"), **chosen)


def passages(given: dict[str, Any]) -> list[FoundPassage]:
    if isinstance(given.get("k"), int) and given["k"] > MAX_HITS:
        raise InputError(f"k can be at most {MAX_HITS:,}.")
    if not g.info["has_model"] and given.get("ranker", "default") in ("default", "semantic"):
        given["ranker"] = "default" if "vector" in given else "lexical"
    return collection().passages(given.pop("q", ""), **given)


def level(**fixed: Any) -> Level:
    return collection().explore(text("cluster"), text("q") or "", **options(LISTING) | fixed)


def _selection(*names: str) -> dict[str, Any]:
    chosen = options({name: LISTING[name] for name in ("tree", "filter", *names)})
    return chosen | {"query": text("q"), "within": text("cluster")}


def trends() -> Trends:
    return collection().trends(**_selection("since", "date_field"))


def crosstab() -> Crosstab:
    """Count by the request's field, by default the first that has categories or dates."""
    kinds = g.info["field_types"]
    fitting = (
        name
        for name in kinds
        if kinds[name] in ("category", "date") and name not in (ADDED, SOURCE)
    )
    return collection().crosstab(
        text("field") or next(fitting, SOURCE if SOURCE in kinds else ADDED), **_selection()
    )


def context() -> Context:
    if not (doc_id := text("id")):
        raise InputError("Name a document with id.")
    return collection().context(doc_id, tree=text("tree"), query=text("q") or "")
