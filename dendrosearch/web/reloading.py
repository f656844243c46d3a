"""A collection that follows its folder while a server runs."""

import gc
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Any, NamedTuple

import psutil

from dendrosearch.base.errors import DendrosearchError, ModelError
from dendrosearch.base.progress import log
from dendrosearch.collection.collection import Collection
from dendrosearch.data.documents import PathLike
from dendrosearch.store.folder import Folder, StoreFolder, folder_at
from dendrosearch.store.manifest import MANIFEST

SECONDS_BETWEEN_LOOKS = 2  # at a store
_PATIENCE = 2  # the seconds for which visitors wait for a look, before the old copy answers
_SECONDS_BETWEEN_CHECKS, _SECONDS_BETWEEN_DOWNLOADS = 10, 60
_NETWORK_SYSTEMS = re.compile(r"nfs\d?|cifs|smb\w*|lustre|ceph|gpfs|beegfs|afs|fuse\..+")


class _Look(NamedTuple):
    """The latest look at a store."""

    started: float
    copied_at: int | None  # when the cache had last got a manifest
    thread: Thread | None = None


class LiveCollection:
    def __init__(self, path: PathLike) -> None:
        folder = folder_at(path)
        if type(folder) is Folder and _is_on_network(folder.path):
            folder = folder_at(f"file://{folder}")  # another host may delete a file that is mapped
        self._is_in_store, self._opening = isinstance(folder, StoreFolder), Lock()
        self._name = folder.name if self._is_in_store else folder.path.resolve().name
        self.is_writable = not self._is_in_store and os.access(folder.path, os.W_OK)
        self._current = self._with_info(Collection.open(str(folder)))
        self._refused: tuple[Collection, float] | None = None  # a damaged snapshot, and since when
        self._next_download, self._manifest = 0.0, folder / MANIFEST
        self._look = _Look(time.monotonic(), self._copied_at())

    def current(self, may_start_thread: bool = False) -> tuple[Collection, dict[str, Any]]:
        """Give the latest snapshot that is sound, and facts about it.

        A store is asked now and then, and as soon as another process has copied a new manifest,
        so that a server's processes move on together.
        """
        if not self._is_in_store:
            return self._catch_up()
        now, copied_at, look = time.monotonic(), self._copied_at(), self._look
        is_due = now >= look.started + SECONDS_BETWEEN_LOOKS or copied_at != look.copied_at
        if is_due and not self._opening.locked():
            if not may_start_thread:
                return self._catch_up()
            (thread := Thread(target=self._catch_up, daemon=True)).start()
            self._look = look = _Look(now, copied_at, thread)
        if look.thread and "problem" not in self._current[1]:
            look.thread.join(max(0, look.started + _PATIENCE - now))
        return self._current

    def _copied_at(self) -> int | None:
        with suppress(OSError):
            return self._manifest.stat().st_mtime_ns
        return None

    def _catch_up(self) -> tuple[Collection, dict[str, Any]]:
        """Look for a newer snapshot, in one thread at a time.

        If that cannot be opened or is damaged, the old one still works, because its files are
        mapped; its facts then have the `problem`.
        """
        with self._opening:
            collection, info = self._current
            try:
                if self._is_refused():
                    return self._current
                if (latest := collection.latest()) is not collection or "problem" in info:
                    self._refused = latest, time.monotonic()
                    self._current, self._refused = self._with_info(latest), None
                    del collection
                    gc.collect()  # deleted files keep their room on the disk while they are mapped
            except DendrosearchError as error:
                if info.get("problem") != str(error):
                    log.warning("%s Still serving the earlier snapshot.", error)
                self._current = self._current[0], info | {"problem": str(error)}
            return self._current

    def fetch_model(self) -> None:
        """Try for a missing model now and then, where no visitor waits for it."""
        with self._opening:
            collection, info = self._current
            if info["has_model"] or time.monotonic() < self._next_download:
                return
            self._next_download = float("inf")

        def fetch() -> None:
            info["has_model"] = _has_model(collection, may_download=True)
            self._next_download = time.monotonic() + _SECONDS_BETWEEN_DOWNLOADS

        Thread(target=fetch, daemon=True).start()

    def _is_refused(self) -> bool:
        """Whether the latest snapshot was just found damaged. Checking again reads all of it."""
        refused, self._refused = self._refused, None
        if refused and time.monotonic() < refused[1] + _SECONDS_BETWEEN_CHECKS:
            self._refused = refused if refused[0].latest() is refused[0] else None
        return self._refused is not None

    def _with_info(self, collection: Collection) -> tuple[Collection, dict[str, Any]]:
        facts = collection.info()  # which checks the packs
        has_model = _has_model(collection, may_download=False)
        return collection, {"name": self._name, "has_model": has_model, **facts}


def _is_on_network(path: Path) -> bool:
    real, mounts = path.resolve(), psutil.disk_partitions(all=True)
    kinds = {own.mountpoint: own.fstype for own in mounts if real.is_relative_to(own.mountpoint)}
    return bool(kinds and _NETWORK_SYSTEMS.fullmatch(kinds[max(kinds, key=len)]))


def _has_model(collection: Collection, may_download: bool) -> bool:
    try:
        collection.load_model(download=may_download)
    except ModelError as error:
        if may_download:
            log.warning("%s Searching by words alone until then.", error)
        return False
    return True
