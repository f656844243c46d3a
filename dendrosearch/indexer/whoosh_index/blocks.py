"""Whoosh's postings file: for each term, blocks of up to 128 postings, each a pair of pickles."""

import pickle
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.postings import Postings
from dendrosearch.indexer.whoosh_index.deflate import HASH_BITS, deflate

BLOCK_SIZE = 128
_FEWEST_PACKED = 3  # a block of fewer postings is no smaller for being compressed

_MAGIC = int.from_bytes(b"W3Bl")
_MARK, _TUPLE, _TRIPLE, _NONE, _STOP = b"".join(
    [pickle.MARK, pickle.TUPLE, pickle.TUPLE3, pickle.NONE, pickle.STOP]
)
_INT8, _INT16, _INT32 = pickle.BININT1 + pickle.BININT2 + pickle.BININT
_SHORT_BYTES, _LONG_BYTES = pickle.SHORT_BINBYTES + pickle.BINBYTES

# Upper bounds on the bytes written, for sizing the buffer.
_PER_TERM, _PER_POSTING, _PER_POSITION = 48, 23, 5


@kernel
def encode_postings(
    postings: Postings, length_bytes: Array, with_positions: bool
) -> tuple[Array, Array]:
    """Encode every term's blocks. Return the bytes, and where each term's start."""
    offsets, documents, counts = postings.counts
    positions = postings.positions
    size = _PER_TERM * len(offsets) + _PER_POSTING * len(counts) + _PER_POSITION * len(positions)
    out, plain = np.empty(size + size // 8 + 8, np.uint8), np.empty(size + 8, np.uint8)
    latest = np.zeros(1 << HASH_BITS, np.int32)
    term_starts = np.zeros(len(offsets), np.int64)
    at = position = 0
    for term in range(len(offsets) - 1):
        term_end = offsets[term + 1]
        if offsets[term] < term_end:
            at = _big_endian(out, at, _MAGIC)
        for first in range(offsets[term], term_end, BLOCK_SIZE):
            block = slice(first, min(first + BLOCK_SIZE, term_end))
            body = at + 4
            is_packed = block.stop - first >= _FEWEST_PACKED
            at = _summary(out, body, documents[block], counts[block], length_bytes, is_packed)
            target, end = (plain, 0) if is_packed else (out, at)
            end = _tuple(target, end, documents[block], True)
            end = _tuple(target, end, counts[block], False)
            if with_positions:
                end, position = _position_lists(target, end, counts[block], positions, position)
            else:
                end = _byte(target, end, _NONE)
            end = _byte(target, _byte(target, end, _TRIPLE), _STOP)
            at = deflate(plain, end, out, at, latest) if is_packed else end
            # A negative length marks the term's last block.
            _big_endian(out, body - 4, body - at if block.stop == term_end else at - body)
        term_starts[term + 1] = at
    return out[:at], term_starts


@kernel
def _summary(
    out: Array, at: int, documents: Array, counts: Array, length_bytes: Array, is_packed: bool
) -> int:
    """Write what a matcher needs to skip the block unread."""
    shortest, longest, heaviest, compression = 255, 0, 0, np.int64(is_packed)
    for i in range(len(documents)):
        shortest = min(shortest, length_bytes[documents[i]])
        longest = max(longest, length_bytes[documents[i]])
        heaviest = max(heaviest, counts[i])
    at = _byte(out, at, _MARK)
    last = np.int64(documents[-1])
    for value in (len(documents), last, heaviest, compression, shortest, longest):
        at = _integer(out, at, value)
    return _byte(out, _byte(out, at, _TUPLE), _STOP)


@kernel
def _position_lists(
    out: Array, at: int, counts: Array, positions: Array, position: int
) -> tuple[int, int]:
    """Write a tuple of bytes for each posting: its count, then a pickle of its positions."""
    at = _byte(out, at, _MARK)
    for count in counts:
        is_short = _PER_POSITION * count + 7 < 256
        length_at = _byte(out, at, _SHORT_BYTES if is_short else _LONG_BYTES)
        length_size = 1 if is_short else 4
        at = _big_endian(out, length_at + length_size, count)
        at = _byte(out, _tuple(out, at, positions[position : position + count], True), _STOP)
        _little_endian(out, length_at, at - length_at - length_size, length_size)
        position += count
    return _byte(out, at, _TUPLE), position


@kernel
def _tuple(out: Array, at: int, values: Array, as_differences: bool) -> int:
    at = _byte(out, at, _MARK)
    base = 0
    for value in values:
        at = _integer(out, at, value - base)
        base = value if as_differences else 0
    return _byte(out, at, _TUPLE)


@kernel
def _integer(out: Array, at: int, value: Any) -> int:
    if value < 1 << 8:
        return _byte(out, _byte(out, at, _INT8), value)
    if value < 1 << 16:
        return _little_endian(out, _byte(out, at, _INT16), value, 2)
    return _little_endian(out, _byte(out, at, _INT32), value, 4)


@kernel
def _little_endian(out: Array, at: int, value: int, size: int) -> int:
    for i in range(size):
        out[np.uint64(at + i)] = value >> 8 * i
    return at + size


@kernel
def _big_endian(out: Array, at: int, value: int) -> int:
    for i in range(4):
        out[np.uint64(at + i)] = value >> 8 * (3 - i)
    return at + 4


@kernel
def _byte(out: Array, at: int, value: int) -> int:
    out[np.uint64(at)] = value
    return at + 1
