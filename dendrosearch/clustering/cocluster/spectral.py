"""Documents and terms as points of one space (Dhillon 2001)."""

from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks, Matrix, compacted, with_values
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.base.progress import stage
from dendrosearch.clustering.cocluster.lanczos import TOLERANCE, largest_eigenpairs
from dendrosearch.clustering.graph.points import scale_to_unit_rows
from dendrosearch.clustering.graph.scorers import serial_blas


class _ScaledBlock(NamedTuple):
    """A block of the matrix, divided by the roots of its row and column sums."""

    matrix: Matrix  # without its empty columns, so that a pass moves only what the block touches
    columns: Array


class Spectrum(NamedTuple):
    """The largest singular values of the scaled matrix but the first, which is 1."""

    values: Array
    right: Array  # their vectors over the columns, each divided by the root of the column's sum


def embed(weights: Blocks, n_components: int) -> Blocks:
    """Embed each row and then each column as a unit vector of up to `n_components` dimensions.

    A dimension is a pair of singular vectors. The first pair says only how heavy each row and
    column is, so it is left out.
    """
    values, right = spectrum(weights, n_components)
    if len(values) == 0:  # all rows are proportional
        return Blocks.of(np.ones((sum(weights.shape), 1)))
    # Computing the rows' vectors from the columns' makes those of identical rows identical.
    rows = weights.map(lambda part: scale_to_unit_rows(part @ right / values))
    return Blocks([*rows.parts, *Blocks.of(scale_to_unit_rows(right.copy())).parts])


def spectrum(weights: Blocks, count: int) -> Spectrum:
    """Find the spectrum of a matrix that has no empty row or column."""
    roots = np.sqrt(sum(weights.each(lambda part, _: np.asarray(part.sum(0)).ravel())))
    first = (roots / np.linalg.norm(roots)).astype(np.float32)
    blocks = weights.each(lambda part, _: _scaled(part, roots))

    with stage("Embedding") as advance, serial_blas():

        def deflated_square(vectors: Array) -> Array:
            def square(block: _ScaledBlock) -> Any:
                return block.matrix.T @ (block.matrix @ vectors.take(block.columns, axis=0))

            total: Array = np.outer(-first, first @ vectors)
            for block, product in zip(blocks, distribute(square, blocks)):
                _add_rows(total, block.columns, product)
            advance(1)
            return total

        squares, vectors = largest_eigenpairs(deflated_square, len(roots), count)
    is_real = squares > TOLERANCE / 10
    right = np.ascontiguousarray(vectors[:, is_real]) / roots[:, None]
    return Spectrum(np.sqrt(squares[is_real]), right)


def _scaled(part: Any, column_roots: Array) -> _ScaledBlock:
    row_roots = np.sqrt(np.asarray(part.sum(1)).ravel())
    matrix, columns = compacted(part)
    values = part.data / column_roots[part.indices] / np.repeat(row_roots, np.diff(part.indptr))
    return _ScaledBlock(with_values(matrix, values.astype(np.float32)), columns)


@kernel
def _add_rows(total: Array, rows: Array, added: Array) -> None:
    for i, row in enumerate(rows):
        for j in range(total.shape[1]):
            total[row, j] += added[i, j]
