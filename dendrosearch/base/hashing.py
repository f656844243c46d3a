"""Hashing in kernels, where Numba's own dictionary is several times as slow."""

import zlib
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.kernels import kernel

_CRC_TABLE = np.array([zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)])


@kernel
def mix(digest: Any, value: Any) -> np.uint64:
    """Add one integer to the 64-bit hash of a sequence."""
    product = (np.uint64(digest) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return product ^ product >> np.uint64(29)


def crc32_of_each(strings: Strings, prefix: bytes = b"") -> Array:
    """Give what `zlib.crc32` does for each string, with a prefix before it."""
    return _crc32(*strings.read_only(), zlib.crc32(prefix))


@kernel
def _crc32(utf8: Array, offsets: Array, start: int) -> Array:
    checksums = np.empty(len(offsets) - 1, np.uint32)
    for i in range(len(checksums)):
        state = start ^ 0xFFFFFFFF
        for at in range(offsets[i], offsets[i + 1]):
            state = _CRC_TABLE[(state ^ utf8[at]) & 0xFF] ^ state >> 8
        checksums[i] = state ^ 0xFFFFFFFF
    return checksums


@kernel
def new_numbering(room: int) -> Array:
    """Make an open hash table that numbers `room` 64-bit keys. A row is (key, number + 1)."""
    size = 4
    while size <= 2 * room:
        size *= 2
    return np.zeros((size, 2), np.uint64)


@kernel
def number_of(table: Array, key: np.uint64, next_number: int) -> int:
    """Look up the number of a key. A new key gets `next_number`."""
    mask = np.uint64(len(table) - 1)
    slot = mix(key, 0) >> np.uint64(24) & mask
    while table[slot, 1] and table[slot, 0] != key:
        slot = slot + np.uint64(1) & mask
    if not table[slot, 1]:
        table[slot, 0], table[slot, 1] = key, next_number + 1
    return int(np.int64(table[slot, 1]) - 1)


@kernel
def with_room(table: Array, count: int) -> Array:
    """Return the table, which holds `count` keys, or a larger copy if it is getting full."""
    if 2 * count < len(table):
        return table
    larger = new_numbering(2 * count)
    for slot in range(len(table)):
        if table[slot, 1]:
            number_of(larger, table[slot, 0], int(np.int64(table[slot, 1])) - 1)
    return larger
