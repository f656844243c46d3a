"""Text formats for trees and tables."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from dendrosearch.base.arrays import Array

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def as_newick(names: Sequence[str], linkage: Array) -> str:
    """A SciPy linkage in Newick, each branch as long as the difference of its ends' heights."""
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
    """A table in which no cell is a formula to a spreadsheet."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(header)
    writer.writerows(map(_as_plain_text, row) for row in rows)
    return table.getvalue()


def _as_plain_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
