"""Opening files as they are saved: perhaps compressed, or in an archive."""

import bz2
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

from dendrosearch.base.errors import InputError
from dendrosearch.data.sources.limits import MAX_EXPANSION, Budget
from dendrosearch.store.addresses import Address, is_address

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".tgz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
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
    budget: Budget = field(default_factory=lambda: Budget("", 0))
    can_reopen: bool = False

    def __post_init__(self) -> None:
        self.suffix = format_suffix(self.label)

    @classmethod
    def at(cls, path: str | Path, name: str = "", size: int | None = None) -> Self:
        size = cls.size_at(path) if size is None else size
        raw: Any = Address(str(path)).open if is_address(path) else partial(open, path, "rb")
        return cls(name, str(path), raw, Budget(str(path), size), size > 0)

    @staticmethod
    def size_at(path: str | Path) -> int:
        """Give a file's size, or 0 for a pipe and for what cannot be opened."""
        with suppress(OSError, ValueError):
            status = os.stat(path)
            return status.st_size if stat.S_ISREG(status.st_mode) else 0
        return 0

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Open the file, and decompress it if its name says so. Any failure names the file."""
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
            raise Unreadable(f"Cannot read {self.label}: {cause[:1].lower()}{cause[1:]}.") from None

    def _check_expansion(self, opener: Callable[..., Any]) -> None:
        """Measure a file whose start expands too much, before any work is spent on it."""
        with self.raw() as raw, suppress(*_READ_ERRORS):  # an ordinary start just runs out
            start = raw.read(_PROBED_BYTES)
            opener(io.BytesIO(start)).read(MAX_EXPANSION * len(start))
            raw.seek(0)
            budget, expanded = copy(self.budget), opener(raw)
            while chunk := expanded.read(BUFFER_BYTES):
                budget.spend(len(chunk))

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """Open the file for a format that is read from its end."""
        with self.open() as stream:
            yield stream if stream.seekable() else io.BytesIO(stream.read())

    def as_zip(self, stream: IO[bytes]) -> zipfile.ZipFile:
        """Open the file's stream as a zip, if what it expands to is within the budget."""
        archive = zipfile.ZipFile(stream)
        self.budget.spend(sum(member.file_size for member in archive.infolist()))
        return archive


class _Stream(io.RawIOBase):
    """Wraps anything readable as a raw stream, which may have a budget."""

    def __init__(self, source: IO[bytes], budget: Budget | None = None) -> None:
        self._source, self._budget = source, budget

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        """Give a decompressor, or `readall`, more than the small chunk that it asks for."""
        return self._counted(BUFFER_BYTES if size == io.DEFAULT_BUFFER_SIZE else size)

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
    """Give the suffix that names a file's format: ".jsonl" for "DUMP.JSONL.gz"."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    if suffix == ".tgz":
        return ".tar"
    return os.path.splitext(stem)[1] if suffix in _OPENERS else suffix
