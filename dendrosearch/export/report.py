"""A report of measurements, and its forms: text, JSON, CSV, LaTeX, HTML and PDF charts."""

import base64
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase
from textwrap import fill
from typing import TYPE_CHECKING, Any, NamedTuple

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.version import VERSION
from dendrosearch.export.formats import as_csv, as_text_table
from dendrosearch.export.glossary import meanings
from dendrosearch.export.latex import PREAMBLE, Cell, latex_tables
from dendrosearch.export.pages import PDF_FONTS, render
from dendrosearch.export.saving import check_folder_of, save_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT_SUFFIXES = (".html", ".json", ".csv", ".tex", ".txt", ".pdf")
LOWEST, HIGHEST = min, max
_TEXT_WIDTH = 100


class Section(NamedTuple):
    title: str
    explanation: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    names: int = 1  # how many of the first columns hold names, not figures
    plot: "Callable[[], Figure] | None" = None
    is_detail: bool = False  # folded away in HTML, and left out of text and LaTeX by default
    best: Sequence[Callable[..., float] | None] = ()  # for each column of figures
    marks: Mapping[Cell, Sequence[str]] = {}  # the rows, by name, that a cell significantly beats

    @property
    def bold(self) -> set[Cell]:
        """The best cells of each column, by the figures that they start with."""
        cells = set()
        for column, pick in enumerate(self.best if len(self.rows) > 1 else (), self.names):
            found = (re.match(r"-?[\d.]+", row[column].replace(",", "")) for row in self.rows)
            figures = {row: float(own[0]) for row, own in enumerate(found) if own}
            best = pick(figures.values(), default=None) if pick else None
            cells |= {(row, column) for row in figures if figures[row] == best}
        return cells

    @property
    def letters(self) -> dict[Cell, str]:
        """Superscripts: a letter after each beaten row's name, and on the cells that beat it."""
        names = [row[0] for row in self.rows]
        beaten = [name for name in names if any(name in own for own in self.marks.values())]
        letters = dict(zip(beaten, ascii_lowercase))
        on_names = {(names.index(name), 0): f"({letter})" for name, letter in letters.items()}
        return on_names | {
            cell: "".join(sorted(letters.get(name, "") for name in own))
            for cell, own in self.marks.items()
        }

    @property
    def key(self) -> str:
        """What the bold figures and the letters mean."""
        letters = (
            "A letter marks a figure that is significantly better than that row's; only some pairs "
            "and measures are tested. "
        )
        return ("The best are bold. " * bool(self.bold) + letters * bool(self.marks)).strip()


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

    @property
    def glossary(self) -> list[str]:
        """What the measures in the tables mean."""
        return meanings(" ".join(f"{own.title} {' '.join(own.header)}" for own in self.sections))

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
        blocks += ["\n".join(map(_bullet, own)) for own in (self.glossary, self.notes)]
        blocks += [fill(self._origin(), _TEXT_WIDTH)]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def to_csv(self) -> str:
        """Write the rows as CSV. Each has the version, and the first has the settings as JSON."""
        header = list(dict.fromkeys(name for row in self.rows for name in row))
        rows = [[*map(row.get, header), VERSION, ""] for row in self.rows]
        for first in rows[:1]:
            first[-1] = json.dumps(self.settings)
        return as_csv([*header, "version", "settings"], rows)

    def to_latex(self, details: bool = False) -> str:
        """Write tables to `\\input` into a LaTeX document that uses booktabs and graphicx."""
        comments = [self.title, self._origin(), *self.glossary, *self.notes, f"Needs {PREAMBLE}."]
        lines = [*(f"% {' '.join(line.split())}" for line in comments), ""]
        for own in self._tables(details):
            caption = f"{own.title}. {own.explanation} {own.key}"
            label = f"tab:{_slug(self.title)}:{_slug(own.title)}"
            lines += latex_tables(
                own.header, own.rows, own.names, caption, label, own.bold, own.letters
            )
        return "\n".join(lines)

    def to_pdf(self) -> bytes:
        """Draw each chart on a page of its own size, to `\\includegraphics`."""
        from matplotlib import rc_context
        from matplotlib.backends.backend_pdf import PdfPages

        if not (plots := [section.plot for section in self.sections if section.plot]):
            raise InputError("This report has no charts to save as PDF.")
        with rc_context(PDF_FONTS), PdfPages(file := io.BytesIO()) as pages:
            for plot in plots:
                pages.savefig(plot())
        return file.getvalue()

    def to_html(self) -> str:
        lines = dict(_flat(self.settings))
        return render("report.html", report=self, version=VERSION, settings=lines, picture=_picture)

    def save(self, path: str | os.PathLike[str], details: bool = False) -> None:
        """Write the form that the file's suffix names."""
        path = Path(path).expanduser()
        check_report_path(path)
        forms: dict[str, Callable[[], str | bytes]] = {
            ".html": self.to_html,
            ".json": lambda: json.dumps(self.to_dict()) + "\n",
            ".csv": self.to_csv,
            ".tex": lambda: self.to_latex(details),
            ".txt": lambda: self.to_text(details),
            ".pdf": self.to_pdf,
        }
        save_text(path, forms[path.suffix.lower()]())

    def _tables(self, details: bool) -> list[Section]:
        return [s for s in self.sections if s.rows and (details or not s.is_detail)]

    def _origin(self) -> str:
        settings = "; ".join(f"{name}: {value}" for name, value in _flat(self.settings))
        return f"dendrosearch {VERSION}; {settings}"


def check_report_path(path: Path) -> None:
    check_choice("report format", path.suffix.lower(), REPORT_SUFFIXES)
    check_folder_of(path)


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


def _slug(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.partition(",")[0].lower()))


def _bullet(sentence: str) -> str:
    indents: dict[str, Any] = {"initial_indent": "- ", "subsequent_indent": "  "}
    return fill(sentence, _TEXT_WIDTH, break_on_hyphens=False, **indents)


def _picture(figure: "Figure") -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
