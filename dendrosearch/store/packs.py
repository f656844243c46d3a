"""Pack files: a record of arrays in one file that maps into memory.

A pack is an 8-byte length, a JSON header of that length, and the arrays' raw bytes, each at a
multiple of 64. The header gives each array's type, shape and offset. Nothing is pickled.
"""

import json
import math
import mmap
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np

from dendrosearch.base.arrays import Array

Record = TypeVar("Record")

ALIGNMENT = 64
LENGTH_BYTES = 8


def write_pack(path: Path, record: object) -> None:
    """Write a dataclass or named tuple whose fields are arrays, or such records in turn."""
    arrays = dict(_flatten(record))
    entries, offset = {}, 0
    for name, array in arrays.items():
        entries[name] = {"type": array.dtype.str, "shape": array.shape, "offset": offset}
        offset += _aligned(array.nbytes)
    header = json.dumps(entries).encode()
    header = header.ljust(_aligned(LENGTH_BYTES + len(header)) - LENGTH_BYTES)
    with path.open("xb") as file:
        file.write(len(header).to_bytes(LENGTH_BYTES, "little") + header)
        for array in arrays.values():
            size = file.write(np.ascontiguousarray(array).data)
            file.write(bytes(_aligned(size) - size))


class MappedFile(mmap.mmap):
    """A map that knows its file, so that another process can be told where an array is."""

    path: Path
    owner: object = None  # whatever must last as long as the map does


def map_file(path: Path, access: int = mmap.ACCESS_READ) -> MappedFile:
    """Map a file into memory. The map outlives the file's name, so no writer can disturb it."""
    with path.open("rb") as file:
        mapped = MappedFile(file.fileno(), 0, access=access)
    mapped.path = path
    return mapped


def read_pack(pack: mmap.mmap, kind: type[Record]) -> Record:
    """View a mapped pack as the kind of record that was written to it.

    A field that an earlier format did not have takes its default.
    """
    body = LENGTH_BYTES + int.from_bytes(pack[:LENGTH_BYTES], "little")
    entries = json.loads(pack[LENGTH_BYTES:body])
    paths = {path for name in entries for path in accumulate(name.split("/"), "{}/{}".format)}

    def read(kind: Any, name: str) -> Any:
        if kind != Array:
            fields = _fields(kind)
            stored = [key for key in fields if f"{name}/{key}" in paths]
            return kind(**{key: read(fields[key], f"{name}/{key}") for key in stored})
        entry = entries[name]
        flat = np.frombuffer(pack, entry["type"], math.prod(entry["shape"]), body + entry["offset"])
        return flat.reshape(entry["shape"])

    record: Record = read(kind, "")
    return record


def _flatten(record: object, name: str = "") -> Iterator[tuple[str, Array]]:
    if isinstance(record, np.ndarray):
        yield name, record
    else:
        kind: type = type(record)
        for field in _fields(kind):
            yield from _flatten(getattr(record, field), f"{name}/{field}")


@cache
def _fields(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT
