import json
import os
import subprocess
import sys

import pytest
from scipy.cluster import hierarchy

from tests.corpus import make_records


def test_index_then_search(cli, jsonl, tmp_path, collection):
    indexed = cli("index", jsonl(make_records()), "-o", tmp_path / "c")
    assert "120 documents" in indexed.stdout
    assert "Finding neighbours" in indexed.stderr
    answer = collection.search("rye crust")
    assert (
        json.loads(cli("search", tmp_path / "c", "rye crust", "--json").stdout) == answer.to_dict()
    )
    printed = cli("search", tmp_path / "c", "rye", "crust").stdout
    for text in (
        answer.hits[0].title,
        f"Best cluster: {answer.best.label}",
        answer.groups[0].label,
    ):
        assert text in printed


def test_info(cli, folder):
    assert json.loads(cli("info", folder, "--json").stdout)["documents"] == 120
    assert "linkage average" in cli("info", folder).stdout


def test_export_is_a_scipy_linkage(cli, folder):
    exported = json.loads(cli("export", folder, "--format", "linkage").stdout)
    assert sorted(exported["leaves"]) == sorted(record["id"] for record in make_records())
    clusters = hierarchy.fcluster(exported["linkage"], 4, "maxclust")
    assert (
        len({(key.split("-")[0], cluster) for key, cluster in zip(exported["leaves"], clusters)})
        == 4
    )


def test_run(cli, folder, collection, tmp_path):
    (tmp_path / "topics").write_text('7\t"pawn" AND NOT/rook?\n8\tqqqq\n')
    rows = [
        line.split()
        for line in cli("run", folder, "--topics", tmp_path / "topics").stdout.splitlines()
    ]
    expected = collection.rank("pawn rook", 1000)
    assert [row[:4] for row in rows] == [
        ["7", "Q0", key, str(n)] for n, (key, _) in enumerate(expected, 1)
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("index gone.jsonl -o out", "gone.jsonl: there is no such file"),
        ("index bad.jsonl -o out", "bad.jsonl, line 2"),
        ("index bad.jsonl -o bad.jsonl", "is a file"),
        ("search . word", "is not a collection"),
        ("search bad.jsonl word", "is not a collection"),
        ("info out", "does not exist"),
    ],
)
def test_mistakes_get_one_sentence(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.jsonl").write_text('{"text": "fine"}\n{"text": \n')
    result = cli(*words.split())
    assert (result.exit_code, result.stdout) == (1 if words.endswith("-o out") else 3, "")
    assert message in result.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["bad.jsonl"]


def test_documents_cannot_steer_the_terminal(cli, build):
    folder = build(
        [{"id": "\x07", "title": "\x1b]0;x\x07", "text": "word \x9b2J"}]
    )._snapshot.folder.path
    assert cli("search", folder, "word").stdout.replace("\n", "").isprintable()


def test_demo(cli):
    assert "gzip" in cli("demo", "--no-serve").stdout


def test_a_warm_search_compiles_nothing_and_imports_little(folder, collection):
    collection.search("oven")
    program = f"""
import sys
from dendrosearch.cli import commands
commands(["search", {str(folder)!r}, "oven"], standalone_mode=False)
sys.exit(" ".join({{"sklearn", "nltk", "matplotlib", "flask", "pandas"}} & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    program = "from dendrosearch.base.hashing import mix; mix(1, 2)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True).stderr
        for _ in range(2)
    )
    assert b"Compiling" in first
    assert second == b""


def test_commands_that_only_look_load_no_numba(folder):
    program = """
import sys
from dendrosearch.cli import commands
for words in (["--help"], ["info", sys.argv[1]], ["verify", sys.argv[1]]):
    commands(words, standalone_mode=False)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, folder], check=True, capture_output=True)


def test_warm_leaves_nothing_to_compile(cli):
    assert cli("warm").exit_code == 0
    assert cli("warm").stdout.startswith("Compiled 0 kernels")


def test_the_list_of_commands_needs_none_of_them_and_names_each_truly():
    from dendrosearch.cli import commands

    assert [command.name for command in commands.commands.values()] == list(commands.commands)
    program = """
import sys
from dendrosearch.cli import commands
commands(["--help"], standalone_mode=False)
assert "dendrosearch.cli.shared" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
