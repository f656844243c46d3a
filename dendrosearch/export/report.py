"""A report of measurements, and its forms: text, JSON, CSV, LaTeX and one HTML file."""

import base64
import io
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any, NamedTuple

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.version import VERSION
from dendrosearch.export.formats import as_csv, as_latex_table, as_text_table, latex_text
from dendrosearch.export.pages import render, save_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT_SUFFIXES = (".html", ".json", ".csv", ".tex", ".txt")
_TEXT_WIDTH = 100


class Section(NamedTuple):
    title: str
    explanation: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    names: int = 1  # how many of the first columns hold names, not figures
    plot: "Callable[[], Figure] | None" = None
    is_detail: bool = False  # folded away in HTML, and left out of text and LaTeX by default


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of a measurement. It iterates over its `rows`, as `pandas.DataFrame` needs."""

    title: str
    settings: dict[str, Any]
    summary: dict[str, Any]
    rows: list[dict[str, Any]]
    sections: list[Section]
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.rows[index]

    def __repr__(self) -> str:
        return self.to_text()

    def to_dict(self) -> dict[str, Any]:
        about = {"title": self.title, "version": VERSION, "settings": self.settings}
        remarks = {"findings": self.findings, "notes": self.notes}
        return about | self.summary | remarks | {"rows": self.rows}

    def to_text(self, details: bool = False) -> str:
        blocks = [self.title, "\n".join(map(_bullet, self.findings))]
        for section in self._tables(details):
            table = as_text_table(section.header, section.rows, section.names)
            explanation = fill(section.explanation, _TEXT_WIDTH)
            blocks.append(f"{section.title}\n{'=' * len(section.title)}\n{explanation}\n\n{table}")
        blocks += ["\n".join(map(_bullet, self.notes)), fill(self._origin(), _TEXT_WIDTH)]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def to_csv(self) -> str:
        """Write the rows as CSV. Each has the version, and the first has the settings as JSON."""
        header = list(dict.fromkeys(name for row in self.rows for name in row))
        rows = [[*map(row.get, header), VERSION, ""] for row in self.rows]
        for first in rows[:1]:
            first[-1] = json.dumps(self.settings)
        return as_csv([*header, "version", "settings"], rows)

    def to_latex(self, details: bool = False) -> str:
        """Write tables to `\\input` into a LaTeX document that uses booktabs."""
        comments = [self.title, self._origin(), *self.notes, r"Needs \usepackage{booktabs}."]
        tables = [
            as_latex_table(s.header, s.rows, s.names, latex_text(f"{s.title}. {s.explanation}"))
            for s in self._tables(details)
        ]
        return "\n".join([*(f"% {' '.join(line.split())}" for line in comments), "", *tables])

    def to_html(self) -> str:
        lines = dict(_flat(self.settings))
        return render("report.html", report=self, version=VERSION, settings=lines, picture=_picture)

    def save(self, path: str | os.PathLike[str], details: bool = False) -> None:
        """Write the form that the file's suffix names."""
        path = Path(path).expanduser()
        check_report_path(path)
        forms: dict[str, Callable[[], str]] = {
            ".html": self.to_html,
            ".json": lambda: json.dumps(self.to_dict()) + "\n",
            ".csv": self.to_csv,
            ".tex": lambda: self.to_latex(details),
            ".txt": lambda: self.to_text(details),
        }
        save_text(path, forms[path.suffix.lower()]())

    def _tables(self, details: bool) -> list[Section]:
        return [s for s in self.sections if s.rows and (details or not s.is_detail)]

    def _origin(self) -> str:
        settings = "; ".join(f"{name}: {value}" for name, value in _flat(self.settings))
        return f"dendrosearch {VERSION}; {settings}"


def check_report_path(path: Path) -> None:
    check_choice("report format", path.suffix.lower(), REPORT_SUFFIXES)
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


def _flat(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A line for each setting or innermost group of them, without those that are not set."""
    for name, value in settings.items():
        if isinstance(value, dict) and any(isinstance(part, dict) for part in value.values()):
            yield from _flat(value, f"{prefix}{name} ")
        elif isinstance(value, dict) and value:
            parts = (f"{key} {part}" for key, part in value.items() if part is not None)
            yield prefix + name, ", ".join(parts)
        elif isinstance(value, list) and value:
            yield prefix + name, ", ".join(map(str, value))
        elif value not in (None, [], {}):
            yield prefix + name, str(value)


def _bullet(sentence: str) -> str:
    indents: dict[str, Any] = {"initial_indent": "- ", "subsequent_indent": "  "}
    return fill(sentence, _TEXT_WIDTH, break_on_hyphens=False, **indents)


def _picture(figure: "Figure") -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
