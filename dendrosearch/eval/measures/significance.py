"""Paired t-tests, corrected for how many are made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from dendrosearch.base.arrays import Array

LEVEL = 0.05


class PairedTest(NamedTuple):
    difference: float  # the mean of the first sample less that of the second
    margin: float  # half of its 95% confidence interval
    t: float | None  # None if every topic differs by the same
    p: float  # two-tailed
    corrected_p: float

    @property
    def is_significant(self) -> bool:
        return self.corrected_p < LEVEL


def paired_tests(samples: Sequence[tuple[Array, Array]]) -> list[PairedTest]:
    """Test pairs of samples, each of two or more topics, and correct them as one family."""
    tests = [_paired_test(first - second) for first, second in samples]
    corrected = holm(np.array([test.p for test in tests])).tolist()
    return [test._replace(corrected_p=p) for test, p in zip(tests, corrected)]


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
