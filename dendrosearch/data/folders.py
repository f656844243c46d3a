"""Finding the files below a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from dendrosearch.base.errors import InputError
from dendrosearch.store.transaction import is_collection_folder


def files_below(root: Path, pass_over: Callable[[Path], None]) -> Iterator[Path]:
    """Every regular file, in a fixed order.

    Hidden entries and collections are passed over. So are links that lead out of `root`, which
    could publish a file that the user never meant to, and links to folders, which could loop.
    """
    real_root = root.resolve()
    folders = [root]
    while folders:
        folder = folders.pop()
        for entry in _entries(folder):
            path = folder / entry.name
            if entry.name.startswith("."):
                pass_over(path)
            elif entry.is_dir(follow_symlinks=False) and not is_collection_folder(path):
                folders.append(path)
            elif entry.is_file(follow_symlinks=False) or (
                path.is_file() and path.resolve().is_relative_to(real_root)
            ):
                yield path
            else:
                pass_over(path)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
