"""Whoosh's terms file: sorted records, hash tables that point to them, and their positions."""

import pickle
import struct
from typing import BinaryIO

import numpy as np

from dendrosearch.base.arrays import Array, Strings, offsets_of
from dendrosearch.base.hashing import crc32_of_each
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.postings import Postings

_HEADER = struct.pack("!4sBii", b"HSH3", 1, 0, 0)  # 1 selects CRC-32 as the hash
_BUCKETS = 256
_HEAD = np.dtype(
    [("key", ">i4"), ("info", ">i4"), ("field", ">u2")]
)  # two sizes, and a key's start
_TERM_INFO = np.dtype([
    ("is_inlined", "u1"), ("weight", ">f4"), ("documents", ">u4"), ("min_length", "u1"),
    ("max_length", "u1"), ("max_weight", ">f4"), ("first", ">u4"), ("last", ">u4"),
    ("offset", ">i8"), ("size", ">i4"),
])  # fmt: skip


class TermTable:
    """A writer of the terms file, which first collects each field's terms in order."""

    def __init__(self) -> None:
        self._field_numbers: dict[str, int] = {}
        self._records: list[Array] = []
        self._sizes: list[Array] = [np.zeros(0, np.int64)]
        self._hashes: list[Array] = [np.zeros(0, np.int64)]

    def add_field(
        self, name: str, terms: Strings, postings: Postings, length_bytes: Array, extents: Array
    ) -> None:
        """Add a field, whose term t has the bytes `extents[t]:extents[t + 1]` of the postings."""
        offsets, documents, counts = postings.counts
        used = np.flatnonzero(is_used := np.diff(offsets) > 0)
        if len(used) == 0:
            return
        starts, ends, lengths = offsets[used], offsets[used + 1], length_bytes[documents]
        info = np.zeros(len(used), _TERM_INFO)
        info["weight"] = np.add.reduceat(counts, starts, dtype=np.int32)
        info["max_weight"] = np.maximum.reduceat(counts, starts)
        info["min_length"] = np.minimum.reduceat(lengths, starts)
        info["max_length"] = np.maximum.reduceat(lengths, starts)
        info["documents"] = ends - starts
        info["first"], info["last"] = documents[starts], documents[ends - 1]
        info["offset"], info["size"] = extents[used], extents[used + 1] - extents[used]

        keys = terms.where(is_used)
        number = self._field_numbers.setdefault(name, len(self._field_numbers))
        key_sizes, head = np.diff(keys.offsets), np.zeros(len(used), _HEAD)
        head["key"], head["info"], head["field"] = 2 + key_sizes, _TERM_INFO.itemsize, number
        self._records.append(_around(keys, head, info))
        self._sizes.append(_HEAD.itemsize + key_sizes + _TERM_INFO.itemsize)
        self._hashes.append(crc32_of_each(keys, prefix=number.to_bytes(2)))

    def write(self, file: BinaryIO) -> None:
        positions = len(_HEADER) + offsets_of(np.concatenate(self._sizes))
        hashes = np.concatenate(self._hashes)
        bucket_sizes = 2 * np.bincount(hashes % _BUCKETS, minlength=_BUCKETS)
        bucket_starts = offsets_of(bucket_sizes)

        slots = np.zeros(bucket_starts[-1], [("hash", ">u4"), ("position", ">i8")])
        taken = _slots(hashes, bucket_starts)
        slots["hash"][taken], slots["position"][taken] = hashes, positions[:-1]
        directory = np.zeros(_BUCKETS, [("position", ">i8"), ("slots", ">i4")])
        directory["position"] = positions[-1] + bucket_starts[:-1] * slots.itemsize
        directory["slots"] = bucket_sizes
        extras = {"fieldmap": self._field_numbers, "indextype": "I", "indexlen": len(hashes)}
        trailer = pickle.dumps(extras, 2) + positions[:-1].astype(">u4").tobytes()

        tables = [slots.tobytes(), directory.tobytes(), trailer, len(trailer).to_bytes(4)]
        file.writelines([_HEADER, *(own.data for own in self._records), *tables])


def _around(keys: Strings, before: Array, after: Array) -> Array:
    """Join each key's bytes with a record before it and one after it, end to end."""
    sizes = np.broadcast_arrays(before.itemsize, np.diff(keys.offsets), after.itemsize)
    is_key = np.tile([False, True, False], len(keys)).repeat(np.column_stack(sizes).ravel())
    joined = np.empty(len(is_key), np.uint8)
    joined[is_key] = keys.utf8
    joined[~is_key] = np.hstack([own[:, None].view(np.uint8) for own in (before, after)]).ravel()
    return joined


@kernel
def _slots(hashes: Array, bucket_starts: Array) -> Array:
    """Find each hash's slot: its low byte picks a bucket, which is then probed linearly."""
    slots = np.empty(len(hashes), np.int64)
    is_taken = np.zeros(bucket_starts[-1], np.bool_)
    for key, digest in enumerate(hashes):
        start = bucket_starts[digest % _BUCKETS]
        size = bucket_starts[digest % _BUCKETS + 1] - start
        probe = digest >> 8
        while is_taken[start + probe % size]:
            probe += 1
        slots[key] = start + probe % size
        is_taken[slots[key]] = True
    return slots
