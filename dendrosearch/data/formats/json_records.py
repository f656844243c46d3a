"""JSON records: one on each line, all in one array, or a table as pandas saves it."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, count, islice
from typing import Any

import msgspec

from dendrosearch.data.sources.files import BUFFER_BYTES
from dendrosearch.data.sources.limits import MAX_DOCUMENT, BadRecord, check_size

Record = tuple[str, int, object]  # "line" or the like, its number, and the value or a BadRecord

_strict = msgspec.json.Decoder().decode  # three times as fast
_decoder = json.JSONDecoder(strict=False, parse_constant=lambda nan_or_infinity: None)
_ARRAY_START = re.compile(r"\s*\[\s*(?=[{\]])")
_FRAME_START = re.compile(r'\s*\{\s*"[^"]*":\s*[{\[]')
_AFTER_ITEM = re.compile(r"\s*([,\]])\s*")


def json_records(stream: io.BufferedReader) -> Iterator[Record]:
    encoding = json.detect_encoding(stream.peek(4)[:4])
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    text._CHUNK_SIZE = BUFFER_BYTES  # type: ignore[attr-defined]
    try:
        head = text.read(4096)
        if start := _ARRAY_START.match(head):
            yield from _items(head, start.end(), text)
            return
        first_lines = io.StringIO(head + text.readline(MAX_DOCUMENT + 1))
        later_lines = iter(partial(text.readline, MAX_DOCUMENT + 1), "")
        opening = list(islice(lines := chain(first_lines, later_lines), 2))
        if len(opening) == 1 and _FRAME_START.match(head) and (rows := _frame(_parse(opening[0]))):
            yield from (("row", *each) for each in enumerate(rows, 1))
            return
        for number, line in enumerate(chain(opening, lines), 1):
            check_size(len(line), f"line {number}")
            if not line.isspace():
                yield "line", number, _parse(line)
    except UnicodeError:
        raise BadRecord(f"it is not valid {encoding}") from None


def _frame(whole: Any) -> list[dict[str, Any]]:
    """List the rows of a table that pandas saved as one object; other JSON gives none."""
    match whole:
        case {"columns": [*names], "data": [*rows]} if all(isinstance(own, list) for own in rows):
            return [dict(zip(map(str, names), row)) for row in rows]
        case dict() if whole and all(isinstance(column, dict) for column in whole.values()):
            index, *others = (list(column) for column in whole.values())
            if all(keys == index for keys in others):
                is_counted = index == list(map(str, range(len(index))))
                columns = whole if is_counted else {"index": dict(zip(index, index))} | whole
                return [{name: own[key] for name, own in columns.items()} for key in index]
    return []


def _parse(line: str) -> object:
    try:
        return _strict(line)
    except (ValueError, RecursionError):  # it may only have a NaN, or a tab as it is
        return _parse_loosely(line)


def _parse_loosely(line: str) -> object:
    try:
        if not line.isascii():
            line.encode()
        return _decoder.decode(line.lstrip("\ufeff"))  # files joined by `cat` keep their BOMs
    except UnicodeError:
        return BadRecord("it is not UTF-8, as JSON must be")
    except json.JSONDecodeError as error:
        cause = f"{error.msg.lower().removesuffix(' at')} at column {error.pos + 1}"
        return BadRecord(f"it is not one JSON object on one line ({cause})")
    except (RecursionError, ValueError):
        return BadRecord("it is nested too deeply or has too long a number")


def _items(held: str, at: int, text: io.TextIOWrapper) -> Iterator[Record]:
    """Stream an array's items. The libraries for that refuse the NaN that Python writes."""
    lines_before = 0
    for number in count(1):
        while not held.startswith("]", at):
            try:
                item, end = _decoder.raw_decode(held, at)
                if (after := _AFTER_ITEM.match(held, end)) and (
                    after.end() < len(held) or after[1] == "]"
                ):
                    break
                raise json.JSONDecodeError("Expecting ',' or ']'", held, end)
            except (ValueError, RecursionError) as error:  # or the item is only not all here yet
                if len(held) - at > MAX_DOCUMENT or not (
                    more := text.read(BUFFER_BYTES + len(held) - at)
                ):
                    line = lines_before + getattr(error, "lineno", 1)
                    raise BadRecord(
                        f"it is not a valid JSON array at line {line}, or item {number} is longer "
                        f"than {MAX_DOCUMENT:,} characters"
                    ) from None
                lines_before += held.count("\n", 0, at)
                held, at = held[at:] + more, 0
        else:
            return
        held[at:end].encode()  # bytes that were not Unicode fail here
        yield "item", number, item
        at = after.end()
        if after[1] == "]":
            if (held[at:] + text.read(4096)).strip():
                raise BadRecord("there is more after the end of its JSON array")
            return
