"""A similarity that is part words and part meaning."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Blocks, Matrix, even_spans, single_precision
from dendrosearch.base.parallel.workers import delegate, distribute
from dendrosearch.clustering.ahc.sim_ahc import Similarities, compare_by
from dendrosearch.clustering.graph.neighbors import search
from dendrosearch.clustering.graph.neighbors.heaps import Heaps, offer_pairs, offer_rows
from dendrosearch.clustering.graph.neighbors.pairs import pair_products
from dendrosearch.clustering.graph.points import Points, describe_rows, in_order, scale_to_unit_rows
from dendrosearch.clustering.graph.scorers import Scorer, products
from dendrosearch.clustering.graph.sparsify import as_edges
from dendrosearch.clustering.options import TreeOptions

MEANING = 0.35  # its share of a similarity
_MOST_EXACT = 60_000  # items, whose pairs take a fiftieth of the time that embedding them does
_MOST_SCORES = 1 << 22  # at a time
# Items at the origin, since the mean of a few is their subject and not the model's bias.
_PRIOR = 10


class Blend(NamedTuple):
    """Two unit or empty vectors for each item."""

    words: Blocks
    meanings: Blocks

    @classmethod
    def of(cls, words: Blocks, embeddings: Blocks) -> Self:
        """Subtract the embeddings' mean, which tells none apart and can be most of each."""

        def totals(part: Array, _: slice) -> Array:
            return np.append(part.sum(axis=0, dtype=np.float64), part.any(axis=1).sum())

        *sums, count = np.sum(embeddings.each(totals), axis=0)
        mean = (np.array(sums) / (count + _PRIOR)).astype(np.float32)

        def centred(part: Array) -> Matrix:
            return scale_to_unit_rows(part - mean * part.any(axis=1, keepdims=True))

        return cls(words.map(single_precision), embeddings.map(centred))

    def points(self) -> Points:
        """Find the distinct items. Two are identical if both of their vectors are."""

        def side_by_side(block: int) -> tuple[Array, Array]:
            parts = [self.words.parts[block], sparse.csr_matrix(self.meanings.parts[block])]
            return describe_rows(sparse.hstack(parts, "csr", np.float64))

        described = distribute(side_by_side, range(len(self.words.parts)))
        return in_order(*map(np.concatenate, zip(*described)))


class _BlendScorer(Scorer):
    def __init__(self, blend: Blend, rows: Array) -> None:
        super().__init__(len(rows), is_signed=False)
        self._scorers = [products(vectors.take(rows)) for vectors in blend]

    def scores(self, rows: slice, block: int) -> Array:
        return blended(*(scorer.scores(rows, block) for scorer in self._scorers))


def blended(words: Array, meanings: Array) -> Array:
    """Blend the cosines of words and of meanings into similarities."""
    similarities: Array = (1 - MEANING) * words + MEANING * meanings.clip(0)
    return similarities


def compare_blend(blend: Blend, options: TreeOptions) -> Similarities:
    size, points, count = blend.words.shape[0], blend.points(), options.n_neighbors
    is_exact = size <= _MOST_EXACT if options.exact is None else options.exact
    if not count or is_exact or len(points.distinct) <= count:
        return compare_by(lambda rows: _BlendScorer(blend, rows), size, points, options)
    graph, accuracy = _neighbors(blend, points.distinct, count)
    return Similarities(size, points, kept=graph, accuracy=accuracy)


def _neighbors(blend: Blend, rows: Array, count: int) -> tuple[Blocks, search.Accuracy]:
    """Find the best neighbours by the blend, among those near by either kind of vector alone."""
    near = [search.find_neighbors(vectors, rows, 2 * count, False) for vectors in blend]
    words, meanings = (vectors.select(rows) for vectors in blend)

    def best(block: int) -> Matrix:
        first, second = (each.graph.parts[block].copy().astype(np.bool_) for each in near)
        found = Rows.of(first + second)
        pairs, kinds = (found.offsets, found.columns), (words, meanings)
        cosines = [pair_products(kind.parts[block], *pairs, kind).values for kind in kinds]
        heaps = Heaps.of(words.spans[block], count, 0)
        offer_rows(heaps, found._replace(values=blended(*cosines)))
        return as_edges(heaps.to_matrix(len(rows)), np.asarray, False)

    graph = Blocks(distribute(best, range(len(words.parts)), "Blending neighbours"))
    sample = search.sample_of(len(rows))
    exact = delegate(lambda: nearest_in(Blend(words, meanings), sample, count))
    return graph, search.accuracy_of(graph.take(sample), exact)


def nearest_in(blend: Blend, points: Array, count: int) -> Matrix:
    """Find the exact neighbours of a few points by the blend."""
    heaps = Heaps.of(points, count, 0)
    by_word, meanings = blend.words.take(points).T.tocsr(), blend.meanings.take(points)
    for span, texts, embeddings in zip(blend.words.spans, blend.words.parts, blend.meanings.parts):
        others, size = Heaps.closed(span), len(embeddings)
        for rows in even_spans(size, 1 + size * len(points) // _MOST_SCORES):
            scores = blended((texts[rows] @ by_word).toarray(), embeddings[rows] @ meanings.T)
            offer_pairs(others.only(rows), heaps, scores, len(points))
    return heaps.to_matrix(blend.words.shape[0])
