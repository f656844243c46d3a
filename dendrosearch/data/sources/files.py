"""Opening files as they are saved: perhaps compressed, or in an archive."""

import bz2
import gzip
import io
import lzma
import os
import stat
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

from dendrosearch.base.errors import InputError
from dendrosearch.data.sources.limits import MAX_EXPANSION, Budget

_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open, ".tgz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open,
}  # fmt: skip
COMPRESSED_SUFFIXES = tuple(_OPENERS)
_READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, tarfile.TarError)

# Each read gives up the GIL and may wait long to get it back from the threads that index.
BUFFER_BYTES = 1 << 20
_PROBED_BYTES = 1 << 14


class Unreadable(InputError):
    """The system or a decompressor cannot give a file's bytes."""


@dataclass
class File:
    name: str  # its path below the source, from which ids are made
    label: str  # its whole path, for messages
    raw: Callable[[], AbstractContextManager[IO[bytes]]]
    budget: Budget
    can_reopen: bool = False

    def __post_init__(self) -> None:
        self.suffix = format_suffix(self.label)

    @classmethod
    def at(cls, path: str | Path, name: str = "", size: int | None = None) -> Self:
        size = cls.size_at(path) if size is None else size
        return cls(name, str(path), lambda: open(path, "rb"), Budget(str(path), size), size > 0)

    @staticmethod
    def size_at(path: str | Path) -> int:
        """0 for a pipe, and for what opening will find fault with."""
        with suppress(OSError, ValueError):
            status = os.stat(path)
            return status.st_size if stat.S_ISREG(status.st_mode) else 0
        return 0

    @classmethod
    def of_standard_input(cls, name: str) -> Self:
        return cls(name, "standard input", lambda: nullcontext(sys.stdin.buffer), Budget("", 0))

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Decompress it if its name says so. Any failure to read names the file."""
        opener = _OPENERS.get(os.path.splitext(self.label)[1].lower())
        try:
            if opener and self.can_reopen:
                self._check_expansion(opener)
            with self.raw() as raw:
                if opener:
                    expanded = _Stream(opener(_Stream(raw)), self.budget)
                    yield io.BufferedReader(expanded, BUFFER_BYTES)
                else:
                    yield raw if type(raw) is io.BufferedReader else io.BufferedReader(_Stream(raw))
        except _READ_ERRORS as error:
            cause = getattr(error, "strerror", None) or str(error)
            cause = cause[:1].lower() + cause[1:]
            raise Unreadable(f"Cannot read {self.label}: {cause}.") from error

    def _check_expansion(self, opener: Callable[..., Any]) -> None:
        """A file whose start expands too much is measured first, before any work is spent on it."""
        with self.raw() as raw, suppress(*_READ_ERRORS):  # an ordinary start just runs out
            start = raw.read(_PROBED_BYTES)
            opener(io.BytesIO(start)).read(MAX_EXPANSION * len(start))
            raw.seek(0)
            budget, expanded = copy(self.budget), opener(raw)
            while chunk := expanded.read(BUFFER_BYTES):
                budget.spend(len(chunk))

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """For the formats that are read from their end."""
        with self.open() as stream:
            yield stream if stream.seekable() else io.BytesIO(stream.read())

    def as_zip(self, stream: IO[bytes]) -> zipfile.ZipFile:
        """It is measured before it expands."""
        archive = zipfile.ZipFile(stream)
        self.budget.spend(sum(member.file_size for member in archive.infolist()))
        return archive


class _Stream(io.RawIOBase):
    """Any readable as a raw stream, which may have a budget."""

    def __init__(self, source: IO[bytes], budget: Budget | None = None) -> None:
        self._source, self._budget = source, budget

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        """Feeds a decompressor more than the small chunk that it asks for."""
        return self._source.read(BUFFER_BYTES if size == io.DEFAULT_BUFFER_SIZE else size)

    def readall(self) -> bytes:
        return b"".join(iter(partial(self._counted, BUFFER_BYTES), b""))

    def readinto(self, buffer: Any, /) -> int:
        chunk = self._counted(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def _counted(self, size: int) -> bytes:
        chunk = self._source.read(size)
        if self._budget:
            self._budget.spend(len(chunk))
        return chunk


def format_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix that names a file's format: ".jsonl" for "DUMP.JSONL.gz"."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    if suffix == ".tgz":
        return ".tar"
    return os.path.splitext(stem)[1] if suffix in _OPENERS else suffix
