"""Paired t-tests and randomisation tests, corrected for how many are made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from dendrosearch.base.arrays import Array

LEVEL = 0.05
SWAPPINGS = 10_000  # of the randomisation test; up to 13 topics, it tries them all


class PairedTest(NamedTuple):
    difference: float  # the mean of the first sample less that of the second
    margin: float  # half of its 95% confidence interval
    t: float | None  # None if every topic differs by the same
    p: float  # two-tailed
    corrected_p: float
    randomisation_p: float = 1.0
    corrected_randomisation_p: float = 1.0

    @property
    def is_significant(self) -> bool:
        return self.corrected_p < LEVEL


def paired_tests(samples: Sequence[tuple[Array, Array]]) -> list[PairedTest]:
    """Test pairs of samples, each of two or more topics, and correct them as one family."""
    differences = [first - second for first, second in samples]
    tests, by_swaps = list(map(_paired_test, differences)), np.zeros(len(samples))
    for size in set(map(len, differences)):
        alike = [at for at, own in enumerate(differences) if len(own) == size]
        by_swaps[alike] = _randomisation_p(np.array([differences[at] for at in alike]))
    corrected = holm(np.array([test.p for test in tests]))
    others = np.column_stack([corrected, by_swaps, holm(by_swaps)]).tolist()
    return [PairedTest(*test[:4], *own) for test, own in zip(tests, others)]


def _randomisation_p(differences: Array) -> Array:
    """For each row, the share of swappings of the two systems that differ as much (Smucker 2007).

    The rows share their swappings, which is far quicker than SciPy's test of each.
    """
    size, rng = differences.shape[1], np.random.default_rng(0)
    if 2**size <= SWAPPINGS:
        swaps = np.arange(2**size)[:, None] >> np.arange(size) & 1
    else:
        swaps = rng.integers(0, 2, (SWAPPINGS, size), np.int8)
        swaps[0] = 0  # what was seen counts too, so p is never 0
    seen = abs(differences.sum(axis=1)) - 1e-9
    batches = np.array_split(swaps, 1 + size // 100)
    counts = sum((abs((1 - 2 * own) @ differences.T) >= seen).sum(axis=0) for own in batches)
    return np.asarray(counts / len(swaps))


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    corrected: Array = np.minimum(raised, 1)[np.argsort(order)]
    return corrected


def _paired_test(differences: Array) -> PairedTest:
    """Run one t-test. SciPy's warns and gives NaN for systems that agree on every topic."""
    freedom, mean = len(differences) - 1, float(differences.mean())
    error = float(differences.std(ddof=1)) / len(differences) ** 0.5
    if error < 1e-12:
        p = float(abs(mean) < 1e-12)
        return PairedTest(mean, 0.0, None, p, p)
    p = float(2 * stdtr(freedom, -abs(mean / error)))
    return PairedTest(mean, float(error * stdtrit(freedom, 1 - LEVEL / 2)), mean / error, p, p)
