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
from dendrosearch.clustering.fuzzy.overlaps import FuzzySets, similarities
from dendrosearch.clustering.graph import points as pts
from dendrosearch.clustering.graph.neighbors.heaps import Heaps, offer_rows
from dendrosearch.clustering.graph.sparsify import sparsify_stored
from dendrosearch.clustering.memory import require_memory
from dendrosearch.clustering.options import FTSimOptions, TreeOptions


class Sentences(NamedTuple):
    """The counts that FT-Sim works on. A sentence is any run of words, such as a phrase."""

    in_documents: Matrix  # documents by sentences
    words: Matrix  # sentences by words


class Triad(NamedTuple):
    """FT-Sim's three similarity matrices. Each row has its diagonal and its highest others."""

    documents: Matrix
    sentences: Matrix
    words: Matrix


class _Memberships(NamedTuple):
    of_sets: Rows
    of_items: Rows

    @classmethod
    def of(cls, degrees: Matrix) -> Self:
        return cls(Rows.of(degrees), Rows.of(degrees.T.tocsr()))

    def sets(self, likeness: Matrix) -> FuzzySets:
        return FuzzySets(self.of_sets, self.of_items, Rows.of(likeness))

    def items(self, likeness: Matrix) -> FuzzySets:
        """View each item as the set of the sets that hold it."""
        return FuzzySets(self.of_items, self.of_sets, Rows.of(likeness))


def compare_triadic(counts: Sentences, triadic: FTSimOptions, options: TreeOptions) -> Similarities:
    """Compare documents by FT-Sim. With no number of neighbours, all pairs are candidates."""
    blocks = Blocks.of(counts.in_documents).map(pts.checked_copy)
    size, points = blocks.shape[0], pts.find_points(blocks, "linear")

    def graph() -> Blocks:
        distinct = counts._replace(in_documents=blocks.take(points.distinct))
        documents = ft_sim(distinct, triadic, options.n_neighbors or size, whole=False).documents
        return Blocks.of(sparsify_stored(documents.astype(np.float64), options))

    if len(points.distinct) < 2:
        return compare(blocks, TreeOptions())
    return Similarities(size, points, delegate(graph))


def ft_sim(counts: Sentences, options: FTSimOptions, top: int, *, whole: bool = True) -> Triad:
    """Iterate FT-Sim. The last iteration keeps `top` entries for each document.

    Unless the `whole` triad is wanted, what cannot affect the documents any more is left stale.
    """
    texts, words = _checked(counts)
    (n_documents, n_sentences), n_words = texts.shape, words.shape[1]
    pairs = n_documents * min(top, n_documents) + n_sentences * min(options["top"], n_sentences)
    require_memory(pairs, f"{pairs:,} of FT-Sim's similarities", bytes_each=32)
    shares = _split(texts, words, options)
    texts, words = memberships(texts, options["idf"]), memberships(words, options["idf"])
    parts = [(_Memberships.of(texts[:, share]), _Memberships.of(words[share])) for share in shares]
    states = [Triad(*map(_identity, (n_documents, len(share), n_words))) for share in shares]

    with stage("Iterating FT-Sim", options["iterations"]) as advance:
        for left in reversed(range(options["iterations"])):
            kept = options["top"] if left else top

            def step(part: int, kept: int = kept, left: int = 2 if whole else left) -> Triad:
                (texts, words), last = parts[part], states[part]
                triad = last._replace(documents=similarities(kept, texts.sets(last.sentences)))
                if left >= 1:
                    both = texts.items(last.documents), words.sets(last.words)
                    triad = triad._replace(sentences=similarities(options["top"], *both))
                if left >= 2:
                    by_sentences = words.items(last.sentences)
                    triad = triad._replace(words=similarities(options["top"], by_sentences))
                return triad

            states[:] = list(in_parallel(step, range(len(parts))))
            documents = consensus([state.documents for state in states], kept)
            states[:] = [state._replace(documents=documents) for state in states]
            advance(1)
    order = np.argsort(np.concatenate(shares))
    sentences = sparse.block_diag([state.sentences for state in states], "csr")[order][:, order]
    return Triad(documents, sentences, consensus([state.words for state in states], options["top"]))


def memberships(counts: Matrix, idf: bool) -> Matrix:
    """Divide each count by its row's highest. With `idf`, common columns count for less first."""
    weights = counts.data.copy()
    if idf:
        frequencies = counts.getnnz(axis=0)[counts.indices]
        weights = np.log1p(weights) * np.log((1 + counts.shape[0]) / frequencies)
    highest = with_values(counts, weights).max(axis=1).toarray().ravel()
    degrees = weights / np.repeat(highest, np.diff(counts.indptr))
    return single_precision(with_values(counts, degrees))


def consensus(matrices: list[Matrix], top: int) -> Matrix:
    """Combine the parts' matrices by the least of each pair's entries that are not 0."""
    if len(matrices) == 1:
        return matrices[0]
    size = matrices[0].shape[0]
    inverse = reduce(sparse.csr_matrix.maximum, (each.power(-1) for each in matrices))
    heaps = Heaps.of(slice(size), max(1, min(top, size - 1)), 0)
    offer_rows(heaps, Rows.of(inverse.power(-1) - _identity(size)))
    return heaps.to_matrix(size) + _identity(size)


def _checked(counts: Sentences) -> tuple[Matrix, Matrix]:
    texts, words = (sparse.csr_matrix(pts.checked_copy(pts.as_matrix(each))) for each in counts)
    if texts.shape[1] != words.shape[0]:
        raise InputError(
            f"The documents have {texts.shape[1]:,} sentences, but there are words for "
            f"{words.shape[0]:,}."
        )
    if min(texts.data.min(initial=0), words.data.min(initial=0)) < 0:
        raise InputError("Negative values in data cannot be counts.")
    return texts, words


def _split(texts: Matrix, words: Matrix, options: FTSimOptions) -> list[Array]:
    """Divide the sentences into parts."""
    n_sentences, count = texts.shape[1], min(options["splits"], texts.shape[1])
    if count == 1 or options["split"] == "random":
        parts = np.random.default_rng(0).permutation(n_sentences) % count
    elif options["sentences"]:  # section V.B
        vectors = pts.scale_to_unit_rows(memberships(words, True))
        parts = c_means(vectors, count).memberships.argmax(axis=1)
    else:
        # By the company that they keep: most phrases share no word, even on one subject.
        vectors = pts.scale_to_unit_rows(memberships(texts, True) @ words)
        parts = (texts.T @ c_means(vectors, count).memberships).argmax(axis=1)
    return [np.flatnonzero(parts == part) for part in np.unique(parts)]


def _identity(size: int) -> Matrix:
    return sparse.identity(size, np.float32, "csr")
