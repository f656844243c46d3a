"""The topic map as it is stored: each document's topic at each level, and the topics' names."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.errors import NotFoundError, OutdatedError
from dendrosearch.indexer.index import Index

ROOT, OTHER = 0, 1  # the keys of the whole collection, and of the documents that are like no other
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

    @property
    def levels(self) -> Array:
        return self.arrays.levels

    def id(self, key: int) -> str:
        return f"{self.build}-{key}"

    def key(self, topic_id: str) -> int:
        build, _, key = topic_id.partition("-")
        is_number = key.isascii() and key.isdigit() and len(key) < 10
        if is_number and build != self.build:
            raise OutdatedError(f"The topic {topic_id!r:.80} belongs to another map.")
        if not is_number or int(key) >= len(self.arrays.names):
            raise NotFoundError(f"There is no topic {topic_id!r:.80}.")
        if not (self.levels == int(key)).any():
            raise OutdatedError(
                f"The topic {topic_id!r} is no longer in the map: its documents were removed, or "
                "went to other topics when the map was rebuilt."
            )
        return int(key)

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
        below = self.levels[min(depth + 1, len(self.levels) - 1), members]
        groups = grouped(members, below)
        order = sorted(
            groups.keys() - {key}, key=lambda own: (own == OTHER, -len(groups[own]), own)
        )
        return {child: groups[child] for child in order}

    def _found(self, key: int) -> tuple[int, Array]:
        """Find a topic's depth and its members."""
        rows = (np.flatnonzero(row == key) for row in self.levels)
        return next((depth, members) for depth, members in enumerate(rows) if len(members))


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
