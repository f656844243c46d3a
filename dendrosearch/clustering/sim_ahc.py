"""Sim_AHC: agglomerative clustering on similarities, which unlike distances can be left out."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.errors import InputError
from dendrosearch.base.progress import stage
from dendrosearch.clustering import points as pts
from dendrosearch.clustering.contraction import Edges
from dendrosearch.clustering.every_pair import (
    EveryPair,
    compare_every_pair,
    merge_every_pair,
    require_memory_for_every_pair,
)
from dendrosearch.clustering.linkages import LINKAGES, scipy_heights
from dendrosearch.clustering.merging import HUB_DEGREE, merge_linked
from dendrosearch.clustering.neighbors import single_precision
from dendrosearch.clustering.options import TreeOptions
from dendrosearch.clustering.points import Matrix, Points
from dendrosearch.clustering.scorers import Gaussian, Precomputed, Scorer, products
from dendrosearch.clustering.sparsify import sparsify, sparsify_given
from dendrosearch.clustering.tree import Tree, join_forest, pair_up, with_rest_last


class Clustering(NamedTuple):
    tree: Tree
    # The similarities that were kept, row by row, unless all were. Of identical rows only the
    # first is anyone's neighbour.
    graph: Any


class Similarities(NamedTuple):
    """What is kept of the similarities between a matrix's rows. Any linkage can merge by it."""

    size: int
    points: Points
    graph: Any = None  # between distinct points
    edges: Edges | None = None  # the same, with each pair once
    every_pair: EveryPair | None = None

    @classmethod
    def of_graph(cls, size: int, points: Points, graph: Any) -> Self:
        """An edge that only one of its ends chose counts for half."""
        return cls(size, points, graph, _edges((graph + graph.T) / 2))

    @property
    def pairs(self) -> int:
        if self.every_pair:
            return len(self.every_pair.distances)
        return len(self.edges.first) if self.edges else 0


def sim_ahc(matrix: Any, options: TreeOptions) -> Clustering:
    """Cluster the rows of a matrix: vectors, or similarities if the kernel is "precomputed"."""
    return merge(compare(matrix, options), options.linkage)


def compare(given: Any, options: TreeOptions) -> Similarities:
    matrix, points = _prepare(given, options)
    size = matrix.shape[0]
    if options.kernel == "precomputed" and sparse.issparse(matrix):
        return Similarities.of_graph(size, points, sparsify_given(matrix, options))
    if options.keeps_every_pair and len(points.rows) > 1:
        require_memory_for_every_pair(len(points.rows))
        every_pair = compare_every_pair(_scorer(matrix, points.rows, options))
        return Similarities(size, points, every_pair=every_pair)
    # Identical rows count as one point, or they would fill each other's lists of neighbours.
    distinct = points.distinct
    if len(distinct) > 1:
        return Similarities.of_graph(
            size, points, sparsify(_scorer(matrix, distinct, options), options)
        )
    return Similarities.of_graph(size, points, sparse.csr_matrix((len(distinct), len(distinct))))


def merge(similarities: Similarities, linkage: str) -> Clustering:
    size, points, graph, *_ = similarities
    pairs, heights = grow_forest(similarities, linkage)
    order = with_rest_last(points.rows, size)
    tree = join_forest(pairs, heights, order, LINKAGES[linkage].unrelated)
    return Clustering(tree, None if graph is None else _by_row(graph, points, size))


def grow_forest(similarities: Similarities, linkage: str) -> tuple[Array, Array]:
    """The merges that the similarities support, each as a row of either cluster, and heights."""
    _, points, graph, edges, every_pair = similarities
    if every_pair:
        pairs, heights = merge_every_pair(every_pair, linkage)
        return points.rows[pairs], heights
    with stage("Merging"):
        sizes = np.bincount(points.numbers)
        if linkage == "single" or edges is None:  # there, one end's choice is enough
            edges = _edges(graph.maximum(graph.T))
        merges = merge_linked(edges, sizes, LINKAGES[linkage], HUB_DEGREE)
    twins = pair_up(*points)
    pairs = np.concatenate([twins, points.distinct[merges.pairs]])
    return pairs, np.append(np.zeros(len(twins)), scipy_heights(LINKAGES[linkage], merges.criteria))


def _by_row(graph: Any, points: Points, size: int) -> Any:
    point_of_row = np.full(size, graph.shape[0])  # an empty row gets the empty row added below
    point_of_row[points.rows] = points.numbers
    offsets, columns = np.append(graph.indptr, graph.nnz), points.distinct[graph.indices]
    return Rows(offsets, columns, graph.data).to_scipy(size)[point_of_row]


def _prepare(given: Any, options: TreeOptions) -> tuple[Matrix, Points]:
    matrix = pts.checked_copy(given)
    if options.kernel == "precomputed":
        size = matrix.shape[0]
        return _unit_diagonal(matrix), Points(np.arange(size), np.ones(size, np.bool_))
    if options.kernel == "linear":
        pts.scale_to_unit_rows(matrix)
    return matrix, pts.find_points(matrix, options.kernel)


def _unit_diagonal(matrix: Matrix) -> Matrix:
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A precomputed similarity matrix must be square, not {matrix.shape}.")
    diagonal = matrix.diagonal()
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


def _scorer(matrix: Matrix, rows: Array, options: TreeOptions) -> Scorer:
    if options.kernel == "precomputed":
        return Precomputed(matrix)
    if options.kernel == "gaussian":
        return Gaussian(matrix[rows], options.gamma or 1 / matrix.shape[1])
    return products((single_precision(matrix) if options.n_neighbors else matrix)[rows])


def _edges(both_ways: Any) -> Edges:
    lower = sparse.tril(both_ways, -1)
    return Edges(lower.row.astype(np.int32), lower.col.astype(np.int32), lower.data)
