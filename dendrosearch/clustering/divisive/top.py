"""Dividing all the items into a few broad parts."""

from functools import reduce
from operator import add

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks, Matrix
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.clustering.divisive.consensus import Cells, agreed_parts, cohesions, nearest, runs
from dendrosearch.clustering.divisive.space import Items, sums_by, times_blocks, unit

MOST_PARTS = 20
TRIAL_RUNS = 4  # for each number of parts
CLOSE = 0.02  # partitions that differ by less in modularity are about as good
LOYALTY = 0.004  # a new partition must gain more than this to replace an earlier one
SETTLING_ROUNDS, CONTENT_ROUNDS = 3, 2


def top_parts(items: Items, points: Array, k: int | None = None) -> Array:
    """Put each item in one of k parts, or of as many as suit the items."""
    cells = Cells.of(points, items.keys)
    if k:
        parts = _settled(items, points, agreed_parts(cells, k)[cells.of_points])
        return _filled(items, points, parts, k)
    flows = flows_between(items, cells.of_points)
    of_cells = _joined(agreed_parts(cells, _natural_count(cells, flows)), flows)
    return _settled(items, points, of_cells[cells.of_points])


def renewed_parts(items: Items, points: Array, earlier: Array) -> Array:
    """Adjust the `earlier` parts, where -1 is none, unless a new partition is clearly better."""
    fresh = top_parts(items, points)
    if earlier.max() < 0:
        return fresh
    centres = unit(sums_by(earlier + 1, points, earlier.max() + 2)[1:])
    kept = _settled(items, points, nearest(points, centres))
    gain = modularity(flows_between(items, fresh)) - modularity(flows_between(items, kept))
    return fresh if gain > LOYALTY else kept


def _settled(items: Items, points: Array, parts: Array) -> Array:
    """Let each item move to the part that suits it: by its point, and then by its own vectors."""
    k = int(parts.max()) + 1
    for _ in range(SETTLING_ROUNDS):
        parts = nearest(points, unit(sums_by(parts, points, k)))
    for _ in range(CONTENT_ROUNDS):
        parts = _by_content(items, parts, k)
    return parts


def _filled(items: Items, points: Array, parts: Array, k: int) -> Array:
    """Give each empty part the worst fitting item of the largest, and all that side with it."""
    distinct = np.unique(items.originals[~items.is_empty])
    for empty in np.setdiff1d(np.arange(k), parts[distinct]):
        members = distinct[parts[distinct] == np.bincount(parts[distinct]).argmax()]
        fits = points[members] @ unit(points[members].sum(axis=0))
        moves = points[members] @ points[members[fits.argmin()]] > fits
        moves[np.argsort(fits)[[0, -1]]] = True, False
        parts[members[moves]] = empty
    return parts[items.originals]


def modularity(flows: Array) -> float:
    """Measure how much more of the links' weight stays within the parts than chance would keep."""
    shares = flows / (flows.sum() or 1)
    return float(shares.trace() - shares.sum(axis=0) @ shares.sum(axis=1))


def flows_between(items: Items, parts: Array) -> Array:
    """Add up the weight of the links from each part to each."""
    k = int(parts.max()) + 1

    def flows(links: Matrix, span: slice) -> Array:
        pairs = (k * parts[span]).repeat(np.diff(links.indptr)) + parts.take(links.indices)
        return np.bincount(pairs, links.data, k * k).astype(np.float32)

    total: Array = np.sum(items.links.each(flows), axis=0).reshape(k, k)
    return total


def _natural_count(cells: Cells, flows: Array) -> int:
    """Choose the number of parts by modularity. Its peak is flat, so this takes the middle."""

    def quality(k: int) -> float:
        tried = runs(cells, k, TRIAL_RUNS)
        return modularity(_added_up(flows, tried[cohesions(cells, tried, k).argmax()]))

    counts = range(1, min(MOST_PARTS, len(flows)) + 1)
    weights = np.exp(np.array(distribute(quality, counts)) / CLOSE)
    return round(float(np.average(counts, weights=weights)))


def _joined(parts: Array, flows: Array) -> Array:
    """Join parts that are linked more than chance would have it, as halves of one subject are."""
    while True:
        parts = np.unique(parts, return_inverse=True)[1]
        shares = _added_up(flows, parts) / (flows.sum() or 1)
        excess = shares - np.outer(shares.sum(axis=1), shares.sum(axis=0))
        gains = np.triu(excess + excess.T, 1)
        if gains.max() <= 0:
            return parts
        first, second = np.unravel_index(gains.argmax(), gains.shape)
        parts[parts == second] = first


def _added_up(flows: Array, parts: Array) -> Array:
    """Turn the flows between cells into those between their parts."""
    k = int(parts.max()) + 1
    between: Array = sums_by(parts, sums_by(parts, flows, k).T, k)
    return between


def _by_content(items: Items, parts: Array, k: int) -> Array:
    """Move each item to the centroid that is nearest to its own vectors and its neighbours'."""
    scores = _closeness(items.vectors, parts, k)
    if items.embeddings:
        scores += _closeness(items.embeddings, parts, k)
    scores += times_blocks(items.links, scores)
    wished: Array = np.where(scores.any(axis=1), scores.argmax(axis=1), parts)
    return wished[items.originals]


def _closeness(vectors: Blocks, parts: Array, k: int) -> Array:
    """Find the cosines with the parts' centroids, scaled so that the nearest leads by about one."""
    sums = reduce(add, vectors.each(lambda part, span: sums_by(parts[span], part, k)))
    cosines = times_blocks(vectors, unit(sums if vectors.is_dense else sums.toarray()).T)
    cosines /= (cosines.max(axis=1) - cosines.mean(axis=1)).mean() or 1
    return cosines
