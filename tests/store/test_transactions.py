import errno
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from dendrosearch import Collection, DendrosearchError
from dendrosearch.store.folder import Folder
from dendrosearch.store.writing import updating

OLD, NEW = [{"id": "old", "text": "word"}], [{"id": "new", "text": "word"}]


def found_in(folder):
    return [key for key, _ in Collection.open(folder).rank("word")]


def files_in(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def strays_in(folder):
    listed = json.loads((folder / "manifest.json").read_text())["files"]
    return files_in(folder).keys() - {*listed, "manifest.json", "dendrosearch.lock"}


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "whoosh/notes"])
def test_someone_elses_folder_is_never_touched(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    with pytest.raises(DendrosearchError, match="not empty and is not a collection"):
        Collection.build(NEW, tmp_path, replace=True)
    assert files_in(tmp_path) == {name: b"{}"}


def test_replacing_must_be_asked_for_and_keeps_users_files(tmp_path):
    reader = Collection.build(OLD, tmp_path)
    (tmp_path / "arrays" / "notes.txt").write_text("mine")
    with pytest.raises(DendrosearchError, match="--replace"):
        Collection.build(NEW, tmp_path)
    Collection.build(NEW, tmp_path, replace=True)
    assert found_in(tmp_path) == ["new"]
    assert strays_in(tmp_path) == {"arrays/notes.txt"}
    assert reader.search("word").best.doc_ids == ["old"]


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_at_any_flush_leaves_one_whole_collection(tmp_path, monkeypatch, failure):
    Collection.build(OLD, tmp_path)
    outcomes = []
    while outcomes[-1:] != [["new"]]:
        calls = iter(range(len(outcomes)))

        def fsync(descriptor, calls=calls):
            if next(calls, None) is None:
                raise failure

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises((DendrosearchError, KeyboardInterrupt)):
            Collection.build(NEW, tmp_path, replace=True)
        outcomes.append(found_in(tmp_path))
        assert not strays_in(tmp_path)
    assert outcomes[:-1] == [["old"]] * (len(outcomes) - 1) != []


@pytest.mark.parametrize("exists", [False, True])
def test_the_next_build_cleans_up_after_a_kill(tmp_path, exists):
    Collection.build(OLD, tmp_path / "c" if exists else tmp_path / "other")
    program = f"""
import os, signal, dendrosearch
os.fsync = lambda descriptor: os.kill(os.getpid(), signal.SIGKILL)
dendrosearch.Collection.build({NEW}, {str(tmp_path / "c")!r}, replace=True)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    if exists:
        assert found_in(tmp_path / "c") == ["old"]
    Collection.build(NEW, tmp_path / "c", replace=exists)
    assert not strays_in(tmp_path / "c")


def test_a_second_writer_is_told(tmp_path):
    Collection.build(OLD, tmp_path)
    with updating(Folder(tmp_path)), pytest.raises(DendrosearchError, match="Another process"):
        Collection.build(NEW, tmp_path, replace=True)


def test_a_missing_or_truncated_file_is_named(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    path = next(copy.glob("arrays/tree-*"))
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(DendrosearchError, match=f"{path.name} has 100 bytes"):
        Collection.open(copy)
    path.unlink()
    with pytest.raises(DendrosearchError, match=f"{path.name} is missing"):
        Collection.open(copy)


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    Collection.build(OLD, tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest["format"] == 2
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"format": 3}))
    before = files_in(tmp_path)
    for attempt in (Collection.open, lambda path: Collection.build(NEW, path, replace=True)):
        with pytest.raises(DendrosearchError, match=r"format 3.*upgrade"):
            attempt(tmp_path)
    assert files_in(tmp_path) == before


def test_a_collection_that_lost_its_manifest_is_not_wiped(tmp_path):
    Collection.build(OLD, tmp_path)
    (tmp_path / "manifest.json").unlink()
    before = files_in(tmp_path)
    with pytest.raises(DendrosearchError, match="is missing or cut short"):
        Collection.build(NEW, tmp_path)
    assert files_in(tmp_path) == before
