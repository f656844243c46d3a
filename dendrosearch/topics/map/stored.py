"""The topic map as it is stored: each document's topic at each level, and the topics' names."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.errors import NotFoundError, OutdatedError
from dendrosearch.indexer.index import Index

ROOT, OTHER = 0, 1  # the keys of the whole collection, and of the documents that are like no other
HIDDEN = -2  # the key of a second root, under which the user hides topics
UNKNOWN = -1
MAP_PREFIX = "t"  # of a topic's id; no tree's digest starts with it


class MapArrays(NamedTuple):
    levels: Array  # a row of keys for each level, from the root's; an undivided topic's repeats
    names: Strings  # for each key ever given: a name and terms on separate lines, or nothing
    is_placed: Array  # of each document: it came after the map was built, and shaped no topic


@dataclass(frozen=True)
class TopicMap:
    """A hierarchy of topics. A topic's key is never given to another."""

    build: str  # a digest of the first version, so that an id never opens another map's topic
    arrays: MapArrays
    # These two come from the user's edits, and are not stored with the map.
    given_names: Mapping[int, str] = field(default_factory=dict)
    suffixes: Mapping[int, str] = field(default_factory=lambda: {HIDDEN: "hidden"})  # of ids

    @property
    def levels(self) -> Array:
        return self.arrays.levels

    def id(self, key: int) -> str:
        return f"{self.build}-{self.suffixes.get(key, key)}"

    def key(self, topic_id: str) -> int:
        build, _, suffix = topic_id.partition("-")
        if is_cluster_id(topic_id) and build != self.build:
            raise OutdatedError(f"The topic {topic_id!r:.80} belongs to another map.")
        key = self.key_of(suffix)
        if key is None and not re.fullmatch(r"e\d+[a-z]?", suffix):
            raise NotFoundError(f"There is no topic {topic_id!r:.80}.")
        if key is None or not self.has(key):
            raise OutdatedError(
                f"The topic {topic_id!r:.80} is no longer in the map: its documents were removed, "
                "or an edit or a rebuild gave them to other topics."
            )
        return key

    def key_of(self, suffix: str) -> int | None:
        """Find the key that the end of an id stands for."""
        if suffix.isascii() and suffix.isdigit() and len(suffix) < 10:
            return int(suffix) if int(suffix) < len(self.arrays.names) else None
        return next((key for key, own in self.suffixes.items() if own == suffix), None)

    def has(self, key: int) -> bool:
        return any((row == key).any() for row in self.levels)

    def stored_name(self, key: int) -> list[str]:
        """Give a topic's stored name and then its terms, or an empty name."""
        return (self.arrays.names[key] if key < len(self.arrays.names) else "").split("\n")

    def members(self, key: int) -> Array:
        return self._found(key)[1]

    def lineage(self, key: int) -> list[int]:
        """List the keys from the root down to a topic."""
        depth, members = self._found(key)
        keys: list[int] = self.levels[: depth + 1, members[0]].tolist()
        return keys

    def lowest_holder(self, document: int) -> int:
        return int(self.levels[-1, document])

    def children(self, key: int) -> dict[int, Array]:
        """Give the members of each child by its key: the largest first, and any Other last."""
        depth, members = self._found(key)
        return self.parts_of(members, depth)

    def parts_of(self, members: Array, depth: int) -> dict[int, Array]:
        """Do the same for a topic that has been found, which spares a pass over every document."""
        key = int(self.levels[depth, members[0]])
        below = self.levels[min(depth + 1, len(self.levels) - 1), members]
        groups = grouped(members, below)
        order = sorted(
            groups.keys() - {key}, key=lambda own: (own == OTHER, -len(groups[own]), own)
        )
        return {child: groups[child] for child in order}

    def with_name(self, key: int, name: str) -> Self:
        return replace(self, given_names={**self.given_names, key: name}) if name else self

    def with_new_key(self, suffix: str) -> tuple[Self, int]:
        key = len(self.arrays.names) + len(self.suffixes)
        return replace(self, suffixes={**self.suffixes, key: suffix}), key

    def with_parents(self, key: int, above: list[int]) -> Self:
        """Move a topic and all that is below it, to the end of a path from a root."""
        depth, members = self._found(key)
        below = self.levels[depth:, members]
        levels = padded(self.levels, max(len(self.levels), len(above) + len(below)))
        levels[: len(above), members] = np.c_[above]
        levels[len(above) :, members] = padded(below, len(levels) - len(above))
        return self.with_levels(levels)

    def with_levels(self, levels: Array) -> Self:
        while len(levels) > 2 and np.array_equal(levels[-1], levels[-2]):
            levels = levels[:-1]
        return replace(self, arrays=self.arrays._replace(levels=levels))

    def _found(self, key: int) -> tuple[int, Array]:
        """Find a topic's depth and its members."""
        rows = (np.flatnonzero(row == key) for row in self.levels)
        return next((depth, members) for depth, members in enumerate(rows) if len(members))


def flat_map(build: str, size: int, documents: Array, parts: Array) -> TopicMap:
    """Make a map of one level, from the parts of some of the documents."""
    levels = np.full((2, size), [[HIDDEN], [OTHER]], np.int32)
    levels[0, documents], levels[1, documents] = ROOT, OTHER + 1 + parts
    names = Strings.of([""] * (levels.max() + 1))
    return TopicMap(build, MapArrays(levels, names, np.zeros(size, np.bool_)))


def is_cluster_id(text: str) -> bool:
    """Whether a text has the form of the id of a map's topic or of a tree's cluster."""
    return bool(re.fullmatch(r"(t|k\d+_|[0-9a-f])[0-9a-f]{7}-[\w.]+", text))


def padded(levels: Array, height: int) -> Array:
    """Copy some levels, and repeat the last of them up to a height."""
    copy: Array = levels[np.arange(height).clip(max=len(levels) - 1)]
    return copy


def digest_of(index: Index, *more: Array) -> str:
    """Make a short digest of an index's documents, and of any further arrays."""
    catalog, digest = index.catalog, hashlib.blake2b(digest_size=4)
    for array in (catalog.ids.utf8, catalog.ids.offsets, index.copy_keys, *more):
        digest.update(array.tobytes())
    return digest.hexdigest()[:7]


def grouped(items: Array, labels: Array) -> dict[int, Array]:
    """Group items by their labels, keeping their order."""
    order = np.argsort(labels, kind="stable")
    distinct, firsts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(items[order], firsts[1:])))
