"""Finding the files below a folder or in an archive."""

import os
import posixpath
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import as_id
from dendrosearch.data.sources.files import File
from dendrosearch.store.transaction import is_collection_folder

ARCHIVE_SUFFIXES = (".zip", ".tar")
# "~$" starts the lock of an open Office file. Spark keeps its markers and drafts under the rest.
_HIDDEN = (".", "__MACOSX", "~$", "_SUCCESS", "_temporary", "_metadata", "_common_metadata",
           "_committed_", "_started_", "_spark_metadata", "_delta_log")  # fmt: skip


@dataclass(frozen=True)
class Finder:
    """Hidden entries are passed over. A glob may match a name, or a path below the source."""

    include: Sequence[str]
    exclude: Sequence[str]
    pass_over: Callable[[str], None]

    def in_folder(self, root: str, name: str) -> Iterator[tuple[str, str]]:
        """Every regular file and its name, in the order of their paths.

        Collections are passed over. So are links that lead out of `root`, which could publish a
        file that the user never meant to, and links to folders, which could loop.
        """
        real_root, waiting = Path(root).resolve(), _entries(root, "")
        while waiting:
            entry, below = waiting.pop()
            path, is_folder = entry.path, entry.is_dir(follow_symlinks=False)
            if not self._is_wanted(name, below, is_folder):
                continue
            if entry.name.startswith(_HIDDEN):
                self.pass_over(path)
            elif is_folder and not is_collection_folder(Path(path)):
                waiting += _entries(path, f"{below}/")
            elif entry.is_file(follow_symlinks=False) or (
                os.path.isfile(path) and Path(path).resolve().is_relative_to(real_root)
            ):
                yield path, posixpath.join(name, below)
            else:
                self.pass_over(path)

    def in_archive(self, archive: File) -> Iterator[File]:
        """Nothing is unpacked to the disk. Each file must be read before the next is asked for."""
        members = _zip_members if archive.suffix == ".zip" else _tar_members
        for path, opener in members(archive):
            parts = [part for part in path.split("/") if part not in ("", ".", "..")]
            below, label = "/".join(parts), f"{archive.label}/{path}"
            if not self._is_wanted(archive.name, below, False):
                continue
            if opener and not any(part.startswith(_HIDDEN) for part in parts):
                name = as_id(posixpath.join(archive.name, below))
                yield File(name, label, opener, archive.budget)
            else:
                self.pass_over(label)

    def _is_wanted(self, source: str, below: str, is_folder: bool) -> bool:
        if not (self.include or self.exclude):
            return True
        parts = below.split("/")
        paths = ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
        names = [*parts, *paths, *(posixpath.join(source, path) for path in paths)]

        def matches(globs: Sequence[str]) -> bool:
            plain = (glob.strip("/").removeprefix("./").lower() for glob in globs)
            forms = [form for glob in plain for form in (glob, glob.replace("**/", ""))]
            return any(fnmatch(name.lower(), form) for name in names for form in forms)

        is_included = is_folder or not self.include or matches(self.include)
        return is_included and not matches(self.exclude)


def _entries(folder: str, above: str) -> list[tuple[os.DirEntry[str], str]]:
    """With their paths below the source, the last name first."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name, reverse=True)
        return [(entry, above + entry.name) for entry in entries]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error


def _zip_members(archive: File) -> Iterator[tuple[str, Any]]:
    def opened(zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
        try:
            return zipped.open(member)
        except (RuntimeError, NotImplementedError, ValueError):
            raise zipfile.BadZipFile("it is encrypted, or packed in an unknown way") from None

    with archive.open_seekable() as stream:
        zipped = archive.as_zip(stream)
        for member in sorted(zipped.infolist(), key=lambda member: member.filename):
            if member.filename and not member.is_dir():
                yield member.filename, partial(opened, zipped, member)


def _tar_members(archive: File) -> Iterator[tuple[str, Any]]:
    """A link or a device has no opener."""
    with archive.open() as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            if not member.isdir():
                yield member.name, partial(tar.extractfile, member) if member.isfile() else None
