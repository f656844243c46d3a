"""Embase's CSV with a line for each field: its name in capitals, and then its values."""

import re
from collections.abc import Iterable, Iterator

from dendrosearch.data.formats.delimited import read_rows
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.sources.limits import BadRecord

_START = re.compile(r'"?TITLE"?,.*\n"?(?:ORIGINAL TITLE|AUTHOR NAMES|SOURCE|ABSTRACT)"?,')


def is_embase(head: str) -> bool:
    return head.find("TITLE", 0, 3000) >= 0 and bool(_START.search(head, 0, 5000))


def embase_records(chunks: Iterable[str]) -> Iterator[Record]:
    """Give a record for each TITLE line. Lines above the first are about the search."""
    start, record = 0, dict[str, object]()
    for line, cells in read_rows(chunks, ","):
        if isinstance(cells, BadRecord):
            yield "line", line, cells
            continue
        name, values = cells[0].lower(), list(filter(None, cells[1:]))
        if name == "title":
            if start:
                yield "line", start, record
            start, record = line, {"title": "", "abstract": ""}
        if values:
            record[name] = values if len(values) > 1 or name == "author names" else values[0]
    if start:
        yield "line", start, record
