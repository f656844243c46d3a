"""Changing a collection: one writer at a time, and all of a change or none of it."""

import os
import re
import secrets
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dendrosearch.base.errors import BusyError, CollectionError, InputError
from dendrosearch.base.interrupts import careful_interrupts
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.store.manifest import (
    MANIFEST,
    PENDING,
    DamagedError,
    Manifest,
    has_foreign_manifest,
    has_manifest,
    is_pending,
    read_manifest,
)
from dendrosearch.store.packs import write_pack
from dendrosearch.store.privacy import Privacy, hand_over
from dendrosearch.store.published import checksum_of

LOCK = "dendrosearch.lock"
ARRAYS, WHOOSH = "arrays", "whoosh"
UNFINISHED = "unfinished"  # tells a killed first build from a collection that lost its manifest
JOURNAL = "embeddings.journal"  # work that a write which fails leaves for the next

_NOTHING = Manifest(0, {}, {})
_REPLACE_TRIES, _SECONDS_BETWEEN_TRIES = 100, 0.05

# Cleaning deletes only what matches, so a file that a user puts in the folder is never lost.
_OWN_FILE = re.compile(
    rf"""{ARRAYS}/[a-z]+-[0-9a-f]{{16}}\.(pack|json|tmp)
       | {WHOOSH}/MAIN_[0-9a-f]{{16}}\.[\w.]+
       | {WHOOSH}/_MAIN_\d+\.toc(\.[\w.]+)?""",
    re.VERBOSE,
)


def local_folder(path: str | os.PathLike[str]) -> Path:
    """Return a local path. An address is refused, or it would become a folder named "s3a:"."""
    if re.match(r"[A-Za-z][\w+.-]+:/", os.fspath(path)):
        address = re.sub(":/+", "://", os.fspath(path), count=1)
        raise InputError(f"{address:.200} is an address, and only a local folder will do.")
    return Path(path).expanduser()


def unique_name() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Transaction:
    """A change in progress in a locked folder. Readers see none of its files before `publish`."""

    folder: Path
    previous: Manifest
    privacy: Privacy

    @property
    def generation(self) -> int:
        return self.previous.generation + 1

    @property
    def has_new_privacy(self) -> bool:
        """Whether a source has closed the folder. That is undone unless something is published."""
        return len(self.privacy.closed_by) > len(self.previous.closed_by)

    def add_pack(self, kind: str, record: object) -> str:
        """Write a record of arrays, and return its file's name for the manifest."""
        name = f"{ARRAYS}/{kind}-{unique_name()}.pack"
        write_pack(self.folder / name, record)
        return name

    def scratch_path(self) -> Path:
        """Name a new file that is deleted when the transaction ends, if not before."""
        return self.folder / f"{ARRAYS}/scratch-{unique_name()}.tmp"

    def is_reachable(self) -> bool:
        """Whether this process, which may be on another machine, can write here."""
        return all(os.access(self.folder / name, os.W_OK) for name in (ARRAYS, WHOOSH))

    def sync(self, names: Iterable[str]) -> None:
        """Flush files to the disk. `publish` does so too, but has less to wait for afterwards."""
        for name in names:
            _sync(self.folder / name)

    def publish(self, contents: dict[str, Any], files: list[str], switch: str) -> None:
        """Make the change take effect, for our readers and for Whoosh's at the same moment.

        `switch` is the one of the files that Whoosh looks for. If it is new, it was written under
        its `draft_name`. A file that was there before keeps its checksum, so damage stays known.
        """
        folder, previous = self.folder, self.previous
        is_switching = switch not in previous.files
        paths = {name: name for name in files}
        if is_switching:
            paths[switch] = draft_name(switch)
        new = [name for name in files if name not in previous.files]
        checksums = {name: previous.checksums.get(name, "") for name in files}
        unknown = {name: folder / paths[name] for name in files if not checksums[name]}
        unknown = {name: path for name, path in unknown.items() if path.exists()}
        checksums |= zip(unknown, distribute(checksum_of, unknown.values()))
        sizes = {name: previous.files.get(name, 0) for name in files}
        sizes |= {name: (folder / paths[name]).stat().st_size for name in new}
        manifest = Manifest(
            generation=self.generation,
            contents=contents,
            files=sizes,
            checksums=checksums,
            switch=switch,
            withheld=self.privacy.withheld,
            closed_by=sorted(self.privacy.closed_by),
        )
        draft = f"{ARRAYS}/manifest-{unique_name()}.json"
        (folder / draft).write_text(manifest.to_json())
        self.privacy.protect([*paths.values(), draft, ARRAYS, WHOOSH])
        hand_over(folder, written := [*map(paths.__getitem__, new), draft])
        self.sync([*written, ARRAYS, WHOOSH, "."])
        if is_switching:
            _replace(folder / draft, folder / (draft := PENDING))
            self.sync(["."])
            _replace(folder / paths[switch], folder / switch)
            self.sync([WHOOSH])
        _replace(folder / draft, folder / MANIFEST)
        self.sync(["."])
        (folder / JOURNAL).unlink(missing_ok=True)


def draft_name(name: str) -> str:
    return f"{name}.draft"


@contextmanager
def creating(folder: Path, *, replace: bool, force: bool = False) -> Iterator[Transaction]:
    """Write a collection from scratch. If that fails, the folder is as it was before.

    Only with `force` does it replace one whose manifest is damaged, as nothing says what is lost.
    """
    with _named_errors(folder):
        _check_free(folder, replace, force)
        new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder) as transaction:
            _check_free(folder, replace, force)  # another writer may have finished in between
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


def needs_force(damage: CollectionError) -> CollectionError:
    return CollectionError(
        f"{damage} Restore it from a copy, or build it anew with `index --replace --force`."
    )


def _check_free(folder: Path, replace: bool, force: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise CollectionError(f"{folder} is a file; a collection needs a folder.")
    if damage := _manifest_damage(folder):
        if not (replace and force):
            raise needs_force(damage)
        return
    if has_manifest(folder):
        if not replace:
            raise CollectionError(
                f"{folder} already holds a collection; pass --replace to build it anew."
            )
        return
    entries = {path.name for path in folder.iterdir()}
    is_ours = LOCK in entries and entries <= {LOCK, UNFINISHED, JOURNAL, PENDING, ARRAYS, WHOOSH}
    if entries and not (is_ours and (UNFINISHED in entries or not any(folder.glob("*/*")))):
        raise CollectionError(
            f"{folder} is not empty and is not a collection; choose a new or empty folder."
        )


def _manifest_damage(folder: Path) -> DamagedError | None:
    """Return what is wrong with the manifest, if the folder did hold a whole collection."""
    try:
        read_manifest(folder)
    except DamagedError as error:
        is_other = (folder / UNFINISHED).exists() or has_foreign_manifest(folder)
        return error if has_manifest(folder) or (_own_files(folder) and not is_other) else None
    except CollectionError:  # there is none, or it is in a newer format
        pass
    return None


def _own_files(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.glob("*/*"))
    return list(filter(_OWN_FILE.fullmatch, names))


def _stand_in(folder: Path) -> Manifest:
    """Make a stand-in for a damaged manifest, with all our files and Whoosh's last generation."""
    names = _own_files(folder)
    tables = filter(None, (re.search(r"_MAIN_(\d+)\.toc$", name) for name in names))
    return Manifest(max((int(each[1]) for each in tables), default=0), {}, dict.fromkeys(names, 0))


@contextmanager
def _locked(folder: Path) -> Iterator[Transaction]:
    with careful_interrupts(), _named_errors(folder), FileLock(folder / LOCK, blocking=False):
        previous, mode = _clean(folder), stat.S_IMODE(folder.stat().st_mode)
        try:
            if previous is _NOTHING:
                (folder / UNFINISHED).touch()
            for subfolder in (ARRAYS, WHOOSH):
                (folder / subfolder).mkdir(exist_ok=True)
            hand_over(folder, [LOCK, UNFINISHED, ARRAYS, WHOOSH])
            yield Transaction(folder, previous, Privacy(folder, previous))
        finally:
            hand_over(folder, [JOURNAL])
            latest = _clean(folder, previous)
            if latest.generation == previous.generation and not (folder / JOURNAL).exists():
                with suppress(OSError):
                    folder.chmod(mode)  # no private text has stayed
                    if latest is _NOTHING:
                        (folder / ARRAYS).rmdir()
                        (folder / WHOOSH).rmdir()
                        (folder / LOCK).unlink()


def _clean(folder: Path, previous: Manifest | None = None) -> Manifest:
    """Finish or undo what a writer left, and delete the files that the manifest does not list.

    If that is damaged, the files to keep are those of the `previous` state, or else all.
    """
    if is_pending(folder):
        _replace(folder / PENDING, folder / MANIFEST)
    (folder / PENDING).unlink(missing_ok=True)
    if _manifest_damage(folder):
        manifest = previous or _stand_in(folder)
    else:
        manifest = read_manifest(folder) if has_manifest(folder) else _NOTHING
    if manifest is _NOTHING and not (folder / UNFINISHED).exists():
        return manifest
    for name in _own_files(folder):
        if name not in manifest.files:
            with suppress(PermissionError):  # Windows keeps a file that a reader has mapped
                (folder / name).unlink()
    (folder / UNFINISHED).unlink(missing_ok=True)
    return manifest


def _replace(draft: Path, target: Path) -> None:
    """Rename a file over another. Windows refuses while a reader has that open, so retry."""
    for _ in range(_REPLACE_TRIES):
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(_SECONDS_BETWEEN_TRIES)
    draft.replace(target)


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
