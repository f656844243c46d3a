"""Dates as people, spreadsheets and programs write them.

A moment is the number whose digits are YYYYMMDDhhmmss. These sort as time does, and a date is the
span of them that it covers. Times stay as they are written, in their own zones.
"""

import re
from calendar import monthrange
from datetime import date, datetime, timedelta
from functools import lru_cache

Span = tuple[float, float]  # from its first moment up to, but without, the second

YEAR, MONTH, DAY, MINUTE = 10**10, 10**8, 10**6, 100
_MIDNIGHT = 235_960  # one past the last second of a day

_CLOCK = re.compile(
    r"(?:t|,?\s+(?:at\s)?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s?(?:([ap])\.?m\.?)?"
    r"(?:\s?[a-z]{1,4}\b)?(?:\s?[+-]\d\d?(?::?\d\d)?)?(?:\s[a-z]{3,4}$|\s\(.*\))?"  # any zone
)
_COUNT = re.compile(r"([0-9]{4,19})(?:[.,]([0-9]+))?")
_YEAR_FIRST = re.compile(r"([12]\d{3})([/.-])(\d\d?)(?:\2(\d\d?))?")
_YEAR_LAST = re.compile(r"(?:(\d\d?)([/.-]))?(\d\d?)([/.-])([12]\d{3}|\d\d)")
_COMPACT = re.compile(r"(?<=^\d{8}t)(\d\d)(\d\d)(\d\d)")
# In seven Western European languages. Any start of three letters or more will do.
_MONTH_NAMES = [
    "january januar jänner janvier enero janeiro gennaio januari",
    "february februar février febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
]
_MONTHS = {
    name[:size]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for size in range(3, len(name) + 1)
}
_SEASONS = {"spring", "summer", "autumn", "fall", "winter"}
_FILLER = re.compile(r"(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|er|de|of")
_LAST_YEAR = 40  # of this century, for a year of two digits
_SPREADSHEET_ZERO, _UNIX_ZERO = datetime(1899, 12, 30), datetime(1970, 1, 1)


def read_date(text: str) -> tuple[Span | None, Span | None]:
    """Read lower-case text as a date twice: with the month before the day, and after it.

    Either is None if it cannot be read so. Only forms such as 1/2/2020 give two different spans.
    """
    text = _COMPACT.sub(r"\1:\2:\3", text) if text[8:9] == "t" else text
    clock = _CLOCK.search(text) if ":" in text else None
    if not clock:
        return _read_day(text)
    hour, minute, second, half = clock.groups()
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    start = (100 * hours + int(minute)) * MINUTE + int(second or 0)
    end = start + (1 if second else 60)
    first, other = _read_day(text[: clock.start()] + text[clock.end() :])
    spans = [day and (day[0] + start, day[0] + end) for day in (first, other)]
    return spans[0], spans[1]


def is_timestamp(text: str) -> bool:
    """Whether a bare number can hardly be anything but a date: 20250314, or recent Unix time."""
    return bool(re.fullmatch(r"(?:(?:19|20)\d{6}|1\d{9}(?:\d{3}){0,3})(?:\.\d+)?", text))


def iso_date(moment: float, unit: int) -> str:
    """Write the year, month or day of a moment in ISO form."""
    digits = f"{int(moment):014}"
    return f"{digits[:4]}-{digits[4:6]}-{digits[6:8]}"[: {YEAR: 4, MONTH: 7, DAY: 10}[unit]]


@lru_cache(100_000)
def _read_day(text: str) -> tuple[Span | None, Span | None]:
    span = None
    if found := _COUNT.fullmatch(text):
        span = _counted(found[1], float(f"0.{found[2] or 0}"))
    elif found := _YEAR_FIRST.fullmatch(text):
        span = _span(found[1], found[3], found[4])
    elif found := _YEAR_LAST.fullmatch(text):
        first, mark, second, last_mark, year = found.groups()
        is_version = mark == "." and len(text) < 8  # 1.2.10
        if first and mark == last_mark and not is_version:
            year = _whole_year(year)
            # Nobody writes the month first with dots.
            return None if mark == "." else _span(year, first, second), _span(year, second, first)
        span = None if first or len(year) < 4 or last_mark == "." else _span(year, second)
    elif len(text) < 40:
        span = _in_words(text)
    return span, span


def _span(
    year: str | int, month: str | int | None = None, day: str | int | None = None
) -> Span | None:
    try:
        date(int(year), 1 if month is None else int(month), 1 if day is None else int(day))
    except ValueError:
        return None
    start = int(year) * YEAR + int(month or 1) * MONTH + int(day or 1) * DAY
    last_month = int(month or 12)
    last_day = int(day or monthrange(int(year), last_month)[1])
    return start, int(year) * YEAR + last_month * MONTH + last_day * DAY + _MIDNIGHT


def _counted(digits: str, fraction: float) -> Span | None:
    """Read a number as a year, as 20250314, as a spreadsheet's count of days or as Unix time."""
    number = int(digits)
    if len(digits) == 4:
        return _span(number) if 1000 <= number < 2200 and not fraction else None
    if len(digits) == 8:
        return _span(digits[:4], digits[4:6], digits[6:]) if "15" < digits < "22" else None
    if 20_000 <= number < 70_000:
        moment = _SPREADSHEET_ZERO + timedelta(number, round(86_400 * fraction))
        if not fraction:
            return _span(moment.year, moment.month, moment.day)
    elif len(digits) >= 9 and len(digits) % 3 != 2:
        moment = _UNIX_ZERO + timedelta(seconds=number // 1000 ** ((len(digits) - 9) // 3))
    else:
        return None
    start = int(moment.strftime("%Y%m%d%H%M%S"))
    return start, start + 1


def _whole_year(digits: str) -> str:
    return digits if len(digits) == 4 else ("19" if int(digits) > _LAST_YEAR else "20") + digits


def _in_words(text: str) -> Span | None:
    """Read a date that names its month, such as "17. März 2020". Of two, the first counts."""
    words = [word for word in re.findall(r"[^\W\d]+", text) if not _FILLER.fullmatch(word)]
    numbers = re.findall("[0-9]+", text)
    if not (words and all(word in _MONTHS or word in _SEASONS for word in words)):
        return None
    years, days = ([own for own in numbers if len(own) in sizes] for sizes in ((4,), (1, 2)))
    if not years and len(days) == 2 and len(days[1]) == 2:
        years = [_whole_year(days.pop())]
    if len(years) != 1 or len(years) + len(days) != len(numbers):
        return None
    month = _MONTHS.get(words[0])
    return _span(years[0], month, days[0] if month and days else None)
