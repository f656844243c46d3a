"""An option is declared once, and every front door follows that."""

import inspect
import pydoc
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from dendrosearch import Collection, DendrosearchError
from dendrosearch.base.options import options_of
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.methods import METHODS
from dendrosearch.clustering.options import LINKAGE_NAMES, METHOD_NAMES
from dendrosearch.collection.options import PRESET_NAMES
from dendrosearch.collection.presets import PRESETS

WITH_OPTIONS = [
    name
    for name, method in inspect.getmembers(Collection, inspect.isroutine)
    if "options" in getattr(method, "__annotations__", ())
]
USERS_CODE = """from dendrosearch import Collection
papers = Collection.build(["a.csv"], "papers", text_field=["a", "b"], replace=True)
papers.search("a", 5, strategy="optimal", relevant="b", filters={"year": [1, 2]})
papers.cluster("w", linkage="ward", n_neighbors=10)
papers.evaluate("t", "q", trees=["w"], compare=[("a", "b")])
papers.search("a", stratgy="optimal")
papers.rank("a", grouping="k-means")
papers.sync(max_lost="half")
"""


def test_a_type_checker_rejects_a_users_mistakes(tmp_path):
    (script := tmp_path / "mine.py").write_text(USERS_CODE)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", script]
    printed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    errors = [line.split(":")[1] for line in printed.stdout.splitlines() if ": error:" in line]
    assert errors == ["6", "7", "8"]


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_help_lists_each_option(name):
    method = getattr(Collection, name)
    options, shown = (
        options_of(*get_args(method.__annotations__["options"])),
        pydoc.render_doc(method),
    )
    assert options.keys() <= inspect.signature(method).parameters.keys()
    assert all(f"{option.name}: {option.help}" in shown for option in options.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stratgy": None}, "no option 'stratgy'; choose from .*strategy"),
        ({"strategy": "best"}, "no strategy 'best'; choose from optimal"),
        ({"min_size": 1.5}, "least size must be a whole number from 1 up"),
        ({"beta": float("nan")}, "beta must be from 0.01 to 100"),
    ],
)
def test_a_wrong_option_is_named(collection, options, message):
    with pytest.raises(DendrosearchError, match=message):
        collection.search("otters", **options)


def test_each_choice_has_its_code():
    assert (*METHODS, *LINKAGES, *PRESETS) == (*METHOD_NAMES, *LINKAGE_NAMES, *PRESET_NAMES)
