"""Finding a place in the map's levels for documents that lack one."""

from itertools import pairwise

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.topics.map.stored import OTHER, ROOT, UNKNOWN


def descend(levels: Array, graph: Rows) -> None:
    """Fill in every unknown key below the first level, by the votes of neighbours in one parent.

    A document that gets no vote joins the largest sibling, or at the top joins Other.
    """
    documents = np.flatnonzero(levels[-1] == UNKNOWN)
    owners, others, cosines = graph.entries(documents)
    voters = documents[owners]
    for above, level in pairwise(levels):
        is_near = above[voters] == above[others]
        while (is_vote := is_near & (level[voters] == UNKNOWN) & (level[others] > OTHER)).any():
            _elect(level, voters[is_vote], level[others[is_vote]], cosines[is_vote])
        lost = documents[level[documents] == UNKNOWN]
        for parent in np.unique(above[lost]):
            siblings = level[(above == parent) & (level != UNKNOWN)]
            largest = np.bincount(siblings).argmax() if len(siblings) else parent
            level[lost[above[lost] == parent]] = OTHER if parent == ROOT else largest


def _elect(level: Array, voters: Array, keys: Array, weights: Array) -> None:
    pairs, ballots = np.unique(voters << 32 | keys, return_inverse=True)
    ranked = pairs[np.argsort(-np.bincount(ballots, weights), kind="stable")]
    documents, firsts = np.unique(ranked >> 32, return_index=True)
    level[documents] = ranked[firsts] & 0xFFFFFFFF
