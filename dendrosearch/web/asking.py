"""From a request's parameters to the collection's answer. Pages and the API share every one."""

from collections.abc import Callable
from typing import Any

from flask import g, request

from dendrosearch.base.errors import InputError
from dendrosearch.collection import Collection
from dendrosearch.retrieval.answers import Answer, Context, Level

MAX_HITS = 1000
MAX_REPEATS = 200  # of `relevant` or of `filter`


def _flag(text: str) -> bool:
    if text not in ("true", "false", "1", "0"):
        raise ValueError
    return text in ("true", "1")


def _filter(text: str) -> tuple[str, str]:
    field, value = text.split(":", 1)
    return field, value


_KINDS: dict[Callable[[str], Any], str] = {
    int: "a whole number", float: "a number", _flag: "true or false", _filter: "field:value",
}  # fmt: skip

# Each parameter's type. They have the names of the options in Python.
LISTING: dict[str, Callable[[str], Any]] = {
    "k": int, "offset": int, "tree": str, "ranker": str, "pagerank_weight": float,
    "filter": _filter, "since": str, "date_field": str,
}  # fmt: skip
SEARCHING: dict[str, Callable[[str], Any]] = LISTING | {
    "strategy": str, "relevant": str, "beta": float, "min_size": int, "max_size": int,
    "within": str, "grouping": str, "n_groups": int, "seed": int, "group": str, "facets": _flag,
}  # fmt: skip
_REPEATABLE = {"relevant": "relevant", "filter": "filters"}


def collection() -> Collection:
    current: Collection = g.collection
    return current


def text(name: str) -> str | None:
    return request.args.get(name) or None


def options(known: dict[str, Callable[[str], Any]]) -> dict[str, Any]:
    """A parameter that is blank, as forms send them, is not set."""
    chosen: dict[str, Any] = {}
    for name in known.keys() & request.args.keys():
        if len(given := request.args.getlist(name)) > MAX_REPEATS:
            raise InputError(f"{name} can be given at most {MAX_REPEATS} times.")
        try:
            values = [known[name](each) for each in given if each]
        except ValueError:
            raise InputError(f"{name} must be {_KINDS[known[name]]}.") from None
        if values:
            chosen[_REPEATABLE.get(name, name)] = values if name in _REPEATABLE else values[0]
    if chosen.get("ranker") != "pagerank":
        chosen.pop("pagerank_weight", None)
    if chosen.get("k", 0) > MAX_HITS:
        raise InputError(f"k can be at most {MAX_HITS:,}.")
    return chosen


def answer(**fixed: Any) -> Answer:
    chosen = options(SEARCHING) | fixed
    if chosen.get("offset", 0) >= MAX_HITS:
        raise InputError(f"Only the top {MAX_HITS:,} hits can be listed; narrow the query instead.")
    if like := text("like"):
        return collection().similar(like, **chosen)
    return collection().search(text("q") or "", **chosen)


def level(**fixed: Any) -> Level:
    return collection().explore(text("cluster"), text("q") or "", **options(LISTING) | fixed)


def context() -> Context:
    if not (doc_id := text("id")):
        raise InputError("Name a document with id.")
    return collection().context(doc_id, tree=text("tree"))
