"""Showing rows to people who work in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib import import_module
from typing import Any

from dendrosearch.base.errors import InputError


def data_frame(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Any:
    try:
        pandas = import_module("pandas")
    except ImportError:
        raise InputError("A DataFrame needs pandas; run: pip install pandas") from None
    return pandas.DataFrame(list(rows), columns=header)


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Write a table in which every value is text, and no $ starts a formula."""

    def line(tag: str, cells: Sequence[Any]) -> str:
        own = (f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells)
        return f"<tr>{''.join(own)}</tr>"

    body = "".join(line("td", row) for row in rows)
    table = f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(caption)}</b></p>{table}</div>'
    )
