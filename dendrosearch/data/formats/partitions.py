"""The fields that a file's path gives its documents: `year=1987/`, or a date in its name."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from dendrosearch.data.dates import read_date

_PARTITION = re.compile(r"(?<![^/])(\w+)=([^/]*)/")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d([-_]?)[01]\d\1[0-3]\d(?!\d)")
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # in snake_case or camelCase
_DATED = re.compile(r"(?i)(pub)?(date|year|time)(time|stamp)?|published|created|updated")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def path_fields(path: str) -> dict[str, Any]:
    pairs = _PARTITION.findall(path) if "=" in path else ()
    fields: dict[str, Any] = {name: unquote(value) for name, value in pairs if value != _NO_VALUE}
    name = path.rpartition("/")[2]
    # The name of a part that Spark wrote has random digits.
    if len(name) > 8 and (found := _DATE.search(name)) and not name.startswith("part-"):
        digits = re.sub(r"\D", "", found[0])
        if any(read_date(digits)):
            fields.setdefault("date", f"{digits[:4]}-{digits[4:6]}-{digits[6:]}")
    return fields


def with_path_fields(fields: dict[str, Any], of_path: dict[str, Any]) -> dict[str, Any]:
    """Add a path's fields to a document's. Its own win, and so does any date that it has."""
    is_dated = any(value and _names_date(name) for name, value in fields.items())
    given = (name for name in of_path if not (fields.get(name) or (name == "date" and is_dated)))
    return fields | {name: of_path[name] for name in given}


@lru_cache(1000)
def _names_date(name: object) -> bool:
    return any(map(_DATED.fullmatch, _WORD.findall(str(name))))
