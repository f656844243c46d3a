"""The manifest: the one file that says which other files make up a collection."""

import json
import mmap
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import CollectionError
from dendrosearch.store.packs import map_file

MANIFEST = "manifest.json"
PRODUCT = "dendrosearch"
FORMAT = 2


@dataclass(frozen=True)
class Manifest:
    generation: int  # rises with every publish
    contents: dict[str, Any]  # the settings, and what each file is; opaque to the store
    files: dict[str, int]  # each file's size, by its path below the folder
    format: int = FORMAT

    def to_json(self) -> str:
        return json.dumps({"product": PRODUCT, **asdict(self)}, indent=1)


def read_manifest(folder: Path) -> Manifest:
    stored = _parse(folder)
    if stored is None and not folder.exists():
        raise CollectionError(f"There is no collection at {folder}: the folder does not exist.")
    if stored is None and (folder / "arrays").is_dir():
        raise CollectionError(
            f"The collection is damaged: {folder / MANIFEST} is missing or cut short."
        )
    if stored is None:
        raise CollectionError(f"{folder} is not a collection: it has no valid {MANIFEST}.")
    if stored.get("format") not in range(1, FORMAT + 1):
        raise CollectionError(
            f"{folder} is in format {stored.get('format')}, and this version of dendrosearch "
            f"reads formats up to {FORMAT}; upgrade dendrosearch to open it."
        )
    for key, kind in (("generation", int), ("contents", dict), ("files", dict)):
        if not isinstance(stored.get(key), kind):
            raise CollectionError(f"{folder / MANIFEST} is damaged: it lacks {key!r}.")
    if not all(re.fullmatch(r"[a-z]+/\w[\w.-]*", name) for name in stored["files"]):
        raise CollectionError(
            f"{folder / MANIFEST} is damaged: it names a file outside the folder."
        )
    return Manifest(stored["generation"], stored["contents"], stored["files"], stored["format"])


def has_manifest(folder: Path) -> bool:
    return _parse(folder) is not None


def map_published(folder: Path) -> tuple[Manifest, dict[str, mmap.mmap]]:
    """Check the manifest's files and map its packs: a snapshot that no writer can affect."""
    manifest = read_manifest(folder)
    while True:
        try:
            for name, size in manifest.files.items():
                _check_size(folder / name, size)
            packs = [name for name in manifest.files if name.endswith(".pack")]
            return manifest, {name: map_file(folder / name) for name in packs}
        except FileNotFoundError as error:
            latest = read_manifest(folder)
            if latest == manifest:
                raise CollectionError(
                    f"The collection is damaged: {error.filename} is missing."
                ) from None
            manifest = latest  # a writer published and cleaned up in between
        except OSError as error:
            raise CollectionError(
                f"Cannot read {error.filename or folder}: {error.strerror}."
            ) from error


def _check_size(path: Path, size: int) -> None:
    if (found := path.stat().st_size) != size:
        raise CollectionError(
            f"The collection is damaged: {path} has {found:,} bytes and should have {size:,}."
        )


def _parse(folder: Path) -> dict[str, Any] | None:
    """The manifest as JSON, or None if it is missing or is some other program's."""
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None
    except OSError as error:
        raise CollectionError(f"Cannot read {folder!s:.200}: {error.strerror}.") from error
    return stored if isinstance(stored, dict) and stored.get("product") == PRODUCT else None
