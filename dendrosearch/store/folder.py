"""Where a collection is: in a folder, in one whose packs are read from copies, or in a store."""

import os
import re
import shutil
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dendrosearch.base.errors import CollectionError, InputError
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.base.progress import stage
from dendrosearch.store.addresses import BLOCK_BYTES, Address, is_address
from dendrosearch.store.checksums import MISSING, fault, wrong_size
from dendrosearch.store.manifest import MANIFEST, Manifest, damaged, has_manifest, read_manifest

LOCK = "dendrosearch.lock"
ARRAYS, WHOOSH = "arrays", "whoosh"
# What users add. No write of the documents touches these.
STOP_LABELS, EDITS, REVIEWS = "stop-labels.txt", "edits.sqlite", "reviews.sqlite"
SPARSE, MARKS = ".sparse", ".chunks"  # a partial copy, and the list of the chunks that it has

# Cleaning deletes only what matches, so a file that a user puts in the folder is never lost.
OWN_FILE = re.compile(
    rf"""{ARRAYS}/[a-z]+-[0-9a-f]{{16}}\.(pack|json|tmp)
       | {WHOOSH}/MAIN_[0-9a-f]{{16}}\.[\w.]+
       | {WHOOSH}/_MAIN_\d+\.toc(\.[\w.]+)?""",
    re.VERBOSE,
)
_FILE_SCHEME = re.compile(r"(?i)^file:/+(?=[a-z]:)|^file:/*(?=/)")


def folder_at(path: str | os.PathLike[str]) -> "Folder":
    """Find what a path or an address means. A file:// address asks for copies of the packs."""
    if (given := without_file_scheme(path)) != os.fspath(path):
        return CopiedFolder(Path(given), _cache_for(given))
    if is_address(given):
        address = Address.checked(given)
        return StoreFolder(cache := _cache_for(address.url), cache, address)
    return Folder(Path(given).expanduser().absolute())


def without_file_scheme(path: str | os.PathLike[str]) -> str:
    return _FILE_SCHEME.sub("", os.fspath(path))


def local_folder(path: str | os.PathLike[str]) -> Path:
    """Return a local path. An address is refused, or it would become a folder named "s3a:"."""
    if is_address(path):
        raise InputError(f"{Address.checked(path)} is an address, and only a local folder will do.")
    return Path(path).expanduser()


def is_collection_folder(folder: Path) -> bool:
    """Whether a collection is here, or is being built here."""
    return os.path.lexists(folder / LOCK) or has_manifest(folder)


@dataclass(frozen=True)
class Folder:
    """A folder on a disk, whose files are read where they are."""

    path: Path  # of the manifest, and of what users add

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @property
    def name(self) -> str:
        return self.path.name

    def editable(self) -> Path:
        """Give the path at which edits and reviews are written."""
        return self.path

    def refresh(self) -> None:
        """Bring the manifest at `path` up to date, and what users add."""

    def manifest(self) -> Manifest:
        """Read the manifest, as of the last `refresh`."""
        return read_manifest(self.path)

    def fetch(self, manifest: Manifest, names: list[str]) -> Path:
        """Give the folder in which this machine reads some of the manifest's files."""
        return self.path

    def faults(self, manifest: Manifest, names: list[str], is_thorough: bool) -> dict[str, str]:
        """Say how each of some files is damaged. Unless thorough, go by size alone."""
        return _each_fault(lambda name: fault(self / name, manifest, name, is_thorough), names)


@dataclass(frozen=True)
class CopiedFolder(Folder):
    """A folder that other hosts write to. Reading copies is safe from their deleting a file."""

    cache: Path

    def __str__(self) -> str:
        return f"file://{self.path}"

    def fetch(self, manifest: Manifest, names: list[str]) -> Path:
        """Copy the files that the cache lacks, or has damaged, and verify them."""
        from filelock import FileLock, Timeout

        found = {}
        with self.in_cache():
            with suppress(Timeout), FileLock(self.cache / LOCK, blocking=False):
                self.prune(self.manifest().files)  # unless a writer has files here
            if wanted := list(Folder(self.cache).faults(manifest, names, is_thorough=True)):
                with stage("Fetching the collection"):
                    found = _each_fault(partial(self._copy, manifest), wanted)
        for name, how in found.items():
            label = f"{self}/{name}"
            raise FileNotFoundError(2, how, label) if how == MISSING else damaged(label, how)
        return self.cache

    @contextmanager
    def in_cache(self) -> Iterator[None]:
        """Lock the cache, which all of a user's processes share. Nobody else may enter it."""
        from filelock import FileLock

        try:
            self.cache.parent.parent.mkdir(parents=True, exist_ok=True)
            for path in (self.cache.parent, self.cache, self.cache / ARRAYS, self.cache / WHOOSH):
                path.mkdir(0o700, exist_ok=True)
            with FileLock(self.cache / "cache.lock"):
                yield
        except OSError as error:
            raise CollectionError(
                f"Cannot keep a copy of {self} in {self.cache}: {error.strerror or error}; "
                "DENDROSEARCH_CACHE names another folder."
            ) from error

    def prune(self, kept: Container[str]) -> None:
        """Delete the copies, whole or in part, of all but some files."""
        for path in self.cache.glob("*/*"):
            name = path.relative_to(self.cache).as_posix().removesuffix(SPARSE).removesuffix(MARKS)
            if name not in kept:
                self.forget(name)

    def forget(self, name: str) -> None:
        for suffix in (MARKS, SPARSE, ""):  # marks go before their bytes
            with suppress(PermissionError):  # Windows keeps a file that a reader has mapped
                (self.cache / f"{name}{suffix}").unlink(missing_ok=True)

    def download(self, name: str, target: Path) -> None:
        shutil.copyfile(self / name, target)

    def _copy(self, manifest: Manifest, name: str) -> str | None:
        try:
            self.download(name, draft := self.cache / f"{name}.part")
        except FileNotFoundError:
            return MISSING
        if not (how := fault(draft, manifest, name, is_thorough=True)):
            draft.replace(self.cache / name)
        return how


@dataclass(frozen=True)
class StoreFolder(CopiedFolder):
    """A prefix in an object store. Its `path` is the cache, which has a copy of the manifest."""

    address: Address

    def __str__(self) -> str:
        return self.address.url

    @property
    def name(self) -> str:
        return self.address.url.rpartition("/")[2]

    def editable(self) -> Path:
        raise CollectionError(
            f"{self} is in an object store, which cannot take edits or reviews yet; copy it to a "
            "folder for those."
        )

    def refresh(self) -> None:
        with self.in_cache():
            listing = self.address.listing(is_deep=False)
            for name in (STOP_LABELS, EDITS, REVIEWS, MANIFEST):
                path, stamp = self / name, self / f"{name}.version"
                if name not in listing:
                    path.unlink(missing_ok=True)
                elif not (path.exists() and stamp.exists()) or (
                    (stamp.read_text(), path.stat().st_size) != listing[name][::-1]
                ):
                    (draft := self / f"{name}.part").write_bytes((self.address / name).read())
                    draft.replace(path)
                    stamp.write_text(listing[name].version)

    def manifest(self) -> Manifest:
        if not (self / MANIFEST).exists():
            raise CollectionError(
                f"There is no collection at {self}: there is no such bucket, or no {MANIFEST}."
            )
        try:
            return super().manifest()
        except CollectionError as error:
            raise type(error)(str(error).replace(str(self.path), str(self))) from None

    def faults(self, manifest: Manifest, names: list[str], is_thorough: bool) -> dict[str, str]:
        if is_thorough:  # the objects themselves, whatever the cache has
            with self.in_cache():
                return _each_fault(partial(self._copy, manifest), names)
        listing = self.address.listing()
        return _each_fault(
            lambda name: (
                wrong_size(listing[name].size, manifest.files[name]) if name in listing else MISSING
            ),
            names,
        )

    def download(self, name: str, target: Path) -> None:
        with target.open("wb") as file:
            while True:
                block = (self.address / name).read(file.tell(), file.tell() + BLOCK_BYTES)
                if file.write(block) < BLOCK_BYTES:
                    return


def _each_fault(check: Callable[[str], str | None], names: list[str]) -> dict[str, str]:
    return {name: how for name, how in zip(names, in_parallel(check, names)) if how}


def _cache_for(origin: str) -> Path:
    """Name a collection's cache. Hosts may share a home, and stores a bucket's name."""
    import socket

    from platformdirs import user_cache_path

    root = os.environ.get("DENDROSEARCH_CACHE") or user_cache_path("dendrosearch", appauthor=False)
    endpoints = [os.environ.get(name) for name in ("AWS_ENDPOINT_URL", "AWS_PROFILE")]
    key = xxh3_64_hexdigest(repr((origin, socket.gethostname(), endpoints)).encode())
    return Path(root, "collections", key).expanduser().absolute()
