"""Spherical k-means that starts soft, so that centres can pass each other, and then hardens."""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.divisive.space import unit

SOFTEST, HARDEST = 5, 20


def annealed(
    directions: Array, sums: Array, centres: Array, steps: int, softest: float = SOFTEST
) -> Array:
    """Solve a stack of problems at once, and return a row of parts for each.

    `centres` has k starts for each problem. The items are shared or stacked likewise: each is
    compared by its direction, and adds its sum to a centre. Null items count for nothing.
    """
    columns = np.ascontiguousarray(directions.swapaxes(-1, -2))
    for hardness in np.geomspace(softest, HARDEST, steps, dtype=np.float32):
        shares = np.exp(hardness * centres @ columns)
        shares /= shares.sum(axis=1, keepdims=True)
        centres = unit(shares @ sums)
    parts: Array = (centres @ columns).argmax(axis=1)
    return parts
