"""A collection leaks nothing, and behaves where people put it."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import click
import pytest

from dendrosearch import Collection
from dendrosearch.cli import main
from dendrosearch.data.sources import paths
from dendrosearch.trees import update
from tests.corpus import make_records
from tests.data.sources.test_sources import write
from tests.store.test_transactions import files_in


@pytest.mark.parametrize("how", ["remove", "update", "sync"])
def test_old_text_is_in_no_file(jsonl, tmp_path, how):
    secret = {"id": "s", "title": "Xylophonist", "text": "qwertzuiop", "tag": "hushhush"}
    collection = Collection.build(jsonl([*make_records(), secret]), tmp_path / "c")
    collection.cluster("co", method="shcoclust")

    def traces():
        content = b"".join(files_in(tmp_path / "c").values()).lower()
        return [word in content for word in (b"xylophon", b"qwertzuiop", b"hushhush")]

    assert all(traces())
    jsonl(make_records())
    {
        "remove": lambda: collection.remove("s"),
        "update": lambda: collection.add([{"id": "s", "text": "other"}]),
        "sync": collection.sync,
    }[how]()
    assert not any(traces())


def modes(folder):
    paths = [folder, folder / "manifest.json", *folder.glob("*/*")]
    return {stat.S_IMODE(path.stat().st_mode) & 0o044 for path in paths}


@pytest.fixture
def notes(tmp_path):
    before = os.umask(0o022)
    yield write(tmp_path / "project" / "notes", {"a.txt": "otters", "sub/b.txt": "bread"})
    os.umask(before)


@pytest.mark.parametrize(
    ("name", "mode", "readers"),
    [("a.txt", 0o644, 0o044), ("a.txt", 0o640, 0o040), ("a.txt", 0o600, 0), ("sub", 0o700, 0)],
)
def test_a_collection_is_as_private_as_its_sources(notes, name, mode, readers):
    (notes / name).chmod(mode)
    Collection.build(notes, folder := notes.with_name("c")).add([{"text": "more"}])
    assert modes(folder) == {readers}


def test_a_private_addition_closes_a_collection_until_its_owner_opens_it(notes):
    collection = Collection.build(notes, folder := notes.with_name("c"))
    (write(notes, {"c.txt": "private"}) / "c.txt").chmod(0o600)
    collection.sync()
    assert modes(folder) == {0}
    subprocess.run(["chmod", "-R", "go+rX", folder], check=True)
    write(notes, {"d.txt": "later"})
    assert collection.sync().added == 1 and modes(folder) == {0o044}


def test_a_link_is_as_private_as_the_way_to_its_file(notes):
    (notes / "sub").chmod(0o700)
    (link := notes.with_name("link.txt")).symlink_to(notes / "sub/b.txt")
    Collection.build(link, folder := notes.with_name("c"))
    assert modes(folder) == {0}


@pytest.mark.parametrize(("mode", "readers"), [(0o644, 0o044), (0o600, 0)])
def test_standard_input_is_as_private_as_its_file(notes, jsonl, mode, readers):
    (source := jsonl(make_records(1))).chmod(mode)
    program = "import dendrosearch; dendrosearch.Collection.build(['-'], 'c', cluster=False)"
    with source.open() as file:
        subprocess.run([sys.executable, "-c", program], stdin=file, cwd=notes.parent, check=True)
    assert modes(notes.with_name("c")) == {readers}


def test_a_sync_without_changes_follows_a_source_that_became_private(notes):
    collection = Collection.build(notes, folder := notes.with_name("c"))
    (notes / "a.txt").chmod(0o600)
    assert not collection.sync() and modes(folder) == {0}
    before = files_in(folder)
    assert not collection.sync() and files_in(folder) == before


def test_only_another_private_source_closes_what_its_owner_opened(notes):
    notes.chmod(0o700)
    Collection.build(notes, folder := notes.with_name("c"))
    subprocess.run(["chmod", "-R", "go+rX", folder], check=True)
    collection = Collection.build(write(notes, {"c.txt": "later"}), folder, replace=True)
    collection.add(write(notes, {"d.txt": "later still"}) / "d.txt")
    assert modes(folder) == {0o044}
    (other := write(notes.parent, {"other.txt": "private"}) / "other.txt").chmod(0o600)
    collection.add(other)
    assert modes(folder) == {0}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_writes_belongs_to_the_folders_owner(notes):
    (folder := notes.with_name("c")).mkdir(0o700)
    os.chown(folder, 65534, 65533)
    collection = Collection.build(notes, folder)
    write(notes, {"c.txt": "later"})
    assert collection.sync().added == 1
    owners = {(path.stat().st_uid, path.stat().st_gid) for path in folder.rglob("*")}
    assert owners == {(65534, 65533)}


def test_a_copied_project_follows_its_own_sources(cli, notes, tmp_path):
    Collection.build(notes, notes.with_name("c"))
    copy = shutil.copytree(notes.parent, tmp_path / "copy")
    write(copy / "notes", {"new.txt": "only in the copy"})
    assert f"Reading {copy / 'notes'}." in cli("sync", copy / "c").stderr
    assert "new.txt" in Collection.open(copy / "c")
    alone = shutil.move(notes.with_name("c"), tmp_path / "elsewhere")
    assert Collection.open(alone).info()["sources"] == [str(notes)]


def test_cluster_reads_a_trees_settings_under_the_lock(build):
    early = build(make_records(5))
    early.cluster("w")
    Collection.open(early._snapshot.folder.path).cluster("w", linkage="ward")
    early.cluster("w")
    assert early.info()["trees"]["w"]["linkage"] == "ward"


def test_copies_are_compared_once(build, monkeypatch):
    collection, compared = build(texts=["same old story"] * 50 + ["another story"]), []
    nearest_to = update._nearest_to
    monkeypatch.setattr(
        update, "_nearest_to", lambda new, *rest: compared.extend(new) or nearest_to(new, *rest)
    )
    collection.add([{"id": f"0-{at}", "text": "same old story"} for at in range(40)])
    assert len(compared) == 1
    for key in ("0-0", "0-1", "0-39"):
        near = {each.id: each.similarity for each in collection.context(key, k=30).neighbors}
        assert key not in near and list(near.values()) == pytest.approx([1] * 30)


def test_threads_can_build_from_pdfs_at_once(tmp_path):
    program = """
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from fpdf import FPDF
from dendrosearch import Collection
Path("in").mkdir()
for at in range(40):
    pdf = FPDF()
    pdf.set_font("helvetica")
    for page in range(10):
        pdf.add_page()
        pdf.multi_cell(0, text=f"otters {at} swim " * 30)
    pdf.output(f"in/{at}.pdf")
build = lambda at: len(Collection.build("in", f"c{at}", cluster=False))
assert list(ThreadPoolExecutor(4).map(build, range(8))) == [40] * 8
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_an_address_is_not_taken_for_a_folder(cli, notes, bucket, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address = bucket.replace("s3", "s3a", 1)
    assert cli("index", notes, "-o", address).exit_code == 0
    result = cli("experiment", address, "-o", address)
    assert f"{address} is an address" in result.stderr and not Path("s3a:").exists()


def test_exports_do_not_steer_a_terminal(cli, build):
    collection = build(
        [{"id": f"\x1b]0;{at}\x07", "title": "a\x1b[2Jb\x9b", "text": "word"} for at in (1, 2)]
    )
    for form in ("csv", "newick"):
        printed = cli(
            "export", collection._snapshot.folder.path, "--format", form
        ).stdout_bytes.decode()
        assert "\\x1b" in printed and not set(printed) & set("\x1b\x07\x9b")


def test_a_ctrl_c_inside_a_kernel_exits_with_130(folder):
    """The signal is there as the kernel returns its arrays, and waits for Python code to run."""
    program = """
import os, signal, threading
import numpy as np
from dendrosearch import Collection, cli
from dendrosearch.base.arrays import Rows, transposed
signal.signal(signal.SIGINT, signal.default_int_handler)
columns = np.random.default_rng(0).integers(0, 10**6, 10**7, np.int32)
rows = Rows(np.array([0, len(columns)]), columns, np.ones(len(columns), np.float32))
transposed(rows, 10**6)
def search(*_, **__):
    threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
    while True:
        transposed(rows, 10**6)
Collection.search = search
cli.main()
"""
    ended = subprocess.run(
        [sys.executable, "-c", program, "search", folder, "x"], capture_output=True, timeout=90
    )
    assert (ended.returncode, ended.stderr.split()[-1:]) == (130, [b"Interrupted."])


def test_on_windows_globs_reach_the_options(monkeypatch):
    given = {}
    monkeypatch.setattr(click.Group, "main", lambda self, **options: given.update(options))
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    monkeypatch.setattr(sys.stdout, "reconfigure", lambda **_: None, raising=False)
    main()
    assert given["windows_expand_args"] is False


def test_on_windows_sources_may_be_on_two_drives(monkeypatch):
    def on_windows(given):
        path = PureWindowsPath(given)
        return paths._Source(given, path.drive, path.parts[1:], is_folder=not path.suffix)

    monkeypatch.setattr(paths, "_checked", on_windows)
    assert list(paths.named_paths([r"C:\notes", r"D:\a\b.txt"]).values()) == [
        "C/notes",
        "D/a/b.txt",
    ]


def test_on_windows_a_reader_of_the_manifest_only_delays_a_write(build, monkeypatch):
    collection, replace, refusals = build(make_records(2)), os.replace, iter(range(3))

    def held(source, target):
        if Path(target).name == "manifest.json" and next(refusals, None) is not None:
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(os, "replace", held)
    assert collection.remove("solar-1").removed == 1 and next(refusals, None) is None
