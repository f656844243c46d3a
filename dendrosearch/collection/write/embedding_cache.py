"""The embeddings that need not be made again: the collection's own, and an unfinished build's."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import Segment
from dendrosearch.indexer.semantic.embeddings import Codes
from dendrosearch.indexer.semantic.model import Semantics

NO_KEY = 0  # for a document that brought its own vector, or has the mean of its passages'


def keys_of(segment: Segment, semantics: Semantics) -> Array:
    """Digest the model with each row's title and text, and then with each passage."""
    seed = xxh3_64_intdigest(repr((list(semantics.probe), semantics.usage)).encode())
    starts = segment.passages.offsets.tolist()
    utf8 = memoryview(segment.passages.between(0, starts[-1]))
    spans: Iterable[tuple[int, int, int]] = zip(starts[::2], starts[1::2], starts[2::2])
    spans = chain(spans, ((start, start, end) for start, end in segment.inner.bytes.tolist()))
    digests = (xxh3_64_intdigest(utf8[start:end], seed ^ mid - start) for start, mid, end in spans)
    needs_model = np.diff(segment.vectors.offsets) == 0
    keys: Array = np.fromiter(digests, np.uint64) * np.append(
        needs_model, needs_model[segment.inner.rows]
    )
    keys[segment.inner.rows] = NO_KEY
    return keys


def append_to_journal(journal: Path, keys: Array, codes: Codes) -> None:
    """Append embeddings to the journal, which outlives a build that is killed."""
    entries = np.zeros(len(keys), _entry(codes.numbers.shape[1]))
    entries["key"], entries["numbers"], entries["scale"] = keys, *codes
    entries = entries[keys != NO_KEY]
    entries["check"] = _checks(entries)
    if len(entries):
        with journal.open("ab", buffering=0) as file:  # in one write, since others append too
            file.write(entries.tobytes())


class KnownVectors:
    def __init__(self, journal: Path, dimensions: int, earlier: Index | None) -> None:
        self._lists = [_read(journal, dimensions)]
        if earlier and (old := earlier.embeddings) and old.semantics.model:
            own = (keys_of(part.segment, old.semantics) for part in earlier.parts)
            self._lists += zip(own, old.codes) if old.dimensions == dimensions else ()
        keys = np.concatenate([keys for keys, _ in self._lists])
        self._order = np.argsort(keys)
        self._keys = np.append(keys[self._order], np.uint64(NO_KEY))

    @property
    def codes(self) -> list[Codes]:
        return [codes for _, codes in self._lists]

    def rows_of(self, keys: Array) -> Array:
        """Each key's row among the `codes` end to end, or -1."""
        slots = np.searchsorted(self._keys[:-1], keys)
        is_known = (self._keys[slots] == keys) & (keys != NO_KEY)
        return np.where(is_known, np.append(self._order, -1)[slots], -1)


def _read(journal: Path, dimensions: int) -> tuple[Array, Codes]:
    entries = np.empty(0, _entry(dimensions))
    with suppress(FileNotFoundError):
        entries = np.fromfile(journal, entries.dtype, journal.stat().st_size // entries.itemsize)
        os.truncate(journal, entries.nbytes)  # a kill may have left half an entry
    entries = entries[entries["check"] == _checks(entries)]
    return entries["key"], Codes(entries["numbers"], entries["scale"])


def _entry(dimensions: int) -> np.dtype[np.void]:
    numbers = "numbers", "i1", (dimensions,)
    return np.dtype([("check", "<u8"), ("key", "<u8"), ("scale", "<f4"), numbers])


def _checks(entries: Iterable[np.void]) -> Array:
    return np.fromiter((xxh3_64_intdigest(entry.tobytes()[8:]) for entry in entries), np.uint64)
