"""Keeping a collection as private as its sources, since it holds their text."""

import os
import stat
from collections.abc import Container, Iterable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dendrosearch.base.progress import log
from dendrosearch.store.addresses import is_address
from dendrosearch.store.manifest import Manifest

GROUP, OTHERS = stat.S_IRWXG, stat.S_IRWXO


class Privacy:
    """A guard that closes a folder on meeting a private source, before its text is written.

    Each source takes a permission away only once, so an owner who gives it back is not overruled.
    """

    def __init__(self, folder: Path, previous: Manifest) -> None:
        self.folder, self.withheld = folder, previous.withheld
        self.closed_by = set(previous.closed_by)
        self._seen: dict[str, int] = {}  # what each folder above a source withholds
        self._around = set(map(str, folder.resolve().parents))  # these guard the collection too
        self._group = folder.stat().st_gid

    def follow(self, file: str, sources: Container[str] = ()) -> None:
        """Close the folder if a file is private. The outermost of `sources` above it is blamed."""
        if is_address(file):  # it took keys to read; a group that the owner set up may stay
            is_for_group = self.folder.stat().st_mode & stat.S_ISGID
            self._withhold(
                OTHERS if is_for_group else GROUP | OTHERS, "/".join(file.split("/")[:3]), file
            )
            return
        with suppress(OSError):  # reading it will find the fault
            status, paths = os.lstat(file), [file]
            if stat.S_ISLNK(status.st_mode):
                status, paths = Path(file).stat(), [file, os.path.realpath(file)]
            if not stat.S_ISREG(status.st_mode):
                return
            bits = self._denied(status, stat.S_IROTH)
            for path in paths:
                bits |= self._of_folder(path.rpartition(os.sep)[0])
            if bits:
                # Strings, since a path for each of a folder's files would slow a sync.
                ancestors = accumulate(file.split(os.sep), f"{{}}{os.sep}{{}}".format)  # noqa: PTH206
                self._withhold(bits, next(filter(sources.__contains__, ancestors), paths[-1]), file)

    def protect(self, names: list[str]) -> None:
        """Close the files themselves, so that they stay private if they are copied out."""
        for name in names if (bits := self.closed_now()) else ():
            with suppress(PermissionError, FileNotFoundError):  # it is another user's, or lost
                self._close(self.folder / name, bits)

    def closed_now(self) -> int:
        """Give the permissions that were withheld, and that the owner has not given back."""
        return self.withheld & ~self.folder.stat().st_mode

    def _withhold(self, bits: int, source: str, file: str) -> None:
        if (digest := xxh3_64_hexdigest(os.fsencode(source), bits)) not in self.closed_by:
            self.closed_by.add(digest)
            self.withheld |= bits
            if self.folder.stat().st_mode & bits:
                self._close(self.folder, bits)
                log.info("Others cannot read %s, so they cannot read the collection.", file)

    def _of_folder(self, path: str) -> int:
        if path not in self._seen:
            real = Path(path or os.sep).resolve()
            folders = (each for each in (real, *real.parents) if str(each) not in self._around)
            denied = [self._denied(each.stat(), stat.S_IXOTH) for each in folders]
            self._seen[path] = max(denied, default=0)
        return self._seen[path]

    def _denied(self, status: os.stat_result, needed: int) -> int:
        if status.st_mode & needed:
            return 0
        is_shared = status.st_mode & needed << 3 and status.st_gid == self._group
        return OTHERS if is_shared else GROUP | OTHERS

    @staticmethod
    def _close(path: Path, bits: int) -> None:
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~bits)


def hand_over(folder: Path, names: Iterable[str]) -> None:
    """Give what root has made to the folder's owner, who could not otherwise read or change it."""
    if os.name == "posix" and os.geteuid() == 0:
        owner = folder.stat()
        for name in names:
            with suppress(OSError):  # it was not made, or this file system has no owners
                # The owner may have put a link here, to a file that must not become theirs.
                if (path := folder / name).lstat().st_nlink == 1 or path.is_dir():
                    os.lchown(path, owner.st_uid, owner.st_gid)
