"""Names and describing terms for sibling sets of documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.index import Index
from dendrosearch.topics.naming.describing import SEPARATOR, describe
from dendrosearch.topics.naming.excerpts import Excerpts, read_excerpts
from dendrosearch.topics.naming.spelling import write
from dendrosearch.topics.naming.weights import FOR_HITS, FOR_TOPICS, Weights

MAX_SIBLINGS = 100  # more are labelled in batches, which bounds the memory
FEW_SIBLINGS = 10  # fewer get no more words each
UNNAMED = "Other"


class Label(NamedTuple):
    text: str
    terms: list[str]
    term_numbers: list[int]  # of the text, in the catalog, with those that its acronyms stand for


OTHERS = Label(UNNAMED, [], [])


@dataclass(frozen=True)
class Labeller:
    index: Index
    stop_labels: Sequence[str] = ()
    weights: Weights = FOR_TOPICS
    passage_scores: Array | None = None  # for a query, which say where to read a long document

    def read(self, documents: Array, weights: Weights = FOR_HITS) -> Excerpts:
        return read_excerpts(self.index, documents, self._banned, weights, self.passage_scores)

    def clusters(
        self, siblings: Sequence[Array], term_leaves: Sequence[Array], known: Sequence[int] = ()
    ) -> list[Label]:
        """Label sets of documents of any size, from an even sample of each."""
        labels = [OTHERS] * len(siblings)
        filled = [at for at, documents in enumerate(siblings) if len(documents)]
        for first in range(0, len(filled), MAX_SIBLINGS):
            batch = filled[first : first + MAX_SIBLINGS]
            samples = [self._sample(siblings[at], self.weights, len(batch)) for at in batch]
            sets = np.repeat(np.arange(len(samples)), list(map(len, samples)))
            excerpts = self.read(np.concatenate(samples), self.weights)
            leaves = [term_leaves[at] for at in batch]
            for at, label in zip(batch, self.siblings(excerpts, sets, known, leaves, self.weights)):
                labels[at] = label
        return labels

    def found(
        self, clusters: Sequence[Array], term_leaves: Sequence[Array], query: list[int]
    ) -> list[Label]:
        """Label a query's best cluster by itself, and any others by what they add to it."""
        samples = [self._sample(documents, FOR_HITS) for documents in clusters]
        excerpts = self.read(np.concatenate(samples))
        sets = np.arange(len(samples)).repeat(list(map(len, samples)))

        def alone(number: int) -> Label:
            """Its terms may be the query's, but its name must add to them."""
            own = (sets == number) - np.int64(1)
            [label] = self.siblings(excerpts, own, (), [term_leaves[number]])
            if set(label.term_numbers) <= set(query):
                [other] = self.siblings(excerpts, own, query)
                return other._replace(terms=label.terms) if other.term_numbers else label
            return label

        best = alone(0)
        if len(clusters) == 1:
            return [best]
        others = self.siblings(excerpts, sets - 1, query + best.term_numbers, term_leaves[1:])
        return [best, *(own if own.term_numbers else alone(at) for at, own in enumerate(others, 1))]

    def siblings(
        self,
        excerpts: Excerpts,
        sets: Array,
        known: Iterable[int],
        term_leaves: Sequence[Array] = (),
        weights: Weights = FOR_HITS,
    ) -> list[Label]:
        """Label each set by what tells it from the others and from the collection.

        `sets` has each excerpt's set, or -1. `known` are terms that the reader already has, from
        the query or a parent's label, and a name must add to them. A set that has term leaves is
        described by them.
        """
        is_leaf = np.empty((0, 0), np.bool_)
        if any(map(len, term_leaves)):
            is_leaf = np.array([np.isin(excerpts.terms, leaves) for leaves in term_leaves])
        found = describe(excerpts, sets, np.array([*known], np.int32), is_leaf, weights)

        texts = iter(write(self.index.forms.spellings, excerpts, found.spans))
        return [
            Label(
                SEPARATOR.join(islice(texts, phrases)) or UNNAMED,
                list(islice(texts, terms)),
                numbers[:count],
            )
            for phrases, terms, count, *numbers in found.sets.tolist()
        ]

    def is_stopped(self, text: str) -> bool:
        """Whether a name or a term holds one of the stop labels."""
        phrases = (_spaced(self.index.analyzer.terms(part)) for part in text.split(SEPARATOR))
        stops = [_spaced(terms) for terms in self._stop_terms]
        return bool(stops) and any(stop in phrase for phrase in phrases for stop in stops)

    @cached_property
    def _stop_terms(self) -> list[list[str]]:
        return list(filter(None, map(self.index.analyzer.terms, self.stop_labels)))

    @cached_property
    def _banned(self) -> list[Array]:
        return [terms for terms in map(self.index.find_terms, self._stop_terms) if terms.min() >= 0]

    def _sample(self, documents: Array, weights: Weights, siblings: int = 1) -> Array:
        """Take documents at even steps, as many as have the words that a set is named by."""
        lengths = np.minimum(self.index.catalog.lengths[documents], weights.document_words)
        most = weights.sibling_words / max(siblings, FEW_SIBLINGS)
        words = max(int(lengths.sum()), 1)
        wanted = min(words, weights.set_words * (words / weights.set_words) ** weights.growth, most)
        count = ceil(len(documents) * wanted / words)
        sample: Array = documents.take(np.arange(count) * len(documents) // count)
        return sample


def _spaced(terms: list[str]) -> str:
    return f" {' '.join(terms)} "
