"""A collection's term and phrase matrices, for other programs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.options import options_of
from dendrosearch.clustering.options import FTSimOptions
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.indexer.vectors import document_vectors


class TermMatrix(NamedTuple):
    matrix: Any  # SciPy CSR, documents by terms
    ids: list[str]
    terms: list[str]


class PhraseMatrices(NamedTuple):
    phrases: Any  # SciPy CSR counts, documents by phrases
    words: Any  # phrases by terms
    ids: list[str]
    terms: list[str]


def term_matrix(snapshot: Snapshot, counts: bool) -> TermMatrix:
    index, catalog = snapshot.index, snapshot.index.catalog
    if counts:
        matrix = index.term_counts(terms := np.flatnonzero(catalog.frequencies))
    else:
        matrix, terms = document_vectors(index, snapshot.contents.weighting)
    return TermMatrix(matrix, catalog.ids.tolist(), catalog.terms.take(terms))


def phrase_matrices(snapshot: Snapshot, lengths: int | Iterable[int]) -> PhraseMatrices:
    from dendrosearch.trees.shared_phrases import phrases_of

    chosen, catalog = options_of(FTSimOptions)["phrases"].checked(lengths), snapshot.index.catalog
    (phrases, words), terms = phrases_of(snapshot.index, snapshot.contents.weighting, chosen)
    return PhraseMatrices(phrases, words, catalog.ids.tolist(), catalog.terms.take(terms))
