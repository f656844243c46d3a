"""A cluster-based search engine: ranked hits, the best cluster and labelled groups."""

from typing import TYPE_CHECKING

from dendrosearch.base.errors import DendrosearchError
from dendrosearch.base.version import VERSION

if TYPE_CHECKING:
    from dendrosearch.collection.collection import Collection

__version__ = VERSION
__all__ = ["Collection", "DendrosearchError"]


def __getattr__(name: str) -> object:
    # On demand, so that `--help` and users of `dendrosearch.clustering` load no search engine.
    if name == "Collection":
        from dendrosearch.collection.collection import Collection

        return Collection
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
