"""Heaps that keep each point's best few neighbours, in whatever order those are offered."""

from typing import Any, NamedTuple, Self

import numpy as np

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.kernels import kernel

_LAST_POINT = (1 << 31) - 1
_ROUNDING = 1e-5  # BLAS may round a pair's score differently from its other end
_VACANT = np.iinfo(np.int64).min


class Heaps(NamedTuple):
    points: Array
    keys: Array  # a min-heap in each row
    floors: Array  # no lower score is of use to a point

    @classmethod
    def of(cls, points: Array | slice, count: int, unrelated: float) -> Self:
        """Make empty heaps. A score that is no better than `unrelated` makes no neighbour."""
        points = np.r_[points]
        floors = np.full(len(points), np.nextafter(unrelated, np.inf, dtype=np.float32))
        return cls(points, np.full((len(points), count), _VACANT), floors)

    @classmethod
    def closed(cls, points: Array | slice) -> Self:
        """Make heaps that take no offers, for points that are only offered to others."""
        return cls.of(points, 0, np.inf)

    def only(self, rows: slice | Array) -> "Heaps":
        return Heaps(self.points[rows], self.keys[rows], self.floors[rows])

    def to_matrix(self, width: int) -> Any:
        """Make a CSR matrix of each point's best scores. The earlier point has won any tie."""
        keys = np.sort(self.keys, axis=1)  # the layout of a heap depends on the order of offers
        is_found = keys != _VACANT
        keys = keys[is_found]
        points = (_LAST_POINT - (keys & _LAST_POINT)).astype(np.int32)
        return Rows(offsets_of(is_found.sum(axis=1)), points, _scores_of(keys)).to_scipy(width)


@kernel
def raise_floors(heaps: Heaps, scores: Array) -> None:
    """Bound each row's worst neighbour cheaply, which spares its heap most early offers.

    The peaks of disjoint sets of columns are scores of distinct points, one perhaps the row's own.
    """
    floors, count = heaps.floors, heaps.keys.shape[1]
    peaks = np.empty(4 * count, np.float32)
    for i in range(len(scores) if scores.shape[1] >= len(peaks) else 0):
        peaks[:] = -np.inf
        for start in range(0, scores.shape[1] - len(peaks) + 1, len(peaks)):
            part = scores[i, start:]
            for j in range(len(peaks)):
                peaks[j] = max(peaks[j], part[j])
        for j in range(len(peaks)):
            peak, as_high = peaks[j], 0
            if peak > floors[i]:
                for other in range(len(peaks)):
                    as_high += peaks[other] >= peak
            if as_high > count:
                floors[i] = max(floors[i], peak - _ROUNDING * (1 + abs(peak)))


@kernel
def offer_pairs(rows: Heaps, columns: Heaps, scores: Array, diagonal: int) -> None:
    """Offer each pair to both of its points. Row i's pairs end before column `diagonal` + i."""
    width = scores.shape[1]
    row_points, row_keys, row_floors = rows
    column_points, column_keys, column_floors = columns
    # Few scores pass a floor, so mark them in one vector pass and then skip eight at a time.
    marks = np.zeros(width + -width % 8, np.uint8)
    octets = marks.view(np.uint64)
    for i in range(len(scores)):
        floor = row_floors[i]
        for j in range(min(width, diagonal + i)):
            marks[j] = scores[i, j] >= min(floor, column_floors[j])
        for octet in range(len(octets)):
            if octets[octet] == 0:
                continue
            for j in range(8 * octet, min(8 * octet + 8, width)):
                if marks[j] and row_points[i] != column_points[j]:
                    if scores[i, j] >= row_floors[i]:
                        offer(row_keys, row_floors, i, scores[i, j], column_points[j])
                    if scores[i, j] >= column_floors[j]:
                        offer(column_keys, column_floors, j, scores[i, j], row_points[i])


@kernel
def offer_rows(heaps: Heaps, offers: Rows) -> None:
    _, keys, floors = heaps
    for row in range(len(floors)):
        for entry in range(offers.offsets[row], offers.offsets[row + 1]):
            if offers.values[entry] >= floors[row]:
                offer(keys, floors, row, offers.values[entry], offers.columns[entry])


@kernel
def offer(keys: Array, floors: Array, row: int, score: np.float32, point: int) -> None:
    """Keep a point in a row's heap if it beats the worst there."""
    key, last = _key(score, point), keys.shape[1] - 1
    if key > keys[row, 0]:
        hole, child = 0, 1
        while child <= last:
            child += keys[row, min(child + 1, last)] < keys[row, child]
            if key < keys[row, child]:
                break
            keys[row, hole] = keys[row, child]
            hole, child = child, 2 * child + 1
        keys[row, hole] = key
        if keys[row, 0] != _VACANT:
            floors[row] = max(floors[row], _score(keys[row, 0]))


@kernel
def _key(score: np.float32, point: int) -> int:
    """Make one integer that is greater for a better score and, among equals, an earlier point."""
    return _in_order(np.int64(np.float32(score).view(np.int32))) << 32 | _LAST_POINT - point


@kernel
def _score(key: int) -> np.float32:
    return np.int32(_in_order(key >> 32)).view(np.float32)


@kernel
def _in_order(bits: Any) -> int:
    """Turn a float's bits into an integer that sorts as the float does, or back again."""
    return int(bits ^ (bits >> 31 & _LAST_POINT))


@kernel
def _scores_of(keys: Array) -> Array:
    scores = np.empty(len(keys), np.float32)
    for i, key in enumerate(keys):
        scores[i] = _score(key)
    return scores
