"""Finding the sets of similar documents in which marked ones are far commoner than elsewhere.

This is Kulldorff's scan statistic on the neighbour graph. A candidate set is made without regard to
the marks, so chance alone seldom gives one a high score. No rebuild is needed, since the graph has
each added document's neighbours.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.indexer.index import Index
from dendrosearch.topics.map.stored import grouped
from dendrosearch.trees.graph import Neighborhoods

SEEDS = 150
SPREADERS = (1, 20, 60)  # the documents that pass on their weight, at each step from a seed
STAYING = 0.3  # the share of its weight that each keeps too
WIDEST = 400  # broader subjects are found among the map's topics
GROWING_ROUNDS, LEAST_PULL = 3, 0.03  # of a document's attention, for a set to take it in
LEAST_ODDS = 2  # times the collection's; so that a large, mildly fresh set hides no small one
FALSE_ALARMS = 0.03
TERMS, LEAST_COHESION = 40, 0.05  # of their attention, that a term's holders give to each other
FEWEST = 7  # marked documents; a few near copies that came together are no subject
Z = 2.33  # for a one-sided 99% bound


def lower_bound(marked: Any, size: Any) -> Any:
    """Find Wilson's lower bound on a share. Five of five count for less than fifty of sixty."""
    spread = Z * np.sqrt(marked * (size - marked) / size + Z * Z / 4)
    return (marked + Z * Z / 2 - spread) / (size + Z * Z)


def surprise(marked: Any, size: Any, expected: float) -> Any:
    """Find the log-likelihood ratio of a share against an expected one; 0 unless it is higher."""
    share = np.clip(marked / np.maximum(size, 1), expected, max(expected, 1 - 1e-9))
    odds_of_rest = np.log((1 - share) / (1 - expected))
    return size * (share * np.log(share / expected) + (1 - share) * odds_of_rest)


def rarer_terms(index: Index) -> Any:
    """Make a `Scan`'s holders."""
    frequencies = index.catalog.frequencies
    terms = np.flatnonzero((frequencies >= FEWEST) & (frequencies < WIDEST))
    return index.postings(terms, 1).to_scipy(len(index)).sign().astype(np.float64)


class Finding(NamedTuple):
    members: Array  # the most central first
    score: float  # a lower bound on the share of marked documents at its core


@dataclass(frozen=True)
class Scan:
    graph: Neighborhoods
    levels: Array  # the topic map's
    holders: Any  # a SciPy matrix of the rarer terms by the documents, with 1 where one has it
    is_counted: Array
    is_marked: Array  # some of those, but not all
    marks_old: bool = False

    def subjects(self) -> list[Finding]:
        """Find the sets, the most surely marked first. No two are mostly the same."""
        findings, is_listed = [], np.zeros(len(self.is_marked), np.bool_)
        cores = [(float(lower_bound(self._count(own), len(own))), own) for own in self._cores()]
        for score, core in sorted(cores, key=lambda pair: -pair[0]):
            members = self._grown(core) if len(core) < WIDEST else core
            if is_listed[members[self.is_marked[members]]].mean() < 0.5:
                findings.append(Finding(members, score))
                is_listed[members] = True
        return findings

    def _cores(self) -> Iterator[Array]:
        """Yield the candidates that neither chance nor the stronger candidates explain."""
        candidates = [*self._around_seeds(), *self._topics(), *self._by_terms()]
        candidates.sort(key=lambda own: -surprise(self._count(own), len(own), self._raised))
        expected = np.full(len(self.is_marked), self._share)
        for members in candidates:
            marked, size = self._count(members), len(members)
            usual = min(expected[members].mean(), max(self._share, 0.999))
            is_known = 2 * np.count_nonzero(expected[members] > self._share) > size
            score = surprise(marked, size, _raised(usual) if is_known else usual)
            if marked >= FEWEST and score > self._threshold:
                expected[members] = np.maximum(expected[members], marked / size)
                yield members

    def _topics(self) -> Iterator[Array]:
        """Yield the large topics with many marks. Small ones owe too much to the placing."""
        counted = np.flatnonzero(self.is_counted)
        for level in self.levels[1:, counted]:
            marked, sizes = np.bincount(level, self.is_marked[counted]), np.bincount(level)
            chosen = ((sizes >= WIDEST) & (marked > self._raised * sizes))[level]
            yield from grouped(counted[chosen], level[chosen]).values()

    def _by_terms(self) -> Iterator[Array]:
        """Yield the holders of a term that is often marked, if they are alike in more than that.

        This finds a new subject whose documents are each nearer to some old ones than to the rest.
        """
        marked, sizes = self.holders @ self.is_marked, self.holders @ self.is_counted
        for term in np.argsort(-surprise(marked, sizes, self._raised), kind="stable")[:TERMS]:
            members = self.holders[term].indices
            members = members[self.is_counted[members]]
            owners, others, shares = self._choices(members)
            inward = np.bincount(owners, shares * np.isin(others, members), len(members))
            by_chance = len(members) / len(self.is_marked)
            if len(members) and inward.mean() >= by_chance + LEAST_COHESION:
                yield members[np.argsort(-inward, kind="stable")]

    def _around_seeds(self) -> Iterator[Array]:
        """Yield the best set around each marked document whose neighbours are most often marked."""
        marked = np.flatnonzero(self.is_marked)
        owners, others, shares = self._choices(marked)
        promise = np.bincount(owners, shares * self.is_marked[others], len(marked))
        visits = np.zeros(len(self.is_marked), np.int32)
        seeds = (seed for seed in marked[np.argsort(-promise, kind="stable")] if visits[seed] < 2)
        for seed in islice(seeds, SEEDS):
            if len(members := self._best_start(self._nearest(seed))):
                visits[members] += 1
                yield self._with_heirs(members) if self.marks_old else members

    def _with_heirs(self, members: Array) -> Array:
        """Add the new documents whose nearest neighbour is a member.

        A walk misses many of them, as old documents' lists do, and the set would seem to fade.
        """
        old = members[self.is_marked[members]]
        choosers = np.setdiff1d(self.graph.choosers.entries(old)[1], members)
        new = choosers[self.is_counted[choosers] & ~self.is_marked[choosers]]
        owners, others, cosines = self.graph.chosen.entries(new)
        order = np.argsort(-cosines, kind="stable")
        nearest = others[order[np.unique(owners[order], return_index=True)[1]]]
        return np.append(members, new[np.isin(nearest, old)])

    def _nearest(self, seed: int) -> Array:
        """Order documents by the weight that a short walk from a seed brings to them.

        It never steps from a document to those that chose it, as an old one's list lacks some of
        the new, and so the walk would keep to its own kind.
        """
        reached, weights = np.array([seed]), np.ones(1)
        for count in SPREADERS:
            sources, strengths = reached[:count], np.sqrt(weights[:count])
            owners, others, shares = self._choices(sources)
            flows = np.append(shares * strengths[owners], STAYING * strengths)
            reached, weights = _heaviest_first(np.append(others, sources), flows)
        return reached.compress(self.is_counted[reached])[:WIDEST]

    def _grown(self, core: Array) -> Array:
        """Add the documents that choose a set's marked ones, for as long as that strengthens it."""
        members = core
        for _ in range(GROWING_ROUNDS):
            _, choosers, attention = self.graph.choosers.entries(members[self.is_marked[members]])
            drawn, pulls = _heaviest_first(choosers, attention)
            drawn = drawn[(pulls >= LEAST_PULL) & self.is_counted[drawn] & ~np.isin(drawn, core)]
            members = self._best_start(np.append(core, drawn), len(core))
        return members

    def _best_start(self, documents: Array, least: int = 0) -> Array:
        marked = offsets_of(self.is_marked[documents])
        scores = surprise(marked, np.arange(len(marked)), self._raised)
        return documents[: least + int(scores[least:].argmax())]

    def _choices(self, documents: Array) -> tuple[Array, Array, Array]:
        """List some documents' neighbours: whose each is, who it is and its share of attention."""
        owners, others, cosines = self.graph.chosen.entries(documents)
        return owners, others, cosines**2 / np.bincount(owners, cosines**2)[owners].clip(1e-9)

    def _count(self, members: Array) -> int:
        return int(np.count_nonzero(self.is_marked[members]))

    @cached_property
    def _share(self) -> float:
        return float(np.count_nonzero(self.is_marked) / np.count_nonzero(self.is_counted))

    @cached_property
    def _raised(self) -> float:
        return _raised(self._share)

    @cached_property
    def _threshold(self) -> float:
        """The score that chance seldom gives, though there is a set around every document."""
        return float(np.log(np.count_nonzero(self.is_counted) / FALSE_ALARMS))


def _heaviest_first(documents: Array, weights: Array) -> tuple[Array, Array]:
    """Add up each document's weights."""
    distinct, numbers = np.unique(documents, return_inverse=True)
    totals = np.bincount(numbers, weights)
    order = np.argsort(-totals, kind="stable")
    return distinct[order], totals[order]


def _raised(share: float) -> float:
    return LEAST_ODDS * share / (1 + (LEAST_ODDS - 1) * share)
