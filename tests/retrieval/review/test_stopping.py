"""The statistical test that lets a review stop."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from dendrosearch.retrieval.review.stopping import StoppingTest, Tally


@given(st.lists(st.booleans(), max_size=50), st.integers(0, 30), st.integers(0, 200))
def test_the_p_value_is_the_least_of_every_run_of_latest_marks(marks, known, unread):
    found = known + sum(marks)
    missing = next(more for more in range(1, 99) if 10 * found < 9 * (found + more))
    runs = [marks[start:] for start in range(len(marks))]
    chances = [hypergeom.cdf(sum(r), unread + len(r), missing + sum(r), len(r)) for r in runs]
    expected = min([1, *chances]) if missing <= unread else 0
    tally = Tally(np.array(marks, bool), found, unread)
    assert StoppingTest(recall=0.9).p_value(tally) == pytest.approx(expected, abs=1e-9)


@given(st.integers(0, 10**6))
def test_the_first_stop_is_where_the_test_first_passes(seed):
    marks = np.random.default_rng(seed).random(120) < np.linspace(1, 0, 120) ** 4
    test = StoppingTest(0.8, 0.9)
    tallies = (Tally(marks[2:read], marks[:read].sum(), 120 - read) for read in range(2, 121))
    assert test.first_stop(marks, 2) == 2 + list(map(test.passes, tallies)).index(True)


def test_the_claim_holds_where_the_order_is_only_a_little_better_than_chance():
    rng, test, recalls = np.random.default_rng(0), StoppingTest(), []
    for _ in range(200):
        marks = rng.random(400) < np.linspace(0.2, 0.02, 400)
        recalls.append(marks[: test.first_stop(marks, 0)].sum() / marks.sum())
    assert np.mean(np.array(recalls) >= test.recall) >= test.confidence
    assert min(recalls) < 1
