"""A file's bytes as text, whole or in pieces."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dendrosearch.data.files import BUFFER_BYTES, File
from dendrosearch.data.limits import MAX_DOCUMENT, check_size

_CONTROLS = re.compile(b"[\0-\x08\x0e-\x1a]")
_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_OLDER_ENCODINGS = ("cp1250", "cp1251", "cp1252", "cp1253", "koi8-r", "gb18030", "big5hkscs",
                    "cp932", "euc_jis_2004", "cp949")  # fmt: skip


def read_text(path: Path) -> str:
    with File.at(path).open() as stream:
        return decode(stream.read())


def read_list(path: Path) -> list[str]:
    """A file with an item on each line, less blank lines and # comments."""
    lines = map(str.strip, read_text(path).split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def text_chunks(stream: io.BufferedReader) -> Iterator[str]:
    """A file of any size as text, in large pieces that each end with a line."""
    is_wide = stream.peek(2).startswith(_WIDE_MARKS)
    lines: Any = io.TextIOWrapper(stream, "utf-16", "replace") if is_wide else stream
    while chunk := lines.read(BUFFER_BYTES):
        rest = lines.readline(MAX_DOCUMENT + 1)
        check_size(len(rest), "a line")
        yield chunk + rest if is_wide else _decode_lines(chunk + rest)


def _decode_lines(content: bytes) -> str:
    """One line that was pasted from elsewhere must not decide the encoding of all the others."""
    if _is_utf8(content):
        return decode(content)
    lines = content.splitlines(keepends=True)
    older = _older_encoding(b"".join(line for line in lines if not _is_utf8(line)))
    return "".join(decode(line, None if _is_utf8(line) else older) for line in lines)


def _is_utf8(content: bytes) -> bool:
    return content.isascii() or content.decode(errors="ignore").encode() == content


def _older_encoding(content: bytes) -> str:
    """An accent or two is too little to tell by, and is far most often Western."""
    import chardet

    guess = chardet.detect(content, include_encodings=_OLDER_ENCODINGS)
    return guess["encoding"] if guess["encoding"] and guess["confidence"] > 0.1 else "cp1252"


def whole_text(chunks: Iterator[str]) -> str:
    """The text of a file that is one document."""
    pieces, size = [], 0
    for chunk in chunks:
        check_size(size := size + len(chunk), "it")
        pieces.append(chunk)
    return "".join(pieces)


def split_before(start: re.Pattern[str], chunks: Iterator[str]) -> Iterator[str]:
    """A stream of text in pieces that each begin with a match, but for the first."""
    pieces: list[str] = []
    for chunk in chunks:
        at = 0
        for match in start.finditer(chunk):
            yield "".join([*pieces, chunk[at : match.start()]])
            pieces, at = [], match.start()
        pieces.append(chunk[at:])
        check_size(sum(map(len, pieces)), "a document")
    yield "".join(pieces)


def decode(content: bytes, declared: str | None = None) -> str:
    """Bytes as text, with Unix line ends."""
    is_plain = declared in (None, "utf-8") and _is_utf8(content)
    text = content.decode("utf-8-sig") if is_plain else _decode_older(content, declared)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode_older(content: bytes, declared: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    encodings = [declared or _older_encoding(content), "utf-8", "cp1252"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""


def is_binary(start: bytes) -> bool:
    """Whether a file that starts so is no text. A stray NUL is not enough."""
    has_controls = b"\0" in start and len(_CONTROLS.findall(start)) > len(start) / 20
    return has_controls and not start.startswith(_WIDE_MARKS)
