"""Dates as people and spreadsheets write them, in the ISO form that sorts."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache

from dendrosearch.base.errors import InputError

ISO_DATE = re.compile(r"(1[5-9]|2[01])\d\d(-\d\d(-\d\d([Tt ].*)?)?)?")

_NUMERIC = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)\b")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WRITTEN = re.compile(
    rf"\d{{4}}[/.-]\d\d?[/.-]\d\d?\b|.{{0,20}}\b{_MONTH}\b.{{0,8}}\b\d{{4}}\b", re.I
)
_SERIAL, _DAY_ZERO = re.compile(r"([1-6]\d{4})(\.\d+)?"), date(1899, 12, 30)


def is_date(value: str) -> bool:
    return bool(ISO_DATE.fullmatch(value) or _NUMERIC.match(value) or _WRITTEN.match(value))


def iso_dates(field: str, values: Iterable[str]) -> dict[str, str]:
    """The ISO form of each date that has another. A field has one order of day and month."""
    others = [value for value in values if not ISO_DATE.fullmatch(value) and is_date(value)]
    pairs = [
        (int(found[1]), int(found[3]), found) for found in map(_NUMERIC.match, others) if found
    ]
    day_first = any(first > 12 or found[2] == "." for first, _, found in pairs)
    month_first = any(second > 12 for _, second, _ in pairs)
    if day_first == month_first and (unclear := [found[0] for a, b, found in pairs if a != b]):
        raise InputError(
            f"It is not clear whether the day or the month comes first in {unclear[0]} and the "
            f"other dates of {field!r}; write them as 2024-05-17."
        )
    forms = ((value, _iso(value, day_first and not value[:4].isdigit())) for value in others)
    return {value: iso for value, iso in forms if iso}


def serial_dates(values: Iterable[str]) -> dict[str, str]:
    """The ISO form of the counts of days that a spreadsheet saves if a cell loses its format."""
    counts = filter(None, map(_SERIAL.fullmatch, values))
    return {found[0]: str(_DAY_ZERO + timedelta(int(found[1]))) for found in counts}


@lru_cache(100_000)
def _iso(value: str, day_first: bool) -> str | None:
    from dateutil import parser

    try:
        start = datetime(2000, 1, 1)
        return (
            parser.parse(value, dayfirst=day_first, fuzzy=True, ignoretz=True, default=start)
            .date()
            .isoformat()
        )
    except (ValueError, OverflowError):
        return None
