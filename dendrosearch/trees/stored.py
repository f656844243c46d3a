"""A tree over a collection's documents, with what searching it needs."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings
from dendrosearch.base.blocks import Blocks, stacked
from dendrosearch.base.errors import NotFoundError, OutdatedError
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.clustering.tree.tree import Tree

IMPORTED = "imported"  # in a tree's settings, in place of a method's name
_ENTRIES_PER_SHARE, _MOST_SHARES = 10_000_000, 32  # each share costs a walk over the whole tree


class TermLeaves(NamedTuple):
    """The terms that a co-clustering put among the documents. Other trees have none."""

    terms: Array  # in tree order
    spans: Array  # each node's range of them


NO_TERM_LEAVES = TermLeaves(np.empty(0, np.int32), np.empty((0, 2), np.int32))


class ClusterNames(NamedTuple):
    """The names that came with an imported clustering."""

    keys: Array
    texts: Strings


NO_NAMES = ClusterNames(np.empty(0, np.int32), Strings.of([]))


class TreeArrays(NamedTuple):
    tree: Tree  # leaf i is document i
    keys: Array  # of each node: its identity, which holds when the arrays are rewritten
    nodes: Array  # of each key; several lead to one node once removals have made them the same
    norms: Array  # of each node: the length of the sum of its documents' vectors
    term_leaves: TermLeaves
    names: ClusterNames = NO_NAMES


@dataclass(frozen=True)
class StoredTree:
    build: str  # a digest of the tree as built, so that an id never opens another tree's node
    arrays: TreeArrays
    revision: int = 0  # how many changes it has followed

    @property
    def tree(self) -> Tree:
        return self.arrays.tree

    def term_leaves(self, node: int) -> Array:
        terms, spans = self.arrays.term_leaves
        return terms[slice(*spans[node])] if len(terms) else terms

    def name(self, node: int) -> str | None:
        keys, texts = self.arrays.names
        named = texts.take(np.flatnonzero(self.arrays.nodes[keys] == node)) if len(keys) else []
        return next(iter(named), None)

    def node_id(self, node: int) -> str:
        return f"{self.build}-{self.arrays.keys[node]}"

    def node(self, node_id: str) -> int:
        build, _, key = node_id.partition("-")
        is_number = key.isascii() and key.isdigit() and len(key) < 10
        if is_number and build != self.build:
            raise OutdatedError(
                f"The cluster {node_id!r:.80} belongs to another build of the tree."
            )
        if not is_number or int(key) >= len(self.arrays.nodes):
            raise NotFoundError(f"There is no cluster {node_id!r:.80}.")
        if (node := int(self.arrays.nodes[int(key)])) < 0:
            raise OutdatedError(f"All the documents of the cluster {node_id!r} have been removed.")
        return node


def store_tree(
    tree: Tree,
    term_leaves: TermLeaves,
    vectors: Blocks,
    ids: Strings,
    names: ClusterNames = NO_NAMES,
) -> StoredTree:
    digest = hashlib.blake2b(digest_size=4)
    for array in (ids.utf8, ids.offsets, tree.children, tree.heights.astype(np.float32)):
        digest.update(array.tobytes())
    keys = np.arange(len(tree.sizes), dtype=np.int32)
    norms = sum_norms(tree, vectors)
    arrays = TreeArrays(
        tree=tree, keys=keys, nodes=keys, norms=norms, term_leaves=term_leaves, names=names
    )
    return StoredTree(digest.hexdigest(), arrays)


def sum_norms(tree: Tree, vectors: Blocks) -> Array:
    """Find the length of each node's sum of vectors. Each worker takes some of the terms."""

    def squares(terms: slice) -> Array:
        some = stacked([part[:, terms] for part in vectors.parts])
        return _squared_norms(tree, Rows.of(some), some.shape[1])

    count = min(1 + vectors.nnz // _ENTRIES_PER_SHARE, _MOST_SHARES)
    shares = distribute(squares, [slice(first, None, count) for first in range(count)])
    norms: Array = np.sqrt(sum(shares), dtype=np.float32)
    return norms


@kernel
def _squared_norms(tree: Tree, vectors: Rows, width: int) -> Array:
    """Find the squared length of each node's sum of vectors.

    A node starts where its larger child does, so one running sum serves each such chain. A document
    is added once for each time it is on the smaller side, which is at most log n.
    """
    squares = np.zeros(len(tree.sizes), np.float32)
    total = np.zeros(width)
    for leaf in range(len(tree.order)):
        node, start = leaf, tree.starts[leaf]
        end, squared = start, 0.0
        while node >= 0 and tree.starts[node] == start:
            for document in tree.order[end : start + tree.sizes[node]]:
                for entry in range(vectors.offsets[document], vectors.offsets[document + 1]):
                    term, weight = vectors.columns[entry], vectors.values[entry]
                    squared += weight * (2 * total[term] + weight)
                    total[term] += weight
            squares[node] = squared
            end, node = start + tree.sizes[node], tree.parents[node]
        for document in tree.order[start:end]:
            for entry in range(vectors.offsets[document], vectors.offsets[document + 1]):
                total[vectors.columns[entry]] = 0
    return squares
