"""Opening files as they are saved: perhaps compressed, in the usual encodings."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError

_CONTROLS = re.compile("[\0-\x08\x0e-\x1a]")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

# Each read gives up the GIL and may wait long to get it back from the threads that index.
BUFFER_BYTES = 1 << 20


class _LargeChunks(io.FileIO):
    """Feeds a decompressor more than the small chunk that it asks for."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(BUFFER_BYTES if size == io.DEFAULT_BUFFER_SIZE else size)


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format: ".jsonl" for "DUMP.JSONL.gz"."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _OPENERS else suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """Open a file, decompressing it if its name says so. Any failure to read names the file."""
    opener = _OPENERS.get(path.suffix.lower())
    try:
        if opener:
            with _LargeChunks(path) as raw, io.BufferedReader(opener(raw), BUFFER_BYTES) as file:
                yield file
        else:
            with path.open("rb") as plain:
                yield plain
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"Cannot read {path}: {cause[:1].lower()}{cause[1:]}.") from error


def read_text(path: Path) -> str:
    with open_bytes(path) as file:
        return decode(file.read())


def read_list(path: Path) -> list[str]:
    """A file with an item on each line, less blank lines and # comments."""
    lines = map(str.strip, read_text(path).split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def decode(content: bytes, declared: str | None = None) -> str:
    """Bytes as text, with Unix line ends."""
    from bs4.dammit import UnicodeDammit

    encodings = [declared or "utf-8", "utf-8", "windows-1252"]
    text = UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_binary(text: str) -> bool:
    """Whether a file that was read as text is really something else. A stray NUL is not enough."""
    start = text[:4096]
    return "\0" in start and len(_CONTROLS.findall(start)) > len(start) / 20
