"""A collection that follows its folder while a server runs."""

import gc
import time
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from dendrosearch.base.errors import DendrosearchError, ModelError
from dendrosearch.base.progress import log
from dendrosearch.collection.collection import Collection

_SECONDS_BETWEEN_CHECKS, _SECONDS_BETWEEN_DOWNLOADS = 10, 60


class LiveCollection:
    def __init__(self, folder: Path) -> None:
        self._name, self._opening = folder.expanduser().resolve().name, Lock()
        self._current = self._with_info(Collection.open(folder))
        self._refused: tuple[Collection, float] | None = None  # a damaged snapshot, and since when
        self._next_download = 0.0

    def current(self) -> tuple[Collection, dict[str, Any]]:
        """The latest snapshot that is sound, and facts about it.

        One thread looks for a newer one at a time. If that cannot be opened or is damaged, the old
        one still works, because its files are mapped; its facts then have the `problem`.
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


def _has_model(collection: Collection, may_download: bool) -> bool:
    try:
        collection.load_model(download=may_download)
    except ModelError as error:
        if may_download:
            log.warning("%s Searching by words alone until then.", error)
        return False
    return True
