"""Passing large arrays between processes as ranges of files that they all can fetch.

Only the small rest of a value goes through Spark. A file outlives the executor that wrote it, so
losing one costs no more than its running tasks. The arrays of a sparse matrix or a dataclass are
fetched on first use, so the driver can pass blocks on without reading them.
"""

import io
import math
import mmap
import pickle
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from functools import cache, cached_property
from typing import Any, BinaryIO, NamedTuple, Self, TypeVar

import numpy as np
from pyspark.cloudpickle import CloudPickler
from scipy.sparse import csr_matrix

from dendrosearch.base.arrays import Array
from dendrosearch.base.progress import set_to
from dendrosearch.store.packs import ALIGNMENT, MappedFile, map_file
from dendrosearch.store.transaction import Transaction

Value = TypeVar("Value")

_SMALL = 1 << 12  # bytes, up to which an array is pickled like anything else
_UNFETCHED = "_unfetched"

_exchange: ContextVar["Exchange"] = ContextVar("exchange")


class Exchange:
    """One process's end of a transaction's shared files."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self._files: weakref.WeakValueDictionary[str, _File] = weakref.WeakValueDictionary()
        self._scratch: set[str] = set()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Let what is unpickled find its files here."""
        with set_to(_exchange, self):
            yield

    def file(self, name: str) -> "_File":
        if name.endswith(".tmp"):
            self._scratch.add(name)
        return self._files.setdefault(name, _File(self.transaction, name))

    def sweep(self) -> list[str]:
        """Delete the scratch files that no value here refers to, and list the files that stay."""
        unused = self._scratch - set(self._files)
        self._scratch -= unused
        self.transaction.discard(list(unused))
        others = *self.transaction.previous.files, *self.transaction.written
        return [*self._scratch, *(name for name in others if name.endswith(".pack"))]


class Outbox:
    """A pickler of values that writes their large arrays to one new file."""

    def __init__(self, *, refers: bool) -> None:
        """Make an outbox. If it `refers`, an array that is mapped from a file is not copied."""
        self._exchange, self._refers = _exchange.get(), refers
        self.file: _File | None = None  # which must be held until the messages have been read
        self._stream: BinaryIO | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._stream and self.file:
            self._stream.close()
            if not failure:
                self._exchange.transaction.share(self.file.name)

    def dumps(self, value: object) -> bytes:
        buffer = io.BytesIO()
        _Pickler(buffer, self).dump(value)
        return buffer.getvalue()

    def store(self, array: Array) -> "_Range":
        transaction = self._exchange.transaction
        if self._refers and array.flags.c_contiguous and (mapped := _map_of(array)):
            name = "/".join(mapped.path.parts[-2:])
            offset = array.ctypes.data - np.frombuffer(mapped, np.uint8).ctypes.data
            if mapped.owner or name in transaction.written or name in transaction.previous.files:
                file = (
                    mapped.owner if isinstance(mapped.owner, _File) else self._exchange.file(name)
                )
                return _Range(file, offset, array.flags.writeable, array.dtype, array.shape)
        self.file = self.file or self._exchange.file(transaction.scratch_name())
        self._stream = stream = self._stream or (transaction.folder / self.file.name).open("xb")
        stream.write(bytes(-stream.tell() % ALIGNMENT))
        offset = stream.tell()
        stream.write(np.ascontiguousarray(array).data)
        return _Range(self.file, offset, True, array.dtype, array.shape)


def set_aside(value: Value) -> Value:
    """Move a value's arrays out of memory, into a file that every worker can fetch."""
    with Outbox(refers=True) as outbox:
        message = outbox.dumps(value)
    stored: Value = pickle.loads(message)
    return stored


class _File:
    """A shared file. It is kept as long as this object is, which its arrays refer to."""

    def __init__(self, transaction: Transaction, name: str) -> None:
        self.transaction, self.name = transaction, name
        self.maps: weakref.WeakValueDictionary[object, MappedFile] = weakref.WeakValueDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return _file_named, (self.name,)


class _Range(NamedTuple):
    """Where an array is."""

    file: _File
    offset: int
    is_writable: bool  # in private, so that kernels need not compile for both kinds
    dtype: Any
    shape: tuple[int, ...]

    def fetch(self) -> Array:
        file, stop = self.file, self.offset + self.dtype.itemsize * math.prod(self.shape)
        path, growth = file.transaction.fetch(file.name, self.offset, stop)
        # A private map need not show what its file has gained since.
        if (mapped := file.maps.get(key := (path, growth, self.is_writable))) is None:
            access = mmap.ACCESS_COPY if self.is_writable else mmap.ACCESS_READ
            file.maps[key] = mapped = map_file(path, access)
            mapped.owner = file
        return np.ndarray(self.shape, self.dtype, mapped, self.offset)


class _Pickler(CloudPickler):  # type: ignore[misc]
    def __init__(self, file: BinaryIO, outbox: Outbox) -> None:
        super().__init__(file)
        self._outbox = outbox

    def reducer_override(self, value: Any) -> Any:
        if _is_large(value):
            return _Range.fetch, (self._outbox.store(value),)
        if isinstance(value, Transaction):
            return _own_transaction, ()
        if isinstance(value, csr_matrix) or is_dataclass(type(value)):
            return self._in_parts(value)
        return super().reducer_override(value)

    def _in_parts(self, value: Any) -> Any:
        state = dict(getattr(value, "__dict__", {}))
        state = state.pop(_UNFETCHED, {}) | state
        if is_dataclass(value):  # what it has worked out may be views, which cannot be pickled
            state = {own.name: state[own.name] for own in fields(value) if own.name in state}
        state |= {name: self._outbox.store(own) for name, own in state.items() if _is_large(own)}
        kind = getattr(value, "_plain_kind", type(value))
        if kind is type(value) and not any(isinstance(own, _Range) for own in state.values()):
            return NotImplemented
        return _put_together, (kind, state)


def _put_together(kind: type, state: dict[str, Any]) -> Any:
    unfetched = {name: own for name, own in state.items() if isinstance(own, _Range)}
    value: Any = object.__new__(_lazy(kind, tuple(unfetched)))
    vars(value).update({name: own for name, own in state.items() if name not in unfetched})
    vars(value)[_UNFETCHED] = unfetched
    return value


@cache
def _lazy(kind: type, names: tuple[str, ...]) -> type:
    """Make a subclass that fetches some of its attributes on first use."""

    def fetching(name: str) -> Any:
        return cached_property(lambda value: vars(value)[_UNFETCHED][name].fetch())

    def size(matrix: Any) -> int:  # which SciPy would read from an array
        data = vars(matrix).get(_UNFETCHED, {}).get("data")
        return int(data.shape[0] if data and "data" not in vars(matrix) else matrix.nnz)

    members = {name: fetching(name) for name in names} | {"_plain_kind": kind}
    if kind is csr_matrix:
        members["size"] = property(size)
    return type(kind.__name__, (kind,), members)


def _file_named(name: str) -> _File:
    return _exchange.get().file(name)


def _own_transaction() -> Transaction:
    return _exchange.get().transaction


def _is_large(value: object) -> bool:
    return type(value) is np.ndarray and value.nbytes > _SMALL and not value.dtype.hasobject


def _map_of(array: Array) -> MappedFile | None:
    owner: object = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return owner if isinstance(owner, MappedFile) else None
