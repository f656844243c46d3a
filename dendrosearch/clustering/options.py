"""The options by which a tree is built and cut."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, TypedDict

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.options import Option, checked, picked

METHOD_NAMES = ("sim-ahc", "shcoclust", "dhillon")
LINKAGE_NAMES = ("single", "complete", "average", "mcquitty", "centroid", "median", "ward")
KERNELS = ("linear", "gaussian", "precomputed")  # of a matrix
SIMILARITIES = ("linear", "gaussian", "ft-sim", "semantic")  # of a collection's documents
CUTS = ("refined", "branches", "plain")
DEFAULT_LINKAGE, DEFAULT_NEIGHBORS = "average", 30
READABLE = 30  # a topic of no more distinct items is not divided


def _lengths(lengths: list[int]) -> list[int]:
    if not lengths:
        raise InputError("Give at least one length of a phrase.")
    return sorted(set(lengths))


def _gamma(gamma: Any) -> Any:
    if not (isinstance(gamma, Real) and 0 < float(gamma) < 1e300):
        raise InputError(f"Gamma must be a positive number, not {gamma!r}.")
    return gamma


# fmt: off
Exact = Annotated[bool | None, Option(
    "Whether the neighbours are exact; by default they are while that takes only seconds.",
    flag="--exact/--approximate")]
Components = Annotated[int | None, Option(
    "The dimension of a co-clustering's embedding.", noun="number of components", least=1,
    flag="--components", metavar="L")]
NEIGHBORS = Option("Keep this many nearest of each document.", noun="number of neighbours",
    least=1, flag="--neighbors", metavar="K")
THRESHOLD = Option("Keep the similarities from this up.", noun="threshold", least=0, most=1,
    flag="--threshold", metavar="T")
PERCENTILE = Option("Keep the similarities from this percentile of all pairs up.",
    noun="percentile", least=0, most=100, flag="--percentile", metavar="P")


class FTSimOptions(TypedDict, total=False):
    iterations: Annotated[int, Option(
        "How often FT-Sim iterates.", 3, "number of iterations", least=1, most=100, metavar="N")]
    splits: Annotated[int, Option(
        "Run FT-Sim on this many parts of its phrases.", 1, "number of splits", least=1, most=256,
        metavar="N")]
    split: Annotated[str, Option(
        "How to make those parts.", "random", choices=("c-means", "random"), metavar="NAME")]
    top: Annotated[int, Option(
        "The entries of each row that FT-Sim's next iteration builds on.", 10,
        "number of entries to keep", least=1, flag=None)]
    idf: Annotated[bool, Option("Whether common phrases count for less in FT-Sim.", True)]
    phrases: Annotated[int | Iterable[int], Option(
        "The lengths of FT-Sim's phrases, in words.", (1, 2), "length of a phrase", least=1,
        most=10, convert=_lengths, metavar="A,B")]
    sentences: Annotated[bool, Option("Give FT-Sim real sentences, and not phrases.", False)]


class MethodOptions(FTSimOptions, total=False):
    method: Annotated[str, Option("How to cluster.", "sim-ahc", choices=METHOD_NAMES,
        metavar="NAME")]
    similarity: Annotated[str | None, Option(
        "How to compare documents; by default linear, or semantic if they have embeddings.",
        choices=SIMILARITIES, metavar="NAME")]
    linkage: Annotated[str, Option(
        "How to compare clusters.", DEFAULT_LINKAGE, choices=LINKAGE_NAMES, metavar="NAME")]
    n_neighbors: Annotated[int | None, NEIGHBORS]
    threshold: Annotated[float | None, THRESHOLD]
    percentile: Annotated[float | None, PERCENTILE]
    dense: Annotated[bool, Option(
        f"Keep every pair, and not each document's {DEFAULT_NEIGHBORS} nearest.", False)]
    gamma: Annotated[float | None, Option(
        "The Gaussian similarity's gamma; by default 1 / the number of features, or 1 / their "
        "total variance if that is larger.", convert=_gamma)]
    exact: Exact
    n_components: Components
    n_clusters: Annotated[int | None, Option(
        "How many clusters dhillon makes.", noun="number of clusters", least=1, flag="-k",
        metavar="N")]
# fmt: on


@dataclass(frozen=True)
class TreeOptions:
    """How one matrix is clustered: how rows are compared, which pairs are kept, and the linkage.

    A threshold or percentile overrides the neighbours; without any, every pair is kept.
    """

    linkage: str = DEFAULT_LINKAGE
    kernel: str = "linear"
    gamma: float | None = None
    n_neighbors: int | None = DEFAULT_NEIGHBORS
    threshold: float | None = None
    percentile: float | None = None
    exact: bool | None = None

    def __post_init__(self) -> None:
        check_choice("linkage", self.linkage, LINKAGE_NAMES)
        if self.threshold is not None and self.percentile is not None:
            raise InputError("Give a threshold or a percentile, not both.")
        checked(MethodOptions, picked(MethodOptions, vars(self)))
        if self.threshold is not None or self.percentile is not None:
            object.__setattr__(self, "n_neighbors", None)
        if self.exact not in (None, True, False):
            raise InputError(f"`exact` must be True, False or None, not {self.exact!r}.")
        if self.exact is False and self.n_neighbors is None:
            raise InputError("Only a graph of nearest neighbours can be approximate.")

    @property
    def keeps_every_pair(self) -> bool:
        return self.n_neighbors is None and not self.threshold and not self.percentile
