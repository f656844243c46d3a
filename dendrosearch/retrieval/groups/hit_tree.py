"""Sim_AHC on a few hundred hits, without the set-up that a whole collection is worth."""

from typing import NamedTuple, Self

import numpy as np

from dendrosearch.base.arrays import Array, Rows, normalize
from dendrosearch.base.kernels import kernel
from dendrosearch.base.selecting import highest
from dendrosearch.clustering.ahc.contraction import Edges
from dendrosearch.clustering.ahc.linkages import LINKAGES, scipy_heights
from dendrosearch.clustering.ahc.merging import HUB_DEGREE, merge_linked
from dendrosearch.clustering.tree.cuts import SIZEABLE, branches
from dendrosearch.clustering.tree.refining import OUTLIER, follow_neighbors
from dendrosearch.clustering.tree.tree import Tree, join_forest, meeting
from dendrosearch.topics.naming.excerpts import Excerpts

N_NEIGHBORS = 8
KINSHIP = 0.2


@kernel
def hit_similarities(excerpts: Excerpts) -> Array:
    """The cosine of each pair of excerpts. Terms that most of them share tell none apart."""
    offsets, terms, counts = excerpts.counts
    n = len(offsets) - 1
    starts = np.zeros(len(excerpts.terms) + 1, np.int64)
    for term in terms:
        starts[term + 1] += 1
    holders, idf = starts[1:], 1 - np.log(excerpts.shares)
    weights = np.zeros(len(terms), np.float32)
    for entry, term in enumerate(terms):
        if 2 <= holders[term] <= max(n // 2, 4):
            weights[entry] = idf[term] * (1 + np.log(counts[entry]) if counts[entry] > 1 else 1)
    normalize(Rows(offsets, terms, weights))

    starts = np.cumsum(starts)
    ends = starts.copy()
    earlier, earlier_weights = np.empty(len(terms), np.uint16), np.empty_like(weights)
    similarities = np.zeros((n, n), np.float32)
    for document, row in enumerate(similarities):
        for entry in range(offsets[document], offsets[document + 1]):
            term, weight = terms[entry], weights[entry]
            if weight > 0:
                for at in range(np.uint64(starts[term]), np.uint64(ends[term])):
                    row[earlier[at]] += weight * earlier_weights[at]
                earlier[ends[term]], earlier_weights[ends[term]] = document, weight
                ends[term] += 1
        for other in range(document):
            similarities[other, document] = row[other]
    return similarities


def add_kinship(cosines: Array, hits: Array, tree: Tree) -> Array:
    """Make hits more similar the smaller the stored cluster that holds both.

    The whole collection shows that two documents belong together even where their words do not.
    """
    return _with_kinship(cosines.copy(), hits, tree.starts[hits].argsort(), tree)


@kernel
def _with_kinship(similarities: Array, hits: Array, order: Array, tree: Tree) -> Array:
    kinships = np.zeros(len(hits))  # of each hit with the next, in tree order
    for i in range(len(hits) - 1):
        node = meeting(tree, hits[order[i]], hits[order[i + 1]])
        if not tree.is_join[node]:
            kinships[i] = KINSHIP * (1 - np.log(tree.sizes[node]) / np.log(len(tree.order)))
    for i, hit in enumerate(order):
        row, before, after = similarities[hit], KINSHIP, KINSHIP
        for j in range(i - 1, -1, -1):
            before = min(before, kinships[j])
            row[np.uint64(order[j])] += before
        for j in range(i + 1, len(hits)):
            after = min(after, kinships[j - 1])
            row[np.uint64(order[j])] += after
    return similarities


class HitTree(NamedTuple):
    tree: Tree
    graph: Rows

    @classmethod
    def of(cls, similarities: Array) -> Self:
        graph, edges = _nearest(similarities)
        linkage, leaves = LINKAGES["average"], np.arange(len(similarities))
        pairs, criteria = merge_linked(edges, np.ones_like(leaves), linkage, HUB_DEGREE)
        heights = scipy_heights(linkage, criteria)
        graph = graph._replace(values=graph.values.astype(np.float32))  # as stored graphs are
        return cls(join_forest(pairs, heights, leaves, linkage.unrelated), graph)

    def cut(self, k: int) -> Array:
        """Cut the tree into k clusters. A hit that is linked to none of them is an OUTLIER."""
        clusters = self.tree.holders(branches(self.tree, k, SIZEABLE))
        return follow_neighbors(clusters, self.graph, False)

    def cut_within(self, groups: Array, k: int, smallest: int) -> Array:
        """Make a finer cut, in which no cluster reaches across two of the groups."""
        fine = self.tree.holders(branches(self.tree, k, SIZEABLE))
        parts = (groups - OUTLIER) * (k + 1) + (fine - OUTLIER)
        parts[(np.bincount(parts)[parts] < smallest) | (fine == OUTLIER)] = OUTLIER
        offsets, columns, values = self.graph
        is_inside = groups.repeat(offsets[1:] - offsets[:-1]) == groups[columns]
        return follow_neighbors(parts, Rows(offsets, columns, values * is_inside), False)


@kernel
def _nearest(similarities: Array) -> tuple[Rows, Edges]:
    """Each row's nearest others, and the same graph averaged with its transpose."""
    n = len(similarities)
    limit = n * N_NEIGHBORS
    graph = Rows(np.zeros(n + 1, np.int64), np.empty(limit, np.int32), np.empty(limit))
    at = 0
    for i in range(n):
        for j in highest(similarities[i], N_NEIGHBORS):
            graph.columns[at], graph.values[at], at = j, similarities[i, j], at + 1
        graph.offsets[i + 1] = at
    first, second, values = np.empty(at, np.int32), np.empty(at, np.int32), np.empty(at)
    count = 0
    for i in range(n):
        for edge in range(graph.offsets[i], graph.offsets[i + 1]):
            j, is_mutual = graph.columns[edge], False
            for back in range(graph.offsets[j], graph.offsets[j + 1]):
                is_mutual |= graph.columns[back] == i
            first[count], second[count] = i, j
            values[count] = graph.values[edge] * (1 if is_mutual else 0.5)
            count += i < j or not is_mutual
    graph = Rows(graph.offsets, graph.columns[:at], graph.values[:at])
    return graph, Edges(first[:count], second[:count], values[:count])
