"""Writing a collection from nothing."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dendrosearch.base.errors import CollectionError, InputError
from dendrosearch.base.parallel.workers import current_workers
from dendrosearch.base.progress import log
from dendrosearch.collection.contents import Contents
from dendrosearch.collection.info import too_few_to_cluster
from dendrosearch.collection.options import BuildOptions
from dendrosearch.collection.presets import PRESETS, Preset
from dendrosearch.collection.snapshot import DEFAULT_TREE, Snapshot, read_contents, read_index
from dendrosearch.collection.write.change import Changes
from dendrosearch.collection.write.embeddings import embedded
from dendrosearch.collection.write.guards import checks
from dendrosearch.collection.write.guards.id_clashes import repeated
from dendrosearch.collection.write.recorded_sources import (
    COLUMN_OPTIONS,
    RECORDS,
    RecordedSources,
    read_settings,
)
from dendrosearch.collection.write.segments import (
    join_segments,
    report_repeated_ids,
    write_segments,
)
from dendrosearch.data.documents import Sources
from dendrosearch.data.formats.spark_frames import is_spark_frame
from dendrosearch.data.formats.whoosh_index import holds_only_stems
from dendrosearch.data.sources.paths import is_path
from dendrosearch.distributed.session import on_spark
from dendrosearch.indexer.analysis.analyzer import WHOOSH_PORTER
from dendrosearch.indexer.analysis.languages import other_language
from dendrosearch.indexer.catalog import DELETED
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.semantic.model import Semantics
from dendrosearch.store.folder import Folder
from dendrosearch.store.published import PublishedFiles
from dendrosearch.store.transaction import Transaction
from dendrosearch.store.writing import creating, needs_force
from dendrosearch.topics.map.stored import UNKNOWN, MapArrays, TopicMap
from dendrosearch.topics.map.update import carried_map

_TELLING_WORDS = 300
_OTHER_LANGUAGE = (
    "The text looks %s, so its stems and labels will be poor; index it with --language %s."
)


def build(folder: Folder, sources: Sources, options: BuildOptions) -> tuple[Snapshot, Changes]:
    preset = PRESETS[options["preset"]].adjusted(options)
    if preset.analyzer.stemmer == "english" and _has_whoosh_stems(sources):
        preset = preset._replace(analyzer=replace(preset.analyzer, stemmer=WHOOSH_PORTER))
    replace(preset.tree, exact=options["exact"])  # refuses a clash before any source is read
    semantics = Semantics.chosen(options["semantic"], options["model"], options["vector_field"])
    if is_spark_frame(sources) and options["spark"] is None:
        options["spark"] = sources.sparkSession  # type: ignore[union-attr]
    with creating(folder, replace=options["replace"], force=options["force"]) as transaction:
        with on_spark(transaction, options):
            counts = _write(transaction, sources, preset, semantics, options)
        return Snapshot(folder), counts


def _has_whoosh_stems(sources: Any) -> bool:
    given = sources if isinstance(sources, list | tuple) else [sources]
    return any(holds_only_stems(str(Path(own).expanduser())) for own in filter(is_path, given))


def _write(
    transaction: Transaction,
    sources: Sources,
    preset: Preset,
    semantics: Semantics | None,
    options: BuildOptions,
) -> Changes:
    before, old = _replaced(transaction, options["force"])
    recorded = RecordedSources(privacy=transaction.privacy)
    settings = read_settings(options, semantics, preset.analyzer)
    if current_workers().share_memory:
        documents = recorded.read(sources, settings, RECORDS)
        working = write_segments(transaction, preset.analyzer, documents)
    else:
        from dendrosearch.collection.write.spark import write_spooled

        working = write_spooled(transaction, preset.analyzer, recorded, sources, settings)
    if not working:
        raise InputError("There are no documents in the sources, so nothing was written.")
    index, catalog, table = join_segments(transaction, preset.analyzer, None, working)
    dead = ((part.segment.ids, np.flatnonzero(part.documents == DELETED)) for part in index.parts)
    report_repeated_ids(
        [key for ids, rows in dead for key in ids.take(rows)], options["unique_ids"]
    )
    if not options["force"]:
        checks.check_overwritten(repeated(index), {})
        if before and old:
            checks.check_replacement(old, before.readings, index, recorded)
        elif before:
            checks.check_size(before.segments, [each.files for each in working])
    _check_language(index)
    if note := too_few_to_cluster(index):
        log.warning("%s", note)
    working = embedded(transaction, semantics, working, earlier=old)
    segments = [each.segment for each in working]
    codes = [each.codes for each in working if each.codes]
    index = Index(preset.analyzer, segments, index.catalog, semantics, codes)
    contents = Contents(
        preset=preset.name,
        analyzer=preset.analyzer,
        weighting=preset.weighting,
        columns=list(recorded.columns),
        readings=recorded.readings,
        column_options={key: own for key in COLUMN_OPTIONS if (own := options.get(key))},
        segments=[each.files for each in working],
        catalog=catalog,
        whoosh_contents=table,
        semantics=semantics,
        split=options["split"],
    )
    if options["cluster"]:
        from dendrosearch.collection.write.trees import preset_method, write_tree

        method = preset_method(preset, contents, {"exact": options["exact"]})
        earlier = _earlier_map(transaction, before, old, index) if before and old else None
        contents = write_tree(transaction, contents, index, DEFAULT_TREE, method, earlier)
    contents.publish(transaction)
    if dropped := before and before.trees.keys() - {DEFAULT_TREE}:
        names = ", ".join(sorted(dropped))
        log.warning("The replaced collection's other trees went with it: %s.", names)
    size, skipped = len(index), recorded.skipped
    return Changes(added=size, updated=0, removed=0, unchanged=0, skipped=skipped, documents=size)


def _replaced(transaction: Transaction, force: bool) -> tuple[Contents | None, Index | None]:
    """Read as much as possible of the collection that is there, since a build cures damage."""
    if not transaction.previous.contents:
        return None, None
    try:
        contents = read_contents(transaction.folder, transaction.previous)
    except CollectionError as error:
        if not force:
            raise needs_force(error) from None
        return None, None
    for own in (contents, replace(contents, semantics=None)):  # embeddings only save work
        packs = {own.catalog, *(segment.pack for segment in own.segments), *own.embeddings()}
        try:
            return contents, read_index(PublishedFiles(transaction.folder, packs), own)
        except CollectionError as error:
            damage = error
    log.warning("%s", damage)
    return contents, None


def _earlier_map(
    transaction: Transaction, before: Contents, old: Index, index: Index
) -> TopicMap | None:
    """Carry over the map of the collection that is replaced, if most documents are the same."""
    if not before.topics or before.analyzer != index.analyzer:
        return None
    try:
        arrays = PublishedFiles(transaction.folder, {before.topics.pack}).read(
            before.topics.pack, MapArrays
        )
    except CollectionError:
        return None
    carried = carried_map(TopicMap(before.topics.build, arrays), old, index)
    kept = np.count_nonzero(carried.levels[0] != UNKNOWN)
    return carried if 2 * kept > min(len(old), len(index)) else None


def _check_language(index: Index) -> None:
    if language := other_language(index.analyzer, index.word_shares(_TELLING_WORDS)):
        log.warning(_OTHER_LANGUAGE, language.title(), language)
