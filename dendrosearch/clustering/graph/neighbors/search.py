"""Finding neighbours exactly while that is cheap, and beyond it as closely as a sample asks for."""

from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks, Matrix, single_precision
from dendrosearch.base.errors import check_count
from dendrosearch.base.parallel.workers import current_workers, delegate
from dendrosearch.base.progress import log, stage
from dendrosearch.clustering.graph.neighbors.by_centroids import CentroidSearch
from dendrosearch.clustering.graph.neighbors.by_postings import PostingsSearch
from dendrosearch.clustering.graph.neighbors.exact import ExactSearch
from dendrosearch.clustering.graph.neighbors.heaps import Heaps
from dendrosearch.clustering.graph.points import Points, by_row, find_points, unit_vectors
from dendrosearch.clustering.graph.scorers import serial_blas
from dendrosearch.clustering.memory import require_memory
from dendrosearch.clustering.options import DEFAULT_NEIGHBORS

WORK_BUDGET = 5e10  # additions, or about twelve seconds on two cores
SAMPLED_POINTS = 500
_EFFORTS = 2 ** np.arange(0, 6.5, 0.5)
_LEAST_MASS = 0.97  # of a first guess


class Accuracy(NamedTuple):
    """How good an approximate graph is, on a sample of its points."""

    recall: float  # the share of their true neighbours that it has
    mass: float  # the share of the sum of their true neighbours' similarities


class Neighbors(NamedTuple):
    graph: Blocks
    is_signed: bool
    accuracy: Accuracy | None = None  # None if it is exact


def neighbor_graph(X: Any, n_neighbors: int = DEFAULT_NEIGHBORS, exact: bool | None = None) -> Any:
    """The cosine similarities of each row of X to its nearest other rows, as a SciPy CSR matrix.

    Row i holds i's neighbours, so the matrix is not symmetric. An empty row has no neighbours
    and is nobody's. Where X has no negative entry, neither are rows that share no feature.
    For a large X the neighbours are approximate, unless `exact` is True or False.
    """
    check_count("number of neighbours", n_neighbors)
    vectors = unit_vectors(X)
    rows = find_points(vectors, "linear").rows
    near = find_neighbors(vectors, rows, n_neighbors, exact).graph
    graph = by_row(near, Points(rows, np.ones(len(rows), np.bool_)), vectors.shape[0]).joined()
    return graph.astype(np.float64).sorted_indices()


def find_neighbors(vectors: Blocks, rows: Array, count: int, exact: bool | None) -> Neighbors:
    """Find the neighbours among some rows of unit vectors, numbered in the order given."""
    count = checked_count(count, len(rows))
    points = vectors.select(rows, single_precision)  # quicker, and all that a heap keeps
    exhaustive = ExactSearch.of(points)
    can_guess = len(rows) > count + 1 and (points.is_dense or not exhaustive.is_signed)
    if can_guess and (exhaustive.work > WORK_BUDGET if exact is None else not exact):
        with serial_blas():
            if guessed := _approximate(exhaustive, count, may_give_up=exact is None):
                return guessed
    return Neighbors(exhaustive.graph(count), exhaustive.is_signed)


def checked_count(count: int, size: int) -> int:
    count = max(1, min(count, size - 1))
    if current_workers().share_memory:
        require_memory(size * count, f"{count:,} neighbours for each of {size:,} items")
    return count


def _approximate(exhaustive: ExactSearch, count: int, may_give_up: bool) -> Neighbors | None:
    """Guess the neighbours, or return None if a good guess is no quicker than the exact search."""
    points, size = exhaustive.vectors, exhaustive.vectors.shape[0]
    with stage("Sampling neighbours"):
        unrelated, is_dense = exhaustive.unrelated, points.is_dense
        search = CentroidSearch.of(points, unrelated) if is_dense else PostingsSearch.of(points)
        sample = sample_of(size)
        queries = delegate(lambda: points.take(sample))
        exact = exhaustive.rows(queries, sample, count)

        def guess(queries: Matrix, rows: Array | slice, effort: float) -> Matrix:
            heaps = Heaps.of(rows, count, unrelated)
            search.guess(heaps, queries, effort)
            return heaps.to_matrix(size)

        def is_enough(effort: float) -> bool:
            recall, mass = accuracy_of(guess(queries, sample, effort), exact)
            return recall >= search.aim and mass >= _LEAST_MASS

        effort = delegate(lambda: float(next(filter(is_enough, _EFFORTS), _EFFORTS[-1])))
    if may_give_up and effort * search.work * size > exhaustive.work:
        return None
    if effort == _EFFORTS[-1]:
        log.warning("Neighbours are hard to guess in this data; --exact finds them all, slowly.")
    graph = Blocks(points.each(lambda part, span: guess(part, span, effort), "Finding neighbours"))
    graph = search.improved(graph, count)
    accuracy = delegate(lambda: accuracy_of(graph.take(sample), exact))
    return Neighbors(graph, exhaustive.is_signed, accuracy)


def sample_of(size: int) -> Array:
    """Sample points at even steps. They are in the order of their hashes, so that is random."""
    return np.arange(0, size, -(-size // SAMPLED_POINTS))


def accuracy_of(found: Matrix, exact: Matrix) -> Accuracy:
    """Compare found rows with exact ones, which rise by similarity. A tie with the last counts."""
    if exact.nnz == 0:
        return Accuracy(1.0, 1.0)
    lasts = exact.data.take(exact.indptr[:-1], mode="clip")
    hits = np.count_nonzero(found.data >= np.repeat(lasts, np.diff(found.indptr)) - 1e-6)
    exact_mass = exact.data.clip(0).sum(dtype=np.float64)
    mass = found.data.clip(0).sum(dtype=np.float64) / (exact_mass or 1)
    return Accuracy(min(1.0, int(hits) / exact.nnz), min(1.0, float(mass)))
