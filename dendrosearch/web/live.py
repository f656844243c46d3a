"""A collection that follows its folder while a server runs."""

import gc
from pathlib import Path
from threading import Lock
from typing import Any

from dendrosearch.base.errors import DendrosearchError
from dendrosearch.base.progress import log
from dendrosearch.collection import Collection


class LiveCollection:
    def __init__(self, folder: Path) -> None:
        self._name, self._opening = folder.expanduser().resolve().name, Lock()
        self._current = self._with_info(Collection.open(folder))

    def current(self) -> tuple[Collection, dict[str, Any]]:
        """The latest snapshot that could be opened, and facts about it.

        One thread looks for a newer one at a time. If that cannot be opened, the old one still
        works, because its files are mapped; its facts then have the `problem`.
        """
        with self._opening:
            collection, info = self._current
            try:
                if (latest := collection.latest()) is not collection or "problem" in info:
                    self._current = self._with_info(latest)
                    del collection
                    gc.collect()  # deleted files keep their room on the disk while they are mapped
            except DendrosearchError as error:
                if info.get("problem") != str(error):
                    log.warning("%s Still serving the earlier snapshot.", error)
                self._current = self._current[0], info | {"problem": str(error)}
            return self._current

    def _with_info(self, collection: Collection) -> tuple[Collection, dict[str, Any]]:
        return collection, {"name": self._name, **collection.info()}
