"""Names and describing terms for sibling sets of documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.index import Index
from dendrosearch.topics.naming.describing import NOWHERE, describe
from dendrosearch.topics.naming.excerpts import NO_TERM, Excerpts, read_excerpts
from dendrosearch.topics.naming.spelling import join_phrase, read_words, spellings_at

SAMPLE_SIZE = 200
MAX_SIBLINGS = 100  # more are labelled in batches, which bounds the memory
UNNAMED = "Other"


class Label(NamedTuple):
    text: str
    terms: list[str]
    term_numbers: list[int]  # of the text, in the catalog


OTHERS = Label(UNNAMED, [], [])


@dataclass(frozen=True)
class Labeller:
    index: Index
    stop_labels: Sequence[str] = ()

    def is_stopped(self, text: str) -> bool:
        return any(own.lower() in text.lower() for own in self.stop_labels)

    def read(self, documents: Array) -> Excerpts:
        return read_excerpts(self.index, documents, self._banned)

    def clusters(
        self, siblings: Sequence[Array], term_leaves: Sequence[Array], known: Sequence[int] = ()
    ) -> list[Label]:
        """Label sets of documents of any size, from an even sample of each."""
        labels = []
        for first in range(0, len(siblings), MAX_SIBLINGS):
            batch = slice(first, first + MAX_SIBLINGS)
            samples = list(map(_sample, siblings[batch]))
            sets = np.repeat(np.arange(len(samples)), list(map(len, samples)))
            excerpts = self.read(np.concatenate(samples))
            labels += self.siblings(excerpts, sets, known, term_leaves[batch])
        return labels

    def cluster(self, documents: Array, term_leaves: Array, query: list[int]) -> Label:
        """Label one set. Its terms may be the query's, but its name must add to them."""
        excerpts = self.read(_sample(documents))
        sets = np.zeros(len(excerpts.offsets) - 1, np.int64)
        [label] = self.siblings(excerpts, sets, (), [term_leaves])
        if set(label.term_numbers) <= set(query):
            [other] = self.siblings(excerpts, sets, query)
            return other._replace(terms=label.terms) if other.term_numbers else label
        return label

    def siblings(
        self,
        excerpts: Excerpts,
        sets: Array,
        known: Iterable[int],
        term_leaves: Sequence[Array] = (),
    ) -> list[Label]:
        """Label each set by what tells it from the others and from the collection.

        `sets` has each excerpt's set, or -1. `known` are terms that the reader already has, from
        the query or a parent's label: they may complete a phrase, but earn it nothing. A set that
        has term leaves is described by them.
        """
        is_known = np.zeros(len(self.index.catalog.terms), np.bool_)
        is_known[list(known)] = True
        is_leaf = np.empty((0, 0), np.bool_)
        if any(map(len, term_leaves)):
            is_leaf = np.array([np.isin(excerpts.terms, leaves) for leaves in term_leaves])
        terms, names = describe(excerpts, sets, is_known.take(excerpts.terms), is_leaf)

        # All words are read at once, which is far quicker than label by label.
        spans = [range(start, stop) for start, stop in names.tolist()]
        term_rows = [[at for at in row if at != NOWHERE] for row in terms.tolist()]
        written = read_words(self.index, excerpts, list(chain(*spans)))
        texts = iter(spellings_at(self.index, excerpts, list(chain(*term_rows))))
        return [
            Label(
                join_phrase([written[at] for at in span]) or UNNAMED,
                list(islice(texts, len(row))),
                [term for at in span if (term := written[at].term) != NO_TERM],
            )
            for span, row in zip(spans, term_rows)
        ]

    @cached_property
    def _banned(self) -> list[Array]:
        index = self.index
        phrases = (index.find_terms(index.analyzer.terms(text)) for text in self.stop_labels)
        return [terms for terms in phrases if len(terms) and terms.min() >= 0]


def _sample(documents: Array) -> Array:
    return documents[:: -(-len(documents) // SAMPLE_SIZE)]
