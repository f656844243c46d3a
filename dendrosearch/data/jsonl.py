"""JSON records: one on each line, or all in one array."""

import io
import json
import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import BadRecord
from dendrosearch.data.files import BUFFER_BYTES, open_bytes, read_text

SUFFIXES = {".jsonl", ".ndjson", ".jsonlines", ".json"}

_decoder = json.JSONDecoder(strict=False, parse_constant=lambda nan_or_infinity: None)


def numbered_lines(path: Path) -> Generator[tuple[int, str], None, None]:
    """Each line that is not blank, with its number. Undecodable bytes are left for `parse`."""
    with open_bytes(path) as file:
        encoding = json.detect_encoding(file.peek(4)[:4])
        lines = io.TextIOWrapper(file, encoding, errors="surrogateescape")
        lines._CHUNK_SIZE = BUFFER_BYTES  # type: ignore[attr-defined]
        try:
            for number, line in enumerate(lines, 1):
                if not line.isspace():
                    yield number, line
        except UnicodeError:
            raise InputError(f"Cannot read {path}: it is not valid {encoding}.") from None


def whole_array(path: Path) -> list[object] | None:
    """The items of a file that is one JSON array; None for any other file."""
    with closing(numbered_lines(path)) as lines:
        _, first = next(lines, (0, ""))
        if not re.match(r"\s*\[\s*(\{|\]|$)", first):
            return None
    try:
        array: list[object] = _decoder.decode(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a valid JSON array: {error}.") from None
    return array


def parse(line: str) -> object:
    try:
        if not line.isascii():
            line.encode()
        return _decoder.decode(line.lstrip("\ufeff"))  # files joined by `cat` keep their BOMs
    except UnicodeError:
        raise BadRecord("it is not UTF-8, as JSON must be") from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.lower().removesuffix(' at')} at column {error.pos + 1}"
        raise BadRecord(f"it is not one JSON object on one line ({cause})") from None
    except (RecursionError, ValueError):
        raise BadRecord("it is nested too deeply or has too long a number") from None
