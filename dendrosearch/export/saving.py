"""Saving what has been exported."""

import os
from collections.abc import Iterable
from pathlib import Path

from dendrosearch.base.errors import InputError
from dendrosearch.store.addresses import Address, is_address


def save_chunks(path: str | os.PathLike[str], chunks: Iterable[bytes]) -> None:
    check_folder_of(path)
    whole = list(chunks)  # so that no file is half made
    try:
        with Path(path).expanduser().open("wb") as file:
            file.writelines(whole)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def save_text(path: Path, text: str | bytes) -> None:
    save_chunks(path, [text.encode(errors="replace") if isinstance(text, str) else text])


def check_folder_of(path: str | os.PathLike[str]) -> None:
    if is_address(path):
        raise InputError(f"Cannot write {Address.checked(path)}: save it as a local file.")
    if not (folder := Path(path).expanduser().parent).is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {folder}.")


def check_not_source(path: Path, sources: Iterable[str]) -> None:
    if path.expanduser().resolve() in (Path(source).resolve() for source in sources):
        raise InputError(f"{path} is a source of the collection; choose another name.")
