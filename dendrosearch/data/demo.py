"""Real text that every Python has: the docstrings of its standard library."""

import ast
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

_MIN_WORDS = 12
_SKIPPED = {"encodings", "idlelib", "lib2to3", "pydoc_data", "test", "tests", "turtledemo"}
_Definition = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def standard_library_records() -> Iterator[dict[str, str]]:
    """Give a record for each documented module, class and function, without importing any."""
    root = Path(sysconfig.get_path("stdlib"))
    for top in sorted(sys.stdlib_module_names - _SKIPPED):
        for path in sorted([*root.glob(f"{top}.py"), *root.glob(f"{top}/**/*.py")]):
            if _SKIPPED.isdisjoint(path.relative_to(root).with_suffix("").parts):
                yield from docstrings_of(path, root)


def docstrings_of(path: Path, root: Path) -> Iterator[dict[str, str]]:
    module = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    with warnings.catch_warnings(action="ignore"):
        syntax = ast.parse(path.read_bytes())
    for name, text in dict(_docstrings(module, syntax)).items():
        yield {"id": name, "title": name, "text": text, "module": module}


def _docstrings(name: str, definition: _Definition) -> Iterator[tuple[str, str]]:
    text = ast.get_docstring(definition) or ""
    if len(text.split()) >= _MIN_WORDS:
        yield name, text
    for child in definition.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _docstrings(f"{name}.{child.name}", child)
