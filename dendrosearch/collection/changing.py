"""Adding, updating and removing documents, each time in one publish."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice, pairwise
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, RefusedError, check_range, counted
from dendrosearch.base.progress import log
from dendrosearch.collection.contents import Held, Reading
from dendrosearch.collection.guards import (
    Origin,
    check_overwritten,
    check_share,
    check_sources,
    early_count,
    holders_of,
    refusal,
)
from dendrosearch.collection.indexing import report_repeated_ids, write_segments
from dendrosearch.collection.mending import Mending
from dendrosearch.collection.readings import BY_HAND, RECORDS, Readings
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.data.documents import Document, Sources
from dendrosearch.data.sources.paths import is_missing
from dendrosearch.store.transaction import Transaction

_NAMED = 20  # sources, as a sync reads them
_WORD = re.compile(r"[^\W_]")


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
        self._readings = Readings(
            snapshot.contents.readings, transaction.privacy if transaction else None
        )
        self._differs: dict[str, bool] = {}  # for each id that was read, by its last record
        self._repeated: list[str] = []
        self._emptied: set[str] = set()  # the documents that had words and now have none
        self._alive: set[Origin] = set()  # the files that still give a document
        self._written: set[str] = set()
        self._counted: dict[str, list[Document]] = {}  # all that were read, for the lowest ids
        self._has_moved = False  # a document is as it was, but now belongs to another reading
        self._segments: list[Held] = []

    def add(
        self,
        sources: Sources,
        prefix: str | None,
        follow: bool,
        force: bool,
        options: dict[str, Any],
    ) -> Changes:
        name = f"{RECORDS}-{self._snapshot.manifest.generation + 1}"  # so made-up ids are new
        if "vector_field" in options:
            raise InputError("The field of the vectors is chosen when a collection is built.")
        semantics = self._snapshot.contents.semantics
        options = options | (semantics.read_options if semantics else {})
        documents = self._readings.read(sources, options, name, prefix or "", follow)
        is_guarded = prefix is None and not force
        self._take(self._apart_from_stored(documents) if is_guarded else documents, moves=True)
        if not self._differs and self._readings.has_read_files:
            raise InputError("There are no documents in the sources, so nothing was changed.")
        report_repeated_ids(self._repeated, options.get("unique_ids", False))
        # A source that these replace or contain leaves behind its documents under their old ids.
        keys = [BY_HAND, *(reading.key for reading in self._readings.recorded)]
        left = self._not_read(~np.isin(self._index.readings, keys))
        if not force:
            if len(left) > np.count_nonzero(self._index.catalog.ids.find(self._differs) < 0):
                finding = "This would replace a recorded source but not give all its documents"
                raise refusal(finding, "add the new files by name, or ")
            check_share(0, len(self._emptied), len(self._index))
            if prefix != "":  # which asks to replace them
                check_overwritten(self._overwritten(among_new=True))
        return self._finish(left)

    def remove(self, ids: Iterable[str]) -> Changes:
        documents = np.unique(self._index.find_documents(ids))
        changes = self._finish(documents)
        if self._index.readings[documents].any():
            log.info("A sync will add again any of them that is still in its source.")
        return changes

    def sync(self, force: bool, skip_bad: bool, max_lost: float) -> Changes:
        check_range("share of documents that may be lost", max_lost, 0, 1)
        readings, keys = self._readings, self._index.readings
        if not readings.recorded:
            raise InputError(
                "The collection has no recorded sources; it came from records or a pipe."
            )
        if (missing := readings.missing()) and not force:
            raise refusal(f"The source {missing[0]} is missing")
        readings.forget(is_missing)
        for place in islice((place for own in readings.recorded for place in own.places), _NAMED):
            log.info("Reading %s.", place)
        documents = (each for own in readings.recorded for each in self._again(own, skip_bad))
        self._take(self._apart_from_each_other(filter(self._is_followed, documents)), moves=False)

        gone = self._not_read(keys != BY_HAND)
        if not force:
            gone = self._without_unread(gone)
            self._check_losses(gone, max_lost)
        return self._finish(gone)

    def _again(self, reading: Reading, skip_bad: bool) -> Iterator[Document]:
        seen, repeated = set(), []
        for document in self._readings.again(reading, **{"skip_bad": True} if skip_bad else {}):
            if document.id in seen:
                repeated.append(document.id)
            seen.add(document.id)
            yield document
        report_repeated_ids(repeated, reading.options["unique_ids"])

    def _check_losses(self, gone: Array, max_lost: float) -> None:
        lost = np.append(gone, self._index.catalog.ids.find(self._emptied))
        check_share(
            len(gone), len(self._emptied), int(np.count_nonzero(self._index.readings)), max_lost
        )
        check_sources(self._readings.recorded, self._index.origins(lost), self._alive)
        check_overwritten(self._overwritten(among_new=False))

    def _overwritten(self, among_new: bool) -> Iterator[tuple[Document, Document]]:
        """Each stored document with the last that has its id, and perhaps each of those in turn."""
        index = self._index
        for key, read in self._counted.items():
            if key in index.numbers:
                yield index.documents(index.find_documents([key]))[0], read[-1]
            if among_new or key not in index.numbers:
                yield from ((old, new) for old, new in pairwise(read) if old.source != new.source)

    def _is_followed(self, document: Document) -> bool:
        number = self._index.numbers.get(document.id)
        return number is None or bool(self._index.readings[number] != BY_HAND)

    def _not_read(self, is_candidate: Array) -> Array:
        return np.setdiff1d(
            np.flatnonzero(is_candidate), self._index.catalog.ids.find(self._differs)
        )

    def _without_unread(self, documents: Array) -> Array:
        """A file that cannot be read today has not lost its documents."""
        unread, origins = set(self._readings.unread), self._index.origins(documents)
        is_kept = np.array([not unread.isdisjoint(holders_of(each)) for each in origins], np.bool_)
        if is_kept.any():
            count = counted(is_kept.sum(), "document")
            log.warning("Kept %s of files that could not be read whole; --force does not.", count)
        return documents.compress(~is_kept)

    def _apart_from_stored(self, documents: Iterable[Document]) -> Iterator[Document]:
        """An id that was made from a file's name can be that of another file, from elsewhere."""
        for document in documents:
            number = self._index.numbers.get(document.id) if _has_made_id(document) else None
            if number is not None and not self._index.holds(number, document):
                key = self._index.readings[number]
                is_replaced = key not in [BY_HAND, *(own.key for own in self._readings.recorded)]
                if not is_replaced and (key != document.reading or key == BY_HAND):
                    raise InputError(
                        f"{document.id!r} is already the id of a document from another source; "
                        "pass --prefix NAME to keep both, or --prefix '' to replace it."
                    )
            yield document

    def _apart_from_each_other(self, documents: Iterable[Document]) -> Iterator[Document]:
        keys: dict[str, int] = {}
        for document in documents:
            if (
                _has_made_id(document)
                and keys.setdefault(document.id, document.reading) != document.reading
            ):
                number = self._index.numbers.get(document.id)
                if number is None or self._index.readings[number] != document.reading:
                    raise InputError(
                        f"Two sources now have {document.id!r}; add one again with --prefix."
                    )
            yield document

    def _take(self, documents: Iterable[Document], moves: bool) -> None:
        changed = self._changed(documents, moves)
        if self._transaction:
            self._segments = write_segments(self._transaction, self._index.analyzer, changed)
        else:
            deque(changed, 0)

    def _changed(self, documents: Iterable[Document], moves: bool) -> Iterator[Document]:
        """With `moves`, a document that is as it was still passes to the reading that gives it."""
        index = self._index
        for document in documents:
            key, number = document.id, index.numbers.get(document.id)
            if key in self._differs:
                self._repeated.append(key)
            if early_count(key):
                self._counted[key] = [*self._counted.get(key, [])[-1:], document]
            self._differs[key] = number is None or not index.holds(number, document)
            if number is None or _WORD.search(document.text) or not index.has_text[number]:
                self._emptied.discard(key)
                self._alive.add((document.reading, document.source))
            else:
                self._emptied.add(key)
            is_moved = moves and number is not None and index.readings[number] != document.reading
            self._has_moved |= bool(is_moved)
            if self._differs[key] or is_moved or key in self._written:  # the last record must win
                self._written.add(key)
                yield document if number is None else document._replace(added=index.added(number))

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
        self._report(differing, removed)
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
            contents.publish(self._transaction)
        return changes

    def _report(self, differing: list[str], removed: Array) -> None:
        if self._emptied:
            count = counted(len(self._emptied), "document")
            log.warning("The text of %s is now empty, such as %r.", count, min(self._emptied))
        for key in differing:
            log.debug("%s: %s", "Changed" if key in self._index.numbers else "New", key)
        for key in self._index.catalog.ids.take(removed):
            log.debug("Gone: %s", key)


def _has_made_id(document: Document) -> bool:
    return document.id == document.source or document.id.startswith(f"{document.source}:")
