"""Names and describing terms for sibling sets of documents."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.tokenizer import Gap
from dendrosearch.indexer.word_roles import Role
from dendrosearch.retrieval.excerpts import NO_TERM, Excerpts, spell
from dendrosearch.retrieval.phrases import best_phrases, highest, usual_spelling

N_TERMS = 8
N_CANDIDATES = 12
UNNAMED = "Other"


class Label(NamedTuple):
    text: str
    terms: list[str]
    term_numbers: frozenset[int]  # of the text, in the catalog


def label_siblings(
    index: Index, excerpts: Excerpts, siblings: Sequence[Array], known: Iterable[int] = ()
) -> list[Label]:
    """Label each set of excerpts by what tells it from the others and from the collection.

    `known` are terms that the reader already has, from the query or a parent's label. They may
    complete a phrase, but earn it nothing.
    """
    is_known = np.isin(excerpts.terms, np.fromiter(known, np.int32))
    everyone = np.concatenate(siblings)
    holders = _count_holders(excerpts, everyone)
    labels: list[Label] = []
    for members in siblings:
        weights, spans = _describe(excerpts, members, holders, len(everyone), is_known)
        terms = [spell(index, excerpts.words[at : at + 1]) for at in spans.tolist()]
        taken = [label.term_numbers for label in labels]
        label = Label(terms[0] if terms else UNNAMED, terms, frozenset())
        for start, stop in best_phrases(excerpts, members, weights, N_CANDIDATES).tolist():
            local = excerpts.words["term"][start:stop]
            numbers = frozenset(excerpts.terms[local[local != NO_TERM]].tolist())
            if not any(numbers <= other for other in taken):
                at = usual_spelling(excerpts, members, start, stop)
                label = Label(spell(index, excerpts.words[at : at + stop - start]), terms, numbers)
                break
        labels.append(label)
    return labels


@kernel
def _count_holders(excerpts: Excerpts, members: Array) -> Array:
    offsets, terms, _ = excerpts.counts
    holders = np.zeros(len(excerpts.terms), np.int32)
    for document in members:
        for entry in range(offsets[document], offsets[document + 1]):
            holders[terms[entry]] += 1
    return holders


@kernel
def _describe(
    excerpts: Excerpts, members: Array, all_holders: Array, n_all: int, is_known: Array
) -> tuple[Array, Array]:
    """Each term's weight in a label, and where the best few stand in their usual spelling."""
    offsets, terms, counts = excerpts.counts
    holders = _count_holders(excerpts, members)
    strengths = np.zeros(len(holders))
    for document in members:
        for entry in range(offsets[document], offsets[document + 1]):
            strengths[terms[entry]] += counts[entry] / (counts[entry] + 1.5)

    examples = np.full(len(holders), -1)
    for document in members:
        for at in range(excerpts.offsets[document], excerpts.offsets[document + 1]):
            word = excerpts.words[at]
            if (
                word.term != NO_TERM
                and word.gap != Gap.SYMBOL
                and word.role in (0, Role.MODIFIER.value)
            ):
                examples[word.term] = at

    weights = np.zeros(len(holders))
    for term in range(len(holders)):
        if examples[term] >= 0 and not is_known[term]:
            in_siblings = (all_holders[term] - holders[term]) / max(1, n_all - len(members))
            elsewhere = (in_siblings + excerpts.shares[term]) / 2
            weights[term] = strengths[term] * max(
                0, np.log(holders[term] / len(members) / elsewhere)
            )
            weights[term] *= 0.2 if holders[term] == 1 else 1

    best = highest(weights, 3 * N_TERMS)
    kept = np.zeros(len(weights))
    for term in best:
        kept[term] = weights[term]
    places = best[:N_TERMS].copy()
    for i in range(len(places)):
        places[i] = usual_spelling(excerpts, members, examples[best[i]], examples[best[i]] + 1)
    return kept, places
