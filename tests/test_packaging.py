import re
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_imported_library_is_declared():
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("dendrosearch/**/*.py"))
    imported = set(re.findall(r"(?m)^ *(?:from (\w+)[\w.]* import |import (\w+)$)", sources))
    names = {first or second for first, second in imported} - {
        *sys.stdlib_module_names,
        "dendrosearch",
    }
    declared = set(
        re.findall(r"(?m)^    ([\w-]+)", (ROOT / "setup.cfg").read_text().split("dev =")[0].lower())
    )
    packages = metadata.packages_distributions()
    assert [name for name in names if declared.isdisjoint(map(str.lower, packages[name]))] == []


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    package = tmp_path / "dendrosearch"
    shutil.copytree(ROOT / "dendrosearch", package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
        about = "".join(wheel.read(name).decode() for name in set(wheel.namelist()) - packed)
    assert packed == {p.relative_to(tmp_path).as_posix() for p in package.rglob("*") if p.is_file()}
    assert "Requires-Dist: whoosh==2.7.4" in about
    assert "dendrosearch = dendrosearch.cli:main" in about
