"""The SQLite files in a collection's folder, which hold what users make of it.

They keep the rollback journal, since a write-ahead log cannot be read from a read-only folder.
"""

import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dendrosearch.base.errors import BusyError, CollectionError
from dendrosearch.store.manifest import MANIFEST
from dendrosearch.store.privacy import hand_over

PATIENCE = 60  # seconds to wait for another writer


@dataclass(frozen=True)
class Database:
    path: Path
    schema: tuple[str, ...]  # statements that make whatever is not there yet

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """See one state of the file. If nothing has been written yet, its tables are empty."""
        if os.path.exists(self.path):  # noqa: PTH110 (false, too, if the folder has gone)
            with self._connected() as connection:
                connection.execute("BEGIN")
                if connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                    yield connection
                    return
        with closing(sqlite3.connect(":memory:")) as empty:
            yield self._with_tables(empty)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Lock out other writers. What is done is on the disk when this ends, or else undone."""
        with self._connected(may_create=True) as connection:
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE")
            yield self._with_tables(connection)
            connection.execute("COMMIT")

    def _with_tables(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        for statement in self.schema:
            connection.execute(statement)
        return connection

    @contextmanager
    def _connected(self, may_create: bool = False) -> Iterator[sqlite3.Connection]:
        path, folder = self.path, self.path.parent
        try:
            if may_create:
                with suppress(FileExistsError):  # it must be as private as the rest from the start
                    path.touch(stat.S_IMODE((folder / MANIFEST).stat().st_mode), exist_ok=False)
                    hand_over(folder, [path.name])
            # Even a reader asks to write, so that it can roll back what a killed writer left.
            address = f"{path.as_uri()}?mode=rw"
            with closing(sqlite3.connect(address, PATIENCE, isolation_level=None, uri=True)) as own:
                yield own
        except OSError as error:
            raise CollectionError(f"Cannot write {path}: {error.strerror}.") from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise BusyError(f"Another process has kept {path} locked; try again.") from None
            raise CollectionError(f"Cannot use the {path.stem} in {path}: {error}.") from error


def checksum(values: Iterable[object]) -> str:
    return xxh3_64_hexdigest("\0".join(map(str, values)).encode())


def check_row(what: str, values: Iterable[object], stored: str) -> None:
    if stored != checksum(values):
        raise sqlite3.DataError(f"{what} is damaged; restore the file from a copy")
