"""FT-Sim: documents are as alike as their sentences, and those as their documents and words.

This is the paper's algorithms 1 and 2, with three corrections. Memberships rise from a count of 0,
words are compared through their sentences, and each matrix is scaled to a unit diagonal.
"""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Blocks, Matrix, single_precision, with_values
from dendrosearch.base.errors import InputError
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.base.parallel.workers import delegate
from dendrosearch.base.progress import stage
from dendrosearch.clustering.ahc.sim_ahc import Similarities, compare
from dendrosearch.clustering.fuzzy.c_means import c_means
from dendrosearch.clustering.fuzzy.overlaps import Sets, similarities
from dendrosearch.clustering.graph.neighbors.heaps import Heaps, offer_rows
from dendrosearch.clustering.graph.points import (
    as_matrix,
    checked_copy,
    find_points,
    scale_to_unit_rows,
)
from dendrosearch.clustering.graph.sparsify import sparsify_given
from dendrosearch.clustering.memory import require_memory
from dendrosearch.clustering.options import FTSimOptions, TreeOptions


class Sentences(NamedTuple):
    """Counts. A sentence is any run of words, such as a phrase."""

    in_documents: Matrix  # documents by sentences
    words: Matrix  # sentences by words


class Triad(NamedTuple):
    """Three square matrices. Each row has its diagonal and its highest other entries."""

    documents: Matrix
    sentences: Matrix
    words: Matrix


class _Memberships(NamedTuple):
    of_sets: Rows
    of_items: Rows

    @classmethod
    def of(cls, degrees: Matrix) -> Self:
        return cls(Rows.of(degrees), Rows.of(degrees.T.tocsr()))

    def sets(self, likeness: Matrix) -> Sets:
        return Sets(self.of_sets, self.of_items, Rows.of(likeness))

    def items(self, likeness: Matrix) -> Sets:
        """Each item as the set of those that hold it."""
        return Sets(self.of_items, self.of_sets, Rows.of(likeness))


def compare_triadic(counts: Sentences, triadic: FTSimOptions, options: TreeOptions) -> Similarities:
    """Without a number of neighbours, the last iteration keeps every pair to choose from."""
    held = Blocks.of(counts.in_documents).map(checked_copy)
    size, points = held.shape[0], find_points(held, "linear")

    def graph() -> Blocks:
        distinct = counts._replace(in_documents=held.take(points.distinct))
        documents = ft_sim(distinct, triadic, options.n_neighbors or size, whole=False).documents
        return Blocks.of(sparsify_given(documents.astype(np.float64), options))

    if len(points.distinct) < 2:
        return compare(held, TreeOptions())
    return Similarities(size, points, delegate(graph))


def ft_sim(counts: Sentences, options: FTSimOptions, top: int, *, whole: bool = True) -> Triad:
    """The last iteration keeps `top` entries for each document.

    Unless the `whole` triad is wanted, what cannot affect the documents any more is left stale.
    """
    held, words = _checked(counts)
    (n_documents, n_sentences), n_words = held.shape, words.shape[1]
    pairs = n_documents * min(top, n_documents) + n_sentences * min(options["top"], n_sentences)
    require_memory(pairs, f"{pairs:,} of FT-Sim's similarities", bytes_each=32)
    shares = _split(held, words, options)
    held, words = memberships(held, options["idf"]), memberships(words, options["idf"])
    parts = [(_Memberships.of(held[:, own]), _Memberships.of(words[own])) for own in shares]
    states = [Triad(*map(_identity, (n_documents, len(own), n_words))) for own in shares]

    with stage("Iterating FT-Sim", options["iterations"]) as advance:
        for left in reversed(range(options["iterations"])):
            kept = options["top"] if left else top

            def step(part: int, kept: int = kept, left: int = 2 if whole else left) -> Triad:
                (held, words), last = parts[part], states[part]
                return Triad(
                    similarities(kept, held.sets(last.sentences)),
                    similarities(options["top"], held.items(last.documents), words.sets(last.words))
                    if left >= 1
                    else last.sentences,
                    similarities(options["top"], words.items(last.sentences))
                    if left >= 2
                    else last.words,
                )

            states[:] = list(in_parallel(step, range(len(parts))))
            documents = consensus([state.documents for state in states], kept)
            states[:] = [state._replace(documents=documents) for state in states]
            advance(1)
    places = np.argsort(np.concatenate(shares))
    sentences = sparse.block_diag([state.sentences for state in states], "csr")[places][:, places]
    return Triad(documents, sentences, consensus([state.words for state in states], options["top"]))


def memberships(counts: Matrix, idf: bool) -> Matrix:
    """Each count over the highest in its row. With `idf`, common columns count for less first."""
    weights = counts.data.copy()
    if idf:
        holders = counts.getnnz(axis=0)[counts.indices]
        weights = np.log1p(weights) * np.log((1 + counts.shape[0]) / holders)
    highest = with_values(counts, weights).max(axis=1).toarray().ravel()
    return single_precision(
        with_values(counts, weights / np.repeat(highest, np.diff(counts.indptr)))
    )


def consensus(matrices: list[Matrix], top: int) -> Matrix:
    """The least of each pair's entries that are not 0."""
    if len(matrices) == 1:
        return matrices[0]
    size = matrices[0].shape[0]
    inverse = reduce(sparse.csr_matrix.maximum, (each.power(-1) for each in matrices))
    heaps = Heaps.of(slice(size), max(1, min(top, size - 1)), 0)
    offer_rows(heaps, Rows.of(inverse.power(-1) - _identity(size)))
    return heaps.to_matrix(size) + _identity(size)


def _checked(counts: Sentences) -> tuple[Matrix, Matrix]:
    held, words = (sparse.csr_matrix(checked_copy(as_matrix(each))) for each in counts)
    if held.shape[1] != words.shape[0]:
        raise InputError(
            f"The documents have {held.shape[1]:,} sentences, but there are words for "
            f"{words.shape[0]:,}."
        )
    if min(held.data.min(initial=0), words.data.min(initial=0)) < 0:
        raise InputError("Negative values in data cannot be counts.")
    return held, words


def _split(held: Matrix, words: Matrix, options: FTSimOptions) -> list[Array]:
    """The sentences of each part."""
    n_sentences, count = held.shape[1], min(options["splits"], held.shape[1])
    if count == 1 or options["split"] == "random":
        parts = np.random.default_rng(0).permutation(n_sentences) % count
    else:
        # By the company that they keep: most phrases share no word, even on one subject.
        documents = c_means(scale_to_unit_rows(memberships(held, True) @ words), count).memberships
        parts = (held.T @ documents).argmax(axis=1)
    return [np.flatnonzero(parts == part) for part in np.unique(parts)]


def _identity(size: int) -> Matrix:
    return sparse.identity(size, np.float32, "csr")
