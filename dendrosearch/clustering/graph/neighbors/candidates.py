"""The highest entries in each row of a sparse product, guessed from its heaviest terms alone."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Blocks, Matrix, compacted
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch

_HEAVIEST = 255  # weights are bytes here, since they only pick the candidates


class Effort(NamedTuple):
    reach: float  # about how many entries of the lists a query reads
    picks: int  # how many candidates it gets at most


class _ReadPlan(NamedTuple):
    """What one query reads of each list, and what it multiplies that by."""

    starts: Array
    stops: Array
    scales: Array
    least: int  # enough points are sure to reach this sum
    most: int  # and none can reach this one


def heaviest_first(part: Matrix) -> Matrix:
    """Sort rows of positive weights up to 1 by weight, as the lists that `candidates` reads."""
    keys = np.sort(_sort_keys(Rows.of(part)))
    weights = _HEAVIEST - (keys >> 31).astype(np.uint8)
    columns = keys.astype(np.int32) & np.iinfo(np.int32).max
    return Rows(part.indptr, columns, weights).to_scipy(part.shape[1])


@kernel
def _sort_keys(part: Rows) -> Array:
    keys = np.empty(len(part.columns), np.int64)
    for row in range(len(part.offsets) - 1):
        for entry in range(part.offsets[row], part.offsets[row + 1]):
            lightness = int(_HEAVIEST * max(0, 1 - part.values[entry]))
            keys[entry] = row << 39 | lightness << 31 | part.columns[entry]
    return keys


def candidates(
    points: Array, queries: Matrix, lists: Blocks, known: Matrix, effort: Effort
) -> tuple[Array, Array]:
    """Guess the highest columns of each query's product with `lists`. Return offsets and those.

    A query never gets its own point, or the columns in its row of `known`.
    """
    compact, used = compacted(queries)
    needed, size = Rows.of(lists.take(used)), lists.shape[1]
    return _highest_sums(points, Rows.of(compact), needed, size, Rows.of(known)[:2], effort)


@kernel
def _highest_sums(
    points: Array, queries: Rows, lists: Rows, size: int, known: tuple[Array, Array], effort: Effort
) -> tuple[Array, Array]:
    count, (known_offsets, known_points) = effort.picks, known
    offsets, found = np.zeros(len(points) + 1, np.int64), np.empty(len(points) * count, np.int32)
    sums = np.zeros(size, np.uint32)
    base = 0  # above all earlier queries' sums, so that those need no clearing
    leaders = np.empty(4 * count + int(effort.reach) + 2, np.uint32)  # which reached the floor
    for query, point in enumerate(points):
        span = slice(queries.offsets[query], queries.offsets[query + 1])
        features, weights = queries.columns[span], queries.values[span]
        starts, stops, scales, least, most = _plan(features, weights, lists, effort)
        if base + 2 * most >= 1 << 32:
            sums[:], base = 0, 0
        sums[point] = base + most  # so it cannot reach a floor from below
        for other in known_points[known_offsets[query] : known_offsets[query + 1]]:
            sums[other] = base + most

        floor, n = base + least, 0
        for i in range(len(starts)):
            later = min(i + 2, len(starts) - 1)
            prefetch(lists.columns, starts[later], stops[later])
            prefetch(lists.values, starts[later], stops[later])
            scale = scales[i]
            for entry in range(np.uint64(starts[i]), np.uint64(stops[i])):
                other, gain = np.uint32(lists.columns[entry]), scale * lists.values[entry]
                before = max(sums[other], np.uint32(base))
                sums[other] = before + gain
                if np.uint32(floor - 1 - before) < gain:  # below the floor until now, in one test
                    leaders[n], n = other, n + 1
            if n > 4 * count:
                floor, n = _keep_best(leaders[:n], sums, floor, count), count
        if n > count:
            floor, n = _keep_best(leaders[:n], sums, floor, count), count
        for i in range(n):
            found[offsets[query] + i] = leaders[i]
        offsets[query + 1], base = offsets[query] + n, base + 2 * most
    return offsets, found[: offsets[-1]]


@kernel
def _plan(features: Array, weights: Array, lists: Rows, effort: Effort) -> _ReadPlan:
    """Share out a query's reach by the cubes of its weights, which finds the most for the cost."""
    starts, stops = lists.offsets[features], lists.offsets[features + 1]
    scales, least, most = np.empty(len(features), np.uint32), 1, 1
    squares = cubes = 0.0
    for weight in weights:
        squares, cubes = squares + weight * weight, cubes + weight * weight * weight
    for i, weight in enumerate(weights):
        share = weight * weight * weight / cubes if cubes else 0
        stops[i] = min(stops[i], starts[i] + 1 + int(effort.reach * share))
        scales[i] = 1 + int(_HEAVIEST * weight / np.sqrt(squares) if squares else 0)
        if starts[i] < stops[i]:
            most += np.int64(scales[i]) * lists.values[starts[i]]
        if starts[i] + effort.picks < stops[i]:
            least = max(least, np.int64(scales[i]) * lists.values[starts[i] + effort.picks])
    return _ReadPlan(starts, stops, scales, least, most)


@kernel
def _keep_best(leaders: Array, sums: Array, floor: int, count: int) -> int:
    """Move the `count` best to the front, and return a floor that they all reach."""
    levels, low, high = np.empty(len(leaders), np.int32), 0, 0
    for i, leader in enumerate(leaders):
        levels[i] = sums[leader] - floor
        high = max(high, levels[i] + 1)
    above_high = 0
    while high - low > 1 and above_high < count:  # counting is so quick that bisection beats a sort
        middle, above = np.int32((low + high) // 2), np.int32(0)
        for i in range(len(levels)):
            above = np.int32(above + (levels[i] >= middle))
        if above > count:
            low = int(middle)
        else:
            high, above_high = int(middle), int(above)
    n, ties = 0, count - above_high
    for i in range(len(leaders)):
        leaders[n], ties = leaders[i], ties - (levels[i] == low)
        n += (levels[i] >= high) | ((levels[i] == low) & (ties >= 0))
    return floor + (high if above_high == count else low)
