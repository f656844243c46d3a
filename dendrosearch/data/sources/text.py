"""A file's bytes as text, whole or in pieces."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, AnyStr

from dendrosearch.data.sources.files import BUFFER_BYTES, File
from dendrosearch.data.sources.limits import MAX_DOCUMENT, check_size

_ENCODINGS = ("utf-16", "cp1250", "cp1251", "cp1252", "cp1253", "koi8-r", "gb18030", "big5hkscs",
              "cp932", "euc_jis_2004", "cp949")  # fmt: skip


def decode(content: bytes, declared: str | None = None) -> str:
    """Decode bytes as declared, or as UTF-8, or as chardet says, and give them Unix line ends."""
    try:
        text = content.decode(declared or "utf-8")
    except (ValueError, LookupError):
        import chardet

        guess = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content))
        # An accent or two is too little to tell by, and is far more often Western.
        is_sure = guess["confidence"] > 0.1
        text = content.decode((is_sure and guess["encoding"]) or "cp1252", "replace")
    text = text.removeprefix("\ufeff")
    return re.sub("\r\n?", "\n", text) if "\r" in text else text


def read_text(path: Path) -> str:
    with File.at(path).open() as stream:
        return decode(stream.read())


def read_list(path: Path) -> list[str]:
    """Read a file with an item on each line, less blank lines and # comments."""
    lines = map(str.strip, read_text(path).split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


class Text:
    """A file of any size, read once in large pieces that each end with a line."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._rest = _line_chunks(stream)
        self.start = next(self._rest, b"")

    @cached_property
    def head(self) -> str:
        return decode(self.start)

    def raw(self) -> Iterator[bytes]:
        return chain([self.start], self._rest)

    def chunks(self) -> Iterator[str]:
        return chain([self.head], map(decode, self._rest))


def _line_chunks(stream: io.BufferedReader) -> Iterator[bytes]:
    """Read large pieces that each end with a line. UTF-16 comes as UTF-8."""
    is_wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    lines: Any = io.TextIOWrapper(stream, "utf-16", "replace") if is_wide else stream
    while len(chunk := lines.read(BUFFER_BYTES)) == BUFFER_BYTES:
        check_size(len(rest := lines.readline(MAX_DOCUMENT + 1)), "a line")
        yield (chunk + rest).encode() if is_wide else chunk + rest
    yield chunk.encode() if is_wide else chunk


def whole(pieces: Iterable[AnyStr], joint: AnyStr) -> AnyStr:
    """Join the pieces of one document, which must keep within the limit."""
    held, size = [], 0
    for piece in pieces:
        check_size(size := size + len(piece), "it")
        held.append(piece)
    return joint.join(held)


def split_before(start: re.Pattern[AnyStr], chunks: Iterable[AnyStr]) -> Iterator[AnyStr]:
    """Cut a stream into pieces that each begin with a match, but for the first."""
    pieces: list[AnyStr] = []
    join: Any = start.pattern[:0].join
    for chunk in chunks:
        at = 0
        for match in start.finditer(chunk):
            yield join([*pieces, chunk[at : match.start()]])
            pieces, at = [], match.start()
        pieces.append(chunk[at:])
        check_size(sum(map(len, pieces)), "a document")
    yield join(pieces)
