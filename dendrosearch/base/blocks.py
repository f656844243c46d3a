"""A matrix in blocks of rows, so that no worker needs all of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, offsets_of, transposed
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.threads import Result
from dendrosearch.base.parallel.workers import delegate_if_small, distribute

Matrix = Any  # a NumPy array or a SciPy CSR matrix
WORKING_BYTES = 48  # for each entry, to transpose a matrix or to merge it as a graph


def block_count(size: int) -> int:
    """Choose the number of blocks for so many rows: 24 for half a million.

    It grows slowly, since each block may visit every other. It depends on the size alone, so that
    sums have one order on any machine or cluster.
    """
    return 1 if size < 256 else 2 * math.ceil(size**0.5 / 64)


def even_spans(size: int, count: int | None = None) -> list[slice]:
    count = count or block_count(size)
    return spans_between([size * block // count for block in range(count + 1)])


def spans_between(starts: Array | list[int]) -> list[slice]:
    return [slice(int(start), int(stop)) for start, stop in pairwise(starts)]


@dataclass(frozen=True)
class Blocks:
    parts: list[Matrix]

    @classmethod
    def of(cls, matrix: Matrix) -> "Blocks":
        return cls([matrix[span] for span in even_spans(matrix.shape[0])])

    @cached_property
    def starts(self) -> Array:
        return offsets_of([part.shape[0] for part in self.parts])

    @property
    def spans(self) -> list[slice]:
        return spans_between(self.starts)

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.starts[-1]), self.parts[0].shape[1]

    @property
    def is_dense(self) -> bool:
        return isinstance(self.parts[0], np.ndarray)

    @property
    def nnz(self) -> int:
        return sum(int(part.size) for part in self.parts)

    @property
    def working_bytes(self) -> int:
        return WORKING_BYTES * self.nnz

    def each(self, work: Callable[[Matrix, slice], Result], description: str = "") -> list[Result]:
        """Run `work` on each part and the span of its rows, and return the results."""
        return distribute(lambda pair: work(*pair), zip(self.parts, self.spans), description)

    def map(self, change: Callable[[Matrix], Matrix]) -> "Blocks":
        return Blocks(distribute(change, self.parts))

    def joined(self) -> Matrix:
        return stacked(self.parts)

    def take(self, rows: Array) -> Matrix:
        """Gather some rows into one matrix, without reading the others."""
        order = None if (rows[:-1] <= rows[1:]).all() else np.argsort(rows)
        rising = rows if order is None else rows[order]
        shares = spans_between(np.searchsorted(rising, self.starts))
        triples = zip(self.parts, self.starts, shares)
        pieces = [part[rising[at] - start] for part, start, at in triples if at.start < at.stop]
        taken = stacked(pieces) if pieces else self.parts[0][:0]
        return taken if order is None else taken[np.argsort(order)]

    def select(self, rows: Array, then: Callable[[Matrix], Matrix] | None = None) -> "Blocks":
        """Gather some rows into new blocks. `then` changes each."""
        shares = [rows[span] for span in even_spans(len(rows))]
        return Blocks(
            distribute(lambda own: then(self.take(own)) if then else self.take(own), shares)
        )

    def transposed(
        self, spans: list[slice] | None = None, then: Callable[[Matrix, int], Matrix] | None = None
    ) -> "Blocks":
        """Transpose a sparse matrix. `then` changes each new part, given its number."""
        return delegate_if_small(lambda: self._transposed(spans, then), self.working_bytes)

    def _transposed(
        self, spans: list[slice] | None, then: Callable[[Matrix, int], Matrix] | None
    ) -> "Blocks":
        height, width = self.shape
        spans = spans or even_spans(width)
        starts = np.array([*(span.start for span in spans), width])

        def send(part: Matrix, span: slice) -> list[_Parcel]:
            entries, cuts = by_block(Rows.of(part), span.start, starts)
            return [_Parcel(*entries.only(own)) for own in spans_between(cuts)]

        def receive(numbered: tuple[int, tuple[_Parcel, ...]]) -> Matrix:
            block, parcels = numbered
            incoming = ((own.rows, own.columns, own.values) for own in parcels)
            rows, columns, values = map(np.concatenate, zip(*incoming))
            by_row = Rows(offsets_of(np.bincount(rows)), columns, values)
            part = transposed(by_row, int(starts[block + 1] - starts[block])).to_scipy(height)
            return then(part, block) if then else part

        return Blocks(distribute(receive, enumerate(zip(*self.each(send)))))


def stacked(parts: list[Matrix]) -> Matrix:
    from scipy import sparse

    if len(parts) == 1:
        return parts[0]
    is_dense = isinstance(parts[0], np.ndarray)
    return np.concatenate(parts) if is_dense else sparse.vstack(parts, "csr")


def with_values(part: Matrix, values: Array) -> Matrix:
    """Give a sparse matrix's pattern other values. SciPy's own ways would sort it in place."""
    return Rows.of(part)._replace(values=values).to_scipy(part.shape[1])


def single_precision(part: Matrix) -> Matrix:
    if isinstance(part, np.ndarray):
        return part.astype(np.float32)
    return with_values(part, part.data.astype(np.float32))


def double_precision(part: Matrix) -> Matrix:
    return with_values(part, np.asarray(part.data, np.float64))


def compacted(part: Matrix) -> tuple[Matrix, Array]:
    """Drop a sparse matrix's empty columns. Also return the columns that are left."""
    is_used = np.zeros(part.shape[1], np.bool_)
    is_used[part.indices] = True
    numbers, used = np.cumsum(is_used, dtype=np.int32) - 1, np.flatnonzero(is_used)
    return Rows.of(part)._replace(columns=numbers.take(part.indices)).to_scipy(len(used)), used


@dataclass(frozen=True)
class _Parcel:
    """What one block sends to another. On a cluster, only its receiver fetches it."""

    rows: Array
    columns: Array
    values: Array


class Entries(NamedTuple):
    rows: Array
    columns: Array  # counted from the start of the block that gets them
    values: Array

    def only(self, span: slice) -> "Entries":
        return Entries(*(field[span] for field in self))


@kernel
def by_block(part: Rows, first_row: int, starts: Array) -> tuple[Entries, Array]:
    """Sort a part's entries by their block of columns. Also return each block's range."""
    block_of = np.empty(starts[-1], np.uint16)
    for block in range(len(starts) - 1):
        block_of[starts[block] : starts[block + 1]] = block
    cuts = np.zeros(len(starts), np.int64)
    for column in part.columns:
        cuts[block_of[column] + 1] += 1
    cuts = np.cumsum(cuts)
    filled, size = cuts.copy(), len(part.columns)
    rows, columns, values = np.empty(size, np.int32), np.empty(size, np.int32), part.values.copy()
    for row in range(len(part.offsets) - 1):
        for entry in range(part.offsets[row], part.offsets[row + 1]):
            block = block_of[part.columns[entry]]
            at, filled[block] = filled[block], filled[block] + 1
            rows[at], values[at] = first_row + row, part.values[entry]
            columns[at] = part.columns[entry] - starts[block]
    return Entries(rows, columns, values), cuts
