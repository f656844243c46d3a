"""Choosing the describing terms and the name of each of several sibling sets of excerpts."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.base.selecting import highest
from dendrosearch.topics.naming.excerpts import NO_TERM, Excerpts
from dendrosearch.topics.naming.phrases import ONE_USER, best_phrases
from dendrosearch.topics.naming.spelling import BALLOT, vote

N_TERMS = 6
WEIGHED_TERMS = 8  # a name must hold one of the heaviest terms
N_CANDIDATES = 12
FEW = 4  # only so few documents can be described by a term that just one has
NOWHERE = -1


class Descriptions(NamedTuple):
    """Each set's terms and name, as positions among the excerpts' words. A set has one row."""

    terms: Array  # padded with NOWHERE
    names: Array  # start and stop; equal if the set has no name


@kernel
def describe(excerpts: Excerpts, sets: Array, is_known: Array, is_leaf: Array) -> Descriptions:
    """Choose each set's describing terms and its name.

    `sets` gives each excerpt's set, or -1. `is_leaf` is sets by terms, or has no rows.
    """
    n_sets, n_terms = sets.max() + 1, len(excerpts.terms)
    offsets, columns, _ = excerpts.counts
    everyone, all_holders = np.flatnonzero(sets >= 0), np.zeros(n_terms, np.int32)
    for document in everyone:
        for entry in range(offsets[document], offsets[document + 1]):
            all_holders[columns[entry]] += 1

    found = Descriptions(np.full((n_sets, N_TERMS), NOWHERE), np.zeros((n_sets, 2), np.int64))
    # The extra weight is NO_TERM's, which spares a test for each word.
    heaviest, slots = np.zeros(n_terms + 1), np.full(n_terms, NOWHERE, np.int32)
    for own in range(n_sets):
        members = np.flatnonzero(sets == own)
        terms, weights, ballots = _weigh_terms(
            excerpts, members, all_holders, len(everyone), is_known, slots
        )
        best = describing = highest(weights, WEIGHED_TERMS)
        if len(is_leaf):
            of_leaves = weights.copy()
            for i, term in enumerate(terms):
                of_leaves[i] *= is_leaf[own, term]
            describing = highest(of_leaves, N_TERMS) if of_leaves.any() else best
        for i, slot in enumerate(describing[:N_TERMS]):
            found.terms[own, i] = ballots[slot].start

        for slot in best:
            heaviest[terms[slot]] = weights[slot]
        names = best_phrases(excerpts, members, heaviest, N_CANDIDATES)
        for slot in best:
            heaviest[terms[slot]] = 0
            names.append((ballots[slot].start, ballots[slot].start + 1))
        for start, stop in names:
            if _adds_to_all(excerpts.words, start, stop, found.names[:own]):
                found.names[own, 0], found.names[own, 1] = start, stop
                break
    return found


@kernel
def _weigh_terms(
    excerpts: Excerpts,
    members: Array,
    all_holders: Array,
    n_all: int,
    is_known: Array,
    slots: Array,
) -> tuple[Array, Array, Array]:
    """Find the members' terms, with each one's weight and usual spelling. `slots` is scratch.

    A weight is how much the members use the term, times the log of how much commoner it is among
    them than among their siblings and in the collection.
    """
    offsets, columns, _ = excerpts.counts
    room = 0
    for document in members:
        room += offsets[document + 1] - offsets[document]
    terms, holders = np.empty(room, np.int32), np.zeros(room, np.int32)
    weights, n = np.zeros(room), 0
    ballots = np.zeros(room, BALLOT)
    for document in members:
        for entry in range(offsets[document], offsets[document + 1]):
            term, credit, at = columns[entry], excerpts.credits[entry], excerpts.examples[entry]
            if all_holders[term] == 1 and len(members) > FEW:
                continue
            if slots[term] == NOWHERE:
                slots[term], terms[n], n = n, term, n + 1
            holders[slots[term]] += 1
            if credit > 0 and not is_known[term]:
                weights[slots[term]] += credit / (credit + 2)
                word = excerpts.words[at]
                vote(ballots[slots[term]], np.uint64(word.spelling), at, word, word)
    for i in range(n):
        in_siblings = (all_holders[terms[i]] - holders[i]) / max(1, n_all - len(members))
        lift = holders[i] / len(members) / ((in_siblings + excerpts.shares[terms[i]]) / 2)
        weights[i] *= max(np.log(np.float32(lift)), 1e-3) * (ONE_USER if holders[i] == 1 else 1)
        slots[terms[i]] = NOWHERE
    return terms[:n], weights[:n], ballots


@kernel
def _adds_to_all(words: Array, start: int, stop: int, others: Array) -> bool:
    """Whether, for each of the other names, this one has a term that it lacks."""
    for other in range(len(others)):
        lacking = 0
        for at in range(start, stop):
            is_there = words[at].term == NO_TERM
            for there in range(others[other, 0], others[other, 1]):
                is_there |= words[there].term == words[at].term
            lacking += not is_there
        if lacking == 0:
            return False
    return True
