"""Adding, updating and removing documents, each time in one publish."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, RefusedError, counted
from dendrosearch.base.options import defaults, picked
from dendrosearch.base.parallel.workers import in_groups
from dendrosearch.base.progress import log
from dendrosearch.collection.contents import Reading, WorkingSegment
from dendrosearch.collection.options import AddOptions, SyncOptions, SyncRecordOptions
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.collection.write.apply_change import ChangeWriter
from dendrosearch.collection.write.guards import checks
from dendrosearch.collection.write.guards.id_clashes import overwritten, repeated
from dendrosearch.collection.write.guards.lost_documents import FEW, Losses, find_losses
from dendrosearch.collection.write.recorded_sources import (
    BY_HAND,
    RECORDS,
    Origin,
    RecordedSources,
    read_settings,
)
from dendrosearch.collection.write.segments import report_repeated_ids, write_segments
from dendrosearch.data.documents import Document, Sources, is_row_id
from dendrosearch.data.options import ReadOptions
from dendrosearch.data.passages.splitting import PARENT
from dendrosearch.data.sources.paths import is_missing, is_path
from dendrosearch.indexer.catalog import make_catalog
from dendrosearch.indexer.fields import field_value
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import SEGMENT_CHARACTERS, Segment, analyse, rough_size
from dendrosearch.store.transaction import Transaction

_NAMED = 20  # sources, as a sync reads them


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
        privacy = transaction.privacy if transaction else None
        contents = snapshot.contents
        self._recorded = RecordedSources(contents.readings, privacy, contents.column_options)
        self._differs: dict[str, bool] = {}  # for each id that was read, by its last record
        self._repeated: list[str] = []
        self._parents: set[str] = set()  # the documents that were split
        self._written: set[str] = set()
        self._unwritten: Counter[Origin] = Counter()  # each file's documents that are as stored
        self._has_moved = False  # a document is as it was, but now belongs to another reading
        self._working: list[WorkingSegment] = []
        self._segments: list[Segment] = []  # the same, which a dry run has only in memory

    def add(self, sources: Sources, given: AddOptions) -> Changes:
        options = defaults(AddOptions) | given
        prefix, force = options["prefix"], options["force"]
        name = f"{RECORDS}-{self._snapshot.manifest.generation + 1}"  # so made-up ids are new
        split = options["split"] or self._snapshot.contents.split
        settings = read_settings(
            given | {"split": split}, self._snapshot.contents.semantics, self._index.analyzer
        )
        documents = self._recorded.read(sources, settings, name, prefix or "", options["follow"])
        documents = self._noting_parents(documents) if split else documents
        is_guarded = prefix is None and not force
        self._take(self._apart_from_stored(documents) if is_guarded else documents, moves=True)
        if not self._differs and self._recorded.has_read_files:
            raise InputError("There are no documents in the sources, so nothing was changed.")
        report_repeated_ids(self._repeated, options["unique_ids"])
        # A source that these replace or contain leaves behind its documents under their old ids.
        keys = [BY_HAND, *(reading.key for reading in self._recorded.readings)]
        left = self._not_read(~np.isin(self._index.readings, keys))
        losses, new = self._losses(left[:0])  # those are matched by their number, below
        if not force:
            if len(left) > np.count_nonzero(self._index.catalog.ids.find(self._differs) < 0):
                finding = "This would replace a recorded source but not give all its documents"
                raise checks.refusal(finding, "add the new files by name, or ")
            checks.check_share(losses, len(self._index))
            if prefix != "":  # which asks to replace them
                self._check_overwritten(new)
        self._report_repeats(left)
        return self._finish(np.union1d(left, self._stale_parts()), losses.emptied)

    def _report_repeats(self, leaving: Array) -> None:
        """Tell if rows come again under new numbers, as they do from a cumulative export."""
        stored = np.delete(self._index.catalog.fingerprints, leaving)
        count = sum(
            is_row_id(key) and key not in self._index.numbers
            for own in self._segments
            for key in own.ids.take(np.flatnonzero(np.isin(own.fingerprints, stored)))
        )
        if count > max(FEW, len(self._written) / 2):
            log.warning(
                "%s of the new rows have the words of stored ones. To follow an export that grows, "
                "save it under its old name and run `sync`, or name its ids with --id-field.",
                f"{count:,}",
            )

    def _stale_parts(self) -> Array:
        """Find the parts that a document no longer has, now that it has been split again."""
        index = self._index
        if not self._parents or PARENT not in index.fields:
            return np.zeros(0, np.int64)
        field, wanted = index.fields[PARENT], set(map(field_value, self._parents))
        unread = self._not_read(
            field.mask(np.array([own in wanted for own in field.holders.values]))
        )
        parents = (own.fields.get(PARENT) for own in index.documents(unread))
        return unread.compress([parent in self._parents for parent in parents])

    def remove(self, ids: Iterable[str]) -> Changes:
        documents = np.unique(self._index.find_documents(ids))
        changes = self._finish(documents, documents[:0])
        if self._index.readings[documents].any():
            log.info("A sync will add again any of them that is still in its source.")
        return changes

    def sync(self, options: SyncOptions) -> Changes:
        force, skip_bad, max_lost = options["force"], options["skip_bad"], options["max_lost"]
        recorded, keys = self._recorded, self._index.readings
        if not recorded.readings:
            raise InputError(
                "The collection has no recorded sources; it came from records or a pipe. In "
                "Python, `sync` takes the records."
            )
        if (missing := recorded.missing()) and not force:
            raise checks.refusal(
                f"The source {missing[0]} is missing",
                "if it has moved, `add` its new path first. To drop what it alone gave, ",
            )
        recorded.forget(is_missing)
        for path in islice((path for own in recorded.readings for path in own.paths), _NAMED):
            log.info("Reading %s.", path)
        documents = (each for own in recorded.readings for each in self._again(own, skip_bad))
        self._take(self._apart_from_each_other(filter(self._is_followed, documents)), moves=False)

        gone = self._not_read(keys != BY_HAND)
        gone = gone if force else self._without_unread(gone)
        losses, new = self._losses(gone)
        if not force:
            checks.check_share(losses, int(np.count_nonzero(keys)), max_lost)
            checks.check_sources(self._index, losses, recorded.readings, recorded)
            self._check_overwritten(new, settled=self._index)
        return self._finish(gone, losses.emptied)

    def sync_records(self, records: Sources, options: SyncRecordOptions) -> Changes:
        """Match records. A followed source is left alone, unless they have some of its ids."""
        if any(map(is_path, records if isinstance(records, list | tuple) else [records])):
            raise InputError("`sync` takes records or a DataFrame; to follow files, `add` them.")
        contents, keys = self._snapshot.contents, self._index.readings
        given = picked(ReadOptions, options)
        settings = read_settings(
            given | {"split": given["split"] or contents.split},
            contents.semantics,
            contents.analyzer,
        )
        self._take(self._recorded.read(records, settings, RECORDS, follow=False), moves=False)
        report_repeated_ids(self._repeated, options["unique_ids"])
        known = self._index.catalog.ids.find(self._differs)
        is_mirrored = np.isin(keys, [BY_HAND, *np.unique(keys[known[known >= 0]])])
        gone = self._not_read(is_mirrored)
        if self._recorded.skipped and not options["force"]:
            log.warning("Some records could not be read, so none was removed; force=True does.")
            gone = gone[:0]
        losses, new = self._losses(gone)
        if not options["force"]:
            if len(gone) and not (known >= 0).any():
                raise checks.refusal(
                    "No record has the id of a stored document", "id_field names their ids, and "
                )
            checks.check_share(losses, int(np.count_nonzero(is_mirrored)), options["max_lost"])
            self._check_overwritten(new)
        return self._finish(gone, losses.emptied)

    def _check_overwritten(self, new: Index | None, settled: Index | None = None) -> None:
        if new:
            pairs = chain(overwritten(self._index, new), repeated(new, settled))
            checks.check_overwritten(pairs, self._unwritten)

    def _noting_parents(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self._parents.add(document.fields[PARENT])
            yield document

    def _again(self, reading: Reading, skip_bad: bool) -> Iterator[Document]:
        seen, twice = set(), []
        for document in self._recorded.again(reading, skip_bad):
            if document.id in seen:
                twice.append(document.id)
            seen.add(document.id)
            yield document
        report_repeated_ids(twice, reading.options["unique_ids"])

    def _losses(self, removed: Array) -> tuple[Losses, Index | None]:
        """Find what is lost, and index the new documents unless they replace nothing."""
        index, segments, new = self._index, self._segments, None
        rows = sum(map(len, segments))
        is_beside = rows == len(self._written) and index.numbers.keys().isdisjoint(self._written)
        if rows and (len(removed) or not is_beside):
            new = Index(index.analyzer, segments, make_catalog(segments, np.ones(rows, np.bool_)))
        return find_losses(index, removed, new), new

    def _is_followed(self, document: Document) -> bool:
        number = self._index.numbers.get(document.id)
        return number is None or bool(self._index.readings[number] != BY_HAND)

    def _not_read(self, is_candidate: Array) -> Array:
        read = self._index.catalog.ids.find(self._differs)
        return np.setdiff1d(np.flatnonzero(is_candidate), read)

    def _without_unread(self, documents: Array) -> Array:
        """Leave out the documents of files that cannot be read today, which are not lost."""
        unread, origins = set(self._recorded.unread), self._index.origins(documents)
        is_kept = np.array([not unread.isdisjoint(checks.holders_of(o)) for o in origins], np.bool_)
        if is_kept.any():
            count = counted(is_kept.sum(), "document")
            log.warning("Kept %s of files that could not be read whole; --force does not.", count)
        return documents.compress(~is_kept)

    def _apart_from_stored(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Refuse an id, made from a file's name, that a stored file from elsewhere has too."""
        for document in documents:
            number = self._index.numbers.get(document.id) if _has_made_id(document) else None
            if number is not None and not self._index.holds(number, document):
                key = self._index.readings[number]
                is_replaced = key not in [BY_HAND, *(own.key for own in self._recorded.readings)]
                if not is_replaced and (key != document.reading or key == BY_HAND):
                    raise InputError(
                        f"{document.id!r} is already the id of a document from another source; "
                        "pass --prefix NAME to keep both, or --prefix '' to replace it."
                    )
            yield document

    def _apart_from_each_other(self, documents: Iterable[Document]) -> Iterator[Document]:
        keys: dict[str, int] = {}
        for document in documents:
            key, reading = document.id, document.reading
            if _has_made_id(document) and keys.setdefault(key, reading) != reading:
                number = self._index.numbers.get(key)
                if number is None or self._index.readings[number] != reading:
                    raise InputError(f"Two sources now have {key!r}; add one again with --prefix.")
            yield document

    def _take(self, documents: Iterable[Document], moves: bool) -> None:
        changed, analyzer = self._changed(documents, moves), self._index.analyzer
        if self._transaction:
            self._working = write_segments(self._transaction, analyzer, changed)
            self._segments = [each.segment for each in self._working]
        else:
            batches = in_groups(changed, rough_size, SEGMENT_CHARACTERS)
            self._segments = [analyse(batch, analyzer)[0] for batch in batches]

    def _changed(self, documents: Iterable[Document], moves: bool) -> Iterator[Document]:
        """Yield the documents to write. With `moves`, that includes one whose reading changes."""
        index = self._index
        for document in documents:
            key, number = document.id, index.numbers.get(document.id)
            if key in self._differs:
                self._repeated.append(key)
            self._differs[key] = number is None or not index.holds(number, document)
            is_moved = moves and number is not None and index.readings[number] != document.reading
            self._has_moved |= bool(is_moved)
            if self._differs[key] or is_moved or key in self._written:  # the last record must win
                self._written.add(key)
                yield document if number is None else document._replace(added=index.added(number))
            else:
                self._unwritten[document.reading, document.source] += 1

    def _finish(self, removed: Array, emptied: Array) -> Changes:
        differing = [key for key, differs in self._differs.items() if differs]
        added = int(np.count_nonzero(self._index.catalog.ids.find(differing) < 0))
        size = len(self._index) + added - len(removed)
        changes = Changes(
            added=added,
            updated=len(differing) - added,
            removed=len(removed),
            unchanged=len(self._differs) - len(differing),
            skipped=self._recorded.skipped,
            documents=size,
        )
        if size == 0:
            raise RefusedError("That would leave no document, so nothing was changed.")
        self._report(differing, removed, emptied)
        contents = replace(self._snapshot.contents, readings=self._recorded.readings)
        has_changed = changes or contents != self._snapshot.contents or self._has_moved
        if self._transaction and has_changed:
            gone = np.append(removed, self._index.catalog.ids.find(self._written))
            columns = list(dict.fromkeys([*contents.columns, *self._recorded.columns]))
            writer = ChangeWriter(self._transaction, self._snapshot, changes.to_dict())
            contents = writer.write(replace(contents, columns=columns), self._working, gone)
            contents.publish(self._transaction)
        elif self._transaction and self._transaction.has_new_privacy:
            contents.publish(self._transaction)
        return changes

    def _report(self, differing: list[str], removed: Array, emptied: Array) -> None:
        if len(emptied):
            count, first = counted(len(emptied), "document"), self._index.catalog.ids[emptied[0]]
            log.warning("The text of %s is now empty or a placeholder, such as %r.", count, first)
        for key in differing:
            log.debug("%s: %s", "Changed" if key in self._index.numbers else "New", key)
        for key in self._index.catalog.ids.take(removed):
            log.debug("Gone: %s", key)


def _has_made_id(document: Document) -> bool:
    return document.id == document.source or document.id.startswith(f"{document.source}:")
