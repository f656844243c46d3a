"""Reading another system's scores as shares of its best one."""

from collections.abc import Collection, Sequence

import numpy as np

from dendrosearch.base.arrays import Array

FLAT = 0.75  # scores that stay above this share of the top one do not tell good hits from poor
RANK_DECAY = 0.15  # BM25's scores fall with about this power of the rank


def are_telling(lists: Collection[Sequence[float]]) -> bool:
    """Whether some lists of falling scores are positive, and fall far enough to be used."""
    is_positive = all(own[0] > 0 and own[-1] >= 0 for own in lists)
    return is_positive and bool(np.median([own[:100][-1] / own[0] for own in lists]) < FLAT)


def as_shares(scores: Sequence[float], uses_scores: bool) -> Array:
    """Scale falling scores so that the first is 1, or else put such shares in place of ranks."""
    own = np.array(scores, np.float64)
    shares: Array = own / own[:1] if uses_scores else np.arange(1, len(own) + 1) ** -RANK_DECAY
    return shares
