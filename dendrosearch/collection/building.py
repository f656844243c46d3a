"""Writing a collection from nothing."""

from typing import Any

import numpy as np

from dendrosearch.base.errors import CollectionError, InputError
from dendrosearch.base.progress import log
from dendrosearch.base.workers import current_workers
from dendrosearch.collection.changing import Changes
from dendrosearch.collection.clashes import repeated
from dendrosearch.collection.contents import Contents
from dendrosearch.collection.embedding import embedded
from dendrosearch.collection.guards import check_overwritten, check_replacement
from dendrosearch.collection.indexing import join_segments, report_repeated_ids, write_segments
from dendrosearch.collection.presets import Preset
from dendrosearch.collection.readings import RECORDS, Readings
from dendrosearch.collection.snapshot import DEFAULT_TREE, Snapshot
from dendrosearch.data.documents import Sources
from dendrosearch.indexer.catalog import DELETED
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.languages import other_language
from dendrosearch.indexer.semantic.model import Semantics
from dendrosearch.store.transaction import Transaction

_TELLING_WORDS = 300


def build(
    transaction: Transaction,
    sources: Sources,
    preset: Preset,
    semantics: Semantics | None,
    cluster: bool,
    force: bool,
    options: dict[str, Any],
) -> Changes:
    old, readings = _replaced(transaction), Readings(privacy=transaction.privacy)
    options = options | (semantics.read_options if semantics else {})
    if current_workers().share_memory:
        documents = readings.read(sources, options, RECORDS)
        held = write_segments(transaction, preset.analyzer, documents)
    else:
        from dendrosearch.collection.spooling import write_spooled

        held = write_spooled(transaction, preset.analyzer, readings, sources, options)
    if not held:
        raise InputError("There are no documents in the sources, so nothing was written.")
    index, catalog, table = join_segments(transaction, preset.analyzer, None, held)
    replaced = [
        key
        for part in index.parts
        for key in part.segment.ids.take(np.flatnonzero(part.documents == DELETED))
    ]
    report_repeated_ids(replaced, options.get("unique_ids", False))
    if not force:
        check_overwritten(repeated(index), {})
        if old:
            check_replacement(old.index, old.contents.readings, index, readings)
    _check_language(index)
    held = embedded(transaction, semantics, held, earlier=old.index if old else None)
    segments, codes = [each.segment for each in held], [each.codes for each in held if each.codes]
    index = Index(preset.analyzer, segments, index.catalog, semantics, codes)
    settings = (
        preset.name,
        preset.analyzer,
        preset.weighting,
        list(readings.columns),
        readings.recorded,
    )
    contents = Contents(
        *settings, [each.files for each in held], catalog, table, semantics=semantics
    )
    if cluster:
        from dendrosearch.collection.trees import write_tree

        contents = write_tree(
            transaction,
            contents,
            index,
            DEFAULT_TREE,
            preset.method(exact=preset.tree.exact, has_embeddings=bool(semantics)),
        )
    contents.publish(transaction)
    if dropped := old and old.contents.trees.keys() - {DEFAULT_TREE}:
        log.warning(
            "The replaced collection's other trees went with it: %s.", ", ".join(sorted(dropped))
        )
    return Changes(len(index), 0, 0, 0, readings.skipped, len(index))


def _replaced(transaction: Transaction) -> Snapshot | None:
    """The collection that is there. Building anew is the cure for one that is damaged."""
    if not transaction.previous.generation:
        return None
    try:
        return snapshot if len((snapshot := Snapshot(transaction.folder)).index) else None
    except CollectionError as error:
        log.warning("%s Replacing it.", error)
        return None


def _check_language(index: Index) -> None:
    if language := other_language(index.analyzer, index.word_shares(_TELLING_WORDS)):
        log.warning(
            "The text looks %s, so its stems and labels will be poor; index it with --language %s.",
            language.title(),
            language,
        )
