"""Checking all of a collection's files, and writing its Whoosh index again."""

from dataclasses import dataclass, replace

from dendrosearch.base.errors import CollectionError, counted
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.collection.write.segments import whoosh_contents, with_whoosh_restored
from dendrosearch.retrieval.review.log import review_log
from dendrosearch.store.folder import WHOOSH, Folder
from dendrosearch.store.manifest import Manifest
from dendrosearch.store.writing import updating
from dendrosearch.topics.edits.log import read_steps

_NAMED_FAULTS = 10


@dataclass(frozen=True)
class Verified:
    files: int
    bytes: int
    has_checksums: bool  # format 1 has none, so only the sizes were checked
    rewritten: int  # files of the Whoosh index


def verify(folder: Folder, repair: bool) -> Verified:
    manifest, found = _faults(folder)
    is_repairable = all(name.startswith(f"{WHOOSH}/") for name in found)
    if found and not (repair and is_repairable):
        listed = [f"{folder}/{name} {how}" for name, how in found.items()]
        named, others = "; ".join(listed[:_NAMED_FAULTS]), len(found) - _NAMED_FAULTS
        remedy = (
            "No search needs those files, and `dendrosearch verify --repair` writes them again."
            if is_repairable
            else "Restore it from a copy, or build it anew with `index --replace`."
        )
        more = f"; and so on for {counted(others, 'more file')}" * (others > 0)
        raise CollectionError(f"The collection is damaged: {named}{more}. {remedy}")
    if found:
        with updating(folder) as transaction:
            snapshot = Snapshot(folder)
            contents = with_whoosh_restored(transaction, snapshot, is_thorough=True)
            table = whoosh_contents(transaction, snapshot.index, contents.segments)
            replace(contents, whoosh_contents=table).publish(transaction)
        manifest = folder.manifest()
    read_steps(folder)  # which checks each edit
    with review_log(folder) as log:
        for name in log.queries():
            log.entries(name)
    sizes, has_checksums = manifest.files.values(), bool(manifest.checksums)
    return Verified(len(sizes), sum(sizes), has_checksums=has_checksums, rewritten=len(found))


def _faults(folder: Folder) -> tuple[Manifest, dict[str, str]]:
    manifest, found = None, {}
    while True:
        folder.refresh()
        if (latest := folder.manifest()) == manifest:  # or else a writer came in between
            return latest, found
        manifest, found = latest, folder.faults(latest, list(latest.files), is_thorough=True)
        if not found:
            return latest, found
