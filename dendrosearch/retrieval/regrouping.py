"""Sim_AHC on a few hundred hits, without the set-up that a whole collection is worth."""

import numpy as np

from dendrosearch.base.arrays import Array, Rows, normalize
from dendrosearch.base.kernels import kernel
from dendrosearch.clustering.contraction import Edges
from dendrosearch.clustering.cuts import SIZEABLE, branches
from dendrosearch.clustering.linkages import LINKAGES, scipy_heights
from dendrosearch.clustering.merging import HUB_DEGREE, merge_linked
from dendrosearch.clustering.refining import OUTLIER, follow_neighbors
from dendrosearch.clustering.tree import join_forest
from dendrosearch.retrieval.excerpts import Excerpts
from dendrosearch.retrieval.phrases import highest

N_NEIGHBORS = 10


@kernel
def hit_similarities(excerpts: Excerpts) -> Array:
    """The cosine of each pair of excerpts. Terms that most of them share tell none apart."""
    offsets, terms, counts = excerpts.counts
    n = len(offsets) - 1
    starts = np.zeros(len(excerpts.terms) + 1, np.int64)
    for term in terms:
        starts[term + 1] += 1
    weights = np.zeros(len(terms))
    for entry, term in enumerate(terms):
        holders = starts[term + 1]
        if 2 <= holders <= max(n // 2, 4):
            weights[entry] = (1 + np.log(counts[entry])) * (1 - np.log(excerpts.shares[term]))
    normalize(Rows(offsets, terms, weights))

    starts = np.cumsum(starts)
    ends = starts.copy()
    earlier, earlier_weights = np.empty(len(terms), np.int32), np.empty(len(terms))
    similarities = np.zeros((n, n))
    for document in range(n):
        for entry in range(offsets[document], offsets[document + 1]):
            term, weight = terms[entry], weights[entry]
            if weight > 0:
                for at in range(starts[term], ends[term]):
                    similarities[document, earlier[at]] += weight * earlier_weights[at]
                earlier[ends[term]], earlier_weights[ends[term]] = document, weight
                ends[term] += 1
        for other in range(document):
            similarities[other, document] = similarities[document, other]
    return similarities


def regroup(similarities: Array, places: Array, k: int) -> Array:
    """Up to k clusters of the given rows, numbered from the largest, and OUTLIER for the rest."""
    graph, edges = _nearest(similarities, places)
    linkage, leaves = LINKAGES["average"], np.arange(len(places))
    pairs, criteria = merge_linked(edges, np.ones_like(leaves), linkage, HUB_DEGREE)
    tree = join_forest(pairs, scipy_heights(linkage, criteria), leaves, linkage.unrelated)
    clusters = tree.holders(branches(tree, max(1, min(k, len(places))), SIZEABLE))
    clusters = follow_neighbors(clusters, graph, False)
    sizes = np.bincount(clusters + 1)[1:]
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    ranks[sizes < min(2, len(places))] = OUTLIER
    return np.where(clusters == OUTLIER, OUTLIER, ranks[clusters])


@kernel
def _nearest(similarities: Array, places: Array) -> tuple[Rows, Edges]:
    """Each row's nearest others, and the same graph averaged with its transpose."""
    n = len(places)
    limit = n * N_NEIGHBORS
    graph = Rows(np.zeros(n + 1, np.int64), np.empty(limit, np.int32), np.empty(limit))
    halves, row = np.zeros((n, n)), np.empty(n)
    for i in range(n):
        for j in range(n):
            row[j] = similarities[places[i], places[j]]
        at = graph.offsets[i]
        for j in highest(row, N_NEIGHBORS):
            graph.columns[at], graph.values[at] = j, row[j]
            halves[max(i, j), min(i, j)] += row[j] / 2
            at += 1
        graph.offsets[i + 1] = at
    edges, count = Edges(np.empty(limit, np.int32), np.empty(limit, np.int32), np.empty(limit)), 0
    for i in range(n):
        for j in range(i):
            if halves[i, j] > 0:
                edges.first[count], edges.second[count] = i, j
                edges.similarities[count] = halves[i, j]
                count += 1
    return graph, Edges(edges.first[:count], edges.second[:count], edges.similarities[:count])
