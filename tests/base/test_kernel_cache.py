"""Machine code is never stale, and is kept wherever it can be."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dendrosearch

CALLEE = "from dendrosearch.base.kernels import kernel\nfrom dendrosearch.limit import LIMIT\n\n@kernel\ndef inner():\n    return {} + LIMIT\n"  # noqa: E501
CALLER = "\nfrom dendrosearch.base.kernels import kernel\nfrom dendrosearch.callee import inner\n\n@kernel\ndef outer():\n    return inner()\n"  # noqa: E501
PROGRAM = """
import os, sys
def refuse(event, arguments):  # as a read-only disk would, whoever runs the test
    is_write = event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT)
    if is_write and str(arguments[0]).startswith(tuple(sys.argv[1:])):
        raise PermissionError(13, "read-only")
sys.addaudithook(refuse)
from dendrosearch.caller import outer
print(outer(), "cached" if outer.entry.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    source, copy = Path(dendrosearch.__file__).parent, tmp_path / "site" / "dendrosearch"
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in {"limit": "LIMIT = 10", "callee": CALLEE.format(1), "caller": CALLER}.items():
        (copy / f"{name}.py").write_text(text)
    return copy


@pytest.fixture
def run(package, tmp_path):
    def run(*read_only, **variables):
        own = {
            key: value
            for key, value in os.environ.items()
            if key not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
        }
        own |= {"HOME": str(tmp_path / "home"), **variables}
        command = [sys.executable, "-B", "-c", PROGRAM, *map(str, read_only)]
        return subprocess.check_output(command, cwd=package.parent, env=own, text=True).strip()

    return run


def test_a_change_to_anything_that_a_kernel_uses_takes_effect(package, run):
    assert [run(), run()] == ["11 compiled", "11 cached"]
    (package / "callee.py").write_text(CALLEE.format(2))
    assert run() == "12 compiled"
    (package / "limit.py").write_text("LIMIT = 20")
    assert run() == "22 compiled"
    assert len(list(package.glob("__pycache__/kernels/*.nbc"))) == 1
    assert run(NUMBA_CPU_NAME="generic") == "22 compiled"


def test_the_cache_goes_where_it_can_and_is_read_where_it_is(package, run, tmp_path):
    assert [run("/"), run("/")] == ["11 compiled"] * 2
    assert [run(package), run("/")] == ["11 compiled", "11 cached"]
    shutil.rmtree(tmp_path / "home")
    chosen = {"NUMBA_CACHE_DIR": str(tmp_path / "chosen")}
    assert [run(**chosen), run("/", **chosen)] == ["11 compiled", "11 cached"]
    for path in tmp_path.glob("chosen/**/*.nbc"):
        path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert run(**chosen) == "11 compiled"
