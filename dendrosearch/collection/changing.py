"""Adding, updating and removing documents, each time in one publish."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, RefusedError
from dendrosearch.base.progress import log
from dendrosearch.collection.indexing import (
    Held,
    report_repeated_ids,
    write_segments,
)
from dendrosearch.collection.mending import Mending
from dendrosearch.collection.readings import Readings
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.data.documents import Document, Sources
from dendrosearch.data.places import is_missing
from dendrosearch.store.transaction import Transaction


@dataclass(frozen=True)
class Changes:
    """How many documents a command added, updated and so on, and how many there then are."""

    added: int
    updated: int
    removed: int
    unchanged: int
    skipped: int  # bad records
    documents: int

    def __bool__(self) -> bool:
        return bool(self.added or self.updated or self.removed)

    def to_dict(self) -> dict[str, int]:
        return asdict(self)


class Change:
    """One change to a snapshot. Without a transaction it is only counted."""

    def __init__(self, snapshot: Snapshot, transaction: Transaction | None) -> None:
        self._snapshot, self._index, self._transaction = snapshot, snapshot.index, transaction
        self._readings = Readings(snapshot.contents.readings)
        self._differs: dict[str, bool] = {}  # for each id that was read, by its last record
        self._written: set[str] = set()
        self._has_moved = False  # a document is as it was, but now belongs to another reading
        self._segments: list[Held] = []

    def add(
        self, sources: Sources, prefix: str | None, follow: bool, options: dict[str, Any]
    ) -> Changes:
        name = f"input-{self._snapshot.manifest.generation + 1}"  # so that made-up ids are new ones
        documents = self._readings.read(sources, options, name, prefix or "", follow)
        self._take(
            self._guarded(documents) if prefix is None else documents,
            options.get("unique_ids", False),
        )
        if not self._differs:
            raise InputError("There are no documents in the sources, so nothing was changed.")
        return self._finish(np.empty(0, np.int64))

    def remove(self, ids: Iterable[str]) -> Changes:
        documents = np.unique(self._index.find_documents(ids))
        changes = self._finish(documents)
        if self._index.readings[documents].any():
            log.info("A sync will add again any of them that is still in its source.")
        return changes

    def sync(self, force: bool) -> Changes:
        recorded = self._readings.recorded
        if not recorded:
            raise InputError(
                "The collection has no recorded sources; it came from records or a pipe."
            )
        missing = [place for reading in recorded for place in reading.places if is_missing(place)]
        if missing and not force:
            raise RefusedError(
                f"The source {missing[0]} is missing, so nothing was changed; "
                "--force removes its documents."
            )
        present = [
            replace(reading, places=places)
            for reading in recorded
            if (places := {k: name for k, name in reading.places.items() if k not in missing})
        ]
        self._readings.recorded = present
        self._take(chain.from_iterable(map(self._readings.again, present)), is_sync=True)

        is_gone = self._index.readings > 0
        is_gone[
            [
                number
                for key in self._differs
                if (number := self._index.numbers.get(key)) is not None
            ]
        ] = False
        followed, gone = np.count_nonzero(self._index.readings), np.flatnonzero(is_gone)
        if 2 * len(gone) > followed and not force:
            raise RefusedError(
                f"The sources no longer have {len(gone):,} of their {followed:,} documents, "
                "so nothing was changed; --force removes them."
            )
        return self._finish(gone)

    def _guarded(self, documents: Iterable[Document]) -> Iterator[Document]:
        """An id that was made from a file's name can be that of another file, from elsewhere."""
        for document in documents:
            number = self._index.numbers.get(document.id)
            is_made = document.id == document.source or document.id.startswith(
                f"{document.source}:"
            )
            if number is not None and is_made and self._is_another(number, document):
                raise InputError(
                    f"{document.id!r} is already the id of a document from another source; pass "
                    "--prefix NAME to keep both, or --prefix '' to replace it."
                )
            yield document

    def _is_another(self, number: int, document: Document) -> bool:
        is_from_elsewhere = self._index.readings[number] != document.reading or not document.reading
        return is_from_elsewhere and not self._index.holds(number, document)

    def _take(
        self, documents: Iterable[Document], unique_ids: bool = False, is_sync: bool = False
    ) -> None:
        changed = self._changed(documents, unique_ids, is_sync)
        if self._transaction:
            self._segments = write_segments(self._transaction, self._index.analyzer, changed)
        else:
            for _ in changed:
                pass

    def _changed(
        self, documents: Iterable[Document], unique_ids: bool, is_sync: bool
    ) -> Iterator[Document]:
        index, repeated = self._index, []
        for document in documents:
            number = index.numbers.get(document.id)
            if is_sync and number is not None and not index.readings[number]:
                continue  # it was put there by hand, and is not the sources' to change
            if document.id in self._differs and not is_sync:
                repeated.append(document.id)
            differs = self._differs[document.id] = number is None or not index.holds(
                number, document
            )
            is_moved = (
                not is_sync and number is not None and index.readings[number] != document.reading
            )
            self._has_moved |= is_moved
            if differs or is_moved or document.id in self._written:  # the last record must win
                self._written.add(document.id)
                yield document if number is None else document._replace(added=index.added(number))
        report_repeated_ids(repeated, unique_ids)

    def _finish(self, removed: Array) -> Changes:
        differing = [key for key, differs in self._differs.items() if differs]
        added = int(np.count_nonzero(self._index.catalog.ids.find(differing) < 0))
        size = len(self._index) + added - len(removed)
        unchanged = len(self._differs) - len(differing)
        changes = Changes(
            added, len(differing) - added, len(removed), unchanged, self._readings.skipped, size
        )
        if size == 0:
            raise RefusedError("That would leave no document, so nothing was changed.")
        contents = replace(self._snapshot.contents, readings=self._readings.recorded)
        if self._transaction and (
            changes or contents != self._snapshot.contents or self._has_moved
        ):
            replaced = self._index.catalog.ids.find(self._written)
            gone = np.append(removed, replaced)
            contents = replace(
                contents, columns=list(dict.fromkeys([*contents.columns, *self._readings.columns]))
            )
            mending = Mending(self._transaction, self._snapshot, changes.to_dict())
            contents = mending.write(contents, self._segments, gone)
            self._transaction.publish(contents.to_json(), contents.files())
        return changes
