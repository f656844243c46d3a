"""The log of edits, which is a SQLite file in the collection's folder.

It keeps SQLite's rollback journal, since a write-ahead log cannot be read from a read-only folder.
"""

import json
import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dendrosearch.base.errors import BusyError, CollectionError
from dendrosearch.store.manifest import MANIFEST
from dendrosearch.store.privacy import hand_over
from dendrosearch.topics.edits import EDITS
from dendrosearch.topics.edits.anchors import Anchor

PATIENCE = 60  # seconds to wait for another writer
_TABLE = """CREATE TABLE IF NOT EXISTS edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT, made TEXT, kind TEXT, name TEXT, topics TEXT,
    documents TEXT, checksum TEXT, undone TEXT)"""


@dataclass(frozen=True)
class Step:
    """An edit as it is logged."""

    kind: str  # rename, merge, split, move or hide
    topics: list[Anchor]
    name: str = ""
    documents: tuple[str, ...] = ()  # those to move, or those of each part of a split
    id: int = 0
    made: str = ""


@dataclass(frozen=True)
class EditLog:
    _database: sqlite3.Connection

    def steps(self) -> list[Step]:
        """List the edits that have not been undone, the oldest first."""
        if not self._database.execute("SELECT 1 FROM sqlite_master").fetchall():
            return []  # the first writer has yet to finish
        columns = "id, made, kind, name, topics, documents, checksum"
        rows = self._database.execute(
            f"SELECT {columns} FROM edits WHERE undone IS NULL ORDER BY id"
        )
        steps = []
        for number, *values, checksum in rows.fetchall():
            if checksum != _checksum(values):
                raise sqlite3.DataError(f"edit {number} is damaged; restore the file from a copy")
            made, kind, name, topics, documents = values
            anchors = [Anchor(*own) for own in json.loads(topics)]
            steps.append(Step(kind, anchors, name, tuple(documents.split()), id=number, made=made))
        return steps

    def add(self, step: Step) -> Step:
        values = [_now(), step.kind, step.name, json.dumps(step.topics), " ".join(step.documents)]
        insert = "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)"
        added = self._database.execute(insert, [*values, _checksum(values)])
        return replace(step, id=added.lastrowid or 0, made=values[0])

    def undo(self, step: Step) -> None:
        self._database.execute("UPDATE edits SET undone = ? WHERE id = ?", (_now(), step.id))


def read_steps(folder: Path) -> list[Step]:
    if not os.path.exists(folder / EDITS):  # noqa: PTH110 (false, too, if the folder has gone)
        return []
    with _connected(folder) as database:
        return EditLog(database).steps()


@contextmanager
def editing(folder: Path) -> Iterator[EditLog]:
    """Lock the log against other writers. What is done to it is on the disk when this ends."""
    with _connected(folder, may_create=True) as database:
        database.execute("PRAGMA synchronous = EXTRA")
        database.execute("BEGIN IMMEDIATE")
        database.execute(_TABLE)
        yield EditLog(database)
        database.execute("COMMIT")


@contextmanager
def _connected(folder: Path, may_create: bool = False) -> Iterator[sqlite3.Connection]:
    path = folder / EDITS
    try:
        if may_create:
            with suppress(FileExistsError):  # it must be as private as the rest from the start
                path.touch(stat.S_IMODE((folder / MANIFEST).stat().st_mode), exist_ok=False)
                hand_over(folder, [EDITS])
        # Even a reader asks to write, so that it can roll back what a killed writer left.
        address = f"{path.as_uri()}?mode=rw"
        with closing(
            sqlite3.connect(address, PATIENCE, isolation_level=None, uri=True)
        ) as database:
            yield database
    except OSError as error:
        raise CollectionError(f"Cannot write {path}: {error.strerror}.") from error
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise BusyError(f"Another process has kept {path} locked; try again.") from None
        raise CollectionError(f"Cannot use the edits in {path}: {error}.") from error


def _checksum(values: list[str]) -> str:
    return xxh3_64_hexdigest("\0".join(map(str, values)).encode())


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
