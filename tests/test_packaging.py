import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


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
        metadata = "".join(wheel.read(name).decode() for name in set(wheel.namelist()) - packed)
    assert packed == {p.relative_to(tmp_path).as_posix() for p in package.rglob("*") if p.is_file()}
    assert "Requires-Dist: whoosh==2.7.4" in metadata
    assert "dendrosearch = dendrosearch.cli:main" in metadata
