"""Flat arrays: the form in which data is stored, mapped into memory and handed to kernels."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dendrosearch.base.kernels import kernel

Array = NDArray[Any]


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    """Return where each run starts when they lie end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Array, stops: Array) -> Array:
    """List the numbers of some ranges, end to end."""
    offsets = offsets_of(stops - starts)
    numbers: Array = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(stops - starts)
    return numbers


class Lookup(NamedTuple):
    """Where each number of an array first is."""

    distinct: Array
    firsts: Array

    @classmethod
    def of(cls, numbers: Array) -> Self:
        return cls(*np.unique(numbers, return_index=True))

    def find(self, wanted: Array) -> Array:
        """Find the position of each wanted number, or -1."""
        at = np.searchsorted(self.distinct, wanted).clip(max=len(self.distinct) - 1)
        return np.where(self.distinct[at] == wanted, self.firsts[at], -1)


class Rows(NamedTuple):
    """A compressed sparse row matrix that kernels can take, and that needs no SciPy."""

    offsets: Array
    columns: Array
    values: Array

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """View a SciPy CSR matrix, with one choice of index types so that kernels compile once."""
        offsets, columns = np.asarray(matrix.indptr, np.int64), np.asarray(matrix.indices, np.int32)
        return cls(offsets, columns, matrix.data)

    def entries(self, rows: Array) -> tuple[Array, Array, Array]:
        """List some rows' entries: which of those rows each is in, its column and its value."""
        starts, stops = self.offsets[rows], self.offsets[rows + 1]
        chosen, owners = ranges(starts, stops), np.arange(len(rows)).repeat(stops - starts)
        return owners, self.columns[chosen], self.values[chosen]

    def to_scipy(self, width: int) -> Any:
        from scipy.sparse import csr_matrix

        shape = (len(self.offsets) - 1, width)
        return csr_matrix((self.values, self.columns, self.offsets), shape)


@kernel
def normalize(rows: Rows) -> None:
    """Scale each row to unit length, in place."""
    for row in range(len(rows.offsets) - 1):
        values = rows.values[rows.offsets[row] : rows.offsets[row + 1]]
        squares = 0.0
        for value in values:
            squares += np.float64(value) ** 2
        for i in range(len(values)):
            values[i] /= np.sqrt(squares) if squares else 1


@kernel
def transposed(rows: Rows, width: int) -> Rows:
    offsets = np.zeros(width + 1, np.int64)
    for column in rows.columns:
        offsets[column + 1] += 1
    offsets = np.cumsum(offsets)
    filled, columns = offsets.copy(), np.empty(len(rows.columns), np.int32)
    values = rows.values.copy()
    for row in range(len(rows.offsets) - 1):
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            column = rows.columns[entry]
            columns[filled[column]], values[filled[column]] = row, rows.values[entry]
            filled[column] += 1
    return Rows(offsets, columns, values)


@dataclass(frozen=True)
class Strings:
    """A list of strings as UTF-8 bytes, end to end."""

    utf8: Array
    offsets: Array

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        return cls.of_encoded(list(map(str.encode, strings, repeat("utf-8"), repeat("replace"))))

    @classmethod
    def of_encoded(cls, encoded: list[bytes]) -> Self:
        offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64, len(encoded) + 1)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    @classmethod
    def of_words(cls, words: list[str]) -> Self:
        """Do what `of` does, with no work in Python for each. None may hold a line feed."""
        lines = np.frombuffer("\n".join([*words, ""]).encode(errors="replace"), np.uint8)
        ends = np.flatnonzero(is_end := lines == ord("\n"))
        return cls(
            np.frombuffer(lines[~is_end].tobytes(), np.uint8),
            np.append(0, ends - np.arange(len(ends))),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.utf8, self.offsets)  # without the views, which cannot be pickled

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        utf8, offsets = self._views
        return str(utf8[offsets[index] : offsets[index + 1]], "utf-8")

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview]:
        """Memory views of both arrays, which are several times as quick to index."""
        return self.utf8.data, self.offsets.data

    def read_only(self) -> tuple[Array, Array]:
        """View both arrays as a stored list has them, so that a kernel compiles for one kind."""
        utf8, offsets = self.utf8.view(), self.offsets.view()
        utf8.flags.writeable = offsets.flags.writeable = False
        return utf8, offsets

    def encoded_at(self, index: int) -> bytes:
        utf8, offsets = self._views
        return utf8[offsets[index] : offsets[index + 1]].tobytes()

    def encoded(self) -> list[bytes]:
        utf8 = self.utf8.tobytes()
        return [utf8[start:end] for start, end in pairwise(self.offsets.tolist())]

    def tolist(self) -> list[str]:
        return list(map(bytes.decode, self.encoded()))

    def words(self) -> list[str]:
        """Do what `tolist` does, for strings that hold no line feed."""
        return np.insert(self.utf8, self.offsets[1:], ord("\n")).tobytes().decode().split("\n")[:-1]

    def take(self, indexes: Array) -> list[str]:
        utf8, offsets = self._views
        return [str(utf8[offsets[at] : offsets[at + 1]], "utf-8") for at in indexes.tolist()]

    def where(self, is_kept: Array) -> Self:
        sizes = np.diff(self.offsets)
        return type(self)(self.utf8[is_kept.repeat(sizes)], offsets_of(sizes[is_kept]))

    def starting_with(self, prefix: str) -> range:
        """Find the range of strings that have a prefix. The list must be sorted."""
        return range(bisect_left(self, prefix), bisect_left(self, f"{prefix}\U0010ffff"))

    def spans_of(self, wanted: "Strings") -> Array:
        """Find where each wanted string's run starts and stops in this sorted list, or -1."""
        return _bisect_all(*self.read_only(), *wanted.read_only())

    def containing(self, piece: str) -> Array:
        """Find the indexes of the strings that contain a piece, which must not be empty."""
        wanted = piece.encode(errors="replace")
        starts = np.flatnonzero(self.utf8[: max(0, len(self.utf8) - len(wanted) + 1)] == wanted[0])
        for at, byte in enumerate(wanted[1:], 1):
            starts = starts[self.utf8[starts + at] == byte]
        indexes = np.searchsorted(self.offsets, starts, "right") - 1
        return np.unique(indexes[starts + len(wanted) <= self.offsets[indexes + 1]])

    def find(self, strings: Iterable[str]) -> Array:
        """Find the index of each string in this list, which must be sorted, or -1."""
        return self.find_all(Strings.of(strings))

    def find_all(self, wanted: "Strings") -> Array:
        starts: Array = self.spans_of(wanted)[0]
        return starts


@kernel
def _bisect_all(utf8: Array, offsets: Array, wanted: Array, wanted_offsets: Array) -> Array:
    spans, size = np.empty((2, len(wanted_offsets) - 1), np.int32), len(offsets) - 1
    for i in range(spans.shape[1]):
        string = wanted[wanted_offsets[i] : wanted_offsets[i + 1]]
        low, high = 0, size
        while low < high:
            middle = (low + high) // 2
            is_after = compare_bytes(string, utf8[offsets[middle] : offsets[middle + 1]]) > 0
            low, high = (middle + 1, high) if is_after else (low, middle)
        while high < size and compare_bytes(string, utf8[offsets[high] : offsets[high + 1]]) == 0:
            high += 1
        spans[0, i], spans[1, i] = (low, high) if low < high else (-1, -1)
    return spans


@kernel
def eight_bytes(array: Array, at: int) -> np.uint64:
    """Read eight bytes as one number, with the first lowest. This compiles to a single load."""
    number = np.uint64(0)
    for byte in range(8):
        number |= np.uint64(array[np.uint64(at + byte)]) << np.uint64(8 * byte)
    return number


@kernel
def compare_bytes(a: Array, b: Array) -> int:
    for i in range(min(len(a), len(b))):
        if a[i] != b[i]:
            return -1 if a[i] < b[i] else 1
    return len(a) - len(b)
