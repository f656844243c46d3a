"""Carrying neighbourhoods and stored trees over to an index whose documents have changed."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from dendrosearch.base.arrays import Array, Rows, offsets_of, ranges, transposed
from dendrosearch.base.blocks import Blocks, stacked
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.base.selecting import highest
from dendrosearch.clustering.options import DEFAULT_NEIGHBORS
from dendrosearch.clustering.tree.grafting import graft
from dendrosearch.clustering.tree.tree import NO_NODE, prune
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import Weighting, document_blocks, term_vectors
from dendrosearch.trees.graph import Neighborhoods, neighborhoods_of
from dendrosearch.trees.stored import StoredTree, TermLeaves, TreeArrays

_BATCH = 32  # new documents for a thread at a time


@dataclass(frozen=True)
class TreeUpdate:
    before: Index
    after: Index
    moves: Array  # each old document's new number; -1 if it has gone, or has other words now
    new: Array  # the documents to be grafted
    nearest: Rows  # of each of those, among all

    @classmethod
    def of(cls, before: Index, after: Index, weighting: Weighting) -> Self:
        numbers = after.catalog.ids.find_all(before.catalog.ids)
        is_same = after.copy_keys[numbers] == before.copy_keys
        moves, is_new = np.where(is_same, numbers, -1), np.ones(len(after), np.bool_)
        is_new[moves[moves >= 0]] = False
        new, nearest = np.flatnonzero(is_new), _nearest_of(is_new, after, weighting)
        return cls(before=before, after=after, moves=moves, new=new, nearest=nearest)

    def neighborhoods(self, old: Neighborhoods) -> Neighborhoods:
        """Update the graph. A new document also joins its neighbours' lists, if near enough."""
        size, origins = len(self.after), np.full(len(self.after), -1)
        origins[self.moves[self.moves >= 0]] = np.flatnonzero(self.moves >= 0)
        counts = np.zeros(size, np.int64)
        counts[self.new] = np.diff(self.nearest.offsets)
        chosen = self.nearest._replace(offsets=offsets_of(counts))
        choosers = transposed(chosen, size)
        return neighborhoods_of(_merged(old.chosen, origins, self.moves, chosen, choosers))

    def tree(self, stored: StoredTree, is_flat: bool) -> TreeArrays:
        """Prune the documents that have gone from a stored tree, and graft the new ones.

        Every key that still has a document leads to its node, or to what that has shrunk into.
        Norms are not summed again: each node keeps the mean cosine that it had.
        """
        old, kept = stored.arrays, np.flatnonzero(self.moves >= 0)
        nothing = None, np.zeros(1, np.int64), np.full(len(old.keys), NO_NODE)
        pruned, highest_old, becomes = prune(old.tree, kept) if len(kept) else nothing
        sizes = old.tree.sizes.astype(np.float64)
        cohesions = ((old.norms**2 - sizes) / np.maximum(sizes * (sizes - 1), 1))[highest_old]
        items, new, nearest = self.moves[kept].astype(np.int64), self.new, self.nearest
        tree, origins, is_old, cohesions = graft(pruned, cohesions, items, new, nearest, is_flat)
        sizes = tree.sizes.astype(np.float64)
        norms = np.sqrt(sizes + sizes * (sizes - 1) * np.clip(cohesions, 0, 1)).astype(np.float32)

        fresh_keys = len(old.nodes) + np.cumsum(~is_old) - 1
        keys = np.where(is_old, old.keys[highest_old[origins]], fresh_keys).astype(np.int32)
        grown = np.full(len(highest_old) + 1, NO_NODE)  # of each pruned node; the last is none's
        grown[origins[is_old]] = np.flatnonzero(is_old)
        heirs = np.append(grown[becomes], NO_NODE)
        nodes = np.append(heirs[old.nodes], np.flatnonzero(~is_old)).astype(np.int32)
        # A link to the root means the whole collection, so its key stays with the root.
        whole, root = old.keys[old.tree.root], len(keys) - 1
        for node in np.flatnonzero(keys[:root] == whole):
            keys[node], nodes = len(nodes), np.append(nodes, np.int32(node))
        keys[root], nodes[whole] = whole, root
        leaves = self._term_leaves(old.term_leaves, np.where(origins < 0, -1, highest_old[origins]))
        return old._replace(tree=tree, keys=keys, nodes=nodes, norms=norms, term_leaves=leaves)

    def _term_leaves(self, old: TermLeaves, origins: Array) -> TermLeaves:
        if len(old.terms) == 0:
            return old
        terms = self.after.catalog.terms.find_all(self.before.catalog.terms)[old.terms]
        is_kept = (terms >= 0) & (self.after.catalog.frequencies[terms] > 0)
        spans = offsets_of(is_kept)[old.spans[origins]] * (origins >= 0)[:, None]
        return TermLeaves(terms[is_kept], spans.astype(np.int32))


def _nearest_of(is_new: Array, index: Index, weighting: Weighting) -> Rows:
    """Find the neighbours of the new documents. Of identical ones, only the first is compared."""
    new = np.flatnonzero(is_new)
    if len(new) == 0:
        return Rows(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))
    keys = index.copy_keys[new]
    _, firsts, sets = np.unique(keys, return_index=True, return_inverse=True)
    distinct = np.sort(firsts)
    found = _nearest_to(new[distinct], index, weighting)
    rows = np.searchsorted(distinct, firsts[sets])
    counts = np.diff(found.offsets)[rows]
    offsets = offsets_of(counts)
    entries = ranges(found.offsets[rows], found.offsets[rows + 1])
    # Where the first has a copy among its neighbours, that copy has the first.
    others, originals = found.columns[entries], new[firsts[sets]].repeat(counts)
    others = np.where(others == new.repeat(counts), originals, others).astype(np.int32)
    return Rows(offsets, others, found.values[entries])


def _nearest_to(new: Array, index: Index, weighting: Weighting) -> Rows:
    if index.embeddings:
        words, _ = document_blocks(index, weighting)
        return _nearest_by_blend(new, words, index.embeddings.blocks())
    by_term = term_vectors(index, weighting)
    is_new = np.zeros(len(index), np.bool_)
    is_new[new] = True
    kept = np.flatnonzero(is_new.take(by_term.columns))
    offsets = np.searchsorted(kept, by_term.offsets)
    of_new = Rows(offsets, by_term.columns[kept], by_term.values[kept])
    search = partial(_nearest, by_term, transposed(of_new, len(index)))
    found = in_parallel(search, np.array_split(new, -(-len(new) // _BATCH)))
    counts, others, cosines = map(np.concatenate, zip(*found))
    return Rows(offsets_of(counts), others, cosines)


def _nearest_by_blend(new: Array, words: Blocks, embeddings: Blocks) -> Rows:
    from dendrosearch.clustering.graph.blending import Blend, nearest_in

    nearest = partial(nearest_in, Blend.of(words, embeddings), count=DEFAULT_NEIGHBORS)
    return Rows.of(stacked(list(in_parallel(nearest, np.array_split(new, 1 + len(new) // 500)))))


@kernel
def _nearest(by_term: Rows, by_document: Rows, documents: Array) -> tuple[Array, Array, Array]:
    """Find each document's neighbours. Return how many it has, who they are, and the cosines."""
    counts, n = np.zeros(len(documents), np.int64), 0
    others = np.empty(len(documents) * DEFAULT_NEIGHBORS, np.int32)
    found = np.empty(len(others), np.float32)
    for i, document in enumerate(documents):
        cosines = np.zeros(len(by_document.offsets) - 1, np.float32)
        for entry in range(by_document.offsets[document], by_document.offsets[document + 1]):
            term, weight = by_document.columns[entry], by_document.values[entry]
            for at in range(by_term.offsets[term], by_term.offsets[term + 1]):
                cosines[np.uint32(by_term.columns[at])] += weight * by_term.values[at]
        cosines[document] = 0
        for other in highest(cosines, DEFAULT_NEIGHBORS):
            others[n], found[n], counts[i], n = other, cosines[other], counts[i] + 1, n + 1
    return counts, others[:n], found[:n]


@kernel
def _merged(old: Rows, origins: Array, moves: Array, chosen: Rows, choosers: Rows) -> Rows:
    """Merge the graphs. An old row keeps the best of itself and `choosers`; a new is `chosen`."""
    room = len(old.columns) + 2 * len(chosen.columns)
    offsets = np.zeros(len(origins) + 1, np.int64)
    rows = Rows(offsets, np.empty(room, np.int32), np.empty(room, np.float32))
    n = 0
    for document, origin in enumerate(origins):
        start, extra = n, chosen if origin < 0 else choosers
        first, stop = (old.offsets[origin], old.offsets[origin + 1]) if origin >= 0 else (0, 0)
        for edge in range(first, stop):
            rows.columns[n], rows.values[n] = moves[old.columns[edge]], old.values[edge]
            n += rows.columns[n] >= 0
        for edge in range(extra.offsets[document], extra.offsets[document + 1]):
            rows.columns[n], rows.values[n], n = extra.columns[edge], extra.values[edge], n + 1
        if n - start > DEFAULT_NEIGHBORS:
            best = start + highest(rows.values[start:n], DEFAULT_NEIGHBORS)
            n = start + DEFAULT_NEIGHBORS
            rows.columns[start:n], rows.values[start:n] = rows.columns[best], rows.values[best]
        rows.offsets[document + 1] = n
    return Rows(rows.offsets, rows.columns[:n], rows.values[:n])
