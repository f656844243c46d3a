"""From a table's rows to records, by a header that may lie under a title or be missing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from dendrosearch.base.progress import log
from dendrosearch.data.citations import citation_reader
from dendrosearch.data.documents import as_text
from dendrosearch.data.formats.delimited import SAMPLED_ROWS, Cells, Row, find_dialect, read_rows
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.records import NoText, no_text, roles_in
from dendrosearch.data.sources.text import Text

TITLE_ROWS = 10
_TOTALS = {"total", "totals", "grand total", "subtotal", "sub-total", "sum", "summe", "gesamt"}
_LETTER, _DIGIT = re.compile(r"[^\W\d]"), re.compile(r"\d")
_NAME = re.compile(r"|\s*[^\W\d][^!\n]{0,60}(?<!\.)|.{0,200}\?\s*")  # or a survey's question
_WORD = re.compile(r"[\u2e80-\ud7ff]{1,2}|[^\s\u2e80-\ud7ff]+")  # two characters, without spaces


class NoWords(NoText):
    """A table holds only numbers and names."""


def is_table(head: str, options: ReadSettings, is_named: bool) -> bool:
    """Of a file whose suffix does not say so. Web of Science names its tables .txt."""
    if is_named and not options["separator"]:
        return len(roles_in(re.split("[\t,;]", head[:4096].partition("\n")[0]), options)) > 1
    return is_named or head.startswith("PT\tAU\t")


def separated_records(file: File, text: Text, options: ReadSettings) -> Iterator[Record]:
    usual = "\t,;|" if file.suffix == ".tsv" or "\t" in text.head[:4096] else ",\t;|"
    dialect, *others = find_dialect(text.head, options["separator"] or usual)
    if {",", ";"} == {each.separator for each in (dialect, *others)}:
        raise BadRecord("commas and semicolons divide its rows alike; name one with --separator")
    rows = read_rows(text.chunks(), dialect)
    return headed_records(file.label, "line", rows, options, dialect.separator)


def headed_records(
    label: str, unit: str, rows: Iterable[Row], options: ReadSettings, separator: str = ""
) -> Iterator[Record]:
    """With a `separator`, a row that is longer or shorter than the header is bad."""
    sample = list(islice(rows := iter(rows), SAMPLED_ROWS))
    good = {number: cells for number, cells in sample if not isinstance(cells, BadRecord)}
    header, first = _header(label, list(good.values()), options) if good else ([], 0)
    last_above, lengths = [0, *good][first], list(map(len, good.values()))[first:]
    width = max((at for at, name in enumerate(header, 1) if name), default=0)
    if 2 * sum(length < width for length in lengths) > max(len(lengths), 2):
        width = 0  # its writer leaves out the empty cells at a row's end
    names, roles = _distinct(header), roles_in(header, options)
    # Empty cells make no fields, but the columns that are read must be there to be found.
    needed = set(chain(*roles.values()) if roles.keys() - {"id"} else names)
    for number, cells in chain(sample, rows):
        if isinstance(cells, BadRecord):
            yield unit, number, cells
        elif number <= last_above or cells == header:  # as in files that were joined
            continue
        elif separator and len(header) == 1:  # nobody quotes the commas in a lone column
            yield unit, number, {names[0]: f"{separator} ".join(cells)}
        elif str(cells[0]).strip(" :").lower() in _TOTALS and not _LETTER.search(
            as_text(cells[1:])
        ):
            log.info("Passed over the totals in %s, %s %d.", label, unit, number)
        elif len(cells) == len(names) and all(cells):  # as most are
            yield unit, number, dict(zip(names, cells))
        elif separator and (len(cells) < width or any(cells[len(header) :])):
            problem = f"it has {len(cells)} cells, and the header {len(header)}"
            yield unit, number, BadRecord(problem)
        else:
            own = names if len(cells) <= len(names) else _distinct(header + [""] * len(cells))
            pairs = zip_longest(own, cells)
            yield unit, number, {n: c for n, c in pairs if c not in (None, "") or n in needed}


def known_header(rows: Sequence[Cells], options: ReadSettings) -> tuple[int, dict[str, Any]]:
    """The first row with usual names, and their roles; or else the first that is no mere title."""
    filled = [sum(cell not in (None, "") for cell in row) for row in rows]
    top = next((at for at, count in enumerate(filled) if 2 * count > max(filled)), 0)
    for at, row in enumerate(rows[:TITLE_ROWS] if options["header"] is not False else ()):
        known = roles_in(row, options | {"has_inherited_fields": True})
        if len(known) > 1 or (known.keys() - {"id"} and at <= top and all(map(_is_name, row))):
            return at, known
    return top, {}


def _header(label: str, rows: list[Cells], options: ReadSettings) -> tuple[list[str], int]:
    """The names of the columns, and the place of the first row of data."""
    top, known = known_header(rows, options)
    columns = [list(map(as_text, column)) for column in zip_longest(*rows[top:])]
    words = [_words(" ".join(own[1:] or own)) / len(own[1:] or own) for own in columns]
    wordiest, row = words.index(max(words)), [column[0].strip() for column in columns]
    has_header = options["header"]
    if has_header is None:
        has_header = bool(known) or _is_header(columns, wordiest)
    is_all_read = max(words) <= 4 or [row[wordiest]] == known.get("title") or citation_reader(row)
    if has_header and (
        "text" in known or ("title" in known and is_all_read) or options["text_field"]
    ):
        return row[: len(rows[top])], top + 1 + _subheadings(columns, wordiest)
    if not options["text_field"] and (has_header or max(words) < 2):
        raise (NoWords if max(words) < 2 else NoText)(str(no_text(label, row)))
    if not options["text_field"]:
        log.info("%s has no header, so its text is taken from column %d.", label, wordiest + 1)
    names = [f"column{at + 1}" for at in range(len(columns))]
    names[wordiest] = names[wordiest] if options["text_field"] else "text"
    return names, 0


def _is_header(columns: list[list[str]], wordiest: int) -> bool:
    """Whether the first row, whose names are not known, is unlike those below it."""
    pairs = [(name, set(below) - {""}) for name, *below in columns if name]
    if not all(_is_name(name) and name not in below for name, below in pairs):
        return False
    digits = {
        (bool(_DIGIT.search(name)), all(map(_DIGIT.search, own))) for name, own in pairs if own
    }
    first, *others = map(_words, columns[wordiest])
    shortest = min(filter(None, others), default=0)
    if (False, True) in digits or first < shortest:
        return True
    if (True, True) in digits or len(pairs) == 1 or shortest == 0:
        return False
    raise BadRecord("it is not clear whether it has a header; pass --header or --no-header")


def _subheadings(columns: list[list[str]], wordiest: int) -> int:
    """How many rows under the header, such as one of units, have no figure where all others do."""
    figures = [own for own in columns if own[3:] and all(map(_DIGIT.search, own[3:]))]
    for count in (0, 1) if figures else ():
        cells = [own[count + 1] for own in figures]
        is_answer = columns[wordiest][count + 1] not in ("", "Open-Ended Response", "Response")
        if _DIGIT.search("".join(cells)) or (is_answer and len(set(cells) - {""}) < 2):
            return count
    return 2 * bool(figures)


def _words(cell: str) -> int:
    return len(cell.split() if cell.isascii() else _WORD.findall(cell))


def _is_name(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and bool(_NAME.fullmatch(cell)))


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for at, name in enumerate(header, 1):
        names[name if name and name not in names else f"{name or 'column'}{at}"] = None
    return list(names)
