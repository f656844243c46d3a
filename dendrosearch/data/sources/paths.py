"""Where sources are, and the name that each gives to the ids of its documents."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dendrosearch.base.errors import InputError
from dendrosearch.data.formats.spark_frames import is_spark_frame, streamed_rows
from dendrosearch.data.sources.files import format_suffix
from dendrosearch.data.sources.folders import ARCHIVE_SUFFIXES
from dendrosearch.store.addresses import Address, is_address
from dendrosearch.store.folder import is_collection_folder, without_file_scheme

STANDARD_INPUT, DATASET = "-", "irds:"

NamedPaths = dict[str, str]  # each absolute path's name; so does an address or a data set


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def items_of(sources: Any) -> Iterable[object]:
    """List the paths and records in whatever was given as sources, a DataFrame included."""
    if is_path(sources) or isinstance(sources, Mapping) or hasattr(sources, "page_content"):
        return [sources]
    if is_spark_frame(sources):
        return streamed_rows(sources)
    if hasattr(sources, "itertuples"):
        is_named = sources.index.name and sources.index.name not in sources.columns
        frame = sources.reset_index() if is_named else sources
        cells = frame.astype(object).where(frame.notna(), None)
        return (dict(zip(cells.columns, row)) for row in cells.itertuples(index=False, name=None))
    if not isinstance(sources, Iterable):
        raise InputError(f"Expected a path, a DataFrame or records, not {sources!r:.40}.")
    return sources


def named_paths(paths: Iterable[Any]) -> NamedPaths:
    """Name each source by its path below the folder, or archive, that holds them all."""
    given = list(map(without_file_scheme, paths))
    datasets = {path: path for path in given if path.startswith(DATASET)}
    found = [_checked(path) for path in given if path not in datasets]
    roots = {own.root for own in found}
    if len(roots) > 1:  # drives or stores, which no folder holds
        return {own.path: joined(own.root.strip(":\\/"), *own.parts) for own in found} | datasets
    folders = [list(own.parts if own.is_folder else own.parts[:-1]) for own in found]
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 (of lists)
    return {own.path: "/".join(own.parts[shared:]) for own in found} | datasets


def below(path: str, name: str) -> str:
    """Give the path or address of what has a name below a source."""
    return str(Address(path) / name if is_address(path) else Path(path, name)) if name else path


def joined(*names: str) -> str:
    return posixpath.join("", *filter(None, names))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + ("/" if is_address(folder) else os.sep))


def is_missing(path: str) -> bool:
    if is_address(path):
        return not Address(path).exists()
    return not (path.startswith(DATASET) or os.path.exists(path))  # noqa: PTH110 (never raises)


def is_stream(path: str) -> bool:
    """Whether a path is a pipe or a descriptor, which no other process can read."""
    return path.startswith(("/dev/fd/", "/dev/stdin", "/proc/")) or Path(path).is_fifo()


class _Source(NamedTuple):
    path: str
    root: str  # its drive, or its store and bucket
    parts: tuple[str, ...]  # below that
    is_folder: bool  # or an archive


def _checked(given: str) -> _Source:
    if is_address(given):
        path = Address.checked(given).url
        _, _, root, *parts = path.split("/")
    else:
        own = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 (keep links)
        path, root, parts = str(own), own.drive, list(own.parts[1:])
    if is_missing(path):
        raise InputError(f"Cannot read {given:.200}: there is no such file or folder.")
    if is_collection_folder(Path(path)):
        raise InputError(f"{given} is a collection, not a folder of documents.")
    is_folder = Address(path).size() is None if is_address(path) else Path(path).is_dir()
    return _Source(path, root, tuple(parts), is_folder or format_suffix(path) in ARCHIVE_SUFFIXES)
