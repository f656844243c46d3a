"""What can be chosen about a tree, checked in one place for every front door."""

from dataclasses import dataclass
from numbers import Integral, Real

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.clustering.linkages import LINKAGES

KERNELS = ("linear", "gaussian", "precomputed")
DEFAULT_NEIGHBORS = 30


@dataclass(frozen=True)
class TreeOptions:
    """A threshold or percentile overrides the neighbours; without any, every pair is kept."""

    linkage: str = "average"
    kernel: str = "linear"
    gamma: float | None = None  # of the Gaussian kernel; by default 1 / the number of features
    n_neighbors: int | None = DEFAULT_NEIGHBORS
    threshold: float | None = None
    percentile: float | None = None

    def __post_init__(self) -> None:
        check_choice("linkage", self.linkage, LINKAGES)
        check_choice("kernel", self.kernel, KERNELS)
        if self.threshold is not None and self.percentile is not None:
            raise InputError("Give a threshold or a percentile, not both.")
        if self.n_neighbors is not None:
            check_count("number of neighbours", self.n_neighbors)
        _check_range("threshold", self.threshold, 0, 1)
        _check_range("percentile", self.percentile, 0, 100)
        if self.gamma is not None and not (isinstance(self.gamma, Real) and 0 < self.gamma < 1e300):
            raise InputError(f"Gamma must be a positive number, not {self.gamma!r}.")
        if self.threshold is not None or self.percentile is not None:
            object.__setattr__(self, "n_neighbors", None)

    @property
    def keeps_every_pair(self) -> bool:
        return self.n_neighbors is None and not self.threshold and not self.percentile


def check_count(what: str, count: object, lowest: int = 1) -> None:
    if not isinstance(count, Integral) or int(count) < lowest:
        raise InputError(f"The {what} must be a whole number from {lowest} up, not {count!r}.")


def _check_range(what: str, value: object, lowest: float, highest: float) -> None:
    if value is not None and not (isinstance(value, Real) and lowest <= float(value) <= highest):
        raise InputError(f"The {what} must be from {lowest} to {highest}, not {value!r}.")
