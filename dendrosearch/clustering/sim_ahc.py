"""Sim_AHC: agglomerative clustering on similarities, which unlike distances can be left out."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array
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
from dendrosearch.clustering.tree import Tree, join_forest


class Clustering(NamedTuple):
    tree: Tree
    # The similarities that were kept, row by row, unless all were. Of identical rows only the
    # first is anyone's neighbour.
    graph: Any


def sim_ahc(matrix: Any, options: TreeOptions) -> Clustering:
    """Cluster the rows of a matrix: vectors, or similarities if the kernel is "precomputed"."""
    matrix, points = _prepare(matrix, options)
    size, linkage = matrix.shape[0], LINKAGES[options.linkage]
    order = np.append(points.rows, np.setdiff1d(np.arange(size), points.rows, True))  # empty last
    is_given_graph = options.kernel == "precomputed" and sparse.issparse(matrix)
    if options.keeps_every_pair and not is_given_graph and len(points.rows) > 1:
        require_memory_for_every_pair(len(points.rows))
        pairs, heights = merge_every_pair(_scorer(matrix, points.rows, options), options.linkage)
        return Clustering(join_forest(points.rows[pairs], heights, order, linkage.unrelated), None)

    # Identical rows count as one point, or they would fill each other's lists of neighbours.
    distinct = points.rows[points.is_first]
    point_numbers = np.cumsum(points.is_first) - 1
    if is_given_graph:
        graph = sparsify_given(matrix, options)
    elif len(distinct) > 1:
        graph = sparsify(_scorer(matrix, distinct, options), options)
    else:
        graph = sparse.csr_matrix((len(distinct), len(distinct)))
    with stage("Merging"):
        merges = merge_linked(
            _edges(graph, options), np.bincount(point_numbers), linkage, HUB_DEGREE
        )
    twins = _pair_up_twins(points)
    pairs = np.concatenate([twins, distinct[merges.pairs]])
    heights = np.append(np.zeros(len(twins)), scipy_heights(linkage, merges.criteria))

    by_row = graph[point_numbers].tocoo()
    by_row = sparse.csr_matrix(
        (by_row.data, (points.rows[by_row.row], distinct[by_row.col])), (size, size)
    )
    return Clustering(join_forest(pairs, heights, order, linkage.unrelated), by_row)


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


def _pair_up_twins(points: Points) -> Array:
    """Merges that make a balanced subtree of each run of identical rows."""
    places = np.arange(len(points.rows))
    ranks = places - np.maximum.accumulate(np.where(points.is_first, places, 0))
    strides = ranks & -ranks
    twins = np.flatnonzero(ranks)
    twins = twins[np.argsort(strides[twins], kind="stable")]
    return np.column_stack([points.rows[twins - strides[twins]], points.rows[twins]])
