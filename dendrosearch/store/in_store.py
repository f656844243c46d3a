"""Changing a collection in an object store, which has neither locks nor renames.

Writers upload files under names of their own. The first to replace the manifest wins, since that
write holds only if the manifest is still the one that the writer started from.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, Self

from filelock import FileLock

from dendrosearch.base.errors import BusyError, CollectionError, StoreError
from dendrosearch.base.progress import log
from dendrosearch.store.addresses import BLOCK_BYTES, Listed
from dendrosearch.store.folder import LOCK, MARKS, OWN_FILE, SPARSE, StoreFolder
from dendrosearch.store.manifest import MANIFEST, DamagedError, Manifest, damaged, has_manifest
from dendrosearch.store.packs import MappedFile
from dendrosearch.store.privacy import Privacy
from dendrosearch.store.transaction import NOTHING, Occupant, Transaction, draft_name, last_table

CHUNK_BYTES = 1 << 20  # the least that a worker fetches of a file
_SECONDS_FOR_READERS = 2  # who hold the writer's lock while they prune the cache


@dataclass
class StoreTransaction(Transaction):
    folder: StoreFolder
    version: str | None = None  # of the manifest that it started from
    table: str | None = None  # Whoosh's table of contents, once uploaded
    has_sent: bool = False  # a manifest that was not refused, so it has taken effect or yet may
    is_published: bool = False

    def keep(self, name: str) -> None:
        (self.folder.address / name).upload(self.folder / name)

    share = keep

    def mapped(self, name: str) -> MappedFile:
        if not (self.folder / name).exists():
            size, checksum = self.written[name]
            self.folder.fetch(Manifest(0, {}, {name: size}, {name: checksum}), [name])
        return super().mapped(name)

    def commit(self, manifest: Manifest) -> None:
        address, switch = self.folder.address, str(manifest.switch)
        if _version_in(listing := address.listing()) != self.version:
            raise _overtaken(self.folder)
        if switch not in self.previous.files:  # Whoosh fixes its name, so writers may clash here
            if not (address / switch).write_if(
                (self.folder / draft_name(switch)).read_bytes(), None
            ):
                raise _overtaken(self.folder)
            self.table = switch
        self.has_sent = True
        if not (address / MANIFEST).write_if(manifest.to_json().encode(), self.version):
            self.has_sent = False
            # If an answer was lost, the first try may have worked, and the other writer followed.
            raise BusyError(
                f"Another process changed {self.folder} at the same moment, so this change may "
                "not have been made; it is safe to try it again."
            )
        self.is_published = True
        # What was listed belongs to this manifest, or to a writer that now cannot win.
        earlier = filter(OWN_FILE.fullmatch, listing)
        with _tidying():
            address.delete(name for name in earlier if name not in manifest.files)

    def clean(self) -> None:
        """Delete what this transaction has uploaded, unless the manifest lists it."""
        self.folder.refresh()
        latest = _readable_manifest(self.folder) or self.previous
        own = [
            name
            for name in filter(OWN_FILE.fullmatch, self.folder.address.listing())
            if name == self.table or f"-{self.token}" in name or f"_{self.token}" in name
        ]
        unwanted = (name for name in own if name.endswith(".tmp") or not self.has_sent)
        self.folder.address.delete(name for name in unwanted if name not in latest.files)

    def for_worker(self, disk: Path) -> Self:
        cache = disk / "dendrosearch" / self.token
        with (folder := replace(self.folder, path=cache, cache=cache)).in_cache():
            return replace(self, folder=folder, written={})

    def fetch(self, name: str, start: int, stop: int) -> tuple[Path, int]:
        """Fill in a sparse copy. A byte for each chunk tells all processes which ones it has."""
        if (self.folder / name).exists():
            return super().fetch(name, start, stop)
        path, chunks = self.folder / f"{name}{SPARSE}", self.folder / f"{name}{MARKS}"
        with _opened(path) as copy, _opened(chunks) as marks:
            has = marks.read().ljust(last := -(-stop // CHUNK_BYTES), b"\0")
            wanted = range(start // CHUNK_BYTES, last)
            # Each request takes a run of missing chunks, within one block.
            for (is_here, _), run in groupby(
                wanted, lambda at: (has[at], at * CHUNK_BYTES // BLOCK_BYTES)
            ):
                if not is_here:
                    first, count = (numbers := list(run))[0], len(numbers)
                    span = first * CHUNK_BYTES, (first + count) * CHUNK_BYTES
                    copy.seek(span[0])
                    copy.write((self.folder.address / name).read(*span))
                    copy.flush()
                    marks.seek(first)
                    marks.write(b"\1" * count)
                    marks.flush()
            marks.seek(0)
            return path, marks.read().count(1)

    def discard(self, names: list[str]) -> None:
        self.folder.address.delete(names)
        for name in names:
            self.folder.forget(name)

    def evict(self, job: int, needed: Iterable[str]) -> None:
        marker = self.folder / f"job-{job}"
        with self.folder.in_cache():
            if not marker.exists():  # or else other tasks of the job have files here
                self.folder.prune(set(needed))
                marker.touch()


@contextmanager
def transaction_in(folder: StoreFolder) -> Iterator[Transaction]:
    """Start a change. The lock only keeps this host's other writers out of the cache."""
    listing = folder.address.listing()  # before the manifest is read, which may be newer
    version = _version_in(listing)
    if version and not folder.address.can_replace_safely:
        raise CollectionError(
            f"The store of {folder} cannot take a change yet, since nothing would stop two "
            "writers; build the collection anew at another address."
        )
    with FileLock(folder / LOCK, _SECONDS_FOR_READERS):
        folder.refresh()
        previous = _readable_manifest(folder) or NOTHING
        # A table that a killed writer left keeps its number, so that no name is written twice.
        generation = max(previous.generation, last_table(listing)) + 1
        privacy = Privacy(folder.path, previous)
        transaction = StoreTransaction(folder, previous, privacy, generation, version=version)
        try:
            yield transaction
        except BusyError:
            raise
        except Exception as error:
            if transaction.is_published and isinstance(error, CollectionError):
                raise StoreError(f"{folder} was written, but cannot be opened. {error}") from error
            # The winner deletes the files of other writers, who may then fail in any way.
            now = version
            with suppress(StoreError):
                now = _version_in(folder.address.listing(is_deep=False))
            if now != version and not transaction.has_sent:
                raise _overtaken(folder) from error
            raise
        finally:
            with _tidying():
                transaction.clean()
            with folder.in_cache():
                folder.prune((_readable_manifest(folder) or NOTHING).files)


def occupant_of(folder: StoreFolder) -> Occupant:
    folder.refresh()
    names, damage = folder.address.listing(), None
    try:
        folder.manifest()
    except DamagedError as error:
        damage = error if has_manifest(folder.path) or last_table(names) else None
    except CollectionError:  # there is none, or it is in a newer format
        if last_table(names) and MANIFEST not in names:
            damage = damaged(folder.address.url, f"has lost its {MANIFEST}")
    return Occupant(damage, has_manifest(folder.path), not all(map(OWN_FILE.fullmatch, names)))


def _version_in(listing: dict[str, Listed]) -> str | None:
    return listing[MANIFEST].version if MANIFEST in listing else None


def _readable_manifest(folder: StoreFolder) -> Manifest | None:
    with suppress(DamagedError):
        return folder.manifest() if has_manifest(folder.path) else None
    return None


def _overtaken(folder: StoreFolder) -> BusyError:
    return BusyError(f"Another process changed {folder} first, so this change was not made.")


@contextmanager
def _tidying() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        log.warning("%s The next change will delete the objects that are left over.", error)


def _opened(path: Path) -> BinaryIO:
    """Open a file to write anywhere in it, and make it if no other process has."""
    return open(path, "r+b", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o600))
