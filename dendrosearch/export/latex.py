"""Tables for LaTeX, which fit a page."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

PREAMBLE = r"\usepackage{booktabs,graphicx}"
ROWS_ON_A_PAGE = 36

Cell = tuple[int, int]  # a row and a column

_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # after a line's end, either would be its argument
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$", "β": r"$\beta$", "τ": r"$\tau$"}
    | {"×": r"$\times$", "–": "--", "…": r"\dots{}"}
)
# Without graphicx, a table keeps its natural width.
_SHRINK = r"\providecommand{\resizebox}[3]{#3}%"
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def latex_text(text: str) -> str:
    """Escape text. A letter that pdfLaTeX has no font for would stop it, so only it gets a "?"."""
    escaped = " ".join(text.split()).translate(_SIGNS)
    return re.sub("[^\0-\xff]+", r"\\ifdefined\\Umathcode{}\g<0>\\else?\\fi{}", escaped)


def latex_tables(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    names: int,
    caption: str,
    label: str,
    bold: Collection[Cell],
    marks: Mapping[Cell, str],
) -> Iterator[str]:
    """Write a table, and its continuations if it is longer than a page."""

    def cell(row: int, column: int, text: str) -> str:
        text = re.sub(r"^-(?=\d)", "$-$" if column >= names else "-", latex_text(text))
        text = rf"\textbf{{{text}}}" if (row, column) in bold else text
        mark = marks.get((row, column))
        return text + rf"\textsuperscript{{{mark}}}" if mark else text

    head, *lines = (
        " & ".join(cell(row, *pair) for pair in enumerate(cells)) + r" \\"
        for row, cells in enumerate([header, *rows], -1)
    )
    for start in range(0, len(lines), ROWS_ON_A_PAGE):
        title = rf"Table~\ref{{{label}}}, continued." if start else latex_text(caption)
        yield "\n".join([
            r"\begin{table}[htbp]",
            r"\centering\footnotesize",
            rf"\caption{{{title}}}",
            *[rf"\label{{{label}}}"] * (not start),
            _SHRINK,
            _FIT,
            rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(header) - names)}}}",
            r"\toprule", head, r"\midrule",
            *lines[start : start + ROWS_ON_A_PAGE],
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
            "",
        ])  # fmt: skip
