"""Passing large arrays between processes as offsets in files that they all can read.

Only the small rest of a value goes through Spark. A file outlives the executor that wrote it, so
losing one costs no more than its running tasks.
"""

import io
import mmap
import pickle
import weakref
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, BinaryIO, Self

import numpy as np
from numba.extending import is_jitted
from pyspark.cloudpickle import CloudPickler

from dendrosearch.base.arrays import Array
from dendrosearch.store.packs import ALIGNMENT, MappedFile, map_file

_SMALL = 1 << 12  # bytes, up to which an array is pickled like anything else

_maps: weakref.WeakValueDictionary[tuple[Path, bool], MappedFile] = weakref.WeakValueDictionary()


class Outbox:
    """A pickler of values that writes their large arrays to one new file."""

    def __init__(self, path: Path, *, refers: bool) -> None:
        """Make an outbox. If it `refers`, an array that is in a file is not written again."""
        self.path, self._refers = path, refers
        self._file: BinaryIO | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def dumps(self, value: object) -> bytes:
        buffer = io.BytesIO()
        _Pickler(buffer, self).dump(value)
        return buffer.getvalue()

    def store(self, array: Array) -> tuple[Path, int, bool]:
        """Put an array in a file. Return the file, the offset, and whether it is writable."""
        if self._refers and array.flags.c_contiguous and (mapped := _map_of(array)):
            start = np.frombuffer(mapped, np.uint8).ctypes.data
            return mapped.path, array.ctypes.data - start, array.flags.writeable
        self._file = self._file or self.path.open("xb")
        self._file.write(bytes(-self._file.tell() % ALIGNMENT))
        offset = self._file.tell()
        self._file.write(np.ascontiguousarray(array).data)
        return self.path, offset, True


def received(path: Path, messages: list[bytes]) -> list[Any]:
    """Unpickle an outbox's values. Its file is deleted once none of their arrays is in use."""
    values = list(map(pickle.loads, messages))
    if mapped := _maps.get((path, True)):
        weakref.finalize(mapped, path.unlink, missing_ok=True)
    return values


class _Pickler(CloudPickler):  # type: ignore[misc]
    def __init__(self, file: BinaryIO, outbox: Outbox) -> None:
        super().__init__(file)
        self._outbox = outbox

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.nbytes > _SMALL and not value.dtype.hasobject:
            return _array_at, (*self._outbox.store(value), value.dtype, value.shape)
        if is_jitted(value):  # Numba would send its code, for each executor to compile anew
            return resolve_name, (f"{value.__module__}:{value.__qualname__}",)
        return super().reducer_override(value)


def _map_of(array: Array) -> MappedFile | None:
    owner: object = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return owner if isinstance(owner, MappedFile) else None


def _array_at(path: Path, offset: int, is_writable: bool, dtype: Any, shape: Any) -> Array:
    """Map an array from a file. Private writes are allowed so that kernels compile only once."""
    if (mapped := _maps.get((path, is_writable))) is None:
        access = mmap.ACCESS_COPY if is_writable else mmap.ACCESS_READ
        _maps[path, is_writable] = mapped = map_file(path, access)
    return np.ndarray(shape, dtype, mapped, offset)
