"""Changing a collection: one writer at a time, and all of a change or none of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import Timeout

from dendrosearch.base.errors import BusyError, CollectionError
from dendrosearch.base.interrupts import careful_interrupts
from dendrosearch.store import in_folder, in_store
from dendrosearch.store.folder import Folder, StoreFolder
from dendrosearch.store.transaction import Transaction


@contextmanager
def creating(folder: Folder, *, replace: bool, force: bool = False) -> Iterator[Transaction]:
    """Write a collection from scratch. If that fails, the folder is as it was before.

    Only with `force` does it replace one whose manifest is damaged, as nothing says what is lost.
    """
    with _named_errors(folder):
        _check_free(folder, replace, force)
    with _transaction(folder) as transaction:
        _check_free(folder, replace, force)  # another writer may have finished in between
        yield transaction


@contextmanager
def updating(folder: Folder) -> Iterator[Transaction]:
    """Change a collection that exists."""
    folder.refresh()
    folder.manifest()
    with _transaction(folder) as transaction:
        yield transaction


def needs_force(damage: CollectionError) -> CollectionError:
    return CollectionError(
        f"{damage} Restore it from a copy, or build it anew with `index --replace --force`."
    )


@contextmanager
def _transaction(folder: Folder) -> Iterator[Transaction]:
    if isinstance(folder, StoreFolder):
        started = in_store.transaction_in(folder)
    else:
        started = in_folder.transaction_in(folder)
    with careful_interrupts(), _named_errors(folder), started as transaction:
        yield transaction


def _check_free(folder: Folder, replace: bool, force: bool) -> None:
    damage, has_collection, has_files = (
        in_store.occupant_of(folder)
        if isinstance(folder, StoreFolder)
        else in_folder.occupant_of(folder)
    )
    if damage:
        if not (replace and force):
            raise needs_force(damage)
    elif has_collection:
        if not replace:
            raise CollectionError(
                f"{folder} already holds a collection; pass --replace to build it anew."
            )
    elif has_files:
        raise CollectionError(
            f"{folder} is not empty and is not a collection; choose a new or empty folder."
        )


@contextmanager
def _named_errors(folder: Folder) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise BusyError(
            f"Another process is writing to {folder}; try again when it has finished."
        ) from None
    except OSError as error:
        raise CollectionError(f"Cannot write to {folder}: {error.strerror or error}.") from error
