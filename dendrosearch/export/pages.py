"""Self-contained HTML files."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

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
