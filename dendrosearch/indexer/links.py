"""The links between a collection's documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.indexer.fields import FieldIndex

DAMPING = 0.85
_ROUNDS = 100  # the error shrinks by DAMPING in each


class Links(NamedTuple):
    sources: Array
    targets: Array
    pagerank: Array  # of each document; empty if there are no links


def resolve_links(ids: Strings, segments: Sequence[tuple[FieldIndex, Array]]) -> Links:
    """Find the distinct links between live documents, from each segment's fields."""
    n = len(ids)
    sources = np.concatenate([documents[fields.link_sources] for fields, documents in segments])
    if len(sources) == 0:
        return Links(sources, sources, np.empty(0))
    targets = np.concatenate([ids.find_all(fields.link_targets) for fields, _ in segments])
    is_real = (sources >= 0) & (targets >= 0) & (sources != targets)
    pairs = np.unique(sources[is_real].astype(np.int64) * n + targets[is_real])
    sources, targets = (side.astype(np.int32) for side in np.divmod(pairs, n))
    return Links(sources, targets, _pagerank(sources, targets, n) if len(pairs) else np.empty(0))


def _pagerank(sources: Array, targets: Array, n: int) -> Array:
    shares = DAMPING / np.bincount(sources)[sources]
    ranks = np.full(n, 1 / n)
    for _ in range(_ROUNDS):
        followed = np.bincount(targets, ranks[sources] * shares, n)
        ranks, before = followed + (1 - followed.sum()) / n, ranks  # the rest jump anywhere
        if np.abs(ranks - before).sum() < 1e-8:
            break
    return ranks
