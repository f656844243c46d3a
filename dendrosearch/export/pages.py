"""Self-contained HTML files, and saving what has been exported."""

from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError


def render(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader

    pages = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True)
    return pages.get_template(template).render(values)


def save_text(path: Path, text: str) -> None:
    try:
        path.expanduser().write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
