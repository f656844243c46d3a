"""Whatever happens to a writer, and whoever made the folder."""

import errno
import gc
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from whoosh import index as whoosh

from benchmarks.serving import get, served
from dendrosearch import Collection, DendrosearchError
from dendrosearch.store.folder import Folder
from dendrosearch.store.writing import updating
from tests.corpus import make_records
from tests.store.test_transactions import strays_in

FIXTURE = Path(__file__).parents[1] / "stored" / "format-1"
RECORDS = make_records(3)

# Each event that changes the disk is a step. In a forked child, the chosen one fails.
STEPS = ("open", "os.rename", "os.remove", "os.mkdir")


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


FAILURES = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "Ctrl-C": lambda: signal.default_int_handler(signal.SIGINT, None),
    "full disk": fill_the_disk,
}
WRITES = {
    "index": lambda folder, source: Collection.build(source, folder, replace=True),
    "cluster": lambda folder, source: Collection.open(folder).cluster("new", linkage="single"),
    "add": lambda folder, source: Collection.open(folder).add(RECORDS[:1] + make_records(4)[3:4]),
    "remove": lambda folder, source: Collection.open(folder).remove(["solar-1", "river-1"]),
    "sync": lambda folder, source: Collection.open(folder).sync(),
}


def state(folder):
    collection = Collection.open(folder)
    trees = {name: collection.linkage(name)[1].tolist() for name in collection.info()["trees"]}
    with whoosh.open_dir(str(folder / "whoosh")).searcher() as searcher:
        ids = sorted(fields["id"] for fields in searcher.all_stored_fields())
    return trees, collection.search("winter price").to_dict(), ids


def fails_at(step, failure, write, folder):
    """Whether the write came to that step. It must end in our error, not in another."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, 1, -signal.SIGKILL)
        return code != 0
    steps, code = count(), 2

    def audit(event, arguments):
        is_read = event == "open" and arguments[1] == "r" and ".pack" in str(arguments[0])
        if (
            event in STEPS
            and str(folder) in str(arguments[0])
            and not is_read
            and next(steps) == step
        ):
            failure()

    try:
        sys.addaudithook(audit)
        write()
        code = int(next(steps) > step)
    except (DendrosearchError, KeyboardInterrupt):
        code = 1
    finally:
        os._exit(code)


# What a kill leaves depends on the command. All of them tidy up after an error in the same way.
@pytest.mark.parametrize(
    ("command", "failure"),
    [*((own, "kill") for own in WRITES), ("add", "Ctrl-C"), ("index", "full disk")],
)
def test_a_failure_at_any_step_leaves_the_old_collection_or_the_new(
    tmp_path, jsonl, command, failure
):
    original, folder = tmp_path / "original", tmp_path / "c"
    Collection.build(jsonl(RECORDS), original)
    source = jsonl(RECORDS[1:] + make_records(5)[4:5])
    WRITES[command](shutil.copytree(original, folder), source)
    old, new, outcomes = state(original), state(folder), []
    assert old != new
    for step in count():
        shutil.rmtree(folder)
        shutil.copytree(original, folder)
        if not fails_at(step, FAILURES[failure], lambda: WRITES[command](folder, source), folder):
            break
        outcomes.append([old, new].index(state(folder)))
        Collection.open(folder).remove([])
        assert not strays_in(folder)
    assert set(outcomes) == {0, 1}


def test_a_kill_during_the_upgrade_of_format_1_loses_nothing(tmp_path):
    folder, outcomes = tmp_path / "c", []
    Collection.open(shutil.copytree(FIXTURE, folder)).remove("river-1")
    states = [state(FIXTURE), state(folder)]
    for step in count():
        shutil.rmtree(folder)
        shutil.copytree(FIXTURE, folder)
        if not fails_at(
            step, FAILURES["kill"], lambda: Collection.open(folder).remove("river-1"), folder
        ):
            break
        outcomes.append((states.index(state(folder)), Collection.verify(folder).has_checksums))
    assert set(outcomes) == {(0, False), (1, True)}


def test_each_kind_of_failure_has_its_exit_code(cli, build, tmp_path):
    build(RECORDS)
    folder = tmp_path / "built-0"
    with updating(Folder(folder)):
        busy = cli("remove", folder, "solar-1")
    assert (busy.exit_code, "Another process" in busy.stderr) == (4, True)
    others = [("remove", folder, "nobody"), ("remove", folder), ("sync", tmp_path / "none")]
    assert [cli(*words).exit_code for words in others] == [1, 2, 3]


def test_disk_use_stays_flat_over_rebuilds_under_a_live_server(tmp_path):
    folder = tmp_path / "c"
    Collection.build(RECORDS, folder)
    with served(folder, "--workers", 1) as address:
        for seed in range(15):
            Collection.build(make_records(3, seed), folder, replace=True)
            assert all(
                get(address + page) for page in ("?q=roof", "explore", "document?id=solar-1")
            )
        assert not strays_in(folder)
        gc.collect()
        # Deleted files take up room for as long as they are mapped.
        held = [
            line
            for maps in Path("/proc").glob("[0-9]*/maps")
            for line in read_lines(maps)
            if str(folder) in line
        ]
    assert [line for line in held if "(deleted)" in line] == []


def read_lines(path):
    try:
        return path.read_text().splitlines()
    except OSError:
        return []


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_someone_elses_collection_runs_no_code(tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "c")
    for path in (folder / "whoosh").iterdir():
        path.write_bytes(pickle.dumps(Trap()).ljust(path.stat().st_size)[: path.stat().st_size])
    program = """
import sys
from dendrosearch.web import create_app
def audit(event, arguments):
    assert event != "open" or "MAIN" not in str(arguments[0])
sys.addaudithook(audit)
client = create_app("c").test_client()
for page in ['/?q="river otters" fur* -ovem~', "/explore", "/document?id=river-1"]:
    assert client.get(page).status_code == 200
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "manifest.json is missing or cut short"),
        (
            lambda text: text.replace('"files": {', '"files": {"../../x.pack": 1, '),
            "outside the folder",
        ),
        (lambda text: json.dumps(json.loads(text) | {"contents": {}}), "damaged"),
    ],
)
def test_a_damaged_manifest_is_named(tmp_path, damage, message):
    manifest = shutil.copytree(FIXTURE, tmp_path / "c") / "manifest.json"
    manifest.write_text(damage(manifest.read_text()))
    with pytest.raises(DendrosearchError, match=message):
        Collection.open(tmp_path / "c")
