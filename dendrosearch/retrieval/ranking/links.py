"""Ranking by who links to whom."""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.selecting import best_first, of_highest
from dendrosearch.indexer.links import Links

ROOT_SET = 50
_ROUNDS = 100


def with_pagerank(similarities: Array, links: Links, weight: float) -> Array:
    """Mix PageRank and similarity by a weight, each as a share of its highest among the hits."""
    ranks = np.where(similarities > 0, links.pagerank, 0)
    blend: Array = weight * of_highest(ranks) + (1 - weight) * of_highest(similarities)
    return blend


def hubs_and_authorities(similarities: Array, links: Links) -> tuple[Array, Array]:
    """Kleinberg's scores, over the top hits and every document that is one link from them."""
    is_root = np.zeros(len(similarities), np.bool_)
    is_root[best_first(similarities, ROOT_SET)] = True
    touches = is_root[links.sources] | is_root[links.targets]
    is_near = is_root.copy()
    is_near[links.sources[touches]] = is_near[links.targets[touches]] = True
    inside = is_near[links.sources] & is_near[links.targets]
    members = np.flatnonzero(is_near)
    sources, targets = (np.searchsorted(members, ends[inside]) for ends in links[:2])

    hubs = authorities = np.ones(len(members))
    for _ in range(_ROUNDS):
        authorities = of_highest(np.bincount(targets, hubs[sources], len(members)))
        hubs, before = of_highest(np.bincount(sources, authorities[targets], len(members))), hubs
        if np.abs(hubs - before).max(initial=0) < 1e-8:
            break
    # Hits that the links say nothing about come after the others, by similarity.
    scores = np.tile(1e-3 * of_highest(similarities), (2, 1))
    scores[:, members] += np.round([hubs, authorities], 6)
    return scores[0], scores[1]
