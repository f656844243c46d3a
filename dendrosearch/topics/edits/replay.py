"""Making the map that people see, by applying their edits to the stored one in order."""

from dataclasses import dataclass, field, replace

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.errors import counted
from dendrosearch.topics.edits.anchors import Finder, count_of
from dendrosearch.topics.edits.log import Step
from dendrosearch.topics.map.placing import descend
from dendrosearch.topics.map.stored import HIDDEN, UNKNOWN, TopicMap


@dataclass(frozen=True)
class Edit:
    """One correction of the topic map."""

    id: int
    made: str  # when, in ISO form and UTC
    kind: str  # rename, merge, split, move or hide
    description: str
    topics: list[str]  # the ids of those that it made or changed; none if it fits no topic now


@dataclass
class Replay:
    map: TopicMap
    finder: Finder
    graph: Rows
    edits: list[Edit] = field(default_factory=list)
    _namers: dict[int, tuple[int, str]] = field(default_factory=dict)  # an edit and the id it meant

    def apply(self, step: Step) -> Edit:
        """Apply one more edit. One that no longer fits changes nothing, and stays on the list."""
        found = (self.finder.topic(self.map, anchor) for anchor in step.topics)
        keys = list(dict.fromkeys(key for key in found if key is not None))
        actions = {
            "rename": self._rename, "merge": self._merge, "split": self._split, "move": self._move,
            "hide": self._hide,
        }  # fmt: skip
        changed = actions[step.kind](step, keys) if keys else []
        self.edits.append(edit_of(step, list(map(self.map.id, changed))))
        return self.edits[-1]

    def _rename(self, step: Step, keys: list[int]) -> list[int]:
        [key], meant = keys, step.topics[0].id
        position, earlier = self._namers.get(key, (0, meant))
        if earlier != meant != self.map.id(key):  # two named topics have become one
            self.edits[position] = replace(self.edits[position], topics=[])
        self._namers[key] = len(self.edits), meant
        self.map = self.map.with_name(key, step.name)
        return keys

    def _merge(self, step: Step, keys: list[int]) -> list[int]:
        """Put the topics under a new one, which stands where the highest of them did."""
        lineages = list(map(self.map.lineage, keys))
        outer = [own[-1] for own in lineages if not set(own[:-1]) & set(keys)]
        if len(outer) == 1:  # the map has merged them itself, or has only one of them left
            is_whole = all(self.finder.topic(self.map, own) is not None for own in step.topics)
            self.map = self.map.with_name(outer[0], step.name) if is_whole else self.map
            return outer * is_whole
        self.map, merged = self.map.with_new_key(f"e{step.id}")
        above = [*min(lineages, key=len)[:-1], merged]
        for key in outer:
            self.map = self.map.with_parents(key, above)
        self.map = self.map.with_name(merged, step.name)
        return [merged]

    def _split(self, step: Step, keys: list[int]) -> list[int]:
        """Replace a topic by its parts. Each subtopic goes to the one that has most of it."""
        [key], levels = keys, self.map.levels.copy()
        depth, children = len(self.map.lineage(key)) - 1, self.map.children(key)
        parts = [
            own[levels[depth, own] == key] for own in map(self.finder.documents, step.documents)
        ]
        if sum(len(own) > 0 for own in parts) < 2:
            return []
        sides = np.array([levels[depth], np.where(levels[depth] == key, UNKNOWN, levels[depth])])
        for letter, documents in zip("abcdefghij", parts):
            self.map, sides[1, documents] = self.map.with_new_key(f"e{step.id}{letter}")
        descend(sides, self.graph)
        made = np.unique(sides[1, levels[depth] == key]).tolist()
        levels = np.where(levels == key, sides[1], levels)
        for members in children.values():
            strays = members[sides[1, members] != np.bincount(sides[1, members]).argmax()]
            levels[depth + 1 :, strays] = UNKNOWN
        return self._settle(levels, made)

    def _move(self, step: Step, keys: list[int]) -> list[int]:
        if not len(documents := self.finder.documents(step.documents[0])):
            return []
        levels, lineage = self.map.levels.copy(), self.map.lineage(keys[0])
        documents = documents[levels[len(lineage) - 1, documents] != keys[0]]
        levels[:, documents] = UNKNOWN
        levels[: len(lineage), documents] = np.c_[lineage]
        return self._settle(levels, keys)

    def _hide(self, step: Step, keys: list[int]) -> list[int]:
        self.map = self.map.with_parents(keys[0], [HIDDEN])
        return keys

    def _settle(self, levels: Array, changed: list[int]) -> list[int]:
        descend(levels, self.graph)
        self.map = self.map.with_levels(levels)
        return changed


def edit_of(step: Step, topics: list[str]) -> Edit:
    return Edit(step.id, step.made, step.kind, _described(step), topics)


def _described(step: Step) -> str:
    topics = " and ".join(f"“{anchor.name}”" for anchor in step.topics)
    match step.kind:
        case "rename":
            return f"Renamed {topics} to “{step.name}”"
        case "merge":
            return f"Merged {topics}" + f" as “{step.name}”" * bool(step.name)
        case "split":
            return f"Split {topics} in {len(step.documents)}"
        case "move":
            return f"Moved {counted(count_of(step.documents[0]), 'document')} to {topics}"
    return f"Hid {topics}"
