"""A stored tree as an outline of labelled topics, worked out level by level as it is visited."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, ranges
from dendrosearch.base.errors import NotFoundError, OutdatedError
from dendrosearch.clustering.tree.levels import pieces_of
from dendrosearch.clustering.tree.tree import Tree, above
from dendrosearch.topics.naming.labels import OTHERS, Label, Labeller
from dendrosearch.topics.outline import REMEMBERED, WHOLE, Entry, terms_above
from dendrosearch.trees.stored import StoredTree

MOST_CHILDREN = 12
SMALLEST_CHILD = 1 / 40  # of the largest; a smaller one could not be seen beside it


class Subtree(NamedTuple):
    """A node, or the rest of it once its largest few pieces are taken away."""

    node: int
    skipped: int = 0


@dataclass(frozen=True)
class TreeOutline:
    stored: StoredTree
    labeller: Labeller
    _pieces_of: dict[int, Array] = field(default_factory=dict)
    _children: dict[str, list[Entry]] = field(default_factory=dict)

    def path(self, cluster: str | None) -> list[Entry]:
        return self._path(self.subtree(cluster))

    def trail(self, document: int) -> list[Entry]:
        return self._path(Subtree(document))[:-1]

    def children(self, path: list[Entry]) -> list[Entry]:
        if (children := self._children.get(path[-1].id)) is None:
            subtree = self.subtree(path[-1].id)
            shown = self._shown(subtree)
            children, skipped = self._labelled(path, shown), subtree.skipped + len(shown)
            if shown and skipped < len(self._pieces(subtree.node)):
                children.append(self._rest(Subtree(subtree.node, skipped)))
            self._children[path[-1].id] = children
        return children

    def members(self, cluster: str | None) -> Array:
        tree, (node, skipped) = self.stored.tree, self.subtree(cluster)
        if not skipped:
            return tree.leaves(node)
        pieces = self._pieces(node)[skipped:]
        return tree.order.take(
            ranges(tree.starts[pieces], tree.starts[pieces] + tree.sizes[pieces])
        )

    def merges(self, siblings: list[Entry]) -> Tree:
        return above(self.stored.tree, np.array([self.stored.node(own.id) for own in siblings]))

    def term_leaves(self, cluster: str) -> Array:
        return self.stored.term_leaves(self.subtree(cluster).node)

    def subtree(self, cluster: str | None) -> Subtree:
        if cluster is None:
            return Subtree(self.stored.tree.root)
        node_id, has_rest, rest = cluster.partition(".")
        node, skipped = self.stored.node(node_id), rest.partition(".")[0]
        if not has_rest:
            return Subtree(node)
        is_number = skipped.isdecimal() and len(skipped) < 10
        if is_number and rest != skipped + self._revision:
            raise OutdatedError(
                "That “Other” was what a cluster had besides its main parts, and those have "
                "changed since. Its documents are now listed elsewhere in the cluster."
            )
        if not (is_number and 0 < int(skipped) < len(self._pieces(node))):
            raise NotFoundError(f"There is no cluster {cluster!r:.80}.")
        return Subtree(node, int(skipped))

    @property
    def _revision(self) -> str:
        """The end of a rest's id. Unlike a node, a rest is another set after any change."""
        return f".{self.stored.revision}" if self.stored.revision else ""

    def _rest(self, subtree: Subtree) -> Entry:
        rest_id = f"{self.stored.node_id(subtree.node)}.{subtree.skipped}{self._revision}"
        return Entry(rest_id, OTHERS, is_rest=True)

    def _pieces(self, node: int) -> Array:
        if (pieces := self._pieces_of.get(node)) is None:
            if len(self._pieces_of) > REMEMBERED:
                self._pieces_of.clear()
                self._children.clear()
            pieces = self._pieces_of[node] = pieces_of(self.stored.tree, node)
        return pieces

    def _path(self, goal: Subtree) -> list[Entry]:
        """List the entries from the root down to a subtree, which need not be on the outline."""
        path = [Entry(self.stored.node_id(self.stored.tree.root), WHOLE)]
        while (here := self.subtree(path[-1].id)) != goal:
            path.append(self._step(path, here, goal))
        return path

    def _step(self, path: list[Entry], here: Subtree, goal: Subtree) -> Entry:
        if here.node == goal.node:
            return self._rest(goal)
        if (rank := self._piece_with(here.node, goal.node)) is not None:
            # A large forest has a rest within a rest hundreds of times; only the last is a step.
            page = here
            while (shown := len(self._shown(page))) and rank >= page.skipped + shown:
                page = Subtree(page.node, page.skipped + shown)
            if page != here:
                return self._rest(page)
            if shown:
                return self.children(path)[rank - here.skipped]
        return self._labelled([], [goal.node])[0]  # off the outline, it goes by its own name

    def _shown(self, subtree: Subtree) -> list[int]:
        pieces = self._pieces(subtree.node)[subtree.skipped :][:MOST_CHILDREN]
        sizes = self.stored.tree.sizes[pieces]
        shown: list[int] = pieces[sizes >= max(2, SMALLEST_CHILD * sizes.max(initial=0))].tolist()
        return shown

    def _piece_with(self, top: int, node: int) -> int | None:
        tree, pieces = self.stored.tree, self._pieces(top)
        into = tree.starts[node] - tree.starts[pieces]
        holders = np.flatnonzero((into >= 0) & (into + tree.sizes[node] <= tree.sizes[pieces]))
        return int(holders[0]) if len(holders) else None

    def _labelled(self, path: list[Entry], nodes: list[int]) -> list[Entry]:
        """Label sibling nodes, so that each label adds to those on the path above it."""
        leaves = list(map(self.stored.tree.leaves, nodes))
        term_leaves = list(map(self.stored.term_leaves, nodes))
        labels = self.labeller.clusters(leaves, term_leaves, terms_above(path))
        return [tree_entry(self.stored, *pair) for pair in zip(nodes, labels)]


def tree_entry(stored: StoredTree, node: int, label: Label) -> Entry:
    """Make a node's entry. A name that came with an imported clustering replaces its label's."""
    return Entry(stored.node_id(node), label._replace(text=stored.name(node) or label.text))
