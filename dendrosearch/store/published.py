"""One published state of a collection, with its packs mapped."""

import mmap
from collections.abc import Container

from dendrosearch.base.errors import CollectionError
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.store.checksums import MISSING, checksum_of_map, wrong_size
from dendrosearch.store.folder import CopiedFolder, Folder
from dendrosearch.store.manifest import Manifest, damaged
from dendrosearch.store.packs import Record, map_file, read_pack


class PublishedFiles:
    """The mapped packs of one manifest, which no writer can affect. The first read checks all."""

    def __init__(self, folder: Folder, only: Container[str] | None = None) -> None:
        """Map every pack, or `only` some, so that damage to the others does not matter."""
        self.folder, self._is_checked = folder, isinstance(folder, CopiedFolder)  # as it fetches
        self.manifest, self._maps = _map_packs(folder, only)

    def read(self, name: str, kind: type[Record]) -> Record:
        self.check()
        try:
            return read_pack(self._maps[name], kind)
        except (KeyError, TypeError, ValueError):
            raise damaged(f"{self.folder}/{name}", "cannot be read") from None

    def check(self) -> None:
        """Verify the packs' checksums, once. Kernels trust the arrays, so this comes first."""
        if not self._is_checked:
            expected = self.manifest.checksums
            names = [name for name in self._maps if name in expected]
            checksums = in_parallel(checksum_of_map, [self._maps[name] for name in names])
            for name, found in zip(names, checksums):
                if found != expected[name]:
                    raise damaged(f"{self.folder}/{name}")
            self._is_checked = True


def _map_packs(
    folder: Folder, only: Container[str] | None
) -> tuple[Manifest, dict[str, mmap.mmap]]:
    manifest = folder.manifest()
    while True:
        packs = [name for name in manifest.files if name.endswith(".pack")]
        packs = [name for name in packs if only is None or name in only]
        try:
            here = folder.fetch(manifest, packs)
            for name in packs:
                if wrong := wrong_size((here / name).stat().st_size, manifest.files[name]):
                    raise damaged(here / name, wrong)
            return manifest, {name: map_file(here / name) for name in packs}
        except FileNotFoundError as error:
            folder.refresh()
            if (latest := folder.manifest()) == manifest:
                raise damaged(error.filename, MISSING) from None
            manifest = latest  # a writer published and cleaned up in between
        except OSError as error:
            path = error.filename or folder
            raise CollectionError(f"Cannot read {path}: {error.strerror}.") from error
