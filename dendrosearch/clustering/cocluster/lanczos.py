"""The largest eigenvalues of a matrix that is known only by its products with a few vectors.

Each product is a pass over the documents, and on a cluster a job. So this is block Lanczos with
thick restarts, which needs far fewer passes than ARPACK's one vector at a time.
"""

from collections.abc import Callable

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.progress import log

TOLERANCE = 1e-5  # of each residual, for eigenvalues up to 1; single precision is enough for it
MOST_PASSES = 300
_BLOCK = 16
_SMALL = 200  # up to this size, a full decomposition is the quicker


def largest_eigenpairs(
    times: Callable[[Array], Array], size: int, count: int
) -> tuple[Array, Array]:
    """Find a symmetric matrix's largest eigenvalues, falling, and their vectors as columns."""
    kept = count + 2 * _BLOCK  # at a restart
    room = 2 * kept + _BLOCK
    if size <= max(_SMALL, room + _BLOCK):
        values, vectors = _falling(times(np.eye(size)))
        return values[:count], vectors[:, :count]

    rng = np.random.default_rng(0)
    basis, projected = np.empty((room, size), np.float32), np.zeros((room, room))  # as rows
    residual, n = np.zeros((_BLOCK, size), np.float32), 0
    for passes in range(1, MOST_PASSES + 1):
        new, n = slice(n, n + _BLOCK), n + _BLOCK
        basis[new] = _orthonormal(residual, basis[: new.start], rng)
        product = times(np.ascontiguousarray(basis[new].T)).T
        projected[new, :n] = overlaps = product @ basis[:n].T
        residual = product - overlaps @ basis[:n]
        values, mixes = _falling(projected[:n, :n])
        wanted = mixes[new, :count]
        squared_errors = (wanted * (residual @ residual.T @ wanted)).sum(axis=0)
        # A block finds only its own width of equal values. Zeros may be standing in for the rest.
        is_full = n >= count and (values[count - 1] > TOLERANCE or passes * _BLOCK > 2 * room)
        if is_full and squared_errors.max() <= TOLERANCE**2:
            break
        if n + _BLOCK > room:
            basis[:kept], n = mixes[:, :kept].T.astype(np.float32) @ basis[:n], kept
            projected[:kept, :kept], mixes = np.diag(values[:kept]), np.eye(kept)
    else:
        log.warning("The embedding had not quite converged after %d passes.", MOST_PASSES)
    return values[:count], basis[:n].T @ mixes[:, :count].astype(np.float32)


def _falling(lower: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(lower)
    return values[::-1], vectors[:, ::-1]


def _orthonormal(rows: Array, basis: Array, rng: np.random.Generator) -> Array:
    """Make rows orthonormal to each other and the basis. Random ones replace any that vanish."""
    while True:
        rows = rows - rows @ basis.T @ basis
        precise = rows.astype(np.float64)
        squares, mixes = np.linalg.eigh(precise @ precise.T)
        if squares[0] > 1e-4:  # too long to be mostly rounding
            return np.asarray((mixes / np.sqrt(squares)).T @ precise, np.float32)
        is_left = squares > 1e-14
        left = (mixes[:, is_left] / np.sqrt(squares[is_left])).T @ precise
        fresh = rng.normal(0, rows.shape[1] ** -0.5, rows[~is_left].shape)
        rows = np.vstack([left, fresh], dtype=np.float32)
