import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.serving import get, served
from dendrosearch import Collection
from dendrosearch.cli import commands
from dendrosearch.web.api import description
from tests.corpus import make_records
from tests.data.sources.test_sources import write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES if page.name != "commands.md")
TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


def examples(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_in_shell(script):
    """What it prints. A server is asked for its page, and stopped."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = ""
    for at, piece in enumerate(re.split(r"(?m)^dendrosearch serve (\S+).*", script)):
        if at % 2:
            with served(piece) as address:
                printed += get(address).decode()
        else:
            command, variables = ["bash", "-ec", piece], os.environ | {"PATH": path}
            printed += subprocess.check_output(command, env=variables, text=True)
    return printed


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in examples(MANUAL.replace(TUTORIAL, ""), "python"):
        exec(example, {})
    assert capsys.readouterr().out.startswith("['a', 'b'] ['a', 'b']\n")


def test_the_readmes_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{each['id']},{each['text']}\n" for each in make_records(5))
    files = {"papers.csv": f"id,text\n{rows}", "notes/a.md": "Scars in lung tissue."}
    write(tmp_path, files | {"topics.txt": "1\totters\n", "qrels.txt": "1 0 river-1 1\n"})
    readme = PAGES[0].read_text("utf-8")
    printed = run_in_shell("\n".join(re.findall(r"(?m)^dendrosearch .*", readme)))
    assert "1. notes/a.md" in printed and "<h1>21 documents" in printed
    assert Path("report.html").exists() and Path("topics.xlsx").exists()


def test_the_tutorial_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    printed = run_in_shell("".join(examples(TUTORIAL, "sh")))
    assert '"added": 1, "updated": 0, "removed": 1' in printed
    assert "Deliveries" in printed and "battery" in printed.split("Rising")[1].split("Fading")[0]
    assert Path("messages.xlsx").exists() and Path("grid/report.csv").exists()
    exec(*examples(TUTORIAL, "python"), {})
    assert capsys.readouterr().out.startswith("raise.txt")


def test_generated_files_are_current():
    command = [sys.executable, "-m", "tests.generated", "--check"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]


def test_the_references_are_whole():
    python, http = ((ROOT / "docs" / name).read_text("utf-8") for name in ("python.md", "http.md"))
    names = [name for name in dir(Collection) if not name.startswith("_")]
    assert [name for name in names if not re.search(rf"[`.]{name}[(`]", python)] == []
    paths = description()["paths"]
    names = [each["name"] for own in paths.values() for each in own["get"].get("parameters", [])]
    assert [name for name in [*paths, *names] if f"`{name}`" not in http] == []


@pytest.mark.parametrize("name", commands.commands)
def test_every_command_and_option_is_in_the_manual(name):
    options = [
        option
        for parameter in commands.commands[name].params
        for option in [parameter.opts[0], *parameter.secondary_opts][-1:]
    ]
    assert re.search(rf"dendrosearch {name}\b", MANUAL)
    assert [option for option in options if option.startswith("-") and option not in MANUAL] == []


def test_the_architecture_names_true_paths():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    package, layers = ROOT / "dendrosearch", re.findall(r"(?m)^\| `(\w+)` \| [A-Z]", text)
    assert sorted(layers) == sorted(path.parent.name for path in package.glob("*/__init__.py"))
    paths = re.findall(rf"`((?:{'|'.join(layers)})/[\w/.]+)`", text)
    assert len(paths) > 20 and [path for path in paths if not (package / path).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
