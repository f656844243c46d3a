"""Self-contained HTML files, and saving what has been exported."""

import re
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError

PDF_FONTS: Any = {"pdf.fonttype": 42}  # publishers refuse Matplotlib's usual Type 3 fonts


def render(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader

    pages = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True)
    return pages.get_template(template).render(values)


def web_assets() -> dict[str, str]:
    """Gather the web pages' own styles and scripts, so that a file's map looks and works alike."""
    static = Path(__file__).parents[1] / "web" / "static"
    styles = [static / f"{name}.css" for name in ("theme", "layout", "clusters", "analysis")]
    scripts = [static / name for name in ("vendor/d3-hierarchy.min.js", "tiling.js", "treemap.js")]
    scripts.append(Path(__file__).with_name("templates") / "zoom.js")
    css, modules = (
        "\n".join(own.read_text("utf-8") for own in paths) for paths in (styles, scripts)
    )
    script = re.sub(r"(?m)^(import .*|export )", "", modules)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return {"styles": css, "script": script, "script_hash": f"sha256-{digest}"}


def check_not_source(path: Path, sources: Iterable[str]) -> None:
    if path.expanduser().resolve() in (Path(source).resolve() for source in sources):
        raise InputError(f"{path} is a source of the collection; choose another name.")


def save_text(path: Path, text: str | bytes) -> None:
    content = text.encode(errors="replace") if isinstance(text, str) else text
    try:
        path.expanduser().write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
