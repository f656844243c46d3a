import re
from pathlib import Path

import pytest

from dendrosearch.cli import commands

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(example, {})
    assert capsys.readouterr().out.startswith("['a', 'b'] ['a', 'b']\n")


@pytest.mark.parametrize("name", commands.commands)
def test_every_command_and_option_is_in_the_manual(name):
    options = [
        option
        for parameter in commands.commands[name].params
        for option in [parameter.opts[0], *parameter.secondary_opts][-1:]
    ]
    assert re.search(rf"dendrosearch {name}\b", MANUAL)
    assert [option for option in options if option.startswith("-") and option not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./]+)[#)]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
