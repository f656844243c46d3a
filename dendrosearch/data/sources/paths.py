"""Where sources are, and the name that each gives to the ids of its documents."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.data.sources.files import format_suffix
from dendrosearch.data.sources.folders import ARCHIVE_SUFFIXES
from dendrosearch.store.transaction import is_collection_folder

STANDARD_INPUT, DATASET = "-", "irds:"

NamedPaths = dict[str, str]  # each absolute path's name; an ir_datasets id counts as a path


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_spark_frame(sources: object) -> bool:
    return hasattr(type(sources), "mapInArrow")


def items_of(sources: Any) -> Iterable[object]:
    """List the paths and records in whatever was given as sources, a DataFrame included."""
    if is_path(sources) or isinstance(sources, Mapping) or hasattr(sources, "page_content"):
        return [sources]
    if is_spark_frame(sources):
        raise InputError("Only `build` reads a Spark DataFrame; pass its toPandas() here.")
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
    given = list(map(os.fspath, paths))
    datasets = {path: path for path in given if path.startswith(DATASET)}
    absolute = [_checked(path) for path in given if path not in datasets]
    is_folder = [path.is_dir() or format_suffix(path) in ARCHIVE_SUFFIXES for path in absolute]
    folders = [path if is_it else path.parent for path, is_it in zip(absolute, is_folder)]
    if len({path.drive for path in absolute}) > 1:  # which no folder holds
        return {str(p): "/".join([p.drive.strip(":\\"), *p.parts[1:]]) for p in absolute} | datasets
    root = os.path.commonpath(folders) if folders else ""
    return {str(path): "/".join(path.relative_to(root).parts) for path in absolute} | datasets


def joined(*names: str) -> str:
    return posixpath.join("", *filter(None, names))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def is_missing(path: str) -> bool:
    return not (path.startswith(DATASET) or os.path.exists(path))  # noqa: PTH110 (never raises)


def is_stream(path: str) -> bool:
    """Whether a path is a pipe or a descriptor, which no other process can read."""
    return path.startswith(("/dev/fd/", "/dev/stdin", "/proc/")) or Path(path).is_fifo()


def _checked(given: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 (keep links)
    if is_missing(str(path)):
        raise InputError(f"Cannot read {given:.200}: there is no such file or folder.")
    if is_collection_folder(path):
        raise InputError(f"{given} is a collection, not a folder of documents.")
    return path
