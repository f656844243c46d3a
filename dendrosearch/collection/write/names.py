"""Storing the names that a language model gives to the topics."""

from dendrosearch.base.errors import BusyError
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.store.writing import updating
from dendrosearch.topics.map.outline import MapOutline, with_labels
from dendrosearch.topics.map.renaming import Renaming, ask_for_names
from dendrosearch.topics.naming.language_model import LanguageModel


def write_names(snapshot: Snapshot, model: LanguageModel) -> list[Renaming]:
    """Ask for the names, and take the lock only then, since the server may need minutes."""
    outline = MapOutline(snapshot.topic_map, snapshot.labeller, snapshot.neighborhoods)
    renamings, labels = ask_for_names(outline, model)
    with updating(snapshot.folder) as transaction:
        latest = snapshot.reopened()
        if latest.contents.catalog != snapshot.contents.catalog:
            raise BusyError("The documents changed meanwhile, so no name was stored; try again.")
        renamed = with_labels(latest.topic_map, labels)
        latest.contents.with_map(transaction, renamed).publish(transaction)
    return renamings
