"""Opening files as they are saved: perhaps compressed, in the usual encodings."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

# Large reads let the decompressors work for long stretches without the GIL.
_BUFFER_BYTES = 1 << 20


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format: ".jsonl" for "DUMP.JSONL.gz"."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _OPENERS else suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """Open a file, decompressing it if its name says so. Any failure to read names the file."""
    opener = _OPENERS.get(path.suffix.lower())
    try:
        with io.BufferedReader(opener(path), _BUFFER_BYTES) if opener else path.open("rb") as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"Cannot read {path}: {cause[:1].lower()}{cause[1:]}.") from error


def read_text(path: Path) -> str:
    """A whole file as text, with Unix line ends."""
    from bs4.dammit import UnicodeDammit

    with open_bytes(path) as file:
        content = file.read()
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
