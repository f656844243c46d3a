"""Names and describing terms for sibling sets of documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.tokenizer import Gap
from dendrosearch.indexer.word_roles import Role
from dendrosearch.retrieval.excerpts import NO_TERM, Excerpts, read_excerpts, spell
from dendrosearch.retrieval.phrases import best_phrases, highest, usual_spelling

SAMPLE_SIZE = 150
MAX_SIBLINGS = 100  # more are labelled in batches, which bounds the memory
N_TERMS = 8
N_CANDIDATES = 12
UNNAMED = "Other"


class Label(NamedTuple):
    text: str
    terms: list[str]
    term_numbers: frozenset[int]  # of the text, in the catalog


@dataclass(frozen=True)
class Labeller:
    index: Index

    def clusters(
        self, siblings: Sequence[Array], term_leaves: Sequence[Array], known: Iterable[int] = ()
    ) -> list[Label]:
        """Label sets of documents of any size, from an even sample of each."""
        samples = [members[:: -(-len(members) // SAMPLE_SIZE)] for members in siblings]
        labels = []
        for first in range(0, len(samples), MAX_SIBLINGS):
            batch = slice(first, first + MAX_SIBLINGS)
            excerpts = read_excerpts(self.index, np.concatenate(samples[batch]))
            bounds = offsets_of(list(map(len, samples[batch])))
            places = [np.arange(start, stop) for start, stop in pairwise(bounds)]
            labels += self.siblings(excerpts, places, known, term_leaves[batch])
        return labels

    def siblings(
        self,
        excerpts: Excerpts,
        siblings: Sequence[Array],
        known: Iterable[int] = (),
        term_leaves: Sequence[Array] = (),
    ) -> list[Label]:
        """Label each set of excerpts by what tells it from the others and from the collection.

        `known` are terms that the reader already has, from the query or a parent's label. They
        may complete a phrase, but earn it nothing. A set that has term leaves is described by them.
        """
        is_known = np.isin(excerpts.terms, np.fromiter(known, np.int32))
        everyone = np.concatenate(siblings)
        holders = _count_holders(excerpts, everyone)
        labels: list[Label] = []
        for members, leaves in zip(siblings, term_leaves or [np.empty(0)] * len(siblings)):
            weights, examples = _weigh_terms(excerpts, members, holders, len(everyone), is_known)
            describing = weights * np.isin(excerpts.terms, leaves) if len(leaves) else weights
            places = _usual_places(
                excerpts, members, describing if describing.any() else weights, examples
            )
            terms = [spell(self.index, excerpts.words[at : at + 1]) for at in places.tolist()]
            taken = [label.term_numbers for label in labels]
            label = Label(terms[0] if terms else UNNAMED, terms, frozenset())
            for start, stop in best_phrases(excerpts, members, weights, N_CANDIDATES).tolist():
                local = excerpts.words["term"][start:stop]
                numbers = frozenset(excerpts.terms[local[local != NO_TERM]].tolist())
                if not any(numbers <= other for other in taken):
                    at = usual_spelling(excerpts, members, start, stop)
                    label = Label(
                        spell(self.index, excerpts.words[at : at + stop - start]), terms, numbers
                    )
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
def _weigh_terms(
    excerpts: Excerpts, members: Array, all_holders: Array, n_all: int, is_known: Array
) -> tuple[Array, Array]:
    """Each term's weight in a label, and a place where it stands."""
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

    return weights, examples


@kernel
def _usual_places(excerpts: Excerpts, members: Array, weights: Array, examples: Array) -> Array:
    """Where the heaviest few terms stand in their usual spelling."""
    places = highest(weights, N_TERMS)
    for i, term in enumerate(places):
        places[i] = usual_spelling(excerpts, members, examples[term], examples[term] + 1)
    return places
