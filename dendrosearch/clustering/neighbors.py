"""Each point's nearest neighbours, exactly."""

from threading import RLock
from typing import Any

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.errors import check_count
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.memory import require_memory
from dendrosearch.clustering.options import DEFAULT_NEIGHBORS
from dendrosearch.clustering.points import Matrix, checked_copy, find_points, scale_to_unit_rows
from dendrosearch.clustering.scorers import Scorer, Strip, products

_LAST_POINT = (1 << 31) - 1


def neighbor_graph(X: Any, n_neighbors: int = DEFAULT_NEIGHBORS) -> Any:
    """The cosine similarities of each row of X to its nearest other rows, as a SciPy CSR matrix.

    Row i holds i's neighbours, so the matrix is not symmetric. An empty row has no neighbours
    and is nobody's. Where X has no negative entry, neither are rows that share no feature.
    """
    check_count("number of neighbours", n_neighbors)
    vectors = checked_copy(X)
    scale_to_unit_rows(vectors)
    rows = find_points(vectors, "linear").rows
    graph = nearest(products(single_precision(vectors)[rows]), n_neighbors).tocoo()
    size = vectors.shape[0]
    return sparse.csr_matrix((graph.data, (rows[graph.row], rows[graph.col])), (size, size))


def single_precision(vectors: Matrix) -> Matrix:
    """Products are quicker in float32, which is also all that `nearest` keeps of a score."""
    if not sparse.issparse(vectors):
        return vectors.astype(np.float32)
    rows = Rows.of(vectors)._replace(values=vectors.data.astype(np.float32))
    return rows.to_scipy(vectors.shape[1])


def nearest(scorer: Scorer, count: int) -> Any:
    """A CSR matrix of each point's similarity to its nearest ones. The earlier point wins a tie."""
    count = max(1, min(count, scorer.size - 1))
    require_memory(scorer.size * count, f"{count:,} neighbours for each of {scorer.size:,} items")
    vacant = _key(np.float32(scorer.unrelated), 0)
    heaps = np.full((scorer.size, count), vacant)
    floors = np.full(scorer.size, np.nextafter(scorer.unrelated, 1, dtype=np.float32))
    locks = [RLock() for _ in scorer.blocks]

    def keep_best(strip: Strip) -> None:
        scores = strip.scores.astype(np.float32, copy=False)
        row_block, column_block = (first // scorer.block_size for first in strip[:2])
        with locks[row_block], locks[column_block]:
            if row_block == column_block:
                _raise_floors(floors, count, strip.first_row, scores)
            _offer_all(heaps, floors, strip.first_row, strip.first_column, scores)

    for _ in scorer.map_strips(keep_best, "Finding neighbours"):
        pass
    heaps.sort(axis=1)  # the layout of a heap depends on the threads' timing
    is_found = heaps != vacant
    keys = heaps[is_found]
    similarities = scorer.similarities(_scores_of(keys).astype(np.float64))
    points = _LAST_POINT - (keys & _LAST_POINT)
    return Rows(offsets_of(is_found.sum(axis=1)), points, similarities).to_scipy(scorer.size)


@kernel
def _raise_floors(floors: Array, count: int, first_row: int, scores: Array) -> None:
    """Bound each row's worst neighbour cheaply, which spares its heap most early offers.

    The peaks of disjoint sets of columns are scores of distinct points, one perhaps the row's own.
    """
    peaks = np.empty(4 * count, np.float32)
    for i in range(len(scores) if scores.shape[1] >= len(peaks) else 0):
        peaks[:] = -np.inf
        for start in range(0, scores.shape[1] - len(peaks) + 1, len(peaks)):
            part = scores[i, start:]
            for j in range(len(peaks)):
                peaks[j] = max(peaks[j], part[j])
        for j in range(len(peaks)):
            peak, as_high = peaks[j], 0
            if peak > floors[first_row + i]:
                for other in range(len(peaks)):
                    as_high += peaks[other] >= peak
            if as_high > count:
                floors[first_row + i] = peak


@kernel
def _offer_all(
    heaps: Array, floors: Array, first_row: int, first_column: int, scores: Array
) -> None:
    """Offer each pair to both of its points. No score below a point's floor is of use to it."""
    width = scores.shape[1]
    column_floors = floors[first_column : first_column + width]
    # Few scores pass a floor, so mark them in one vector pass and then skip eight at a time.
    marks = np.zeros(width + -width % 8, np.uint8)
    octets = marks.view(np.uint64)
    for i in range(len(scores)):
        row = first_row + i
        floor = floors[row]
        for j in range(min(width, row - first_column)):
            marks[j] = scores[i, j] >= min(floor, column_floors[j])
        for octet in range(len(octets)):
            if octets[octet] == 0:
                continue
            for j in range(8 * octet, min(8 * octet + 8, width)):
                if marks[j]:
                    score, column = scores[i, j], first_column + j
                    if score >= floors[row]:
                        _offer(heaps, floors, row, _key(score, column))
                    if score >= column_floors[j]:
                        _offer(heaps, floors, column, _key(score, row))


@kernel
def _offer(heaps: Array, floors: Array, point: int, key: int) -> None:
    """Keep `key` in the point's min-heap if it beats the worst there."""
    last = heaps.shape[1] - 1
    if key > heaps[point, 0]:
        hole, child = 0, 1
        while child <= last:
            child += heaps[point, min(child + 1, last)] < heaps[point, child]
            if key < heaps[point, child]:
                break
            heaps[point, hole] = heaps[point, child]
            hole, child = child, 2 * child + 1
        heaps[point, hole] = key
        floors[point] = max(floors[point], _score(heaps[point, 0]))


@kernel
def _key(score: np.float32, point: int) -> int:
    """One integer that is greater for a better score and, among equals, for an earlier point."""
    return _in_order(np.int64(np.float32(score).view(np.int32))) << 32 | _LAST_POINT - point


@kernel
def _score(key: int) -> np.float32:
    return np.int32(_in_order(key >> 32)).view(np.float32)


@kernel
def _in_order(bits: Any) -> int:
    """Between a float's bits and an integer that sorts as the float does, in either direction."""
    return int(bits ^ (bits >> 31 & _LAST_POINT))


@kernel
def _scores_of(keys: Array) -> Array:
    return np.array([_score(key) for key in keys])
