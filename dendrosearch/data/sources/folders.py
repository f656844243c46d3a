"""Finding the files below a folder or a store's prefix, or in an archive."""

import os
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from fnmatch import translate
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import as_id
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.files import File
from dendrosearch.store.addresses import Address
from dendrosearch.store.folder import OWN_FILE, is_collection_folder

ARCHIVE_SUFFIXES = (".zip", ".tar")
# "~$" starts the lock of an open Office file. Spark keeps its markers and drafts under the rest.
_HIDDEN = (".", "__MACOSX", "~$", "_SUCCESS", "_temporary", "_metadata", "_common_metadata",
           "_committed_", "_started_", "_spark_metadata", "_delta_log")  # fmt: skip


class Finder:
    """Lists the files that the user's globs allow, by name or by path below the source."""

    def __init__(self, options: ReadSettings, pass_over: Callable[[str], None]) -> None:
        self._include, self._exclude = _pattern(options["include"]), _pattern(options["exclude"])
        self.pass_over = pass_over

    def in_folder(self, root: str, name: str) -> Iterator[tuple[str, str]]:
        """Give the path and the name of every regular file that is not hidden, in order.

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

    def in_store(self, prefix: Address, name: str) -> Iterator[tuple[str, str, int]]:
        """Give the address, the name and the size of the objects below a prefix, as a folder's."""
        listing = prefix.listing()
        ends = (re.fullmatch(r"(|.*/)(arrays/.*)", below) for below in listing)
        collections = tuple({end[1] for end in ends if end and OWN_FILE.fullmatch(end[2])})
        if "" in collections:
            raise InputError(f"{prefix} is a collection, not a folder of documents.")
        for below in sorted(listing, key=lambda own: own.split("/")):
            if not self._is_wanted(name, below, False):
                continue
            if below.startswith(collections) or any(
                p.startswith(_HIDDEN) for p in below.split("/")
            ):
                self.pass_over(str(prefix / below))
            else:
                yield str(prefix / below), posixpath.join(name, below), listing[below].size

    def in_archive(self, archive: File) -> Iterator[File]:
        """Give an archive's files without unpacking it. Each must be read before the next."""
        for path, opener in _members(archive):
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
        if not (self._include or self._exclude):
            return True
        parts = below.lower().split("/")
        paths = list(accumulate(parts, posixpath.join))
        names = [*parts, *paths, *(posixpath.join(source.lower(), path) for path in paths)]
        is_included = is_folder or not self._include or any(map(self._include.match, names))
        return is_included and not (self._exclude and any(map(self._exclude.match, names)))


def _pattern(globs: Iterable[str]) -> re.Pattern[str] | None:
    plain = [glob.replace(os.sep, "/").strip("/").removeprefix("./").lower() for glob in globs]
    forms = [translate(form) for glob in plain for form in (glob, glob.replace("**/", ""))]
    return re.compile("|".join(forms)) if forms else None


def _entries(folder: str, above: str) -> list[tuple[os.DirEntry[str], str]]:
    """List a folder's entries with their paths below the source, the last name first."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name, reverse=True)
        return [(entry, above + entry.name) for entry in entries]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error


def _members(archive: File) -> Iterator[tuple[str, Any]]:
    """Give each member's path and what opens it, or None for a link or a device."""
    if archive.suffix == ".zip":
        with archive.open_seekable() as stream, archive.as_zip(stream) as zipped:
            for own in sorted(zipped.infolist(), key=lambda member: member.filename):
                if own.filename and not own.is_dir():
                    yield own.filename, partial(_opened, zipped, own)
    else:
        with archive.open() as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in (member for member in tar if not member.isdir()):
                yield member.name, partial(tar.extractfile, member) if member.isfile() else None


def _opened(zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    try:
        return zipped.open(member)
    except (RuntimeError, ValueError):
        raise zipfile.BadZipFile("it is encrypted, or packed in an unknown way") from None
