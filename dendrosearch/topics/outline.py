"""What the topic map and a tree have in common for those who browse them."""

from typing import NamedTuple, Protocol

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.topics.naming.labels import Label

REMEMBERED = 5000  # topics whose children an outline keeps
WHOLE = Label("All documents", [], [])


class Entry(NamedTuple):
    id: str
    label: Label
    is_rest: bool = False  # it is only what its parent has besides its other children


class Outline(Protocol):
    """Levels of named topics. What it caches depends only on a snapshot, so threads may race."""

    def path(self, cluster: str | None) -> list[Entry]:
        """List the entries from the root down to the one with an id, by default the root."""

    def trail(self, document: int) -> list[Entry]:
        """List the entries that hold a document, from the root down."""

    def children(self, path: list[Entry]) -> list[Entry]:
        """List the children of a path's last entry: the largest first, and then any rest."""

    def members(self, cluster: str | None) -> Array:
        """Find a cluster's documents, in no particular order."""

    def merges(self, siblings: list[Entry]) -> Tree:
        """Make the tree whose leaves are some siblings."""

    def term_leaves(self, cluster: str) -> Array:
        """Find the terms that a co-clustering put among a cluster's documents."""


def terms_above(path: list[Entry]) -> list[int]:
    """List the terms of a path's names, to which a child's name must add."""
    return [term for entry in path for term in entry.label.term_numbers]
