"""Collection, the one object that every front door uses."""

from dendrosearch.collection.api import Collection

__all__ = ["Collection"]
