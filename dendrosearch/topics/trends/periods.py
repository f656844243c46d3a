"""Dividing the documents' dates into the periods of a chart."""

from typing import NamedTuple, Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.data.dates import DAY, MINUTE, MONTH, YEAR

MOST_PERIODS, FEWEST_IN_PERIOD = 36, 20  # with fewer documents, a period's shares are noise
USUALLY_NEW = 0.2
# Each length as one of NumPy's units, how many of those, and a shift that starts weeks on Mondays.
_LENGTHS = {
    "century": ("Y", 100, 70), "decade": ("Y", 10, 0), "year": ("Y", 1, 0), "quarter": ("M", 3, 0),
    "month": ("M", 1, 0), "week": ("D", 7, 3), "day": ("D", 1, 0), "hour": ("m", 60, 0),
    "minute": ("m", 1, 0), "second": ("s", 1, 0),
}  # fmt: skip


class Periods(NamedTuple):
    """The periods that have enough documents, in order. A few strays count in a nearby one."""

    length: str
    starts: list[str]  # in ISO form
    numbers: Array  # of each document's period

    @classmethod
    def of(cls, moments: Array) -> Self:
        """Choose the shortest length that gives few enough periods, but not just one."""
        distinct, numbers, sizes = np.unique(moments, return_inverse=True, return_counts=True)
        times, chosen = _as_times(distinct), None
        most = np.clip(len(moments) // FEWEST_IN_PERIOD, 4, MOST_PERIODS)
        for length, (unit, count, shift) in _LENGTHS.items():
            ticks = times.astype(f"M8[{unit}]").astype(np.int64)
            starts, own = np.unique(ticks - (ticks + shift) % count, return_inverse=True)
            is_exact = (starts.astype(f"M8[{unit}]")[own] == times).all()
            is_full = _are_full(np.bincount(own, sizes))
            starts, own = starts[is_full], (np.cumsum(is_full) - 1).clip(0)[own]
            so_far = len(chosen.starts) if chosen else 0
            if so_far > 1 and len(starts) > most:
                break
            # Of lengths that divide the documents alike, a shorter is better if it leaves no gaps.
            is_fit = (np.diff(starts) == count).all() or (is_exact and unit in "YM")
            if len(starts) > so_far or (is_fit and len(starts) == so_far):
                chosen = cls(length, list(map(str, starts.astype(f"M8[{unit}]"))), own[numbers])
            if is_exact:
                break
        assert chosen
        return chosen

    def usual_start(self) -> str:
        """Find the start from which about a fifth of the documents are new, and not all."""
        later = 1 - np.cumsum(np.bincount(self.numbers))[:-1] / len(self.numbers)
        return self.starts[1 + int(abs(later - USUALLY_NEW).argmin()) if len(later) else 0]


def _are_full(counts: Array) -> Array:
    """Mask the periods that have more than strays, unless that leaves nothing to compare."""
    usual = counts @ counts / counts.sum()  # the size of a random document's period
    is_full: Array = counts >= min(FEWEST_IN_PERIOD, usual / 10)
    return is_full if is_full.sum() > 1 else counts > 0


def _as_times(moments: Array) -> Array:
    digits = moments.astype(np.int64)
    months = 12 * (digits // YEAR - 1970) + digits // MONTH % 100 - 1
    days = months.astype("M8[M]").astype("M8[D]") + (digits // DAY % 100 - 1)
    seconds = 60 * (60 * (digits // (100 * MINUTE) % 100) + digits // MINUTE % 100) + digits % 100
    times: Array = days.astype("M8[s]") + seconds
    return times
