"""From a table's rows to records, by a header that may lie under a title or be missing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from dendrosearch.base.errors import counted
from dendrosearch.base.progress import log
from dendrosearch.data.documents import as_text
from dendrosearch.data.formats import surveys
from dendrosearch.data.formats.delimited import SAMPLED_ROWS, Cells, Row, find_dialect, read_rows
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.records import mean_words, roles_in
from dendrosearch.data.sources.text import Text

TITLE_ROWS = 10
_TOTAL = re.compile(r"(?i)\s*((grand |sub-?)?totals?|sum(me)?|gesamt)[ :]*(?=\n|$)")
_TOTALS = re.compile(_TOTAL.pattern + r"[\W\d]*")  # a whole row, whose other cells are figures
_LETTER, _DIGIT = re.compile(r"[^\W\d]"), re.compile(r"\d")
_UNIT = re.compile(r"[^\d\0]+\0\W*\d[\W\d]*")  # and the cells below it, joined by NULs
_NAME = re.compile(r"|\s*[^\W\d][^!\n]{0,60}(?<!\.)|.{0,200}\?\s*")  # or a survey's question


def is_table(head: str, options: ReadSettings, is_named: bool) -> bool:
    """Whether a file with no telling suffix starts as a table, like Web of Science's .txt."""
    if is_named and not options["separator"]:
        return len(roles_in(re.split("[\t,;]", head[:4096].partition("\n")[0]), options)) > 1
    return is_named or head.startswith("PT\tAU\t")


def separated_records(file: File, text: Text, options: ReadSettings) -> Iterator[Record]:
    usual = "\t,;|" if file.suffix == ".tsv" or "\t" in text.head[:4096] else ",\t;|"
    dialects = find_dialect(text.head, options["separator"] or usual)
    if {",", ";"} == {separator for separator, _ in dialects}:
        raise BadRecord("commas and semicolons divide its rows alike; name one with --separator")
    rows = read_rows(text.chunks(), *dialects[0])
    return headed_records(file.label, "line", rows, options, dialects[0][0])


def headed_records(
    label: str, unit: str, rows: Iterable[Row], options: ReadSettings, separator: str = ""
) -> Iterator[Record]:
    """Name each row's cells. With a `separator`, a row of another length than the header is bad."""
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
        elif _TOTAL.match(str(next(filter(None, cells), ""))) and _TOTALS.fullmatch(as_text(cells)):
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
    """Find the first row with usual names, and their roles; or else the first under any title."""
    filled = [sum(cell not in (None, "") for cell in row) for row in rows]
    top = next((at for at, count in enumerate(filled) if 2 * count > max(filled)), 0)
    for at, row in enumerate(rows[:TITLE_ROWS] if options["header"] is not False else ()):
        known = roles_in(row, options | {"has_inherited_fields": True})
        is_likely = known.keys() - {"id"} and at <= top
        if len(known) > 1 or (is_likely and all(map(_NAME.fullmatch, map(as_text, row)))):
            return at, known
    return top, {}


def _header(label: str, rows: list[Cells], options: ReadSettings) -> tuple[list[str], int]:
    """Give the names of the columns, and the index of the first row of data."""
    top, known = known_header(rows, options)
    header, *below = texts = [[as_text(cell).strip() for cell in row] for row in rows[top:]]
    columns = list(map(list, zip_longest(*texts, fillvalue="")))
    if options["header"] or (options["header"] is None and (known or _is_header(label, columns))):
        # A row of units has no id, title or text, but only words above figures.
        others = [own for own in columns if own[0] not in chain(*known.values())]
        units = [own for own in others if own[2:] and _UNIT.fullmatch("\0".join(own[1:]))]
        has_units = known and units and len(units) == sum(map(bool, below[0]))
        if count := surveys.further_headings(below) or int(bool(has_units)):
            log.info("Passed over %s under the header of %s.", counted(count, "row"), label)
        return header, top + 1 + count
    names = [f"column{at + 1}" for at in range(len(columns))]
    words = [mean_words(column[1:] or column) for column in columns]
    if not options["text_field"] and max(words) >= 2:
        names[at := words.index(max(words))] = "text"
        log.info("%s has no header, so its text is taken from column %d.", label, at + 1)
    return names, 0


def _is_header(label: str, columns: list[list[str]]) -> bool:
    """Whether the first row, whose names are not known, is unlike those below it."""
    pairs = [(name, set(below) - {""}) for name, *below in columns if name]
    row = [name for name, _ in pairs]
    if all(map(surveys.is_answered, columns)):
        log.warning("Took the first row of %s for a survey's questions; see --no-header.", label)
        return True
    is_name = _LETTER.search if surveys.is_survey(row) else _NAME.fullmatch
    if not all(is_name(name) and name not in below for name, below in pairs):
        return False
    pairs = [(name, below) for name, below in pairs if below]
    digits = {(bool(_DIGIT.search(name)), all(map(_DIGIT.search, own))) for name, own in pairs}
    first, *others = max(columns, key=lambda own: mean_words(own[1:]))
    shortest = min((mean_words([cell]) for cell in others if cell), default=0)
    if (False, True) in digits or mean_words([first]) < shortest or surveys.is_stamped(row):
        return True
    if (True, True) in digits or len(row) == 1 or shortest == 0:
        return False
    raise BadRecord("it is not clear whether it has a header; pass --header or --no-header")


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for at, name in enumerate(header, 1):
        names[name if name and name not in names else f"{name or 'column'}{at}"] = None
    return list(names)
