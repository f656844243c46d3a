"""Strings that are stored compressed, in frames small enough to unpack for one snippet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from threading import local
from typing import Self

import numpy as np
import zstandard

from dendrosearch.base.arrays import Array, Strings

FRAME_BYTES = 8192
_NONE = Strings.of([])


class _Reader(local):
    """A thread's decompressor, and the frames that its next reads may need again."""

    def __init__(self) -> None:
        self.unpack = zstandard.ZstdDecompressor().decompress
        self.frames: dict[tuple[object, int], bytes] = {}
        self.keeps_all = False  # or else only the latest


_reader = _Reader()


@contextmanager
def unpacking_once() -> Iterator[None]:
    """Keep every frame for a while, since an answer reads its documents several times over."""
    _reader.keeps_all = True
    try:
        yield
    finally:
        _reader.keeps_all = False
        _reader.frames.clear()


@dataclass(frozen=True)
class Texts:
    offsets: Array  # of each string among the plain bytes
    frames: Strings = _NONE
    utf8: Array = field(default_factory=lambda: _NONE.utf8)  # format 1 has the plain bytes instead

    @classmethod
    def of(cls, plain: Strings) -> Self:
        if not (size := len(plain.utf8)):
            return cls(plain.offsets)
        starts = np.arange(0, size, FRAME_BYTES)
        spans = np.column_stack([starts, np.diff(starts, append=size)]).astype(np.uint64)
        pieces = zstandard.BufferWithSegments(plain.utf8.data, spans.tobytes())
        # In one call, since taking the GIL back after each frame would be slower than packing it.
        frames = zstandard.ZstdCompressor(level=1).multi_compress_to_buffer(pieces)
        return cls(
            plain.offsets, Strings.of_encoded([frames[at].tobytes() for at in range(len(spans))])
        )

    def __getitem__(self, index: int) -> str:
        return self.encoded_at(index).decode()

    def encoded_at(self, index: int) -> bytes:
        return self.between(*self.offsets[index : index + 2].tolist())

    def between(self, start: int, stop: int) -> bytes:
        """Read a range of the plain bytes."""
        if len(self.utf8) or start >= stop:
            return self.utf8[start:stop].tobytes()
        first, skipped = divmod(start, FRAME_BYTES)
        if (end := skipped + stop - start) <= FRAME_BYTES:
            return self._frame(first)[skipped:end]
        frames = map(self._frame, range(first, (stop - 1) // FRAME_BYTES + 1))
        return b"".join(frames)[skipped:end]

    def _frame(self, number: int) -> bytes:
        key, frames = (self._identity, number), _reader.frames
        if key not in frames:
            if not _reader.keeps_all:
                frames.clear()
            frames[key] = _reader.unpack(self.frames.encoded_at(number))
        return frames[key]

    @cached_property
    def _identity(self) -> object:
        """A key that keeps no file mapped, and unlike `id` is never used again."""
        return object()
