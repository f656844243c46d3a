"""What a search returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Hit:
    id: str
    title: str
    score: float
    snippet: str
    highlights: list[tuple[int, int]]  # the characters of each query word in the snippet
    related: bool  # holds no query word, and was found through its neighbours
    copies: int  # other hits with the same words, which this one stands for


@dataclass(frozen=True)
class Cluster:
    """A node of a stored tree."""

    id: str
    label: str
    terms: list[str]
    size: int
    doc_ids: list[str]  # best first, and at most 1,000


@dataclass(frozen=True)
class Topic:
    """A cluster of a cut."""

    label: str
    terms: list[str]
    size: int
    doc_ids: list[str]  # all of them, the most typical first
    branch: str  # the id of the tree's node from which it grew


@dataclass(frozen=True)
class Group:
    label: str
    terms: list[str]
    doc_ids: list[str]  # best first
    children: list["Group"]


@dataclass(frozen=True)
class Answer:
    query: str
    total: int  # the documents that match, however many are listed
    hits: list[Hit]
    best: Cluster | None
    groups: list[Group]
    note: str | None = None  # why there are no hits
    suggestion: str | None = None  # the query with its spelling corrected

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = as_json(self)
        return plain


def as_json(value: Any) -> Any:
    """Like `dataclasses.asdict`, but with lists for tuples and without its slow deep copies."""
    if isinstance(value, list | tuple):
        return list(value) if not value or isinstance(value[0], str) else list(map(as_json, value))
    if hasattr(value, "__dataclass_fields__"):
        return {name: as_json(field) for name, field in vars(value).items()}
    return value
