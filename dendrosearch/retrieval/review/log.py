"""The reviews and their marks, in a SQLite file in the collection's folder."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from dendrosearch.base.clock import now
from dendrosearch.base.errors import NotFoundError
from dendrosearch.store.database import Database, check_row, checksum
from dendrosearch.store.folder import REVIEWS, Folder

NOT_RELEVANT, RELEVANT, SKIPPED = 0, 1, 2

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS reviews (name TEXT PRIMARY KEY, query TEXT, checksum TEXT)",
    """CREATE TABLE IF NOT EXISTS marks (
        id INTEGER PRIMARY KEY, review TEXT, step INTEGER, made TEXT, document TEXT,
        verdict INTEGER, is_screened INTEGER, checksum TEXT)""",
)


class Entry(NamedTuple):
    """A mark as it is logged. A later one of the same document takes its place."""

    step: int  # which marks that came together share, and are undone by
    made: str
    document: str  # from `Finder.describe_each`
    verdict: int
    is_screened: bool  # or else it was known beforehand, and is no sample of what is unread


@dataclass(frozen=True)
class ReviewLog:
    _database: sqlite3.Connection

    def queries(self) -> dict[str, str]:
        """Give each review's query by its name, the oldest first."""
        rows = self._database.execute("SELECT * FROM reviews ORDER BY rowid").fetchall()
        for *values, stored in rows:
            check_row("a review's name or query", values, stored)
        return {name: query for name, query, _ in rows}

    def query(self, name: str) -> str:
        if (query := self.queries().get(name)) is None:
            raise NotFoundError(f"There is no review called {name!r:.120}.")
        return query

    def start(self, name: str, query: str) -> None:
        """Start a review, or give one another query."""
        self._database.execute(
            "INSERT INTO reviews VALUES (?1, ?2, ?3) "
            "ON CONFLICT (name) DO UPDATE SET query = ?2, checksum = ?3",
            (name, query, checksum([name, query])),
        )

    def delete(self, name: str) -> None:
        self._database.execute("DELETE FROM reviews WHERE name = ?", [name])
        self._database.execute("DELETE FROM marks WHERE review = ?", [name])

    def entries(self, name: str) -> list[Entry]:
        """List a review's marks, the oldest first."""
        rows = self._database.execute("SELECT * FROM marks WHERE review = ? ORDER BY id", [name])
        entries = []
        for row in rows:
            check_row("a mark", row[1:-1], row[-1])
            entries.append(Entry(*row[2:-1]))
        return entries

    def add(self, name: str, verdicts: Iterable[tuple[str, int]], is_screened: bool) -> None:
        self.query(name)  # another process may have deleted it
        shared = name, self._last_step(name) + 1, now()
        rows = ((*shared, document, verdict, int(is_screened)) for document, verdict in verdicts)
        insert = "INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
        self._database.executemany(insert, ((*row, checksum(row)) for row in rows))

    def undo(self, name: str) -> list[str]:
        """Take back the latest step, and return its documents."""
        step, rows = (name, self._last_step(name)), "FROM marks WHERE review = ? AND step = ?"
        documents = self._database.execute(f"SELECT document {rows} ORDER BY id", step).fetchall()
        self._database.execute(f"DELETE {rows}", step)
        return [document for [document] in documents]

    def _last_step(self, name: str) -> int:
        latest = "SELECT step FROM marks WHERE review = ? ORDER BY id DESC"
        return int((self._database.execute(latest, [name]).fetchone() or [0])[0])


@contextmanager
def review_log(folder: Folder, writes: bool = False) -> Iterator[ReviewLog]:
    database = Database((folder.editable() if writes else folder.path) / REVIEWS, _SCHEMA)
    with database.writing() if writes else database.reading() as connection:
        yield ReviewLog(connection)
