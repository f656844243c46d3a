"""Choosing which documents of a ranking are listed, and in what order."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.selecting import best_first
from dendrosearch.indexer.index import Index

USUAL_DEPTH = 256  # found once, for the page, the groups and the best cluster


class Counts(NamedTuple):
    total: int  # the documents that match
    copies: int  # those of them for which an identical hit stands
    related: int  # the hits that are listed without matching


@dataclass(frozen=True)
class Listing:
    """The matches and the related hits. Of identical ones, the best stands for the others."""

    index: Index
    scores: Array  # 0 for a document that is no hit
    is_match: Array

    def within(self, mask: Array) -> Self:
        return type(self)(self.index, self.scores * mask, self.is_match & mask)

    def top(self, count: int) -> Array:
        return self._usual_top[:count] if count <= USUAL_DEPTH else best_first(self._folded, count)

    def copies_of(self, documents: Array) -> Array:
        """Count the other hits that each document stands for."""
        if len(self._hidden) == 0:
            return np.zeros(len(documents), np.int64)
        fingerprints = self.index.catalog.fingerprints
        hidden, own = fingerprints[self._hidden], fingerprints[documents]
        counts: Array = np.searchsorted(hidden, own, "right") - np.searchsorted(hidden, own)
        return counts

    def with_copies(self, documents: Array) -> Array:
        """A mask of some documents and of all that are identical to one."""
        fingerprints = self.index.catalog.fingerprints
        return np.isin(fingerprints, fingerprints[documents])

    def stand_ins(self, documents: Array) -> Array:
        """The hit that is listed for each document, or -1 if none is."""
        fingerprints = self.index.catalog.fingerprints
        listed = np.flatnonzero(self.with_copies(documents))
        listed = listed[self._folded[listed] > 0]
        by_words = dict(zip(fingerprints[listed].tolist(), listed.tolist()))
        return np.array([by_words.get(key, -1) for key in fingerprints[documents].tolist()], int)

    @cached_property
    def counts(self) -> Counts:
        total, copies = map(np.count_nonzero, (self.is_match, self.is_match[self._hidden]))
        listed = np.count_nonzero(self._folded > 0)
        return Counts(int(total), int(copies), int(listed - (total - copies)))

    @cached_property
    def _usual_top(self) -> Array:
        return best_first(self._folded, USUAL_DEPTH)

    @cached_property
    def _hidden(self) -> Array:
        """The hits that another stands for, sorted by their fingerprints."""
        repeated = self.index.repeated
        hits = repeated[self.scores[repeated] > 0]
        if len(hits) < 2:
            return hits[:0]
        fingerprints = self.index.catalog.fingerprints[hits]
        ordered = hits[np.lexsort((-self.scores[hits], ~self.is_match[hits], fingerprints))]
        hidden: Array = ordered[1:][fingerprints[1:] == fingerprints[:-1]]
        return hidden

    @cached_property
    def _folded(self) -> Array:
        scores = self.scores.copy() if len(self._hidden) else self.scores
        scores[self._hidden] = 0
        return scores
