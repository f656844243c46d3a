"""A space of few dimensions in which items on one subject lie together.

It starts from latent semantic analysis, and then averages each item with its neighbours, which
cancels what is particular to the item and keeps what its subject shares.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Blocks, Matrix
from dendrosearch.base.kernels import kernel

DIMENSIONS = 64
SPARE_DIMENSIONS = 16  # without them, the last ones would converge slowly
FITTED_ITEMS = 25_000
FEWEST_PASSES, MOST_PASSES, ENTRIES_IN_ALL_PASSES = 3, 10, 4_000_000
MUTUAL = 4  # the extra weight of a link that both of its ends chose
SMOOTHING_STEPS = 3
MEANING = 0.2  # the share of any embeddings in a cosine


class Items(NamedTuple):
    """What is known of the items to divide."""

    vectors: Blocks  # sparse, with unit or empty rows
    links: Blocks  # from `links_of`
    keys: Array  # random numbers, which are equal for copies and do not depend on the other items
    originals: Array  # the first of each item's copies
    is_empty: Array  # nothing is known of such an item
    embeddings: Blocks | None


def links_of(graph: Matrix) -> Matrix:
    """Link each item to those that it chose or that chose it. Links to a hub count for less."""
    back = graph.T.tocsr()
    back.data[back.data < 0] = 0
    graph = back.T.tocsr()  # with sorted rows, which SciPy combines far more quickly
    links = graph + back + MUTUAL * graph.minimum(back)
    links.data /= np.sqrt(links @ np.ones(links.shape[0], np.float32))[links.indices]
    return as_shares(links)


def as_shares(links: Matrix) -> Matrix:
    """Scale each row to a sum of one, in place."""
    totals = links @ np.ones(links.shape[1], np.float32)
    links.data /= totals.repeat(np.diff(links.indptr))
    return links


def points_of(items: Items) -> Array:
    """Give each item a unit vector, or a null one if it is empty. Copies get the same one."""
    points = _placed(items, items.vectors)
    if items.embeddings:
        meanings = _placed(items, items.embeddings)
        points = np.hstack([points * (1 - MEANING) ** 0.5, meanings * MEANING**0.5])
    points[items.is_empty] = 0
    return points[items.originals]


def smoothed(links: Blocks, points: Array) -> Array:
    """Replace each point by the mean of its neighbours, a few times. One that has none stays."""
    is_alone = np.concatenate([np.diff(part.indptr) == 0 for part in links.parts])
    alone = points[is_alone]
    for _ in range(SMOOTHING_STEPS):
        points = times_blocks(links, points)
        points[is_alone] = alone
    return points


def noise(keys: Array, width: int, seed: int = 0) -> Array:
    """Make a row of random signs for each key. It depends on the key and the seed alone."""
    factors = np.random.default_rng(seed).integers(2**63, size=-(-width // 32), dtype=np.uint64)
    mixed = (keys.astype(np.uint64)[:, None] + np.uint64(1)) * (2 * factors + 1)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    bits = np.unpackbits(mixed.astype("<u4").view(np.uint8), axis=1, count=width)
    return 2 * bits.astype(np.float32) - 1


def unit(vectors: Array) -> Array:
    """Scale vectors to unit length along the last axis, in place. Empty ones stay empty."""
    vectors /= np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None].clip(1e-12)
    return vectors


def sums_by(labels: Array, rows: Matrix, count: int) -> Matrix:
    """Add up the rows that have each label."""
    size = len(labels)
    marks = np.ones(size, np.float32), labels, np.arange(size + 1)
    return sparse.csc_matrix(marks, (count, size)).tocsr() @ rows


def lowest(keys: Array, count: int) -> Array:
    """Sample the items with the lowest keys, so that losing a few items changes few of them."""
    return np.sort(np.argsort(keys, kind="stable")[:count])


def times(matrix: Matrix, dense: Array) -> Array:
    """Multiply a matrix by a dense one, both in single precision."""
    if not sparse.issparse(matrix):
        return np.asarray(matrix @ dense)
    return _sparse_times(Rows.of(matrix), np.ascontiguousarray(dense))


def times_blocks(matrix: Blocks, dense: Array) -> Array:
    return np.concatenate(matrix.each(lambda part, _: times(part, dense)))


@kernel
def _sparse_times(rows: Rows, dense: Array) -> Array:
    """Unlike SciPy's product, this uses the processor's widest vectors."""
    product = np.zeros((len(rows.offsets) - 1, dense.shape[1]), np.float32)
    for row, total in enumerate(product):
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            weight, other = rows.values[entry], dense[rows.columns[entry]]
            for i in range(len(total)):
                total[i] += weight * other[i]
    return product


def _main_axes(vectors: Blocks, keys: Array) -> Array:
    """Find a sample's leading right singular vectors by subspace iteration, as columns."""
    sample = lowest(keys, FITTED_ITEMS)
    rows = vectors.take(sample)
    rows = rows - rows.mean(axis=0) if vectors.is_dense else rows
    by_row, by_column = Blocks.of(rows), Blocks.of(rows.T if vectors.is_dense else rows.T.tocsr())
    basis = noise(keys[sample], DIMENSIONS + SPARE_DIMENSIONS)
    for _ in range(np.clip(ENTRIES_IN_ALL_PASSES // (rows.size + 1), FEWEST_PASSES, MOST_PASSES)):
        basis = _orthonormal(times_blocks(by_row, times_blocks(by_column, basis)))
    return _orthonormal(times_blocks(by_column, basis[:, :DIMENSIONS]))


def _orthonormal(columns: Array) -> Array:
    """Find the left singular vectors of a tall matrix, strongest first. Null ones are zero."""
    squares, turn = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    is_real = squares > 1e-7 * squares[-1]
    scaled = turn * is_real / np.sqrt(squares.clip(1e-30))
    found: Array = columns @ scaled[:, ::-1].astype(np.float32)
    return found


def _placed(items: Items, vectors: Blocks) -> Array:
    if not vectors.shape[1]:
        return np.zeros((len(items.keys), DIMENSIONS), np.float32)
    points = times_blocks(vectors, _main_axes(vectors, items.keys))
    points = smoothed(items.links, unit(points - points.mean(axis=0) * vectors.is_dense))
    points -= points.mean(axis=0, dtype=np.float64).astype(np.float32)
    return unit(points)
