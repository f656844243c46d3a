"""A change in progress: the files that it writes, and the manifest that makes them count."""

import os
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from dendrosearch.base.errors import CollectionError
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.store.checksums import checksum_of
from dendrosearch.store.folder import ARRAYS, WHOOSH, Folder
from dendrosearch.store.manifest import Manifest
from dendrosearch.store.packs import MappedFile, map_file, write_pack
from dendrosearch.store.privacy import Privacy

JOURNAL = "embeddings.journal"  # work that a write which fails leaves for the next
NOTHING = Manifest(0, {}, {})


class Written(NamedTuple):
    size: int
    checksum: str

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path.stat().st_size, checksum_of(path))


class Occupant(NamedTuple):
    """What is where a new collection is to go."""

    damage: CollectionError | None = None  # of a collection's manifest
    has_collection: bool = False
    has_files: bool = False  # other than what a killed build left


@dataclass
class Transaction(ABC):
    """A change to a collection. Readers see none of its files before `publish`.

    Any worker may write files at `folder`, which in an object store is a cache on its own disk.
    """

    folder: Folder
    previous: Manifest
    privacy: Privacy
    generation: int
    written: dict[str, Written] = field(default_factory=dict)
    token: str = field(default_factory=lambda: secrets.token_hex(3))  # starts its files' names
    is_shared: bool = False

    @property
    def has_new_privacy(self) -> bool:
        """Whether a source has closed the folder. That is undone unless something is published."""
        return len(self.privacy.closed_by) > len(self.previous.closed_by)

    def unique_name(self) -> str:
        return self.token + secrets.token_hex(5)

    def add_pack(self, kind: str, record: object) -> str:
        """Write a record of arrays, and return its file's name for the manifest."""
        name = f"{ARRAYS}/{kind}-{self.unique_name()}.pack"
        write_pack(self.folder / name, record)
        self.add_files([name])
        return name

    def add_files(self, names: Iterable[str]) -> None:
        """Take in files that have been written, while their bytes are still in memory."""
        for name in names:
            self.written[name] = Written.at(self.folder / name)
            self.keep(name)

    def mapped(self, name: str) -> MappedFile:
        """Map a file that any worker has added."""
        return map_file(self.folder / name)

    def publish(self, contents: dict[str, Any], files: list[str], switch: str) -> None:
        """Make the change take effect.

        `switch` is the one of the files that Whoosh looks for. If it is new, it was written under
        its `draft_name`. A file that was there before keeps its checksum, so damage stays known.
        """
        previous, known = self.previous, dict(self.written)
        if switch not in previous.files:
            known[switch] = Written.at(self.folder / draft_name(switch))
        old = [name for name in files if name not in known]
        known |= {own: Written(previous.files[own], previous.checksums.get(own, "")) for own in old}
        if unknown := [name for name in old if not known[name].checksum]:  # as in format 1
            here = self.folder.fetch(previous, unknown)
            unknown = [name for name in unknown if (here / name).exists()]
            for name, own in zip(unknown, in_parallel(checksum_of, map(here.joinpath, unknown))):
                known[name] = known[name]._replace(checksum=own)
        manifest = Manifest(
            generation=self.generation,
            contents=contents,
            files={name: known[name].size for name in files},
            checksums={name: known[name].checksum for name in files},
            switch=switch,
            withheld=self.privacy.withheld,
            closed_by=sorted(self.privacy.closed_by),
        )
        self.commit(manifest)
        (self.folder / JOURNAL).unlink(missing_ok=True)

    @abstractmethod
    def keep(self, name: str) -> None:
        """Make sure that a file outlasts this host."""

    @abstractmethod
    def commit(self, manifest: Manifest) -> None: ...

    # For workers on other hosts

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Let workers on other hosts take part for a while."""
        self.is_shared = True
        try:
            yield
        finally:
            self.is_shared = False

    def for_worker(self, disk: Path) -> Self:
        """Give the transaction as a worker sees it, whose own disk is at a path."""
        return replace(self, written={})

    def is_reachable(self) -> bool:
        return all(os.access(self.folder / name, os.W_OK) for name in (ARRAYS, WHOOSH))

    def scratch_name(self) -> str:
        """Name a new file that is deleted when the transaction ends, if not before."""
        return f"{ARRAYS}/scratch-{self.unique_name()}.tmp"

    @abstractmethod
    def share(self, name: str) -> None:
        """Let every worker read a file."""

    def fetch(self, name: str, start: int, stop: int) -> tuple[Path, int]:
        """Give a local file that has this range of a shared one, and how often it has grown."""
        return self.folder / name, 0

    @abstractmethod
    def discard(self, names: list[str]) -> None: ...

    def evict(self, job: int, needed: Iterable[str]) -> None:  # noqa: B027
        """Free a worker's own disk of the copies that neither this job nor a later one needs."""


def draft_name(name: str) -> str:
    return f"{name}.draft"


def last_table(names: Iterable[str]) -> int:
    """Find the highest generation among Whoosh's tables of contents."""
    tables = filter(None, (re.search(r"_MAIN_(\d+)\.toc$", name) for name in names))
    return max((int(each[1]) for each in tables), default=0)
