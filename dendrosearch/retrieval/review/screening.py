"""The state of a review on one snapshot: what is marked, what comes next, and how far it is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dendrosearch.base.arrays import Array, Lookup
from dendrosearch.base.selecting import best_first
from dendrosearch.indexer.fields import ADDED
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.review.log import RELEVANT, SKIPPED, Entry
from dendrosearch.retrieval.review.stopping import Tally
from dendrosearch.topics.edits.anchors import Finder


@dataclass(frozen=True)
class Screening:
    """Copies are screened once, so one of them stands for all here."""

    index: Index
    documents: Array  # that have a mark, in the order of their latest ones
    entries: list[Entry]  # beside those
    lost: int  # the marked documents that have left the collection
    latest: int  # the marks of the latest step

    @classmethod
    def of(cls, finder: Finder, entries: list[Entry]) -> Self:
        found = finder.locate_each([entry.document for entry in entries])
        lost = {entries[at].document for at in np.flatnonzero(found < 0)}
        present = np.flatnonzero(found >= 0)[::-1]
        originals = finder.index.originals
        latest = np.sort(present[Lookup.of(originals[found[present]]).firsts])
        kept = [entries[at] for at in latest.tolist()]
        return cls(
            finder.index,
            originals[found[latest]],
            kept,
            len(lost),
            sum(own.step == entries[-1].step for own in entries),
        )

    @cached_property
    def verdicts(self) -> Array:
        return np.array([entry.verdict for entry in self.entries], np.int8)

    @cached_property
    def read(self) -> Array:
        """The documents that are marked as relevant or not."""
        return self.documents.compress(self.verdicts != SKIPPED)

    @cached_property
    def is_relevant(self) -> Array:
        """Beside `read`."""
        is_relevant: Array = self.verdicts[self.verdicts != SKIPPED] == RELEVANT
        return is_relevant

    @property
    def was_screened(self) -> Array:
        """Beside `read`: whether the review offered it."""
        return np.array([own.is_screened for own in self.entries if own.verdict != SKIPPED], bool)

    @property
    def skipped(self) -> Array:
        return self.documents.compress(self.verdicts == SKIPPED)

    @cached_property
    def is_unread(self) -> Array:
        """A mask of the documents, with those that were skipped."""
        is_unread: Array = self.index.originals == np.arange(len(self.index))
        is_unread[self.read] = False
        return is_unread

    def likeliest(self, scores: Array, count: int, skipped_first: bool) -> Array:
        """Rank the unread documents."""
        is_offered = self.is_unread.copy()
        is_offered[self.skipped] = False
        fresh = best_first(with_lots(scores, self.index.catalog.fingerprints) * is_offered, count)
        return np.concatenate([fresh, self.skipped][:: -1 if skipped_first else 1])[:count]

    def with_copies(self) -> tuple[Array, Array]:
        """List the read documents and their copies in order, and whether each is relevant."""
        turns = np.full(len(self.index), -1)
        turns[self.read] = np.arange(len(self.read))
        turns = turns[self.index.originals]
        documents = np.flatnonzero(turns >= 0)
        documents = documents[np.argsort(turns[documents], kind="stable")]
        return documents, self.is_relevant[turns[documents]]

    @cached_property
    def tally(self) -> Tally:
        is_fair = self._is_since_additions & self.was_screened
        found, unread = int(self.is_relevant.sum()), int(np.count_nonzero(self.is_unread))
        return Tally(self.is_relevant[is_fair], found, unread)

    @property
    def has_restarted(self) -> bool:
        """Whether unread documents came after some marks, which then do not count for stopping."""
        return bool((self.was_screened & ~self._is_since_additions).any())

    @cached_property
    def _is_since_additions(self) -> Array:
        """Beside `read`. A mark is a sample of the unread only if each could have been drawn."""
        moments = np.where(self.is_unread, self.index.fields[ADDED].moments, 0)
        newest = self.index.added(int(moments.argmax()))
        return np.array(
            [own.made >= newest for own in self.entries if own.verdict != SKIPPED], bool
        )


def with_lots(scores: Array, fingerprints: Array) -> Array:
    """Give the documents that nothing speaks for tiny scores, which put them in a random order."""
    lots = (1 + (fingerprints >> 40)).astype(np.float32) * np.float32(1e-30)
    positive: Array = np.maximum(scores, lots, dtype=np.float32)
    return positive
