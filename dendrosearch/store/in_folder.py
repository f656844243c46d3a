"""Changing a collection in a folder: a lock keeps out other writers, and a rename publishes."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from dendrosearch.base.errors import CollectionError
from dendrosearch.store.folder import ARRAYS, LOCK, OWN_FILE, WHOOSH, Folder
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
from dendrosearch.store.privacy import Privacy, hand_over
from dendrosearch.store.transaction import (
    JOURNAL,
    NOTHING,
    Occupant,
    Transaction,
    draft_name,
    last_table,
)

UNFINISHED = "unfinished"  # tells a killed first build from a collection that lost its manifest

_REPLACE_TRIES, _SECONDS_BETWEEN_TRIES = 100, 0.05


class FolderTransaction(Transaction):
    def keep(self, name: str) -> None:
        self.share(name)
        _sync(self.folder / name)

    def commit(self, manifest: Manifest) -> None:
        """Publish for our readers and for Whoosh's at the same moment."""
        folder, switch = self.folder.path, str(manifest.switch)
        is_switching = switch not in self.previous.files
        paths = {name: name for name in manifest.files}
        if is_switching:
            paths[switch] = draft_name(switch)
        draft = f"{ARRAYS}/manifest-{self.unique_name()}.json"
        (folder / draft).write_text(manifest.to_json())
        self.privacy.protect([*paths.values(), draft, ARRAYS, WHOOSH])
        hand_over(folder, [*(paths[own] for own in paths if own not in self.previous.files), draft])
        for name in (*[paths[switch]] * is_switching, draft, ARRAYS, WHOOSH, "."):
            _sync(folder / name)
        if is_switching:
            _replace(folder / draft, folder / (draft := PENDING))
            _sync(folder)
            _replace(folder / paths[switch], folder / switch)
            _sync(folder / WHOOSH)
        _replace(folder / draft, folder / MANIFEST)
        _sync(folder)

    def share(self, name: str) -> None:
        if self.is_shared:  # whatever the umask of the host that wrote it
            (self.folder / name).chmod(self.folder.path.stat().st_mode & 0o666)

    def discard(self, names: list[str]) -> None:
        for name in names:
            with suppress(PermissionError):  # Windows keeps a file that a worker has mapped
                (self.folder / name).unlink(missing_ok=True)

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Let the folder's group write too, if it may read, since workers may be another user."""
        mode = stat.S_IMODE(self.folder.path.stat().st_mode)
        is_open = mode & stat.S_IXGRP
        modes = {
            name: stat.S_IMODE((self.folder / name).stat().st_mode) for name in (ARRAYS, WHOOSH)
        }
        try:
            for name in modes if is_open else ():
                with suppress(PermissionError):  # it is another user's, who has decided
                    (self.folder / name).chmod(mode | stat.S_IRWXG | stat.S_ISGID)
            with super().shared():
                yield
        finally:
            for name, own in modes.items():
                with suppress(OSError):
                    (self.folder / name).chmod(own & ~self.privacy.closed_now())


@contextmanager
def transaction_in(place: Folder) -> Iterator[Transaction]:
    """Lock a folder for a change. If nothing is published, it is left as it was."""
    folder = place.path
    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / LOCK, blocking=False), _cleaned(folder) as previous:
            generation = previous.generation + 1
            yield FolderTransaction(place, previous, Privacy(folder, previous), generation)
    finally:
        for path in new_folders:
            with suppress(OSError):
                path.rmdir()


def occupant_of(place: Folder) -> Occupant:
    if not (folder := place.path).exists():
        return Occupant()
    if not folder.is_dir():
        raise CollectionError(f"{folder} is a file; a collection needs a folder.")
    entries = {path.name for path in folder.iterdir()}
    is_ours = LOCK in entries and entries <= {LOCK, UNFINISHED, JOURNAL, PENDING, ARRAYS, WHOOSH}
    is_free = not entries or (is_ours and (UNFINISHED in entries or not any(folder.glob("*/*"))))
    return Occupant(_manifest_damage(folder), has_manifest(folder), has_files=not is_free)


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
    return list(filter(OWN_FILE.fullmatch, names))


def _stand_in(folder: Path) -> Manifest:
    """Make a stand-in for a damaged manifest, with all our files and Whoosh's last generation."""
    names = _own_files(folder)
    return Manifest(last_table(names), {}, dict.fromkeys(names, 0))


@contextmanager
def _cleaned(folder: Path) -> Iterator[Manifest]:
    previous, mode = _clean(folder), stat.S_IMODE(folder.stat().st_mode)
    try:
        if previous is NOTHING:
            (folder / UNFINISHED).touch()
        for subfolder in (ARRAYS, WHOOSH):
            (folder / subfolder).mkdir(exist_ok=True)
        hand_over(folder, [LOCK, UNFINISHED, ARRAYS, WHOOSH])
        yield previous
    finally:
        hand_over(folder, [JOURNAL])
        latest = _clean(folder, previous)
        if latest.generation == previous.generation and not (folder / JOURNAL).exists():
            with suppress(OSError):
                folder.chmod(mode)  # no private text has stayed
                if latest is NOTHING:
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
        manifest = read_manifest(folder) if has_manifest(folder) else NOTHING
    if manifest is NOTHING and not (folder / UNFINISHED).exists():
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


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
