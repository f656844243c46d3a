"""Objects in S3 and other stores, which fsspec reaches with its usual credentials."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from dendrosearch.base.errors import InputError, StoreError, extra_needed

_SCHEME = re.compile(r"[A-Za-z][\w+.-]+(?=:/)")  # one letter would be a drive of Windows
_S3 = ("s3", "s3a")
# An upload holds a few parts in memory. S3 wants at least 5 MB, and s3fs keeps them under 10,000.
_S3_UPLOADS = {"chunksize": 16 << 20, "max_concurrency": 2}
BLOCK_BYTES = 8 << 20


def is_address(path: str | os.PathLike[str]) -> bool:
    return _SCHEME.match(os.fspath(path)) is not None


class Listed(NamedTuple):
    size: int
    version: str  # which changes whenever the object does


@dataclass(frozen=True)
class Address:
    """An object, or the prefix of some. One that is missing raises FileNotFoundError."""

    url: str

    @classmethod
    def checked(cls, given: str | os.PathLike[str]) -> "Address":
        """Check an address that a user gave. `Path` will have halved its two slashes."""
        scheme, _, rest = os.fspath(given).partition(":/")
        rest = rest.removeprefix("/").rstrip("/")
        if "?" in rest or "::" in rest or re.match(r"[^/:]*:[^@/]*@|\w+:[^\d/].*@", rest):
            raise InputError(
                f"Give the {scheme} address alone, since it is recorded; keys and settings go "
                "where the store's own tools look for them, such as in AWS_ACCESS_KEY_ID."
            )
        if scheme.lower() in ("http", "https") or not rest:
            raise InputError(f"{given!s:.200} is not a path, or an address like s3://bucket/docs.")
        return cls(f"{scheme.lower()}://{rest}")

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> "Address":
        return Address(f"{self.url}/{name}" if name else self.url)

    @property
    def can_replace_safely(self) -> bool:
        """Whether a write can depend on an object's version. fsspec passes that on for S3 alone."""
        return self._scheme in _S3

    def exists(self) -> bool:
        with suppress(FileNotFoundError):
            self.size()
            return True
        return False

    def size(self) -> int | None:
        """Give an object's size, or None for a prefix."""
        with self._reached() as (store, key):
            facts = store.info(key)
        return None if facts["type"] == "directory" else int(facts["size"])

    def listing(self, is_deep: bool = True) -> dict[str, Listed]:
        """List the objects by their names below this prefix."""
        with suppress(FileNotFoundError), self._reached() as (store, key):
            found = store.find(key, detail=True).values() if is_deep else store.ls(key, detail=True)
            return {
                own["name"][len(key) + 1 :]: Listed(own["size"], own.get("ETag") or repr(own))
                for own in found
                if own["type"] == "file" and not own["name"].endswith("/")
            }
        return {}

    def read(self, start: int | None = None, stop: int | None = None) -> bytes:
        with self._reached() as (store, key):
            return bytes(store.cat_file(key, start=start, end=stop))

    def open(self) -> IO[bytes]:
        with self._reached() as (store, key):
            return io.BufferedReader(_Reader(self, store.open(key, block_size=BLOCK_BYTES)))

    def upload(self, path: Path) -> None:
        with self._reached(may_be_missing=False) as (store, key):
            store.put_file(str(path), key, **_S3_UPLOADS if self._scheme in _S3 else {})

    def write_if(self, content: bytes, version: str | None) -> bool:
        """Write if the object still has this version, or is still missing. Tell whether it did."""
        condition = {"IfMatch": version} if version else {"mode": "create"}
        try:
            with self._reached(may_be_missing=False) as (store, key):
                store.pipe_file(key, content, **condition)
            return True
        except StoreError:
            # A request that was sent again may have been refused because its first try worked.
            with suppress(FileNotFoundError), self._reached() as (store, key):
                if store.cat_file(key) == content:
                    return True
                if not version or store.info(key).get("ETag") != version:
                    return False
            raise

    def delete(self, names: Iterable[str]) -> None:
        if listed := list(names):
            with suppress(FileNotFoundError), self._reached() as (store, key):
                store.rm([f"{key}/{name}" for name in listed])

    @property
    def _scheme(self) -> str:
        return self.url.partition(":")[0]

    @contextmanager
    def _reached(self, may_be_missing: bool = True) -> Iterator[tuple[Any, str]]:
        """Give the store and the key. Each store's library fails in ways of its own."""
        try:
            from fsspec import url_to_fs

            store, key = url_to_fs(self.url, use_listings_cache=False)
        except (ImportError, ValueError, OSError) as error:
            is_ours = self._scheme in _S3 or getattr(error, "name", None) == "fsspec"
            problem = extra_needed("s3") if is_ours else f"cannot be reached: {error}."
            raise InputError(f"{self.url:.200} {problem}") from None
        try:
            yield store, key.rstrip("/")
        except Exception as error:
            if may_be_missing and isinstance(error, FileNotFoundError):
                raise FileNotFoundError(2, "There is no such object", self.url) from None
            cause = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise StoreError(f"The store of {self.url:.200} failed: {cause:.300}.") from error


class _Reader(io.RawIOBase):
    """An object's bytes. A store that fails raises StoreError, so no file is skipped as bad."""

    def __init__(self, address: Address, file: Any) -> None:
        self._address, self._file = address, file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        try:
            return int(self._file.seek(offset, whence))
        except ValueError as error:  # zipfile tries such seeks, and expects what a file raises
            raise OSError(str(error)) from None

    def readinto(self, buffer: Any, /) -> int:
        with self._address._reached(may_be_missing=False):
            return int(self._file.readinto(buffer))

    def readall(self) -> bytes:
        with self._address._reached(may_be_missing=False):
            return bytes(self._file.read())
