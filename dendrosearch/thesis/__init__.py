"""The experiments of Wang's thesis (2017), repeated and set beside its figures."""

from dendrosearch.thesis.clustering import reproduce_clustering
from dendrosearch.thesis.search import reproduce_search

__all__ = ["reproduce_clustering", "reproduce_search"]
