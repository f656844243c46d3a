"""One published state of a folder, with its packs mapped, and the checks of its files."""

import mmap
from collections.abc import Container, Iterator
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dendrosearch.base.errors import CollectionError
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.store.manifest import Manifest, damaged, read_manifest
from dendrosearch.store.packs import Record, map_file, read_pack


class PublishedFiles:
    """The mapped packs of one manifest, which no writer can affect. The first read checks all."""

    def __init__(self, folder: Path, only: Container[str] | None = None) -> None:
        """Map every pack, or `only` some, so that damage to the others does not matter."""
        self.folder, self._is_checked = folder, False
        self.manifest, self._maps = _map_packs(folder, only)

    def read(self, name: str, kind: type[Record]) -> Record:
        self.check()
        try:
            return read_pack(self._maps[name], kind)
        except (KeyError, TypeError, ValueError):
            raise damaged(self.folder / name, "cannot be read") from None

    def check(self) -> None:
        """Verify the packs' checksums, once. Kernels trust the arrays, so this comes first."""
        if not self._is_checked:
            expected = self.manifest.checksums
            names = [name for name in self._maps if name in expected]
            checksums = in_parallel(_checksum, [self._maps[name] for name in names])
            for name, found in zip(names, checksums):
                if found != expected[name]:
                    raise damaged(self.folder / name)
            self._is_checked = True


def faults(
    folder: Path, manifest: Manifest, names: list[str], is_thorough: bool
) -> Iterator[tuple[str, str]]:
    """Yield each file that is missing or damaged, and how. Unless thorough, go by size alone."""

    def fault(name: str) -> str | None:
        try:
            if wrong := _wrong_size(folder / name, manifest.files[name]):
                return wrong
            expected = manifest.checksums.get(name) if is_thorough else None
            is_sound = expected is None or expected == checksum_of(folder / name)
            return None if is_sound else "does not match its checksum"
        except OSError as error:
            is_missing = isinstance(error, FileNotFoundError | NotADirectoryError)
            return "is missing" if is_missing else f"cannot be read ({error.strerror})"

    return ((name, how) for name, how in zip(names, in_parallel(fault, names)) if how)


def checksum_of(path: Path) -> str:
    return _checksum(map_file(path)) if path.stat().st_size else xxh3_64_hexdigest(b"")


def _checksum(mapped: mmap.mmap) -> str:
    checksum = xxh3_64_hexdigest(mapped)
    if hasattr(mmap, "MADV_DONTNEED"):  # a search needs few of the pages
        mapped.madvise(mmap.MADV_DONTNEED)
    return checksum


def _map_packs(folder: Path, only: Container[str] | None) -> tuple[Manifest, dict[str, mmap.mmap]]:
    manifest = read_manifest(folder)
    while True:
        packs = [name for name in manifest.files if name.endswith(".pack")]
        packs = [name for name in packs if only is None or name in only]
        try:
            for name in packs:
                if wrong := _wrong_size(folder / name, manifest.files[name]):
                    raise damaged(folder / name, wrong)
            return manifest, {name: map_file(folder / name) for name in packs}
        except FileNotFoundError as error:
            latest = read_manifest(folder)
            if latest == manifest:
                raise damaged(error.filename, "is missing") from None
            manifest = latest  # a writer published and cleaned up in between
        except OSError as error:
            path = error.filename or folder
            raise CollectionError(f"Cannot read {path}: {error.strerror}.") from error


def _wrong_size(path: Path, size: int) -> str | None:
    found = path.stat().st_size
    return None if found == size else f"has {found:,} bytes and should have {size:,}"
