"""A non-negative matrix as a graph between its rows and its columns."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.blocks import Blocks, Matrix, even_spans, spans_between
from dendrosearch.base.errors import InputError
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.clustering.graph.points import as_blocks, checked_copy, find_points


class Bipartite(NamedTuple):
    """Some of a matrix's rows and columns, the rows in an order set by their content."""

    whole: Blocks
    rows: Array
    columns: Array  # sorted, and all that the rows use

    @property
    def items(self) -> Array:
        """The number of each row and then each column, with the columns counted after the rows."""
        return np.append(self.rows, self.whole.shape[0] + self.columns)

    def weights(self) -> Blocks:
        def take(rows: Array) -> Matrix:
            part = Rows.of(self.whole.take(rows))
            columns = np.searchsorted(self.columns, part.columns).astype(np.int32)
            return part._replace(columns=columns).to_scipy(len(self.columns))

        return Blocks(distribute(take, [self.rows[span] for span in even_spans(len(self.rows))]))


def bipartite(matrix: Any) -> Bipartite:
    """Make the graph of a non-negative matrix, without its empty rows and columns."""
    whole = as_blocks(matrix).map(_checked_weights)
    columns = np.flatnonzero(sum(whole.each(lambda part, _: part.getnnz(axis=0))))
    return Bipartite(whole, find_points(whole, "linear").rows, columns)


def _checked_weights(part: Matrix) -> Matrix:
    part = sparse.csr_matrix(checked_copy(part))
    if part.data.min(initial=0) < 0:
        raise InputError("Negative values in data cannot be co-clustered: they are edge weights.")
    return part


def connected_parts(graph: Bipartite) -> list[Bipartite]:
    """Split a graph into parts that share no column, the one with the most rows first."""
    whole, rows, columns = graph
    if len(rows) == 0:
        return []

    def links(part: Matrix, _: slice) -> tuple[Array, Array, Array]:
        """Return each row's first column, and the fewest links that connect the same columns."""
        firsts = np.append(part.indices, 0)[part.indptr[:-1]]
        leaders = _leaders(np.repeat(firsts, np.diff(part.indptr)), part.indices, whole.shape[1])
        led = np.flatnonzero(leaders != np.arange(len(leaders)))
        return firsts, led, leaders[led]

    firsts, *ends = map(np.concatenate, zip(*whole.each(links)))
    leaders = _leaders(ends[0], ends[1], whole.shape[1])
    groups = zip(_grouped(rows, leaders[firsts[rows]]), _grouped(columns, leaders[columns]))
    parts = [Bipartite(whole, *group) for group in groups]
    return sorted(parts, key=lambda part: -len(part.rows))


def _leaders(first: Array, second: Array, size: int) -> Array:
    """Find, for each vertex, the lowest one that the edges connect it to."""
    from scipy.sparse.csgraph import connected_components

    edges = sparse.coo_matrix((np.ones(len(first), np.float32), (first, second)), (size, size))
    labels = connected_components(edges, directed=False)[1]
    leaders: Array = np.unique(labels, return_index=True)[1][labels]
    return leaders


def _grouped(items: Array, keys: Array) -> list[Array]:
    in_order, sizes = items[np.argsort(keys, kind="stable")], np.unique(keys, return_counts=True)[1]
    return [in_order[span] for span in spans_between(offsets_of(sizes))]
