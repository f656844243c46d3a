"""Sorting strings where they lie, with no Python object for each and without the GIL."""

from collections.abc import Sequence

import numpy as np

from dendrosearch.base.arrays import Array, Strings, compare_bytes, offsets_of
from dendrosearch.base.kernels import kernel


def concatenated(lists: Sequence[Strings]) -> Strings:
    lengths = np.concatenate([np.diff(each.offsets) for each in lists])
    return Strings(np.concatenate([each.utf8 for each in lists]), offsets_of(lengths))


def numbered(strings: Strings, is_kept: Array | None = None) -> tuple[Strings, Array]:
    """Return the distinct strings, sorted, and each string's rank there; -1 if it is not kept."""
    kept = np.arange(len(strings)) if is_kept is None else np.flatnonzero(is_kept)
    # One kind of array, so that the kernels compile once.
    utf8 = np.require(strings.utf8, requirements="W")
    offsets = np.require(strings.offsets, requirements="W")
    distinct, ends, ranks = _number(utf8, offsets, _sorted(utf8, offsets, kept))
    return Strings(distinct, ends), ranks


@kernel
def _sorted(utf8: Array, offsets: Array, order: Array) -> Array:
    """Merge-sort strings. The first eight bytes travel with each, and settle most comparisons."""
    heads = np.zeros(len(order), np.uint64)
    for i, string in enumerate(order):
        for at in range(min(8, offsets[string + 1] - offsets[string])):
            heads[i] |= np.uint64(utf8[offsets[string] + at]) << np.uint64(56 - 8 * at)
    next_order, next_heads, run = order.copy(), heads.copy(), 1
    while run < len(order):
        for start in range(0, len(order), 2 * run):
            middle, end = min(start + run, len(order)), min(start + 2 * run, len(order))
            left, right = start, middle
            for at in range(start, end):
                if left == middle or right == end:
                    is_right = left == middle
                elif heads[left] != heads[right]:
                    is_right = heads[right] < heads[left]
                else:
                    is_right = _compare(utf8, offsets, order[right], order[left]) < 0
                taken = right if is_right else left
                next_order[at], next_heads[at] = order[taken], heads[taken]
                left, right = left + (not is_right), right + is_right
        order, next_order, heads, next_heads, run = next_order, order, next_heads, heads, 2 * run
    return order


@kernel
def _number(utf8: Array, offsets: Array, order: Array) -> tuple[Array, Array, Array]:
    distinct, ends = np.empty(len(utf8), np.uint8), np.zeros(len(order) + 1, np.int64)
    ranks, count = np.full(len(offsets) - 1, -1, np.int32), 0
    for i, string in enumerate(order):
        if i == 0 or _compare(utf8, offsets, string, order[i - 1]):
            size = offsets[string + 1] - offsets[string]
            for at in range(size):
                distinct[ends[count] + at] = utf8[offsets[string] + at]
            ends[count + 1], count = ends[count] + size, count + 1
        ranks[string] = count - 1
    return distinct[: ends[count]], ends[: count + 1], ranks


@kernel
def _compare(utf8: Array, offsets: Array, a: int, b: int) -> int:
    return compare_bytes(utf8[offsets[a] : offsets[a + 1]], utf8[offsets[b] : offsets[b + 1]])
