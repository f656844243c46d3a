"""Weighing the terms that tell a set of documents from its siblings and from the collection."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.forms import Case
from dendrosearch.topics.naming.excerpts import NO_TERM, Excerpts
from dendrosearch.topics.naming.weights import Weights

FEW = 4  # only so few documents can be described by a term that just one has
NOWHERE = -1

STANDING = np.dtype(
    [
        ("holders", "i4"),  # among all the siblings' documents
        ("peak", "f4"),  # the highest share of one sibling's documents that hold it
        ("own", "i4"),  # the holders in the set at hand
        ("column", "i4"),  # in that set's evidence, counted from 1
        ("usage", "f4"),  # by that set
        ("said_by", "i4"),  # the last set to put it in its name, counted from 1
        ("is_known", "?"),
        ("is_taken", "?"),
    ],
    align=True,
)


class Evidence(NamedTuple):
    """What a set's documents say for a few terms. A document has a row, and a term a column."""

    terms: Array
    strengths: Array
    examples: Array  # where the document uses the term, or NOWHERE


@kernel
def survey(excerpts: Excerpts, sets: Array, known: Array) -> Array:
    """Find the STANDING of each term among the siblings. NO_TERM has the last."""
    offsets, columns, _ = excerpts.counts
    standings: Array = np.zeros(len(excerpts.terms) + 1, STANDING)
    is_known = np.zeros(len(standings), np.bool_)
    for number in known:
        term = excerpts.numbers[number]
        standings[term].is_known = is_known[term] = term != NO_TERM
    # To know an acronym is to know its long form, and the other way round.
    for term in excerpts.usage.acronyms:
        usage, is_spelt_out = excerpts.usage.terms[term], True
        for word in excerpts.words[usage.long_start : usage.long_stop]:
            is_spelt_out &= word.term == NO_TERM or is_known[word.term]
            standings[word.term].is_known |= is_known[term]
        standings[term].is_known |= is_spelt_out
    for own in range(sets.max() + 1):
        members = np.flatnonzero(sets == own)
        for document in members:
            for term in columns[offsets[document] : offsets[document + 1]]:
                standings[term].own += 1
        for document in members:
            for term in columns[offsets[document] : offsets[document + 1]]:
                standing = standings[term]
                standing.peak = max(standing.peak, standing.own / len(members))
                standing.holders, standing.own = standing.holders + standing.own, 0
    return standings


@kernel
def weigh_terms(
    excerpts: Excerpts, members: Array, n_all: int, standings: Array, weights: Weights
) -> tuple[Array, Array, Array]:
    """List the members' terms, with how telling a use of each is, and each one's whole weight.

    A use is as telling as the log of how much commoner the term is here than elsewhere.
    """
    offsets, columns, _ = excerpts.counts
    terms, n = np.empty(len(excerpts.terms), np.int32), 0
    for document in members:
        for entry in range(offsets[document], offsets[document + 1]):
            standing = standings[columns[entry]]
            if standing.holders > 1 or len(members) <= FEW:
                terms[n] = columns[entry]
                n += standing.own == 0
                standing.own += 1
                standing.usage += _saturated(excerpts.credits[entry], weights)
    telling, totals = np.zeros(n), np.zeros(n)
    for i, term in enumerate(terms[:n]):
        standing, share = standings[term], standings[term].own / len(members)
        in_siblings = (standing.holders - standing.own) / max(1, n_all - len(members))
        elsewhere = (in_siblings + excerpts.shares[term]) / 2 + weights.background
        lift = max(np.log(np.float32(share / elsewhere)), 1e-3)
        lift *= share / standing.peak  # a term belongs to the sibling that uses it most
        lift *= weights.one_user if standing.own == 1 else 1
        lift *= weights.inherited if standing.is_known else 1
        lift *= weights.taken if standing.is_taken else 1
        cases = excerpts.usage.terms[term].cases
        shown = cases[Case.LOWER.value] + cases[Case.CAPITAL.value] + cases[Case.UPPER.value]
        capitals = (shown - cases[Case.LOWER.value]) / (shown + 1)
        telling[i] = lift * (1 - (1 - weights.proper) * capitals**2)
        totals[i] = telling[i] * standing.usage
        standing.own, standing.usage = 0, 0
    return terms[:n], telling, totals


@kernel
def gather(
    excerpts: Excerpts,
    members: Array,
    terms: Array,
    telling: Array,
    chosen: Array,
    standings: Array,
    weights: Weights,
) -> Evidence:
    """Tabulate the members' uses of the terms at a few `chosen` positions."""
    offsets, columns, _ = excerpts.counts
    shape = len(members), len(chosen)
    evidence = Evidence(np.zeros(len(chosen), np.int64), np.zeros(shape), np.full(shape, NOWHERE))
    for column, i in enumerate(chosen):
        evidence.terms[column], standings[terms[i]].column = terms[i], column + 1
    for row, document in enumerate(members):
        for entry in range(offsets[document], offsets[document + 1]):
            column, credit = standings[columns[entry]].column - 1, excerpts.credits[entry]
            if column != NOWHERE and credit > 0:
                strength = telling[chosen[column]] * _saturated(credit, weights)
                evidence.strengths[row, column] = strength
                evidence.examples[row, column] = excerpts.examples[entry]
    for term in evidence.terms:
        standings[term].column = 0
    return evidence


@kernel
def _saturated(credit: float, weights: Weights) -> float:
    return credit / (credit + weights.half_use)
