"""Sim_AHC: agglomerative clustering on similarities, which unlike distances can be left out."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.errors import InputError
from dendrosearch.base.progress import stage
from dendrosearch.clustering import points as pts
from dendrosearch.clustering.contraction import Edges
from dendrosearch.clustering.every_pair import merge_every_pair, require_memory_for_every_pair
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


class Forest(NamedTuple):
    """The merges that the similarities support, each as a row of either cluster."""

    pairs: Array
    heights: Array
    points: Points
    graph: Any  # between distinct points


def sim_ahc(matrix: Any, options: TreeOptions) -> Clustering:
    """Cluster the rows of a matrix: vectors, or similarities if the kernel is "precomputed"."""
    pairs, heights, points, graph = grow_forest(matrix, options)
    size = np.shape(matrix)[0]
    order = with_rest_last(points.rows, size)
    tree = join_forest(pairs, heights, order, LINKAGES[options.linkage].unrelated)
    return Clustering(tree, None if graph is None else _by_row(graph, points, size))


def grow_forest(given: Any, options: TreeOptions) -> Forest:
    matrix, points = _prepare(given, options)
    is_given_graph = options.kernel == "precomputed" and sparse.issparse(matrix)
    if options.keeps_every_pair and not is_given_graph and len(points.rows) > 1:
        require_memory_for_every_pair(len(points.rows))
        pairs, heights = merge_every_pair(_scorer(matrix, points.rows, options), options.linkage)
        return Forest(points.rows[pairs], heights, points, None)

    # Identical rows count as one point, or they would fill each other's lists of neighbours.
    distinct, sizes = points.distinct, np.bincount(points.numbers)
    if is_given_graph:
        graph = sparsify_given(matrix, options)
    elif len(distinct) > 1:
        graph = sparsify(_scorer(matrix, distinct, options), options)
    else:
        graph = sparse.csr_matrix((len(distinct), len(distinct)))
    with stage("Merging"):
        linkage = LINKAGES[options.linkage]
        merges = merge_linked(_edges(graph, options), sizes, linkage, HUB_DEGREE)
    twins = pair_up(*points)
    pairs = np.concatenate([twins, distinct[merges.pairs]])
    heights = np.append(np.zeros(len(twins)), scipy_heights(linkage, merges.criteria))
    return Forest(pairs, heights, points, graph)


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


def _edges(graph: Any, options: TreeOptions) -> Edges:
    """An edge that only one of its ends chose counts for half, except in single linkage."""
    both_ways = graph.maximum(graph.T) if options.linkage == "single" else (graph + graph.T) / 2
    lower = sparse.tril(both_ways, -1)
    return Edges(lower.row.astype(np.int32), lower.col.astype(np.int32), lower.data)
