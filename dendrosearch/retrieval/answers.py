"""The records that searching and browsing return. Their fields are the keys of the API's JSON."""

from dataclasses import dataclass, field
from typing import Any

from dendrosearch.base.frames import data_frame, html_table
from dendrosearch.data.passages.outline import Heading

HIT_COLUMNS = ("rank", "id", "title", "score", "group", "snippet", "link", "related")
_SCALARS = {str, int, float, bool, type(None)}


@dataclass(frozen=True)
class Passage:
    text: str
    start: int  # in the characters of its document's text
    end: int
    page: int | None  # or slide, counted from 1
    heading: str | None  # of the section in which it starts
    link: str | None  # its document's address, at that page if it is a PDF's


@dataclass(frozen=True)
class FoundPassage(Passage):
    """A passage by itself, with the id, title and fields of its document."""

    id: str
    title: str
    score: float
    fields: dict[str, Any]


@dataclass(frozen=True)
class Hit:
    id: str
    title: str
    score: float
    snippet: str
    highlights: list[tuple[int, int]]  # the characters of each query word in the snippet
    related: bool  # holds no query word, and was found through its neighbours
    copies: int  # other hits with the same words, which this one stands for
    link: str | None  # its http or https address
    title_highlights: list[tuple[int, int]]
    passages: list[Passage]  # up to three, the best first; a short document is its own


@dataclass(frozen=True)
class Result(Hit):
    """A hit as it is exported."""

    group: str | None  # its label, if the hit is among those that were grouped
    fields: dict[str, Any]


@dataclass(frozen=True)
class Mention:
    id: str
    title: str  # or its first words
    link: str | None


@dataclass(frozen=True)
class Member(Mention):
    fields: dict[str, Any]


@dataclass(frozen=True)
class Cluster:
    """A node of a stored tree."""

    id: str
    label: str
    terms: list[str]
    size: int
    doc_ids: list[str]  # best first, and at most 1,000
    top_documents: list[Mention]
    can_widen: bool  # a higher `min_size` would give a larger one
    unlikely_ids: list[str]  # the last of the `doc_ids`, which are unlikely to be relevant


@dataclass(frozen=True)
class Group:
    id: str  # a digest of its hits, so that it never means other ones
    label: str
    terms: list[str]
    doc_ids: list[str]  # best first
    children: list["Group"]
    new: int | None  # how many of its hits are, if a date was given
    related: int  # how many of them do not match


@dataclass(frozen=True)
class FacetValue:
    value: str
    count: int  # of the matches that have it
    copies: int  # those of them for which an identical hit stands


@dataclass(frozen=True)
class Facet:
    field: str
    values: list[FacetValue]


@dataclass(frozen=True)
class Branch:
    """A topic of the map, or a cluster of a tree, as the explorer shows it."""

    id: str
    label: str
    terms: list[str]
    size: int
    hits: int | None  # how many of the query's top hits it holds
    matches: int | None  # how many of its documents match the query
    new: int | None  # how many of its documents are, if a date was given
    is_rest: bool  # what its parent has besides its other children
    children: list["Branch"]  # only for those on a level's path
    linkage: list[list[float]]  # how those merge, all but the rest, as SciPy would write it


class Plain:
    """A record that can be turned into the API's JSON."""

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = as_json(self)
        return plain


@dataclass(frozen=True)
class Level(Plain):
    """A cluster as the explorer shows it: the path down to it, and a page of its documents."""

    path: list[Branch]  # from the root down to the cluster itself
    documents: list[Hit]
    has_more: bool
    term_leaves: list[str]  # the commonest terms of a co-cluster
    note: str | None = None  # these two are as in an answer
    suggestion: str | None = None


@dataclass(frozen=True)
class Neighbor(Mention):
    similarity: float


@dataclass(frozen=True)
class Context(Plain):
    """A document, with the topics that hold it and its nearest neighbours."""

    id: str
    title: str
    text: str
    fields: dict[str, Any]
    source: str
    added: str
    link: str | None
    path: list[Branch]
    neighbors: list[Neighbor]
    highlights: list[tuple[int, int]]  # the characters of each match of a query in the text
    title_highlights: list[tuple[int, int]]
    passage: int | None  # where the match starts that its snippet shows first
    pages: list[int]  # where each starts in the text
    first_page: int  # its number, which is above 1 in a part of another document
    headings: list[Heading]


@dataclass(frozen=True)
class Answer(Plain):
    query: str
    total: int  # the documents that match, however many are listed
    hits: list[Hit]
    best: Cluster | None
    groups: list[Group]
    note: str | None = None  # what was not used as it was given, and why nothing matches
    suggestion: str | None = None  # the query in the form that works, with its spelling corrected
    has_more: bool = False  # hits, after those listed
    facets: list[Facet] = field(default_factory=list)
    copies: int = 0  # the matches for which an identical hit stands
    related: int = 0  # the hits that are listed without matching
    sampled: bool = False  # the groups are of an even sample, since no hit is better than another
    clusters: list[Cluster] = field(default_factory=list)  # disjoint, and the best together

    def to_frame(self) -> Any:
        """Give a pandas DataFrame with a row for each listed hit, and the name of its group."""
        return data_frame(HIT_COLUMNS, ([row[name] for name in HIT_COLUMNS] for row in self.rows()))

    def _repr_html_(self) -> str:
        parts = [f"{self.total:,} results for {self.query}.", self.note or ""]
        parts += [f"Best cluster: {self.best.label} ({self.best.size:,})."] if self.best else []
        rows = (
            [own["title"] or own["id"], own["snippet"], own["group"] or ""] for own in self.rows()
        )
        return html_table(" ".join(parts), ["Hit", "Snippet", "Group"], rows)

    def rows(self) -> list[dict[str, Any]]:
        """List the hits as dicts, each with its rank in this list and its group's name."""
        labels = {key: group.label for group in self.groups for key in group.doc_ids}
        return [
            vars(hit) | {"rank": rank, "group": labels.get(hit.id)}
            for rank, hit in enumerate(self.hits, 1)
        ]


def as_json(value: Any) -> Any:
    """Turn records into dicts and lists, as `asdict` does but without its slow deep copies."""
    if isinstance(value, list | tuple):
        if not value or (kind := type(value[0])) in _SCALARS:
            return list(value)
        return list(map(list if kind is tuple else as_json, value))  # a tuple is a pair of numbers
    if not hasattr(value, "__dataclass_fields__"):
        return value
    plain = vars(value).copy()
    for name, part in plain.items():
        if type(part) not in _SCALARS:
            plain[name] = as_json(part)
    return plain
