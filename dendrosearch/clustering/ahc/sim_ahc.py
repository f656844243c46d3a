"""Sim_AHC: agglomerative clustering on similarities, which unlike distances can be left out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks, Matrix, double_precision
from dendrosearch.base.errors import InputError
from dendrosearch.base.parallel.workers import delegate, delegate_if_small
from dendrosearch.clustering.ahc.dense import EveryPair, compare_every_pair, merge_every_pair
from dendrosearch.clustering.ahc.linkages import LINKAGES, scipy_heights
from dendrosearch.clustering.ahc.rounds import merge_all
from dendrosearch.clustering.graph import points as pts
from dendrosearch.clustering.graph.neighbors.search import Accuracy, find_neighbors
from dendrosearch.clustering.graph.points import Points
from dendrosearch.clustering.graph.scorers import Gaussian, Precomputed, Scorer, products
from dendrosearch.clustering.graph.sparsify import as_edges, sparsify, sparsify_stored
from dendrosearch.clustering.memory import require_memory_for_every_pair
from dendrosearch.clustering.options import TreeOptions
from dendrosearch.clustering.tree.tree import Tree, join_forest, pair_up, with_rest_last

_MANY_POINTS = 50_000


class Clustering(NamedTuple):
    tree: Tree
    graph: Blocks | None  # unless every pair was kept


class Similarities(NamedTuple):
    """What is kept of the similarities between a matrix's rows. Any linkage can merge by it."""

    size: int
    points: Points
    kept: Blocks | EveryPair  # between distinct points, unless it is every pair
    accuracy: Accuracy | None = None  # of neighbours that are approximate

    @property
    def pairs(self) -> int:
        if isinstance(self.kept, EveryPair):
            return len(self.kept.distances)
        return _both_ways(self.kept, "average").nnz // 2

    @property
    def working_bytes(self) -> int:
        return self.kept.working_bytes if isinstance(self.kept, Blocks) else 0

    def graph(self) -> Blocks:
        """List what was kept row by row. Of identical rows only the first is anyone's neighbour."""
        assert isinstance(self.kept, Blocks)
        return pts.by_row(self.kept, self.points, self.size)


def sim_ahc(matrix: Any, options: TreeOptions) -> Clustering:
    """Cluster the rows of a matrix: vectors, or similarities if the kernel is "precomputed"."""
    compared = compare(matrix, options)
    graph = compared.graph() if isinstance(compared.kept, Blocks) else None
    return Clustering(merge(compared, options.linkage), graph)


def compare(data: Any, options: TreeOptions) -> Similarities:
    matrix, points = _prepare(data, options)
    size, count = matrix.shape[0], options.n_neighbors
    if options.kernel == "precomputed" and not matrix.is_dense:
        return Similarities(size, points, Blocks.of(sparsify_stored(matrix.joined(), options)))
    if count and len(points.distinct) > 1 and _is_ordered_by_cosine(matrix, options):
        graph, accuracy = _neighbors(matrix, points.distinct, count, options)
        return Similarities(size, points, kept=graph, accuracy=accuracy)
    return compare_by(lambda rows: _scorer(matrix, rows, options), size, points, options)


def compare_by(
    scorer: Callable[[Array], Scorer], size: int, points: Points, options: TreeOptions
) -> Similarities:
    """Find the similarities to keep in one process, given a way to score any chosen rows."""
    if options.keeps_every_pair and len(points.rows) > 1:
        require_memory_for_every_pair(len(points.rows))
        return Similarities(size, points, delegate(lambda: compare_every_pair(scorer(points.rows))))
    # Identical rows count as one point, or they would fill each other's lists of neighbours.
    if len(distinct := points.distinct) < 2:
        return Similarities(size, points, Blocks.of(sparse.csr_matrix((len(distinct),) * 2)))
    graph = delegate(lambda: Blocks.of(sparsify(scorer(distinct), options)))
    return Similarities(size, points, graph)


def merge(similarities: Similarities, linkage: str) -> Tree:
    def merged() -> Tree:
        pairs, heights = grow_forest(similarities, linkage)
        order = with_rest_last(similarities.points.rows, similarities.size)
        return join_forest(pairs, heights, order, LINKAGES[linkage].unrelated)

    return delegate_if_small(merged, similarities.working_bytes, "Merging")


def grow_forest(similarities: Similarities, linkage: str) -> tuple[Array, Array]:
    """Find the merges that the similarities support, as pairs of rows, and their heights."""
    _, points, kept, _ = similarities
    if isinstance(kept, EveryPair):
        pairs, heights = delegate(lambda: merge_every_pair(kept, linkage))
        return points.rows[pairs], heights
    merges = merge_all(_both_ways(kept, linkage), np.bincount(points.numbers), LINKAGES[linkage])
    twins = pair_up(*points)
    pairs = np.concatenate([twins, points.distinct[merges.pairs]])
    return pairs, np.append(np.zeros(len(twins)), scipy_heights(LINKAGES[linkage], merges.criteria))


def _both_ways(graph: Blocks, linkage: str) -> Blocks:
    """Make a graph symmetric. An edge that one end chose counts half, but in single linkage all."""

    def with_chosen(choosers: Matrix, block: int) -> Matrix:
        chosen, choosers = map(double_precision, (graph.parts[block], choosers))
        return choosers.maximum(chosen) if linkage == "single" else (choosers + chosen) / 2

    return graph.transposed(graph.spans, with_chosen)


def _prepare(data: Any, options: TreeOptions) -> tuple[Blocks, Points]:
    if options.kernel == "precomputed":
        matrix = _unit_diagonal(pts.checked_copy(pts.as_matrix(data)))
        size = matrix.shape[0]
        return Blocks([matrix]), Points(np.arange(size), np.ones(size, np.bool_))
    is_linear = options.kernel == "linear"
    vectors = pts.unit_vectors(data) if is_linear else pts.as_blocks(data).map(pts.checked_copy)
    return vectors, pts.find_points(vectors, options.kernel)


def _is_ordered_by_cosine(vectors: Blocks, options: TreeOptions) -> bool:
    """Whether a search by cosine finds the neighbours that this kernel wants.

    It does for the Gaussian of unit vectors, but for neighbours that share nothing at all. Few
    among many points have to settle for one of those.
    """
    if options.kernel != "gaussian":
        return options.kernel == "linear"
    may_guess = vectors.shape[0] > _MANY_POINTS if options.exact is None else not options.exact
    return may_guess and pts.are_unit(vectors)


def _neighbors(
    vectors: Blocks, rows: Array, count: int, options: TreeOptions
) -> tuple[Blocks, Accuracy | None]:
    cosines, is_signed, accuracy = find_neighbors(vectors, rows, count, options.exact)
    if options.kernel == "linear":
        edges = cosines.map(lambda part: as_edges(part, np.asarray, True)) if is_signed else cosines
        return edges, accuracy
    gamma = options.gamma or 1 / vectors.shape[1]

    def gaussian(cosines: Array) -> Any:
        return np.exp(gamma * np.minimum(2 * cosines - 2, 0))

    return cosines.map(lambda part: as_edges(part, gaussian, False)), accuracy


def _unit_diagonal(matrix: Matrix) -> Matrix:
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A precomputed similarity matrix must be square, not {matrix.shape}.")
    diagonal = matrix.diagonal()
    is_hollow = not (sparse.issparse(matrix) or diagonal.any())
    if is_hollow and np.count_nonzero(matrix) > 0.9 * matrix.size:
        raise InputError(
            "The precomputed matrix has a diagonal of zeros, as distances do; "
            "give similarities, such as 1 - D, with each item's own on the diagonal."
        )
    scales = np.where(diagonal > 0, diagonal, 1) ** -0.5  # a graph leaves its diagonal out
    if sparse.issparse(matrix):
        matrix = sparse.diags(scales) @ matrix @ sparse.diags(scales)
    else:
        matrix *= scales
        matrix *= scales[:, None]
    values = pts.entries(matrix)
    if max(values.max(initial=0), -values.min(initial=0)) > 1 + 1e-4:
        raise InputError(
            "The precomputed matrix is not one of similarities: "
            "some pair is more alike than an item and itself."
        )
    return matrix


def _scorer(matrix: Blocks, rows: Array, options: TreeOptions) -> Scorer:
    if options.kernel == "precomputed":
        return Precomputed(matrix.joined())
    if options.kernel == "gaussian":
        return Gaussian(matrix.take(rows), options.gamma)
    return products(matrix.take(rows))
