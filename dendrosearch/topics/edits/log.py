"""The log of edits, which is a SQLite file in the collection's folder."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from dendrosearch.base.clock import now
from dendrosearch.store.database import Database, check_row, checksum
from dendrosearch.store.folder import EDITS, Folder
from dendrosearch.topics.edits.anchors import Anchor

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
        columns = "id, made, kind, name, topics, documents, checksum"
        rows = self._database.execute(
            f"SELECT {columns} FROM edits WHERE undone IS NULL ORDER BY id"
        )
        steps = []
        for number, *values, stored in rows.fetchall():
            check_row(f"edit {number}", values, stored)
            made, kind, name, topics, documents = values
            anchors = [Anchor(*own) for own in json.loads(topics)]
            steps.append(Step(kind, anchors, name, tuple(documents.split()), id=number, made=made))
        return steps

    def add(self, step: Step) -> Step:
        values = [now(), step.kind, step.name, json.dumps(step.topics), " ".join(step.documents)]
        insert = "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)"
        added = self._database.execute(insert, [*values, checksum(values)])
        return replace(step, id=added.lastrowid or 0, made=values[0])

    def undo(self, step: Step) -> None:
        self._database.execute("UPDATE edits SET undone = ? WHERE id = ?", (now(), step.id))


def read_steps(folder: Folder) -> list[Step]:
    with Database(folder / EDITS, (_TABLE,)).reading() as database:
        return EditLog(database).steps()


@contextmanager
def editing(folder: Folder) -> Iterator[EditLog]:
    with Database(folder.editable() / EDITS, (_TABLE,)).writing() as database:
        yield EditLog(database)
