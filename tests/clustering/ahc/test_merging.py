"""The merging engine against a slow replay of the published update rules."""

import numpy as np
import pytest

from dendrosearch.clustering.ahc.contraction import Edges
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.ahc.merging import merge_linked


def coefficients(linkage, w_k, w_l):
    """a_k, a_l, g, c_k, c_l and b."""
    return {
        "single": (0.5, 0.5, 0.5, 0.5, 0.5, 0),
        "complete": (0.5, 0.5, -0.5, 0.5, 0.5, 0),
        "average": (w_k, w_l, 0, w_k, w_l, 0),
        "mcquitty": (0.5, 0.5, 0, 0.5, 0.5, 0),
        "centroid": (w_k, w_l, 0, w_k**2, w_l**2, 2 * w_k * w_l),
        "median": (0.5, 0.5, 0, 0.25, 0.25, 0.5),
        "ward": (w_k, w_l, 0, w_k**2, w_l**2, 2 * w_k * w_l),
    }[linkage]


def replay(similarities, sizes, linkage, merges):
    S, sizes, selves = similarities.copy(), sizes.astype(float), np.ones(len(sizes))
    for (k, l), reported in zip(*merges):
        criteria = S - np.add.outer(selves, selves) / 2
        if linkage == "ward":
            criteria *= np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
        assert S[k, l] > 0
        assert reported == pytest.approx(criteria[k, l], abs=1e-9)
        assert reported == pytest.approx(criteria[S > 0].max(), abs=1e-9)

        total = sizes[k] + sizes[l]
        a_k, a_l, g, c_k, c_l, b = coefficients(linkage, sizes[k] / total, sizes[l] / total)
        selves[k], sizes[k] = c_k * selves[k] + c_l * selves[l] + b * S[k, l], total
        S[k] = S[:, k] = a_k * S[k] + a_l * S[l] + g * abs(S[k] - S[l])
        S[l] = S[:, l] = S[k, k] = 0
    assert not S.any()


def random_graph(shape, seed, n=120):
    rng = np.random.default_rng(seed)
    is_linked = rng.random((n, n)) < {"disconnected": 0.012, "dense": 0.7, "stars": 0.015}.get(
        shape, 0.06
    )
    if shape == "stars":
        is_linked[:, :3] = rng.random((n, 3)) < [0.95, 0.6, 0.4]
    values = rng.integers(1, 4, (n, n)) / 4 if shape == "ties" or seed % 2 else rng.random((n, n))
    lower = np.tril(is_linked * values, -1)
    sizes = rng.choice([1, 1, 1, 2, 9], n) if seed % 3 == 0 else np.ones(n, np.int64)
    return lower, sizes


@pytest.mark.parametrize("hub_degree", [0, 10**6], ids=["parking", "no parking"])
@pytest.mark.parametrize("shape", ["sparse", "ties", "stars", "disconnected", "dense"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_merge_is_a_best_linked_pair(linkage, shape, hub_degree):
    for seed in range(6):
        lower, sizes = random_graph(shape, seed)
        first, second = np.array(np.nonzero(lower), np.int32)
        edges = Edges(first, second, lower[first, second])
        merges = merge_linked(edges, sizes, LINKAGES[linkage], hub_degree)
        replay(lower + lower.T, sizes, linkage, merges)
