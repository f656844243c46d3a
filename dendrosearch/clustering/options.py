"""What can be chosen about a tree, checked in one place for every front door."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

from dendrosearch.base.errors import InputError, check_choice, check_count, check_range
from dendrosearch.clustering.ahc.linkages import LINKAGES

METHODS = ("sim-ahc", "shcoclust", "dhillon")
KERNELS = ("linear", "gaussian", "precomputed")  # of a matrix
SIMILARITIES = ("linear", "gaussian", "ft-sim", "semantic")  # of a collection's documents
SPLITS = ("c-means", "random")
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
    exact: bool | None = None  # whether the neighbours are; by default while that is cheap

    def __post_init__(self) -> None:
        check_choice("linkage", self.linkage, LINKAGES)
        if self.threshold is not None and self.percentile is not None:
            raise InputError("Give a threshold or a percentile, not both.")
        if self.n_neighbors is not None:
            check_count("number of neighbours", self.n_neighbors)
        check_range("threshold", self.threshold, 0, 1)
        check_range("percentile", self.percentile, 0, 100)
        if self.gamma is not None and not (isinstance(self.gamma, Real) and 0 < self.gamma < 1e300):
            raise InputError(f"Gamma must be a positive number, not {self.gamma!r}.")
        if self.threshold is not None or self.percentile is not None:
            object.__setattr__(self, "n_neighbors", None)
        if self.exact not in (None, True, False):
            raise InputError(f"`exact` must be True, False or None, not {self.exact!r}.")
        if self.exact is False and self.n_neighbors is None:
            raise InputError("Only a graph of nearest neighbours can be approximate.")

    @property
    def keeps_every_pair(self) -> bool:
        return self.n_neighbors is None and not self.threshold and not self.percentile


@dataclass(frozen=True)
class TriadicOptions:
    """Of FT-Sim."""

    iterations: int = 3
    splits: int = 1  # parts of the sentences, which are iterated side by side
    split: str = "random"
    top: int = 10  # entries of each row that the next iteration builds on
    idf: bool = True  # whether common sentences and words are lesser members
    phrases: Sequence[int] = (1, 2)  # the lengths of a collection's sentences, in words

    def __post_init__(self) -> None:
        check_count("number of iterations", self.iterations)
        check_range("number of iterations", self.iterations, 1, 100)
        check_count("number of splits", self.splits)
        check_range("number of splits", self.splits, 1, 256)
        check_count("number of entries to keep", self.top)
        check_choice("split", self.split, SPLITS)
        lengths = self.phrases if isinstance(self.phrases, list | tuple) else [self.phrases]
        for length in lengths or [0]:
            check_count("length of a phrase", length)
            check_range("length of a phrase", length, 1, 10)
        object.__setattr__(self, "phrases", sorted(set(lengths)))


@dataclass(frozen=True)
class Method:
    """A way to build a collection's tree."""

    name: str = "sim-ahc"
    options: TreeOptions = TreeOptions()
    n_components: int | None = None
    n_clusters: int | None = None
    triadic: TriadicOptions | None = None  # if the similarity is FT-Sim

    def __post_init__(self) -> None:
        check_choice("method", self.name, METHODS)
        check_choice("similarity", self.options.kernel, SIMILARITIES)
        if self.name != "sim-ahc" and self.options.kernel not in KERNELS:
            raise InputError(f"Only sim-ahc takes the {self.options.kernel} similarity.")
        if self.options.kernel == "ft-sim":
            object.__setattr__(self, "triadic", self.triadic or TriadicOptions())
        elif self.triadic:
            raise InputError("Only ft-sim takes iterations, splits, phrases and the like.")
        if self.options.gamma is not None and self.options.kernel != "gaussian":
            raise InputError("Only the Gaussian similarity takes a gamma.")
        if self.name == "sim-ahc" and self.n_components is not None:
            raise InputError("Only shcoclust and dhillon take a number of components.")
        if self.name == "dhillon" and self.n_clusters is None:
            raise InputError("The dhillon method needs a number of clusters, with -k.")
        if self.name != "dhillon" and self.n_clusters is not None:
            raise InputError("A tree needs no number of clusters; cut it with `overview -k`.")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        def of(kind: Any) -> Any:
            return kind(
                **{key: settings[key] for key in kind.__dataclass_fields__ if key in settings}
            )

        counts = settings.get("n_components"), settings.get("n_clusters")
        triadic = of(TriadicOptions) if settings.get("kernel") == "ft-sim" else None
        return cls(settings["method"], of(TreeOptions), *counts, triadic)

    def settings(self) -> dict[str, object]:
        tree = {} if self.name == "dhillon" else asdict(self.options)
        tree |= asdict(self.triadic) if self.triadic else {}
        counts = {"n_components": self.n_components, "n_clusters": self.n_clusters}
        return {"method": self.name, **tree, **{name: n for name, n in counts.items() if n}}
