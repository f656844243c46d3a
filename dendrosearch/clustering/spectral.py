"""Documents and terms as points of one space (Dhillon 2001)."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.base.progress import stage
from dendrosearch.clustering.points import checked_copy, find_points, scale_to_unit_rows
from dendrosearch.clustering.scorers import serial_blas

_SMALL = 200  # up to this many rows or columns, a full decomposition is the quicker
_TOLERANCE = 1e-6


class Bipartite(NamedTuple):
    """A matrix without its empty rows and columns, the rows in an order set by their content."""

    weights: Any
    rows: Array
    columns: Array
    shape: tuple[int, int]  # of the whole matrix

    @property
    def items(self) -> Array:
        """The number of each row and then each column, with the columns counted after the rows."""
        return np.append(self.rows, self.shape[0] + self.columns)


def bipartite(given: Any) -> Bipartite:
    matrix = sparse.csr_matrix(checked_copy(given))
    if matrix.data.min(initial=0) < 0:
        raise InputError("Negative values in data cannot be co-clustered: they are edge weights.")
    rows, columns = find_points(matrix, "linear").rows, np.flatnonzero(matrix.getnnz(axis=0))
    return Bipartite(matrix[rows][:, columns], rows, columns, matrix.shape)


def embed(weights: Any, n_components: int) -> Array:
    """A unit vector for each row and then each column, with up to `n_components` dimensions.

    Each is a pair of singular vectors. The first pair says only how heavy each row and column
    is, so it is left out.
    """
    row_roots, column_roots = (np.sqrt(np.asarray(weights.sum(axis)).ravel()) for axis in (1, 0))
    scaled = (sparse.diags(1 / row_roots) @ weights @ sparse.diags(1 / column_roots)).tocsr()
    with stage("Embedding"), serial_blas():
        if scaled.shape[0] < scaled.shape[1]:
            values, left = _singular_vectors(scaled.T.tocsr(), row_roots, n_components)
            right = scaled.T @ left / values
        else:
            values, right = _singular_vectors(scaled, column_roots, n_components)
    # Computing the rows' vectors from the columns' makes those of identical rows identical.
    embedding = np.vstack(
        [scaled @ right / values / row_roots[:, None], right / column_roots[:, None]]
    )
    if embedding.shape[1] == 0:  # all rows are proportional
        return np.ones((len(embedding), 1))
    scale_to_unit_rows(embedding)
    return embedding


def _singular_vectors(matrix: Any, first: Array, count: int) -> tuple[Array, Array]:
    """The largest singular values but the first, which is 1, and their right vectors."""
    size, first = matrix.shape[1], first / np.linalg.norm(first)
    if size <= max(_SMALL, 2 * count + 1):
        squares, vectors = np.linalg.eigh((matrix.T @ matrix).toarray() - np.outer(first, first))
    else:
        transposed = matrix.T.tocsr()

        def deflated(vector: Array) -> Array:
            product: Array = transposed @ (matrix @ vector) - first * (first @ vector)
            return product

        start = np.random.default_rng(0).normal(size=size)
        operator = LinearOperator((size, size), deflated, dtype=np.float64)
        squares, vectors = eigsh(operator, count, which="LA", v0=start, tol=_TOLERANCE)
    best = np.argsort(-squares, kind="stable")[:count]
    best = best[squares[best] > 1e-10]
    return np.sqrt(squares[best]), vectors[:, best]
