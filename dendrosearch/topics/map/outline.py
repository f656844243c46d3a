"""The topic map as an outline. A topic that has no stored name gets one when it is visited."""

from dataclasses import dataclass, field, replace

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.errors import InputError, NotFoundError
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.clustering.ahc.contraction import Edges
from dendrosearch.clustering.ahc.linkages import LINKAGES, scipy_heights
from dendrosearch.clustering.ahc.merging import HUB_DEGREE, merge_linked
from dendrosearch.clustering.tree.tree import Tree, join_forest
from dendrosearch.topics.map.stored import HIDDEN, OTHER, ROOT, TopicMap
from dendrosearch.topics.naming.labels import OTHERS, Label, Labeller
from dendrosearch.topics.outline import REMEMBERED, WHOLE, Entry, terms_above
from dendrosearch.trees.graph import Neighborhoods
from dendrosearch.trees.stored import NO_TERM_LEAVES

HIDDEN_TOPICS = Label("Hidden topics", [], [])
SAMPLED_MEMBERS = 300  # of each sibling, to see how they are linked


@dataclass(frozen=True)
class MapOutline:
    map: TopicMap
    labeller: Labeller
    graph: Neighborhoods | None = None  # which only `merges` needs
    _children: dict[str, list[Entry]] = field(default_factory=dict)
    _members: dict[str, Array] = field(default_factory=dict)

    def path(self, cluster: str | None) -> list[Entry]:
        return self._along(*self.map.lineage(self._key(cluster)))

    def trail(self, document: int) -> list[Entry]:
        return self._along(*dict.fromkeys(self.map.levels[:, document].tolist()))

    def children(self, path: list[Entry]) -> list[Entry]:
        if (children := self._children.get(path[-1].id)) is None:
            if len(self._children) > REMEMBERED:
                self._children.clear()
                self._members.clear()
            members = self.map.parts_of(self.members(path[-1].id), depth=len(path) - 1)
            labels = self._labels(members, terms_above(path))
            children = [Entry(self.map.id(key), labels[key], key == OTHER) for key in members]
            self._members.update({self.map.id(key): own for key, own in members.items()})
            self._children[path[-1].id] = children
        return children

    def members(self, cluster: str | None) -> Array:
        known = self._members.get(cluster or "")
        return self.map.members(self._key(cluster)) if known is None else known

    def merges(self, siblings: list[Entry]) -> Tree:
        """Merge siblings by average linkage, on the shares of their links that go to each other."""
        shares = self._link_shares([self.members(entry.id) for entry in siblings])
        first, second = np.nonzero(np.triu(shares + shares.T, 1))
        similarities = (shares + shares.T)[first, second] / 2
        edges = Edges(first.astype(np.int32), second.astype(np.int32), similarities)
        linkage, leaves = LINKAGES["average"], np.arange(len(siblings))
        pairs, criteria = merge_linked(edges, np.ones_like(leaves), linkage, HUB_DEGREE)
        return join_forest(pairs, scipy_heights(linkage, criteria), leaves, linkage.unrelated)

    def term_leaves(self, cluster: str) -> Array:
        return NO_TERM_LEAVES.terms

    def _along(self, root: int, *below: int) -> list[Entry]:
        path = [Entry(self.map.id(root), HIDDEN_TOPICS if root == HIDDEN else WHOLE)]
        for wanted in map(self.map.id, below):
            path += [child for child in self.children(path) if child.id == wanted]
        return path

    def _key(self, cluster: str | None) -> int:
        if cluster is None and not self.map.has(ROOT):
            raise InputError("Every document is in a hidden topic; `edits` lists what to undo.")
        return ROOT if cluster is None else self.map.key(cluster)

    def _labels(self, members: dict[int, Array], known: list[int]) -> dict[int, Label]:
        labels = {key: label for key in members if (label := self._stored_label(key))}
        if unnamed := [key for key in members if key not in labels]:
            known = known + [term for label in labels.values() for term in label.term_numbers]
            siblings = [key for key in members if key != OTHER]
            no_leaves = [NO_TERM_LEAVES.terms] * len(siblings)
            made = self.labeller.clusters([members[key] for key in siblings], no_leaves, known)
            labels |= {key: label for key, label in zip(siblings, made) if key in unnamed}
        given = self.map.given_names
        return {key: own._replace(text=given.get(key, own.text)) for key, own in labels.items()}

    def _stored_label(self, key: int) -> Label | None:
        if key == OTHER:
            return OTHERS
        name, *terms = self.map.stored_name(key)
        if not name or any(map(self.labeller.is_stopped, [name, *terms])):
            return None
        index = self.labeller.index
        numbers = index.find_terms(index.analyzer.terms(name))
        return Label(name, terms, numbers[numbers >= 0].tolist())

    def _link_shares(self, siblings: list[Array]) -> Array:
        """Estimate the share of each sibling's links that goes to each."""
        assert self.graph
        holders, k = np.full(len(self.labeller.index), len(siblings)), len(siblings)
        for number, members in enumerate(siblings):
            holders[members] = number
        shares = np.zeros((k, k + 1))
        for row, members in zip(shares, siblings):
            sample = members[:: 1 + len(members) // SAMPLED_MEMBERS]
            _, others, cosines = self.graph.chosen.entries(sample)
            row += np.bincount(holders[others], cosines.clip(0), k + 1)
        shares /= shares.sum(axis=1, keepdims=True).clip(1e-9)
        return shares[:, :k]


def top_entries(outline: MapOutline) -> list[list[Entry]]:
    """List the path to each topic of the top two levels, which are those whose names are stored."""
    root = outline.path(None)
    tops = [[*root, top] for top in outline.children(root) if not top.is_rest]
    below = distribute(outline.children, tops)
    return tops + [[*path, child] for path, children in zip(tops, below) for child in children]


def id_by_name(outline: MapOutline, name: str) -> str:
    """Find the topic of the top two levels that has a name. The higher level comes first."""
    root = outline.path(None)
    tops = outline.children(root)
    lower = (child for top in tops for child in outline.children([*root, top]))
    for level in (tops, lower):
        ids = [entry.id for entry in level if entry.label.text.casefold() == name.casefold()]
        if len(ids) > 1:
            raise InputError(f"Several topics are called {name!r}; give one of {', '.join(ids)}.")
        if ids:
            return ids[0]
    longer = [top.label.text for top in tops if name.casefold() in top.label.text.casefold()]
    advice = f"did you mean {longer[0]!r}?" if len(longer) == 1 else "`overview` lists them."
    raise NotFoundError(f"No topic has the id or the name {name!r:.80}; {advice}")


def with_labels(topic_map: TopicMap, labels: dict[str, Label]) -> TopicMap:
    """Store labels for some topics of the top two levels, by their ids."""
    names = topic_map.arrays.names.tolist()
    for key in np.unique(topic_map.levels[1:3]).tolist():
        if label := labels.get(topic_map.id(key)):
            names[key] = "\n".join([label.text, *label.terms])
    return replace(topic_map, arrays=topic_map.arrays._replace(names=Strings.of(names)))


def named(topic_map: TopicMap, labeller: Labeller) -> TopicMap:
    """Give a stored name to each topic of the top two levels that lacks one."""
    names = topic_map.arrays.names
    if all(names[key] for key in np.unique(topic_map.levels[1:3]).tolist() if key != OTHER):
        return topic_map
    paths = top_entries(MapOutline(topic_map, labeller))
    return with_labels(topic_map, {path[-1].id: path[-1].label for path in paths})
