"""Picking the best few of many scores."""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel


def best_first(scores: Array, count: int) -> Array:
    """Rank the documents with the highest positive scores. Ties go to the first by id."""
    keys = np.sort(_at_least_top(scores, min(count, len(scores))))  # far quicker than argsort
    return keys[:count].astype(np.int32)


@kernel
def _at_least_top(scores: Array, count: int) -> Array:
    """Select a few more documents than the top `count`, as keys that sort best first.

    A key is the negated score's bits and then the document's. The bits of a positive float rise
    with it, so a histogram of the high bits finds a cut-off.
    """
    shift = 19
    bits = scores.view(np.int32)
    # The maxima of `count` or more stretches are that many scores, so they bound the cut-off.
    stretch = max(1, min(256, len(bits) // (4 * count + 1)))
    peaks = np.zeros(-(-len(bits) // stretch), np.int32)
    histogram = np.zeros(1 << 31 - shift, np.int32)
    for i in range(len(peaks)):
        peak, part = np.int32(0), bits[i * stretch : (i + 1) * stretch]
        for j in range(len(part)):
            peak = max(peak, part[j])
        peaks[i] = peak
        histogram[peak >> shift] += 1
    level, seen = len(histogram), 0
    while level > 0 and seen < count:
        level -= 1
        seen += histogram[level]
    cutoff = max(1, level << shift)

    chosen, n = np.empty(seen * stretch + 1, np.int64), 0
    for i in range(len(peaks)):
        if peaks[i] >= cutoff:
            for document in range(i * stretch, min((i + 1) * stretch, len(bits))):
                chosen[n] = -np.int64(bits[document]) << 32 | document
                n += bits[document] >= cutoff
    return chosen[:n]


@kernel
def highest(scores: Array, count: int) -> Array:
    """Find the positions of the few highest positive scores, best first. Earlier ones win ties."""
    best, n = np.empty(count + 1, np.int64), 0
    floor = 0.0
    for position in range(len(scores)):
        if scores[position] > floor:
            at = n
            while at > 0 and scores[best[at - 1]] < scores[position]:
                best[at] = best[at - 1]
                at -= 1
            best[at], n = position, min(n + 1, count)
            floor = scores[best[n - 1]] if n == count else 0.0
    return best[:n]


def of_highest(values: Array) -> Array:
    """Divide the values by the highest of them."""
    shares: Array = values / (values.max(initial=0) or 1)
    return shares
