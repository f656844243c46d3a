"""A collection's term and phrase matrices and its joint trees, for other programs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.base.options import options_of
from dendrosearch.clustering.options import FTSimOptions
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.indexer.vectors import document_blocks, document_vectors


class TermMatrix(NamedTuple):
    matrix: Any  # SciPy CSR, documents by terms
    ids: list[str]
    terms: list[str]


class PhraseMatrices(NamedTuple):
    phrases: Any  # SciPy CSR counts, documents by phrases
    words: Any  # phrases by terms
    ids: list[str]
    terms: list[str]


class JointTree(NamedTuple):
    linkage: Array  # SciPy's, whose leaves are the documents and then the terms
    ids: list[str]
    terms: list[str]


def joint_tree(snapshot: Snapshot, name: str | None) -> JointTree:
    """Build a co-clustering again, since only its tree of documents is stored."""
    from dendrosearch.clustering.methods import ShCoClust, stored_method
    from dendrosearch.trees.inputs import DocumentInputs

    index, contents, name = snapshot.index, snapshot.contents, snapshot.tree_name(name)
    if (settings := contents.trees[name].settings)["method"] != ShCoClust.name:
        raise InputError(
            f"The tree {name!r} has no terms; choose or build one of `cluster --method shcoclust`."
        )
    if any(contents.trees[name].changed.values()):
        raise InputError(f"The documents have changed, so run `cluster` on {name!r} first.")
    vectors, terms = document_blocks(index, contents.weighting)
    method, inputs = stored_method(settings), DocumentInputs(index, contents.weighting, vectors)
    assert isinstance(method, ShCoClust)
    linkage = method.joint_tree(method.compare(method.embed(inputs))).linkage_matrix()
    return JointTree(linkage, index.catalog.ids.tolist(), index.catalog.terms.take(terms))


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
