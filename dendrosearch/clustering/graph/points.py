"""Checking a matrix once, and putting its rows in an order that depends on their content alone."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows, normalize, offsets_of
from dendrosearch.base.blocks import Blocks, Matrix, even_spans
from dendrosearch.base.errors import InputError
from dendrosearch.base.hashing import mix
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.workers import distribute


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
        """The index of each row's run in `distinct`."""
        numbers: Array = np.cumsum(self.is_first) - 1
        return numbers


def as_matrix(data: Any) -> Matrix:
    matrix = sparse.csr_matrix(data) if sparse.issparse(data) else np.asarray(data)
    if matrix.ndim != 2 or matrix.shape[0] == 0:
        raise InputError(f"Expected a matrix with a row for each item, not shape {matrix.shape}.")
    return matrix


def as_blocks(data: Any) -> Blocks:
    return data if isinstance(data, Blocks) else Blocks.of(as_matrix(data))


def checked_copy(matrix: Matrix) -> Matrix:
    """Copy a matrix as float64, without stored zeros, and refuse NaN and infinity."""
    if sparse.issparse(matrix):
        matrix = sparse.csr_matrix(matrix, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    else:
        matrix = np.array(matrix, np.float64, order="C")
    if not np.isfinite(entries(matrix)).all():
        raise InputError("The matrix holds NaN or infinity.")
    return matrix


def unit_vectors(data: Any) -> Blocks:
    return as_blocks(data).map(lambda part: scale_to_unit_rows(checked_copy(part)))


def entries(matrix: Matrix) -> Array:
    stored: Array = matrix.data if sparse.issparse(matrix) else matrix
    return stored


def has_negatives(matrix: Matrix) -> bool:
    return bool(entries(matrix).min(initial=0) < 0)


def column_counts(vectors: Any) -> Array:
    return _count_columns(Rows.of(vectors).columns, vectors.shape[1])


def scale_to_unit_rows(matrix: Matrix) -> Matrix:
    """Scale each row to unit length, in place."""
    if sparse.issparse(matrix):
        normalize(Rows.of(matrix))
    else:
        norms = np.sqrt(squared_norms(matrix))[:, None]
        np.divide(matrix, norms, out=matrix, where=norms > 0)
    return matrix


def squared_norms(matrix: Matrix) -> Array:
    return np.asarray((matrix.power(2) if sparse.issparse(matrix) else matrix**2).sum(1)).ravel()


def are_unit(vectors: Blocks) -> bool:
    """Whether each row's length is 1 or 0."""

    def check(part: Matrix, _: slice) -> bool:
        squares = squared_norms(part)
        return np.allclose(squares[squares > 0], 1)

    return all(vectors.each(check))


def find_points(vectors: Blocks, kernel_name: str) -> Points:
    """Order the rows by content and find the identical ones. `checked_copy` must come first."""
    keys, is_zero = map(np.concatenate, zip(*distribute(describe_rows, vectors.parts)))
    # Among unit vectors a zero row is an empty document. In other data it is just the origin.
    if kernel_name == "gaussian" and not are_unit(vectors):
        is_zero[:] = False
    return in_order(keys, is_zero)


def describe_rows(part: Matrix) -> tuple[Array, Array]:
    """Return a hash of each float64 row, and whether it is zero."""
    rows = Rows.of(sparse.csr_matrix(part))
    return _hash_rows(rows), np.diff(rows.offsets) == 0


def in_order(keys: Array, is_zero: Array) -> Points:
    rows = np.flatnonzero(~is_zero)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    is_first = np.ones(len(rows), np.bool_)
    is_first[1:] = keys[rows[1:]] != keys[rows[:-1]]
    return Points(rows, is_first)


def by_row(graph: Blocks, points: Points, size: int) -> Blocks:
    """Expand a graph between distinct points to all rows. Copies are nobody's neighbours."""
    point_of_row, distinct = np.full(size, -1), points.distinct.astype(np.int32)
    point_of_row[points.rows] = points.numbers

    def take(span: slice) -> Matrix:
        has_point = point_of_row[span] >= 0
        offsets, columns, values = Rows.of(graph.take(point_of_row[span][has_point]))
        return Rows(offsets[offsets_of(has_point)], distinct[columns], values).to_scipy(size)

    return Blocks(distribute(take, even_spans(size)))


@kernel
def _count_columns(columns: Array, width: int) -> Array:
    counts = np.zeros(width, np.int64)
    for column in columns:
        counts[column] += 1
    return counts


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
