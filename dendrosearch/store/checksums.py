"""Checking files against the sizes and checksums in a manifest."""

import mmap
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dendrosearch.store.manifest import Manifest
from dendrosearch.store.packs import map_file

MISSING = "is missing"


def fault(path: Path, manifest: Manifest, name: str, is_thorough: bool) -> str | None:
    """Say how a file differs from the manifest's `name`. Unless thorough, go by size alone."""
    try:
        if wrong := wrong_size(path.stat().st_size, manifest.files[name]):
            return wrong
        expected = manifest.checksums.get(name) if is_thorough else None
        is_sound = not expected or expected == checksum_of(path)
        return None if is_sound else "does not match its checksum"
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError | NotADirectoryError)
        return MISSING if is_missing else f"cannot be read ({error.strerror})"


def wrong_size(found: int, size: int) -> str | None:
    return None if found == size else f"has {found:,} bytes and should have {size:,}"


def checksum_of(path: Path) -> str:
    return checksum_of_map(map_file(path)) if path.stat().st_size else xxh3_64_hexdigest(b"")


def checksum_of_map(mapped: mmap.mmap) -> str:
    checksum = xxh3_64_hexdigest(mapped)
    if hasattr(mmap, "MADV_DONTNEED"):  # a search needs few of the pages
        mapped.madvise(mmap.MADV_DONTNEED)
    return checksum
