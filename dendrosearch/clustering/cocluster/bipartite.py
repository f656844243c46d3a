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


def bipartite(given: Any) -> Bipartite:
    """Without the empty rows and columns."""

    def checked(part: Matrix) -> Matrix:
        part = sparse.csr_matrix(checked_copy(part))
        if part.data.min(initial=0) < 0:
            raise InputError(
                "Negative values in data cannot be co-clustered: they are edge weights."
            )
        return part

    whole = as_blocks(given).map(checked)
    columns = np.flatnonzero(sum(whole.each(lambda part, _: part.getnnz(axis=0))))
    return Bipartite(whole, find_points(whole, "linear").rows, columns)


def connected_parts(graph: Bipartite) -> list[Bipartite]:
    """Those that share no column, the one with the most rows first."""
    whole, rows, columns = graph
    if len(rows) == 0:
        return []

    def links(part: Matrix, _: slice) -> tuple[Array, Array, Array]:
        """Each row's first column, and as few links between columns as connect the same ones."""
        firsts = np.append(part.indices, 0)[part.indptr[:-1]]
        leaders = _leaders(np.repeat(firsts, np.diff(part.indptr)), part.indices, whole.shape[1])
        led = np.flatnonzero(leaders != np.arange(len(leaders)))
        return firsts, led, leaders[led]

    firsts, *ends = map(np.concatenate, zip(*whole.each(links)))
    leaders = _leaders(ends[0], ends[1], whole.shape[1])
    parts = map(
        Bipartite,
        [whole] * len(rows),
        _grouped(rows, leaders[firsts[rows]]),
        _grouped(columns, leaders[columns]),
    )
    return sorted(parts, key=lambda part: -len(part.rows))


def _leaders(first: Array, second: Array, size: int) -> Array:
    """For each vertex, the lowest one that some edges connect it to."""
    from scipy.sparse.csgraph import connected_components

    edges = sparse.coo_matrix((np.ones(len(first), np.float32), (first, second)), (size, size))
    labels = connected_components(edges, directed=False)[1]
    leaders: Array = np.unique(labels, return_index=True)[1][labels]
    return leaders


def _grouped(items: Array, keys: Array) -> list[Array]:
    in_order = items[np.argsort(keys, kind="stable")]
    return [
        in_order[span] for span in spans_between(offsets_of(np.unique(keys, return_counts=True)[1]))
    ]
