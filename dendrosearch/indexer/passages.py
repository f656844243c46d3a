"""The passages of all of a snapshot's segments, in one numbering."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.data.passages.cutting import Kind
from dendrosearch.indexer.catalog import DELETED, Catalog, Part, bm25_idf


class Passages:
    """A document's own passages are a range. A short one has none, and counts as one itself."""

    def __init__(self, parts: Sequence[Part], catalog: Catalog) -> None:
        self._parts, self._catalog = parts, catalog
        self.starts: list[int] = offsets_of([len(p.segment.inner.rows) for p in parts]).tolist()

    def __len__(self) -> int:
        return self.starts[-1]

    def by_part(self) -> Iterator[tuple[Part, slice]]:
        spans = map(slice, self.starts, self.starts[1:])
        return ((part, span) for part, span in zip(self._parts, spans) if span.start < span.stop)

    def first_of(self, part: Part) -> int:
        return next(start for own, start in zip(self._parts, self.starts) if own is part)

    def locate(self, passage: int) -> tuple[Part, int]:
        at = bisect_right(self.starts, passage) - 1
        return self._parts[at], passage - self.starts[at]

    @cached_property
    def kinds(self) -> Array:
        return np.concatenate([part.segment.inner.kinds for part in self._parts])

    @cached_property
    def ranges(self) -> Array:
        """The start and the end of each document's passages."""
        ranges = np.zeros((len(self._catalog.ids) + 1, 2), np.int64)  # the last takes DELETED
        ranges[self._owners] = np.column_stack([self._firsts, [*self._firsts[1:], len(self)]])
        return ranges[:-1]

    @cached_property
    def is_long(self) -> Array:
        is_long: Array = self.ranges[:, 1] > 0
        return is_long

    def best(self, scores: Array) -> Array:
        """Give each document the highest of its passages' scores, or 0."""
        best = np.zeros(len(self._catalog.ids) + 1, np.float32)
        best[self._owners] = np.maximum.reduceat(scores, self._firsts)
        return best[:-1]

    def best_tokens(self, documents: Array, scores: Array) -> tuple[Array, Array]:
        """Find which of some documents have a passage that scores, and the best one's tokens."""
        ranges, slots, tokens = self.ranges[documents].tolist(), [], []
        for slot, (start, end) in enumerate(ranges):
            if start < end and scores[best := start + int(scores[start:end].argmax())]:
                part, local = self.locate(best)
                slots.append(slot)
                tokens.append(part.segment.inner.tokens[local])
        return np.array(slots, np.int64), np.array(tokens, np.int64).reshape(-1, 2)

    @cached_property
    def idf(self) -> Array:
        """BM25's, over passages. Nearly every word is somewhere in each of a few books."""
        frequencies = self._catalog.frequencies.copy()
        for part, _ in self.by_part():
            frequencies[part.terms] += part.segment.inner.excess
        return bm25_idf(frequencies, len(self._catalog.ids) + len(self) - len(self._firsts))

    @cached_property
    def mean_length(self) -> float:
        lengths = np.concatenate([part.segment.inner.lengths for part in self._parts])
        both = np.append(lengths[self.kinds != Kind.HEADER], self._catalog.lengths[~self.is_long])
        return max(float(both.sum()), 1) / max(len(both), 1)

    @cached_property
    def _firsts(self) -> Array:
        firsts = (
            span.start + np.flatnonzero(np.diff(part.segment.inner.rows, prepend=DELETED))
            for part, span in self.by_part()
        )
        return np.concatenate(list(firsts))

    @cached_property
    def _owners(self) -> Array:
        """The document of each of the `_firsts`."""
        owners = [part.documents[part.segment.inner.rows] for part in self._parts]
        return np.concatenate(owners).take(self._firsts)
