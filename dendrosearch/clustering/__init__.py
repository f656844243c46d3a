"""Similarity graphs and the trees built on them. This layer knows matrices, never text or files."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dendrosearch.clustering.estimators import DhillonCoClust, SHCoClust, SimAHC
    from dendrosearch.clustering.fuzzy.estimators import FTSim, FuzzyCMeans
    from dendrosearch.clustering.graph.neighbors.search import neighbor_graph

__all__ = ["DhillonCoClust", "FTSim", "FuzzyCMeans", "SHCoClust", "SimAHC", "neighbor_graph"]
_HOMES = {
    "FTSim": "fuzzy.estimators",
    "FuzzyCMeans": "fuzzy.estimators",
    "neighbor_graph": "graph.neighbors.search",
}


def __getattr__(name: str) -> object:
    # On demand, because scikit-learn takes a second to import and a search needs none of it.
    if name in __all__:
        module = _HOMES.get(name, "estimators")
        return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
