"""The lowest E that a tree or a ranking holds. Finding it takes the judgments: it is no search."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.retrieval.clusters.chances import from_marks
from dendrosearch.retrieval.clusters.strategies import (
    ancestors,
    e_measure,
    found_in,
    may_be_answers,
)

BETAS = (0.5, 1, 2)
SHUFFLES = 3


class EScores(NamedTuple):
    """The E and the size of a chosen set of documents, for each of the BETAS."""

    e: Array
    sizes: Array


def lowest_e(found: Array, sizes: Array, total: int) -> EScores:
    """Score the best of some sets, given how many of the `total` relevant documents each has."""
    if not found.any():
        return EScores(np.ones(len(BETAS)), np.zeros(len(BETAS)))
    errors = np.array([e_measure(found, sizes, total, beta) for beta in BETAS])
    return EScores(errors.min(axis=1), sizes[errors.argmin(axis=1)])


def best_node(
    tree: Tree, relevant: Array, total: int, min_size: int = 2, clusters_only: bool = False
) -> EScores:
    """Score the best node that a search could return. Only those above a relevant leaf count."""
    marks = from_marks(relevant)
    nodes = ancestors(tree, marks.documents, tree.root)
    nodes = nodes[may_be_answers(tree, nodes, min_size)]
    nodes = nodes[tree.sizes[nodes] >= min_size] if clusters_only else nodes
    return lowest_e(found_in(tree, nodes, marks), tree.sizes[nodes], total)


def best_random_node(
    tree: Tree, count: int, rng: Generator, total: int, min_size: int, clusters_only: bool
) -> EScores:
    """Score the best node of a tree whose leaves are shuffled, as a mean over shuffles."""
    draws = (rng.choice(tree.n_leaves, count, replace=False) for _ in range(SHUFFLES))
    scores = [best_node(tree, draw, total, min_size, clusters_only) for draw in draws]
    return EScores(*np.mean(scores, axis=0))


def best_cutoff(is_relevant: Array, total: int, min_size: int) -> EScores:
    """Score the best cut-off of a ranking, given which of its hits are relevant."""
    first = min(min_size, len(is_relevant)) - 1
    sizes = np.arange(1, len(is_relevant) + 1)
    return lowest_e(np.cumsum(is_relevant)[first:], sizes[first:], total)
