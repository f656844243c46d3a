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
    subtree: Subtree
    label: Label


@dataclass(frozen=True)
class Outline:
    """A tree's levels of topics. What it caches depends only on the tree, so threads may race."""

    stored: StoredTree
    labeller: Labeller
    _pieces: dict[int, Array] = field(default_factory=dict)
    _children: dict[Subtree, list[Entry]] = field(default_factory=dict)

    def id(self, subtree: Subtree) -> str:
        node, skipped = subtree
        return self.stored.node_id(node) + (f".{skipped}" if skipped else "")

    def subtree(self, cluster: str | None) -> Subtree:
        if cluster is None:
            return Subtree(self.stored.tree.root)
        node_id, has_rest, skipped = cluster.partition(".")
        node = self.stored.node(node_id)
        if not has_rest:
            return Subtree(node)
        is_number = skipped.isdecimal() and len(skipped) < 10
        if not (is_number and 0 < int(skipped) < len(self.pieces(node))):
            raise NotFoundError(f"There is no cluster {cluster!r:.80}.")
        return Subtree(node, int(skipped))

    def nodes(self, subtree: Subtree) -> Array:
        """The disjoint nodes that make up a subtree."""
        node, skipped = subtree
        return self.pieces(node)[skipped:] if skipped else np.array([node])

    def members(self, subtree: Subtree) -> Array:
        if subtree.skipped:
            return np.flatnonzero(self.stored.tree.holders(self.nodes(subtree)) >= 0)
        return np.sort(self.stored.tree.leaves(subtree.node))

    def pieces(self, node: int) -> Array:
        if (pieces := self._pieces.get(node)) is None:
            if len(self._pieces) > REMEMBERED:
                self._pieces.clear()
                self._children.clear()
            pieces = self._pieces[node] = pieces_of(self.stored.tree, node)
        return pieces

    def path(self, goal: Subtree) -> list[Entry]:
        """List the entries from the root down to a subtree, which need not be on the outline."""
        path = [Entry(Subtree(self.stored.tree.root), WHOLE)]
        while path[-1].subtree != goal:
            path.append(self._step(path, goal))
        return path

    def children(self, path: list[Entry]) -> list[Entry]:
        """List the children of a path's last entry: the largest first, and then any rest."""
        subtree = path[-1].subtree
        if (children := self._children.get(subtree)) is None:
            shown = self._shown(subtree)
            children, skipped = self._labelled(path, shown), subtree.skipped + len(shown)
            if shown and skipped < len(self.pieces(subtree.node)):
                children.append(Entry(Subtree(subtree.node, skipped), OTHERS))
            self._children[subtree] = children
        return children

    def _step(self, path: list[Entry], goal: Subtree) -> Entry:
        here = page = path[-1].subtree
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

    def _shown(self, subtree: Subtree) -> list[int]:
        pieces = self.pieces(subtree.node)[subtree.skipped :][:MOST_CHILDREN]
        sizes = self.stored.tree.sizes[pieces]
        shown: list[int] = pieces[sizes >= max(2, SMALLEST_CHILD * sizes.max(initial=0))].tolist()
        return shown

    def _piece_with(self, top: int, node: int) -> int | None:
        tree, pieces = self.stored.tree, self.pieces(top)
        into = tree.starts[node] - tree.starts[pieces]
        holders = np.flatnonzero((into >= 0) & (into + tree.sizes[node] <= tree.sizes[pieces]))
        return int(holders[0]) if len(holders) else None

    def _labelled(self, path: list[Entry], nodes: list[int]) -> list[Entry]:
        """Label sibling nodes, so that each label adds to those on the path above it."""
        known = [term for entry in path for term in entry.label.term_numbers]
        leaves = list(map(self.stored.tree.leaves, nodes))
        labels = self.labeller.clusters(leaves, list(map(self.stored.term_leaves, nodes)), known)
        return [Entry(Subtree(node), label) for node, label in zip(nodes, labels)]
