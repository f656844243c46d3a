"""Checking a matrix once, and putting its rows in an order that depends on their content alone."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows, normalize
from dendrosearch.base.errors import InputError
from dendrosearch.base.hashing import mix
from dendrosearch.base.kernels import kernel

Matrix = Any  # a NumPy array or a SciPy CSR matrix


class Points(NamedTuple):
    """The rows that are not empty, with identical ones side by side.

    Ties are broken by this order, so shuffling the input changes no result.
    """

    rows: Array
    is_first: Array  # false for a row that repeats the one before it

    @property
    def distinct(self) -> Array:
        """The first of each run of identical rows."""
        return self.rows.compress(self.is_first)

    @property
    def numbers(self) -> Array:
        """The place of each row's run in `distinct`."""
        numbers: Array = np.cumsum(self.is_first) - 1
        return numbers


def checked_copy(matrix: Any) -> Matrix:
    """A finite, two-dimensional float64 copy. If sparse, it is CSR with no stored zeros."""
    if sparse.issparse(matrix):
        matrix = sparse.csr_matrix(matrix, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    else:
        matrix = np.array(matrix, np.float64, order="C")
    if matrix.ndim != 2 or matrix.shape[0] == 0:
        raise InputError(f"Expected a matrix with a row for each item, not shape {matrix.shape}.")
    if not np.isfinite(entries(matrix)).all():
        raise InputError("The matrix holds NaN or infinity.")
    return matrix


def entries(matrix: Matrix) -> Array:
    stored: Array = matrix.data if sparse.issparse(matrix) else matrix
    return stored


def scale_to_unit_rows(matrix: Matrix) -> None:
    if sparse.issparse(matrix):
        normalize(Rows.of(matrix))
    else:
        norms = np.sqrt(squared_norms(matrix))[:, None]
        np.divide(matrix, norms, out=matrix, where=norms > 0)


def squared_norms(matrix: Matrix) -> Array:
    return np.asarray((matrix.power(2) if sparse.issparse(matrix) else matrix**2).sum(1)).ravel()


def find_points(matrix: Matrix, kernel_name: str) -> Points:
    if sparse.issparse(matrix):
        keys, is_zero = _hash_rows(Rows.of(matrix)), np.diff(matrix.indptr) == 0
    else:
        keys = matrix.view(f"V{matrix.strides[0]}").ravel()
        is_zero = ~matrix.any(axis=1)
    # Among unit vectors a zero row is an empty document. In other data it is just the origin.
    if kernel_name == "gaussian" and not np.allclose(squared_norms(matrix)[~is_zero], 1):
        is_zero[:] = False
    rows = np.flatnonzero(~is_zero)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    is_first = np.ones(len(rows), np.bool_)
    is_first[1:] = keys[rows[1:]] != keys[rows[:-1]]
    return Points(rows, is_first)


@kernel
def _hash_rows(rows: Rows) -> Array:
    hashes = np.empty(len(rows.offsets) - 1, np.uint64)
    bits = rows.values.view(np.uint64)
    for row in range(len(hashes)):
        digest = np.uint64(0)
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            digest = mix(mix(digest, rows.columns[entry]), bits[entry])
        hashes[row] = digest
    return hashes
