"""Writing what a change does to the files: segments, catalog, neighbourhoods, trees and map."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.progress import stage
from dendrosearch.clustering.tree.tree import flat_tops
from dendrosearch.collection.contents import Contents, TreeFile, WorkingSegment
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.collection.write.embeddings import embedded
from dendrosearch.collection.write.segments import compacted, join_segments, with_whoosh_restored
from dendrosearch.indexer.catalog import DELETED
from dendrosearch.store.transaction import Transaction
from dendrosearch.topics.map.update import updated_map
from dendrosearch.trees.update import TreeUpdate


@dataclass(frozen=True)
class ChangeWriter:
    transaction: Transaction
    before: Snapshot
    counts: dict[str, int]  # of the documents that were added, updated and removed

    def write(self, contents: Contents, new: list[WorkingSegment], gone: Array) -> Contents:
        """Put the `new` segments beside the old ones, which lose the documents that are `gone`."""
        index = self.before.index
        is_live = np.ones(len(index) + 1, np.bool_)
        is_live[gone] = is_live[DELETED] = False
        restored = with_whoosh_restored(self.transaction, self.before, is_thorough=False)
        embeddings, semantics = index.embeddings, contents.semantics
        old = zip_longest(restored.segments, index.parts, embeddings.codes if embeddings else ())
        working = [
            WorkingSegment(files, part.segment, is_live[part.documents], own)
            for files, part, own in old
        ]
        count, working = len(working), compacted(self.transaction, index.analyzer, working + new)
        kept = [each for each in working if each.codes or not semantics]
        earlier = index if len(kept) < count else None  # it has the embeddings of what is rewritten
        dimensions = embeddings.dimensions if embeddings else 0
        working[len(kept) :] = embedded(
            self.transaction, semantics, working[len(kept) :], dimensions, earlier
        )
        after, catalog, table = join_segments(self.transaction, index.analyzer, semantics, working)
        written = [each.files for each in working]
        contents = replace(contents, segments=written, catalog=catalog, whoosh_contents=table)
        if not self.before.neighborhoods:
            return contents
        with stage("Updating the trees"), ThreadPoolExecutor(1) as beside:
            update = TreeUpdate.of(index, after, contents.weighting)
            graph = beside.submit(update.neighborhoods, self.before.neighborhoods)
            trees = {name: self._tree(update, name, file) for name, file in contents.trees.items()}
            neighborhoods = self.transaction.add_pack("neighborhoods", graph.result())
            old_map, chosen = self.before.topic_map, graph.result().chosen
            topic_map = updated_map(old_map, update, chosen, contents.weighting)
        contents = contents.with_map(self.transaction, topic_map)
        return replace(contents, neighborhoods=neighborhoods, trees=trees)

    def _tree(self, update: TreeUpdate, name: str, file: TreeFile) -> TreeFile:
        settings, is_flat = dict(file.settings), "n_clusters" in file.settings
        arrays = update.tree(self.before.trees[name], is_flat)
        if is_flat:
            settings["n_clusters"] = min(settings["n_clusters"], len(flat_tops(arrays.tree)))
        changed = {key: count + self.counts[key] for key, count in file.changed.items()}
        pack = self.transaction.add_pack("tree", arrays)
        revision = file.revision + 1
        return replace(file, pack=pack, settings=settings, changed=changed, revision=revision)
