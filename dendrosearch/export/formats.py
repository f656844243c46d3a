"""Text formats for trees and tables."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace

from dendrosearch.base.arrays import Array

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def as_newick(names: Sequence[str], linkage: Array) -> str:
    """Write a SciPy linkage in Newick. A branch's length is its ends' difference in height."""
    n = len(names)
    children, heights = linkage[:, :2].astype(int).tolist(), [0.0] * n + linkage[:, 2].tolist()
    pieces = []
    to_write: list[int | str] = [";\n", 2 * n - 2]
    while to_write:
        node = to_write.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node < n:
            pieces.append(_newick_name(names[node]))
        else:
            left, right = children[node - n]
            lengths = [f":{heights[node] - heights[child]:.9g}" for child in (left, right)]
            to_write += [f"{lengths[1]})", right, f"{lengths[0]},", left, "("]
    return "".join(pieces)


def _newick_name(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z0-9./-]+", name)  # unquoted, an underscore means a space
    return name if is_plain else "'" + name.replace("'", "''") + "'"


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(csv_lines(header, rows))


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield a table's lines as CSV, in which no cell is a formula to a spreadsheet."""
    writer = csv.writer(SimpleNamespace(write=str))  # so that writing a row returns its text
    return (writer.writerow(map(_as_plain_text, row)) for row in chain([header], rows))


def _as_plain_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def as_text_table(header: Sequence[str], rows: Sequence[Sequence[str]], names: int) -> str:
    """Lay out a table, with the first `names` columns to the left and figures to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    sides = "<" * names + ">" * (len(header) - names)
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths))
    rule = ["-" * width for width in widths]
    return "\n".join(layout.format(*row).rstrip() for row in (header, rule, *rows))
