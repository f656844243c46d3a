"""Dividing a part again and again, until each of its pieces is small enough to read.

All the parents of a level are divided at once, since most are too small to be worth a call each.
"""

import numpy as np

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.blocks import Blocks, Matrix
from dendrosearch.clustering.divisive.annealing import HARDEST, SOFTEST, annealed
from dendrosearch.clustering.divisive.space import as_shares, noise, smoothed, sums_by, unit
from dendrosearch.clustering.options import READABLE
from dendrosearch.clustering.tree.refining import OUTLIER, follow_neighbors

MOST_CHILDREN, SMALLEST_CHILD = 10, 3
DEEPEST = 10
STEPS = 8
NOISE = 0.2  # its length, beside a unit point
ALIKE = 1.25  # parents whose sizes are within this ratio go in one stack


def lower_levels(links: Matrix, points: Array, keys: Array, earlier: Array) -> Array:
    """Divide distinct items, and return a row of their parts for each level.

    The first row is the whole, part 0. A part that is not divided keeps its number in later rows.
    `earlier` has rows of the parts from which to start, or -1, for any number of lower levels.
    """
    levels = [np.zeros(len(keys), np.int32)]
    items, parents = np.arange(len(keys)), np.zeros(len(keys), np.int64)
    is_open = np.full(len(keys), len(keys) > READABLE)
    while is_open.any() and len(levels) < DEEPEST:
        order = np.flatnonzero(is_open)
        order = order[np.lexsort((keys[items[order]], parents[order]))]
        links, items = within(links, order, parents), items[order]
        parents, depth = np.unique(parents[order], return_inverse=True)[1], len(levels)
        points = _spread(links, points[order], keys[items], parents, depth)
        starts = earlier[depth - 1, items] if depth <= len(earlier) else np.full(len(items), -1)
        parts = _tidied(links, parents, _split(points, parents, starts))

        sizes = np.bincount(parts)[parts]
        is_divided = sizes < np.bincount(parents)[parents]
        levels.append(levels[-1].copy())
        levels[-1][items[is_divided]] = levels[-2].max() + 1 + parts[is_divided]
        parents, is_open = parts, is_divided & (sizes > READABLE)
    return np.array(levels)


def within(links: Matrix, items: Array, parts: Array) -> Matrix:
    """Take the links that stay within a part, for some items that make up whole parts."""
    offsets, others, weights = Rows.of(links[items])
    kept = np.flatnonzero(parts.take(others) == parts[items].repeat(np.diff(offsets)))
    numbers = np.zeros(len(parts), np.int32)
    numbers[items] = np.arange(len(items))
    inside = Rows(np.searchsorted(kept, offsets), numbers.take(others[kept]), weights[kept])
    return as_shares(inside.to_scipy(len(items)))


def _spread(links: Matrix, points: Array, keys: Array, parents: Array, depth: int) -> Array:
    """Spread each parent's points around the origin, along what divides that parent.

    The points may hold little of that by now. Noise holds some of everything, and smoothing keeps
    only what the links support.
    """
    sizes, width = np.bincount(parents).astype(np.float32), points.shape[1]

    def centred(points: Array) -> Array:
        return unit(points - (sums_by(parents, points, len(sizes)) / sizes[:, None])[parents])

    stirred = centred(points) + noise(keys, width, depth) * (NOISE / width**0.5)
    return centred(smoothed(Blocks([links]), stirred))


def _split(points: Array, parents: Array, starts: Array) -> Array:
    """Run k-means in each run of `parents`. Each has its own range of numbers for its parts."""
    sizes = np.bincount(parents)
    offsets, parts = offsets_of(sizes), np.empty(len(points), np.int64)
    centres = _first_centres(points, parents, starts)
    softest = HARDEST if 2 * np.count_nonzero(starts >= 0) > len(starts) else SOFTEST  # to stay put
    rooms = np.ceil(ALIKE ** np.ceil(np.log(sizes) / np.log(ALIKE) - 1e-9)).astype(int)
    for room in np.unique(rooms):
        own, k = np.flatnonzero(rooms == room), min(MOST_CHILDREN, round(room**0.5 / 2))
        rows = offsets[own, None] + np.arange(room)
        is_real = rows < offsets[own + 1, None]
        stack = points.take(rows, axis=0, mode="clip") * is_real[..., None]
        found = annealed(stack, stack, centres[own, :k], STEPS, softest)
        parts[rows[is_real]] = (MOST_CHILDREN * own[:, None] + found)[is_real]
    return parts


def _first_centres(points: Array, parents: Array, starts: Array) -> Array:
    """Start from each parent's largest earlier parts, and then from its first items."""
    offsets = offsets_of(np.bincount(parents))
    centres: Array = points[offsets[:-1, None] + np.arange(MOST_CHILDREN)]
    if starts.max() >= 0:
        pairs = parents * (starts.max() + 2) + starts + 1
        _, firsts, groups = np.unique(pairs, return_index=True, return_inverse=True)
        sizes = np.bincount(groups) * (starts[firsts] >= 0)
        order = np.lexsort((-sizes, parents[firsts]))
        owners = parents[firsts[order]]
        ranks = np.arange(len(order)) - np.searchsorted(owners, owners)
        is_used = (ranks < MOST_CHILDREN) & (sizes[order] >= SMALLEST_CHILD)
        means = unit(sums_by(groups, points, len(sizes)))
        centres[owners[is_used], ranks[is_used]] = means[order[is_used]]
    return centres


def _tidied(links: Matrix, parents: Array, parts: Array) -> Array:
    """Send the items of tiny parts to their neighbours' parts, or to their largest sibling."""
    sizes = np.bincount(parts, minlength=MOST_CHILDREN * (parents[-1] + 1))
    largest = MOST_CHILDREN * parents + sizes.reshape(-1, MOST_CHILDREN).argmax(axis=1)[parents]
    parts = np.where(sizes[parts] < SMALLEST_CHILD, OUTLIER, parts)
    parts = follow_neighbors(parts, Rows.of(links), True)
    return np.unique(np.where(parts == OUTLIER, largest, parts), return_inverse=True)[1]
