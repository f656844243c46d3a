"""zlib streams, written inside a kernel.

Whoosh compresses each block of postings by itself. Blocks are so many and so small that setting up
zlib for each would take longer than all the rest of indexing. This uses the fixed codes of
RFC 1951, and takes the first match that it finds.
"""

import numpy as np

from dendrosearch.base.arrays import Array, eight_bytes
from dendrosearch.base.kernels import kernel

HASH_BITS = 11
_SHORTEST, _LONGEST, _FARTHEST = 4, 258, 2048  # of a match
_END = 256


def _code(number: int, width: int, extra: int = 0, extra_width: int = 0) -> int:
    """Pack a code, which is sent from its high bit, and its extra bits; then their width."""
    bits = int(f"{number:0{width}b}"[::-1], 2) | extra << width
    return bits << 8 | width + extra_width


def _symbol(symbol: int, *extra: int) -> int:
    starts = (280, 0xC0, 8), (256, 0, 7), (144, 0x190, 9), (0, 0x30, 8)
    first, code, width = next(own for own in starts if symbol >= own[0])
    return _code(code + symbol - first, width, *extra)


def _length(length: int) -> int:
    if length == _LONGEST:
        return _symbol(285)
    width = max(0, (length - 3).bit_length() - 3)
    return _symbol(257 + 4 * width + (length - 3 >> width), (length - 3) % (1 << width), width)


def _distance(distance: int) -> int:
    width = max(0, (distance - 1).bit_length() - 2)
    return _code(2 * width + (distance - 1 >> width), 5, (distance - 1) % (1 << width), width)


_SYMBOLS = np.array([_symbol(symbol) for symbol in range(_END + 1)])
_LENGTHS = np.array([_length(max(3, length)) for length in range(_LONGEST + 1)])
_DISTANCES = np.array([_distance(max(1, distance)) for distance in range(_FARTHEST + 1)])


@kernel
def deflate(plain: Array, size: int, out: Array, at: int, latest: Array) -> int:
    """Write the first `size` bytes at `at`, and return the end. Both arrays need 8 spare bytes.

    `latest` is where each hash of four bytes was last met. It may be left from another block.
    """
    bits, width = 0x030178, 19  # zlib's header, and that of a last block with fixed codes
    i = 0
    while i <= size:
        word = _four_bytes(plain, i)
        slot = np.uint32(word * 0x9E3779B1) >> 32 - HASH_BITS
        earlier, latest[slot] = latest[slot], i
        is_near = 0 < i - earlier <= _FARTHEST and i + _SHORTEST <= size
        if is_near and _four_bytes(plain, earlier) == word:
            length, longest = _SHORTEST, min(_LONGEST, size - i)
            while (
                length < longest
                and plain[np.uint64(earlier + length)] == plain[np.uint64(i + length)]
            ):
                length += 1
            code = _LENGTHS[np.uint64(length)]
            bits, width = bits | code >> 8 << width, width + (code & 0xFF)
            code, i = _DISTANCES[np.uint64(i - earlier)], i + length
        else:
            code, i = _SYMBOLS[np.uint64(word & 0xFF if i < size else _END)], i + 1
        bits, width = bits | code >> 8 << width, width + (code & 0xFF)
        for byte in range(8):  # one store, of which the whole bytes count
            out[np.uint64(at + byte)] = bits >> 8 * byte
        at, bits, width = at + (width >> 3), bits >> (width & ~7), width & 7
    at += width > 0
    low, high = 1, size  # the two sums of Adler-32
    for i in range(size):
        low, high = low + plain[np.uint64(i)], high + (size - i) * plain[np.uint64(i)]
    checksum = high % 65521 << 16 | low % 65521
    for byte in range(4):
        out[at + byte] = checksum >> 8 * (3 - byte)
    return at + 4


@kernel
def _four_bytes(plain: Array, at: int) -> int:
    return int(np.int64(eight_bytes(plain, at)) & 0xFFFFFFFF)
