"""Merging in rounds, which shrinks a graph that is in blocks until one process can hold it.

Where no merge brings a cluster closer to any other, two clusters that are each other's nearest are
sure to merge sooner or later. So a round merges all such pairs at once, and the tree is the one
that merging the best pair each time would give.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.blocks import Blocks, Matrix, even_spans
from dendrosearch.base.errors import counted
from dendrosearch.base.hashing import mix
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.workers import current_workers, delegate, distribute
from dendrosearch.base.progress import log, stage
from dendrosearch.clustering.ahc.contraction import NONE, Edges
from dendrosearch.clustering.ahc.linkages import Linkage, criterion, share, to_other
from dendrosearch.clustering.ahc.merging import HUB_DEGREE, Merges, merge_linked
from dendrosearch.clustering.memory import BYTES_PER_EDGE, has_memory, require_memory

# Rounds use every core, so on a large graph they pay even where one process could hold it.
_MANY_EDGES, _GOOD_PROGRESS = 2_000_000, 0.03
_SOME_PROGRESS, _ANY_PROGRESS = 2e-3, 2e-4  # shares of the edges; a star gives up one in a round


class _Level(NamedTuple):
    """The clusters that are left, numbered anew."""

    links: Blocks  # symmetric
    names: Array  # a point of each
    sizes: Array
    partners: Array  # the nearest of each, or NONE
    similarities: Array  # to that one

    @property
    def edges(self) -> int:
        return self.links.nnz // 2


class _Round(NamedTuple):
    """What a round makes of each cluster."""

    fates: Array  # twice its heir's number, and 1 more if it is the second of a pair
    shares: Array  # for each heir, the coefficient of its first part; 1 if it has no second


def merge_all(links: Blocks, sizes: Array, linkage: Linkage) -> Merges:
    """Find every merge that a symmetric graph supports, the best first."""
    names, earlier, budget = np.arange(len(sizes)), list[Merges](), current_workers().driver_budget
    if not linkage.is_geometric and _wants_round(links.nnz // 2, 1, budget):
        (links, names, sizes, *_), earlier = _merge_in_rounds(links, sizes, linkage, budget)
    with stage("Merging"):
        require_memory(links.nnz // 2, f"a graph of {links.nnz // 2:,} edges")
        edges = Edges(*map(np.concatenate, zip(*links.each(_lower_triangle))))
        pairs, criteria = merge_linked(edges, sizes, linkage, HUB_DEGREE)
    if not earlier:
        return Merges(names[pairs], criteria)
    pairs, criteria = map(np.concatenate, zip(*earlier, (names[pairs], criteria)))
    criteria = _never_above_parts(pairs, criteria)
    order = np.argsort(-criteria, kind="stable")
    return Merges(pairs[order], criteria[order])


def _wants_round(edges: int, progress: float, budget: float) -> bool:
    if edges * BYTES_PER_EDGE > budget:
        return progress > (_SOME_PROGRESS if has_memory(edges) else _ANY_PROGRESS)
    return edges > _MANY_EDGES and progress > _GOOD_PROGRESS


def _lower_triangle(part: Matrix, span: slice) -> Edges:
    lower = sparse.tril(part, span.start - 1)
    rows = (lower.row + span.start).astype(np.int32)
    return Edges(rows, lower.col.astype(np.int32), lower.data.astype(np.float64))


def _merge_in_rounds(
    links: Blocks, sizes: Array, linkage: Linkage, budget: float
) -> tuple[_Level, list[Merges]]:
    nearest = links.each(lambda part, span: _nearest(Rows.of(part), span.start))
    partners, similarities = map(np.concatenate, zip(*nearest))
    names = np.arange(len(sizes))
    level = _Level(links, names=names, sizes=sizes, partners=partners, similarities=similarities)
    few = current_workers().small_job / BYTES_PER_EDGE
    with stage("Merging in rounds"):
        level, progress, first = _rounds(level, 1, linkage, budget, until=few)
        level, _, last = delegate(partial(_rounds, level, progress, linkage, budget, until=0))
    rounds = first + last
    log.info(
        "After %s of merging, the graph has %s.",
        counted(len(rounds), "round"),
        counted(level.edges, "edge"),
    )
    return level, rounds


def _rounds(
    level: _Level, progress: float, linkage: Linkage, budget: float, until: float
) -> tuple[_Level, float, list[Merges]]:
    """Do rounds while they are wanted, and more edges are left than `until`."""
    rounds = []
    while (before := level.edges) > until and _wants_round(before, progress, budget):
        level, merges = _round(level, linkage)
        rounds.append(merges)
        progress = 1 - level.edges / before
    return level, progress, rounds


def _round(level: _Level, linkage: Linkage) -> tuple[_Level, Merges]:
    links, names, sizes, partners, similarities = level
    numbers = np.arange(len(names))
    is_paired = (partners != NONE) & (partners[partners] == numbers)
    is_second = is_paired & (partners < numbers)
    firsts = np.flatnonzero(~is_second)
    seconds = np.where(is_paired, partners, NONE)[firsts]
    heirs = (np.cumsum(~is_second, dtype=np.int32) - 1)[np.where(is_second, partners, numbers)]
    gained = np.where(seconds == NONE, 0, sizes[seconds])
    plan = _Round(2 * heirs + is_second, _shares(linkage, sizes[firsts], gained))

    def contract(span: slice) -> tuple[Matrix, Array, Array]:
        has_second = seconds[span] != NONE
        first = Rows.of(links.take(firsts[span]))
        second = Rows.of(links.take(seconds[span][has_second]))
        second = second._replace(offsets=second.offsets[offsets_of(has_second)])
        rows = _contracted(first, second, span.start, plan, linkage)
        return rows.to_scipy(len(firsts)), *_nearest(rows, span.start)

    spans = even_spans(len(firsts), len(links.parts))
    parts, new_partners, new_similarities = zip(*distribute(contract, spans))
    after = _Level(
        links=Blocks(list(parts)),
        names=names[firsts],
        sizes=sizes[firsts] + gained,
        partners=np.concatenate(new_partners),
        similarities=np.concatenate(new_similarities),
    )
    pairs = np.column_stack([names[partners[is_second]], names[is_second]])
    return after, Merges(pairs, _criteria(linkage, similarities[is_second]))


@kernel
def _shares(linkage: Linkage, sizes: Array, gained: Array) -> Array:
    shares = np.ones(len(sizes))
    for heir in np.flatnonzero(gained):
        shares[heir] = share(linkage, sizes[heir], gained[heir])
    return shares


@kernel
def _criteria(linkage: Linkage, similarities: Array) -> Array:
    """Turn similarities into criteria. Here self-similarities stay 1 and sizes do not count."""
    return np.array([criterion(linkage, between, 1.0, 1.0, 1.0, 1.0) for between in similarities])


@kernel
def _nearest(links: Rows, first_row: int) -> tuple[Array, Array]:
    """Find each row's nearest. Ties go by a hash, or a path of equals would merge slowly."""
    size = len(links.offsets) - 1
    partners, similarities = np.full(size, NONE, np.int32), np.zeros(size)
    for i in range(size):
        highest = np.uint64(0)
        for entry in range(links.offsets[i], links.offsets[i + 1]):
            other, similarity = links.columns[entry], links.values[entry]
            if similarity >= similarities[i]:
                digest = mix(0, min(first_row + i, other) << 32 | max(first_row + i, other))
                if similarity > similarities[i] or digest > highest:
                    partners[i], similarities[i], highest = other, similarity, digest
    return partners, similarities


@kernel
def _contracted(first: Rows, second: Rows, start: int, plan: _Round, linkage: Linkage) -> Rows:
    """Make the rows of the heirs from `start` on, from those of their first and second parts."""
    size, room = len(first.offsets) - 1, len(first.columns) + len(second.columns)
    offsets, columns = np.zeros(size + 1, np.int64), np.empty(room, np.int32)
    values = np.empty(room)
    longest = (np.diff(first.offsets) + np.diff(second.offsets)).max() if size else 0
    # The similarities of either part of this heir to either part of each one that it is linked to.
    others, between = np.empty(longest, np.int32), np.zeros((longest, 2, 2))
    slots = np.full(len(plan.shares), NONE, np.int32)
    sides = (first, plan.fates[first.columns]), (second, plan.fates[second.columns])
    for i in range(size):
        heir, count, kept = start + i, 0, offsets[i]
        for side, (rows, fates) in enumerate(sides):
            for entry in range(rows.offsets[i], rows.offsets[i + 1]):
                other, theirs = fates[entry] >> 1, fates[entry] & 1
                if slots[other] == NONE:
                    slots[other], others[count], count = count, other, count + 1
                # The earlier heir's parts come first, so that both ends round a link alike.
                a, b = (side, theirs) if heir < other else (theirs, side)
                between[slots[other], a, b] = rows.values[entry]
        for slot, other in enumerate(others[:count]):
            earlier, later = plan.shares[min(heir, other)], plan.shares[max(heir, other)]
            to_first = _joined(linkage, earlier, between[slot, 0, 0], between[slot, 1, 0])
            to_second = _joined(linkage, earlier, between[slot, 0, 1], between[slot, 1, 1])
            columns[kept], values[kept] = other, _joined(linkage, later, to_first, to_second)
            kept += other != heir and values[kept] > 0
            slots[other] = NONE
        between[:count] = 0
        offsets[i + 1] = kept
    return Rows(offsets, columns[: offsets[-1]], values[: offsets[-1]])


@kernel
def _joined(linkage: Linkage, a_k: float, from_k: float, from_l: float) -> float:
    return from_k if a_k == 1 else to_other(linkage, a_k, from_k, from_l)


@kernel
def _never_above_parts(pairs: Array, criteria: Array) -> Array:
    """Lower the criteria so that rounding sorts no merge before those that made its clusters."""
    lowest, lowered = np.full(pairs.max() + 1, np.inf), criteria.copy()
    for merge in range(len(pairs)):
        k, l = pairs[merge, 0], pairs[merge, 1]
        lowest[k] = lowered[merge] = min(criteria[merge], lowest[k], lowest[l])
    return lowered
