"""The manifest: the one file that says which other files make up a collection."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from dendrosearch.base.errors import CollectionError

MANIFEST = "manifest.json"
PENDING = "manifest.pending"  # the next one, which takes effect once its `switch` is there
PRODUCT = "dendrosearch"
FORMAT = 2

_OWN_PATH = re.compile(r"[a-z]+/\w[\w.-]*")


class DamagedError(CollectionError):
    """A file is not as it was written."""


@dataclass(frozen=True)
class Manifest:
    generation: int  # rises with every publish
    contents: dict[str, Any]  # the settings, and what each file is; opaque to the store
    files: dict[str, int]  # each file's size, by its path below the folder
    checksums: dict[str, str] = field(default_factory=dict)  # of each file; format 1 has none
    switch: str | None = None  # the file by which other programs see this state
    withheld: int = 0  # the permissions that some source does not give to others
    closed_by: list[str] = field(default_factory=list)  # a digest of each such source
    format: int = FORMAT

    def to_json(self) -> str:
        stored = json.loads(json.dumps({"product": PRODUCT, **asdict(self)}))
        return json.dumps(stored | {"checksum": _checksum(stored)}, indent=1)


def read_manifest(folder: Path) -> Manifest:
    name, stored = _latest(folder)
    if stored is None and not folder.exists():
        raise CollectionError(f"There is no collection at {folder}: the folder does not exist.")
    if stored is None and (folder / "arrays").is_dir():
        raise damaged(folder / MANIFEST, "is missing or cut short")
    if stored is None:
        raise CollectionError(f"{folder} is not a collection: it has no valid {MANIFEST}.")
    path, number, checksum = folder / name, stored.get("format"), stored.pop("checksum", None)
    if isinstance(number, int) and number > FORMAT:
        raise CollectionError(
            f"{path} is in format {number}, and this version of dendrosearch reads formats up to "
            f"{FORMAT}; upgrade dendrosearch to open it."
        )
    for key, kind in (("generation", int), ("contents", dict), ("files", dict)):
        if not isinstance(stored.get(key), kind):
            raise damaged(path, f"lacks {key!r}")
    if not all(map(_OWN_PATH.fullmatch, stored["files"])):
        raise damaged(path, "names a file outside the folder")
    if (number != 1 or checksum) and checksum != _checksum(stored):
        raise damaged(path)
    return Manifest(**{key: stored[key] for key in Manifest.__dataclass_fields__ if key in stored})


def has_manifest(folder: Path) -> bool:
    return _latest(folder)[1] is not None


def has_foreign_manifest(folder: Path) -> bool:
    """Whether the manifest is another program's. No damage turns ours into other valid JSON."""
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return False
    return not (isinstance(stored, dict) and {"generation", "contents", "files"} <= stored.keys())


def is_pending(folder: Path) -> bool:
    """Whether a writer stopped after its change took effect, but before renaming its manifest."""
    return _latest(folder)[0] == PENDING


def damaged(path: Path | str, how: str = "does not match its checksum") -> DamagedError:
    return DamagedError(f"The collection is damaged: {path} {how}.")


def _checksum(stored: dict[str, Any]) -> str:
    """Hash a manifest's values and not its bytes, so that a tool may change the line ends."""
    return xxh3_64_hexdigest(json.dumps(stored).encode())


def _latest(folder: Path) -> tuple[str, dict[str, Any] | None]:
    """Find the manifest in force. A pending one counts as soon as Whoosh sees its change."""
    pending = _parse(folder / PENDING)
    switch = str(pending.get("switch")) if pending else ""
    if _OWN_PATH.fullmatch(switch) and (folder / switch).exists():
        return PENDING, pending
    return MANIFEST, _parse(folder / MANIFEST)


def _parse(path: Path) -> dict[str, Any] | None:
    """Parse a manifest, or return None if the file is missing or is another program's."""
    try:
        stored = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None
    except OSError as error:
        raise CollectionError(f"Cannot read {path.parent!s:.200}: {error.strerror}.") from error
    return stored if isinstance(stored, dict) and stored.get("product") == PRODUCT else None
