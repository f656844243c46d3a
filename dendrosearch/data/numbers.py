"""Numbers as people and spreadsheets write them."""

import re

_CURRENCY = r"(?:[$€£¥₹₽₩₺]|r\$|us\$|usd|eur|gbp|chf|kr\.?|zł)"
_DRESSED = re.compile(
    rf"(?P<sign>[+\-−(]?)(?:{_CURRENCY}\s?)?(?P<inner_sign>[\-−]?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,\s'’]{{0,40}}[0-9.])?)(?P<power>e[+-]?[0-9]{{1,3}})?"
    rf"\s?(?:%|{_CURRENCY})?\)?"
)
# With a decimal point. Thousands come in threes, or in India's twos before a last three.
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:([,\s'’])\d\d\d?(?=\1))*[,\s'’]\d{3})(?:\.\d*)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_GROUPING = re.compile(r"[,\s'’]")


def read_number(text: str) -> tuple[float | None, float | None]:
    """Read lower-case text as a number twice: with a decimal point, and with a decimal comma.

    Either is None if it cannot be read so. "1,200" is both 1200 and 1.2, and "48,5" only 48.5.
    """
    if text.isdecimal():
        return float(text), float(text)
    if not (found := _DRESSED.fullmatch(text)):
        return None, None
    sign = "-" if found["sign"] not in "+" or found["inner_sign"] else ""

    def value(digits: str) -> float | None:
        if not _WITH_POINT.fullmatch(digits):
            return None
        return float(sign + _GROUPING.sub("", digits) + (found["power"] or ""))

    return value(found["digits"]), value(found["digits"].translate(_SWAP_MARKS))
