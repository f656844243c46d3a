"""Pointing at documents and topics in ways that outlast a change or a rebuild."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from dendrosearch.base.arrays import Array, Lookup
from dendrosearch.data.documents import is_row_id
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import NO_WORDS
from dendrosearch.topics.map.stored import OTHER, ROOT, TopicMap

SAMPLE_SIZE = 256
LEAST_FIT = 0.6  # the F1 at which a topic of another map is taken for the one that was meant
_TELLING_BYTES = 30  # a shorter title or text is too often another's as well


class Anchor(NamedTuple):
    """A topic as it was when it was edited."""

    id: str
    name: str
    size: int
    total: int  # the collection's size
    sample: str  # of its documents, from `Finder.describe`


@dataclass(frozen=True)
class Finder:
    """Describes a snapshot's documents and topics, and finds those that another one described.

    A document goes by hashes of its id and of its words, so nothing of it can be read later.
    """

    index: Index

    def describe(self, documents: Array) -> str:
        return b64encode(self._hashes(documents).tobytes()).decode()

    def describe_each(self, documents: Array) -> list[str]:
        """Also hash the title and the text apart, by which a row is known after a correction."""
        hashes = np.column_stack([self._hashes(documents).T, self._halves(documents)])
        return [own.tobytes().hex() for own in hashes]

    def documents(self, described: str) -> Array:
        """Find those of some documents that are still here."""
        found = self._located(*np.frombuffer(b64decode(described), "<u8").reshape(2, -1))
        return found[found >= 0]

    def locate_each(self, described: list[str]) -> Array:
        """Find each document, or give -1 for one that has gone."""
        hashes = np.frombuffer(bytes.fromhex("".join(described)), "<u8").reshape(-1, 4)
        found, by_id = self._located(*hashes.T[:2]), self._by_id.find(hashes[:, 0])
        changed = np.flatnonzero((found < 0) & (by_id >= 0))
        halves = self._halves(by_id[changed])
        corrected = changed[((halves == hashes[changed, 2:]) & (halves != 0)).any(axis=1)]
        found[corrected] = by_id[corrected]
        return found

    def _halves(self, documents: Array) -> Array:
        rows = self.index.locate_each(documents)
        texts = (
            part.segment.passages.encoded_at(2 * row + at) for part, row in rows for at in (0, 1)
        )
        hashes = [xxh3_64_intdigest(text) * (len(text) >= _TELLING_BYTES) for text in texts]
        return np.array(hashes, "<u8").reshape(-1, 2)

    def _hashes(self, documents: Array) -> Array:
        catalog = self.index.catalog
        ids = [xxh3_64_intdigest(catalog.ids.encoded_at(at)) for at in documents.tolist()]
        return np.array([np.array(ids, np.uint64), catalog.fingerprints[documents]], "<u8")

    def _located(self, ids: Array, words: Array) -> Array:
        """Find documents by their ids, or else by their words."""
        found, catalog = self._by_id.find(ids), self.index.catalog
        for at in np.flatnonzero((found >= 0) & (catalog.fingerprints[found] != words)):
            if is_row_id(catalog.ids[found[at]]):
                found[at] = -1
        if (found < 0).any():
            found = np.where((found < 0) & (words != NO_WORDS), self._by_words.find(words), found)
        return found

    def anchor(self, topic_map: TopicMap, key: int, name: str) -> Anchor:
        members = topic_map.members(key)
        sample = np.random.default_rng(0).permutation(members)[:SAMPLE_SIZE]
        return Anchor(topic_map.id(key), name, len(members), len(self.index), self.describe(sample))

    def topic(self, topic_map: TopicMap, anchor: Anchor) -> int | None:
        """Find the topic that still has an anchor's id, or else the one that has its documents."""
        build, _, suffix = anchor.id.partition("-")
        is_stored = suffix.isdigit() and int(suffix) != OTHER
        key = topic_map.key_of(suffix) if build == topic_map.build or not is_stored else None
        if key is not None and topic_map.has(key):
            return key
        return self._best_fit(topic_map, anchor) if is_stored else None

    def _best_fit(self, topic_map: TopicMap, anchor: Anchor) -> int | None:
        found, best, best_fit = self.documents(anchor.sample), None, LEAST_FIT
        growth = max(1, len(self.index) / anchor.total)  # which must not count against a topic
        for level in topic_map.levels[1:, found] if len(found) else ():
            counts = np.bincount(level)
            key = int(counts.argmax())
            shared = anchor.size * counts[key] / min(anchor.size, SAMPLE_SIZE)
            precision = min(1, growth * shared / len(topic_map.members(key)))
            fit = 2 / (1 / precision + len(found) / counts[key])
            if fit > best_fit and key not in (ROOT, OTHER):
                best, best_fit = key, fit
        return best

    @cached_property
    def _by_id(self) -> Lookup:
        hashes = map(xxh3_64_intdigest, self.index.catalog.ids.encoded())
        return Lookup.of(np.fromiter(hashes, np.uint64, len(self.index)))

    @cached_property
    def _by_words(self) -> Lookup:
        return Lookup.of(self.index.catalog.fingerprints)


def count_of(described: str) -> int:
    return len(b64decode(described)) // 16
