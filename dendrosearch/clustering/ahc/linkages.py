"""The seven linkages, as updates of similarities (Wang 2017, chapter 3, in kernel form).

Each step merges the clusters k and l that have the highest `criterion`. Then

    S(kl, m)  = a_k S(k, m) + a_l S(l, m) + g |S(k, m) - S(l, m)|
    S(kl, kl) = c_k S(k, k) + c_l S(l, l) + b S(k, l)

A similarity that is missing from both k and l stays missing, which keeps a sparse graph sparse.
"""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel


class Linkage(NamedTuple):
    by_size: bool  # a_k is k's share of the two sizes, not a half
    g: float
    # A cluster is a point, its centre: c_k = a_k² and b = 2 a_k a_l. Otherwise c_k = a_k and b = 0,
    # so every self-similarity stays 1 and no merge is lower than an earlier one.
    is_geometric: bool
    is_ward: bool

    @property
    def unrelated(self) -> float:
        """The height at which two points with nothing in common would merge."""
        return 2**0.5 if self.is_geometric else 2.0


LINKAGES = {
    "single": Linkage(by_size=False, g=0.5, is_geometric=False, is_ward=False),
    "complete": Linkage(by_size=False, g=-0.5, is_geometric=False, is_ward=False),
    "average": Linkage(by_size=True, g=0.0, is_geometric=False, is_ward=False),
    "mcquitty": Linkage(by_size=False, g=0.0, is_geometric=False, is_ward=False),
    "centroid": Linkage(by_size=True, g=0.0, is_geometric=True, is_ward=False),
    "median": Linkage(by_size=False, g=0.0, is_geometric=True, is_ward=False),
    "ward": Linkage(by_size=True, g=0.0, is_geometric=True, is_ward=True),
}


@kernel
def criterion(
    linkage: Linkage, between: float, self_k: float, self_l: float, size_k: float, size_l: float
) -> float:
    closeness = between - (self_k + self_l) / 2
    return closeness * size_k * size_l / (size_k + size_l) if linkage.is_ward else closeness


@kernel
def share(linkage: Linkage, size_k: float, size_l: float) -> float:
    """Return the coefficient a_k; a_l is the rest of 1."""
    return size_k / (size_k + size_l) if linkage.by_size else 0.5


@kernel
def to_other(linkage: Linkage, a_k: float, from_k: float, from_l: float) -> float:
    return a_k * from_k + (1 - a_k) * from_l + linkage.g * abs(from_k - from_l)


@kernel
def to_itself(linkage: Linkage, a_k: float, self_k: float, self_l: float, between: float) -> float:
    if not linkage.is_geometric:
        return 1.0
    return a_k**2 * self_k + (1 - a_k) ** 2 * self_l + 2 * a_k * (1 - a_k) * between


def scipy_heights(linkage: Linkage, criteria: Array) -> Array:
    """Convert criteria to SciPy's heights: on 2 - 2S, or on its root if geometric."""
    heights: Array = np.maximum(-2 * criteria, 0)
    if linkage.is_geometric:
        heights = np.sqrt(2 * heights if linkage.is_ward else heights)
    else:
        heights = np.maximum.accumulate(heights)  # rounding must not make a merge look lower
    return heights
