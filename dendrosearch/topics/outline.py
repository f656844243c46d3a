"""A stored tree as an outline of labelled topics, worked out level by level as it is visited."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import NotFoundError
from dendrosearch.clustering.tree.levels import pieces_of
from dendrosearch.topics.naming.labels import OTHERS, Label, Labeller
from dendrosearch.trees.stored import StoredTree

MOST_CHILDREN = 12
SMALLEST_CHILD = 1 / 40  # of the largest; a smaller one could not be seen beside it
REMEMBERED = 5000

WHOLE = Label("All documents", [], [])


class Subtree(NamedTuple):
    """A node, or the rest of it once its largest few pieces are taken away."""

    node: int
    skipped: int = 0


class Entry(NamedTuple):
    place: Subtree
    label: Label


@dataclass(frozen=True)
class Outline:
    """What it remembers depends on the tree alone, so threads may race to fill it in."""

    stored: StoredTree
    labeller: Labeller
    _pieces: dict[int, Array] = field(default_factory=dict)
    _children: dict[Subtree, list[Entry]] = field(default_factory=dict)

    def id(self, place: Subtree) -> str:
        return self.stored.node_id(place.node) + (f".{place.skipped}" if place.skipped else "")

    def place(self, cluster: str | None) -> Subtree:
        if cluster is None:
            return Subtree(self.stored.tree.root)
        node_id, has_rest, skipped = cluster.partition(".")
        node = self.stored.node(node_id)
        if not has_rest:
            return Subtree(node)
        if not (
            skipped.isdecimal() and len(skipped) < 10 and 0 < int(skipped) < len(self.pieces(node))
        ):
            raise NotFoundError(f"There is no cluster {cluster!r:.80}.")
        return Subtree(node, int(skipped))

    def nodes(self, place: Subtree) -> Array:
        """The disjoint nodes that make up a place."""
        return self.pieces(place.node)[place.skipped :] if place.skipped else np.array([place.node])

    def members(self, place: Subtree) -> Array:
        if place.skipped:
            return np.flatnonzero(self.stored.tree.holders(self.nodes(place)) >= 0)
        return np.sort(self.stored.tree.leaves(place.node))

    def pieces(self, node: int) -> Array:
        if (pieces := self._pieces.get(node)) is None:
            if len(self._pieces) > REMEMBERED:
                self._pieces.clear()
                self._children.clear()
            pieces = self._pieces[node] = pieces_of(self.stored.tree, node)
        return pieces

    def path(self, goal: Subtree) -> list[Entry]:
        """The entries from the root down to a place, which need not be one of the outline's own."""
        path = [Entry(Subtree(self.stored.tree.root), WHOLE)]
        while path[-1].place != goal:
            path.append(self._step(path, goal))
        return path

    def children(self, path: list[Entry]) -> list[Entry]:
        """Those of a path's last place: the largest first, and last the rest, if there is any."""
        place = path[-1].place
        if (children := self._children.get(place)) is None:
            shown = self._shown(place)
            children, skipped = self._labelled(path, shown), place.skipped + len(shown)
            if shown and skipped < len(self.pieces(place.node)):
                children.append(Entry(Subtree(place.node, skipped), OTHERS))
            self._children[place] = children
        return children

    def _step(self, path: list[Entry], goal: Subtree) -> Entry:
        here = page = path[-1].place
        if here.node == goal.node:
            return Entry(goal, OTHERS)
        if (rank := self._piece_with(here.node, goal.node)) is not None:
            # A large forest has a rest within a rest hundreds of times; only the last is a step.
            while (shown := len(self._shown(page))) and rank >= page.skipped + shown:
                page = Subtree(page.node, page.skipped + shown)
            if page != here:
                return Entry(page, OTHERS)
            if shown:
                return self.children(path)[rank - here.skipped]
        return self._labelled([], [goal.node])[0]  # off the outline, it goes by its own name

    def _shown(self, place: Subtree) -> list[int]:
        pieces = self.pieces(place.node)[place.skipped :][:MOST_CHILDREN]
        sizes = self.stored.tree.sizes[pieces]
        shown: list[int] = pieces[sizes >= max(2, SMALLEST_CHILD * sizes.max(initial=0))].tolist()
        return shown

    def _piece_with(self, top: int, node: int) -> int | None:
        tree, pieces = self.stored.tree, self.pieces(top)
        into = tree.starts[node] - tree.starts[pieces]
        holders = np.flatnonzero((into >= 0) & (into + tree.sizes[node] <= tree.sizes[pieces]))
        return int(holders[0]) if len(holders) else None

    def _labelled(self, path: list[Entry], nodes: list[int]) -> list[Entry]:
        """Each label adds to those above it."""
        known = [term for entry in path for term in entry.label.term_numbers]
        leaves = list(map(self.stored.tree.leaves, nodes))
        labels = self.labeller.clusters(leaves, list(map(self.stored.term_leaves, nodes)), known)
        return [Entry(Subtree(node), label) for node, label in zip(nodes, labels)]
