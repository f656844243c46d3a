"""When a review may stop, by the test of Callaghan and Müller-Hansen (2020).

If recall were still under its target, a certain number of relevant documents would be unread. The
latest marks are taken for a random sample of what was unread before them, and the test asks how
likely such a sample is to hold so few relevant ones. That errs on the safe side, since the
likeliest documents are read first.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.options import defaults
from dendrosearch.retrieval.review.options import StopOptions

MOST_IN_SAMPLE = 60  # relevant ones; trying longer samples could only stop a review sooner


class Tally(NamedTuple):
    sample: Array  # whether each document that the review offered was relevant, in order
    found: int  # with those that were known beforehand
    unread: int


class StoppingTest(NamedTuple):
    recall: float = defaults(StopOptions)["recall"]
    confidence: float = defaults(StopOptions)["confidence"]

    def passes(self, tally: Tally) -> bool:
        return self.p_value(tally) < 1 - self.confidence

    def p_value(self, tally: Tally) -> float:
        """Test the hypothesis that less than the `recall` has been found."""
        sample, found, unread = tally
        missing = int(found / self.recall + 1e-9) + 1 - found
        if missing > unread:
            return 0.0
        # Of the samples that hold as many relevant documents, only the longest need be tried.
        sizes = np.append(np.flatnonzero(sample[::-1]), len(sample))[: MOST_IN_SAMPLE + 1, None]
        held, drawn = np.arange(len(sizes))[:, None], np.arange(len(sizes))
        others = unread + sizes - (missing + held)
        ways = _log_choose(missing + held, drawn) + _log_choose(others, sizes - drawn)
        chances = np.exp(ways - _log_choose(unread + sizes, sizes))
        return min(float(np.tril(chances).sum(axis=1).min()), 1.0)

    def still_needed(self, tally: Tally) -> int:
        """Count the further documents that would pass the test, if none of them were relevant."""

        def passes_after(more: int) -> bool:
            sample = np.append(tally.sample, np.zeros(more, np.bool_))
            return self.passes(Tally(sample, tally.found, tally.unread - more))

        return bisect_left(range(tally.unread), True, key=passes_after)

    def first_stop(self, marks: Array, known: int) -> int:
        """Count the documents that are read before the test passes, given all their marks."""
        read = known
        for next_found in [*(np.flatnonzero(marks[known:]) + known).tolist(), len(marks)]:
            found = int(np.count_nonzero(marks[:read]))
            if self.passes(Tally(marks[known:next_found], found, len(marks) - next_found)):
                return read + self.still_needed(Tally(marks[known:read], found, len(marks) - read))
            read = next_found + 1
        return len(marks)


def _log_choose(n: Array, k: Array) -> Array:
    from scipy.special import gammaln  # scipy.stats would take half a second to import

    logs: Array = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return logs
