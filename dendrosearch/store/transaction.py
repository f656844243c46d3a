"""Changing a collection: one writer at a time, and all of a change or none of it."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dendrosearch.base.errors import BusyError, CollectionError
from dendrosearch.store.manifest import MANIFEST, Manifest, has_manifest, read_manifest
from dendrosearch.store.packs import write_pack

LOCK = "dendrosearch.lock"
ARRAYS, WHOOSH = "arrays", "whoosh"
UNFINISHED = (
    "unfinished"  # tells a first build that was killed from a collection that lost its manifest
)

# Cleaning deletes only what matches, so a file that a user puts in the folder is never lost.
_OWN_FILE = re.compile(
    rf"""{ARRAYS}/[a-z]+-[0-9a-f]{{16}}\.(pack|json|tmp)
       | {WHOOSH}/MAIN_[0-9a-f]{{16}}\.[\w.]+
       | {WHOOSH}/_MAIN_\d+\.toc[\d.]*""",
    re.VERBOSE,
)


def unique_name() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Transaction:
    """New files in a locked folder. Readers see none of them before `publish`."""

    folder: Path
    generation: int

    def add_pack(self, kind: str, record: object) -> str:
        """Write a record of arrays, and return its file's name for the manifest."""
        name = f"{ARRAYS}/{kind}-{unique_name()}.pack"
        write_pack(self.folder / name, record)
        return name

    def scratch_path(self) -> Path:
        """A new name for a file that is deleted when the transaction ends, if not before."""
        return self.folder / f"{ARRAYS}/scratch-{unique_name()}.tmp"

    def is_reachable(self) -> bool:
        """Whether this process, which may be on another machine, can write here."""
        return all(os.access(self.folder / name, os.W_OK) for name in (ARRAYS, WHOOSH))

    def sync(self, names: Iterable[str]) -> None:
        """Flush files to the disk. `publish` does so too, but has less to wait for afterwards."""
        for name in names:
            _sync(self.folder / name)

    def publish(self, contents: dict[str, Any], files: list[str]) -> None:
        sizes = {name: (self.folder / name).stat().st_size for name in files}
        draft = f"{ARRAYS}/manifest-{unique_name()}.json"
        (self.folder / draft).write_text(Manifest(self.generation, contents, sizes).to_json())
        self.sync([*files, draft, ARRAYS, WHOOSH, "."])
        (self.folder / draft).replace(self.folder / MANIFEST)
        self.sync(["."])


@contextmanager
def creating(folder: Path, *, replace: bool) -> Iterator[Transaction]:
    """Write a collection from scratch. If that fails, the folder is as it was before."""
    with _named_errors(folder):
        _check_free(folder, replace)
        new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder) as transaction:
            _check_free(folder, replace)  # another writer may have finished in between
            yield transaction
    finally:
        for path in new_folders:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def updating(folder: Path) -> Iterator[Transaction]:
    """Change a collection that exists."""
    read_manifest(folder)
    with _locked(folder) as transaction:
        yield transaction


def is_collection_folder(folder: Path) -> bool:
    """Whether a collection is here, or is being built here."""
    return os.path.lexists(folder / LOCK) or has_manifest(folder)


def _check_free(folder: Path, replace: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise CollectionError(f"{folder} is a file; a collection needs a folder.")
    if has_manifest(folder):
        if not replace:
            raise CollectionError(
                f"{folder} already holds a collection; pass --replace to build it anew."
            )
        return
    entries = {path.name for path in folder.iterdir()}
    if entries and not (LOCK in entries and entries <= {LOCK, UNFINISHED, ARRAYS, WHOOSH}):
        raise CollectionError(
            f"{folder} is not empty and is not a collection; choose a new or empty folder."
        )
    if UNFINISHED not in entries and any(folder.glob("*/*")):
        raise CollectionError(
            f"{folder} holds a collection that has lost its {MANIFEST}; "
            "restore that, or delete the folder."
        )


@contextmanager
def _locked(folder: Path) -> Iterator[Transaction]:
    with _named_errors(folder), FileLock(folder / LOCK, blocking=False):
        generation = _clean(folder) + 1
        try:
            if generation == 1:
                (folder / UNFINISHED).touch()
            for subfolder in (ARRAYS, WHOOSH):
                (folder / subfolder).mkdir(exist_ok=True)
            yield Transaction(folder, generation)
        finally:
            if _clean(folder) == 0:
                with suppress(OSError):
                    (folder / ARRAYS).rmdir()
                    (folder / WHOOSH).rmdir()
                    (folder / LOCK).unlink()


def _clean(folder: Path) -> int:
    """Delete the files that the manifest does not list, and return its generation."""
    manifest = read_manifest(folder) if has_manifest(folder) else Manifest(0, {}, {})
    if manifest.generation == 0 and not (folder / UNFINISHED).exists():
        return 0
    for path in folder.glob("*/*"):
        name = path.relative_to(folder).as_posix()
        if _OWN_FILE.fullmatch(name) and name not in manifest.files:
            with suppress(PermissionError):  # Windows keeps a file that a reader has mapped
                path.unlink()
    (folder / UNFINISHED).unlink(missing_ok=True)
    return manifest.generation


@contextmanager
def _named_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise BusyError(
            f"Another process is writing to {folder}; try again when it has finished."
        ) from None
    except OSError as error:
        raise CollectionError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
