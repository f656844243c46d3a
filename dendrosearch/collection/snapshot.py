"""One published state of a collection: what its manifest says, and its files mapped in."""

import copy
import weakref
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from dendrosearch.base.blocks import Blocks
from dendrosearch.base.errors import CollectionError, InputError, check_choice, counted
from dendrosearch.base.progress import log
from dendrosearch.collection.contents import Contents
from dendrosearch.collection.info import describe
from dendrosearch.collection.presets import PRESETS, Preset
from dendrosearch.data.sources.text import read_list
from dendrosearch.indexer.catalog import Catalog
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import Segment
from dendrosearch.indexer.semantic.embeddings import Codes
from dendrosearch.indexer.vectors import document_blocks
from dendrosearch.retrieval.facets import Facets
from dendrosearch.retrieval.options import Request
from dendrosearch.retrieval.ranking.whoosh_bm25f import WhooshScorer
from dendrosearch.retrieval.review.model import RelevanceModel
from dendrosearch.store.folder import EDITS, STOP_LABELS, WHOOSH, Folder
from dendrosearch.store.manifest import MANIFEST, PENDING, Manifest, damaged
from dendrosearch.store.published import PublishedFiles
from dendrosearch.topics.map.stored import MapArrays, TopicMap
from dendrosearch.topics.naming.labels import Labeller
from dendrosearch.trees.graph import Neighborhoods
from dendrosearch.trees.stored import StoredTree, TreeArrays

if TYPE_CHECKING:
    from dendrosearch.collection.outlines import Outlines
    from dendrosearch.eval.testbed.collection import EvaluatedCollection
    from dendrosearch.retrieval.explorer import Explorer
    from dendrosearch.retrieval.searcher import Searcher
    from dendrosearch.topics.edits.anchors import Finder
    from dendrosearch.topics.edits.log import Step
    from dendrosearch.topics.edits.replay import Edit, Replay

DEFAULT_TREE = "default"


def _stamp_of(folder: Folder) -> dict[str, tuple[int, ...]]:
    """A value that differs after any publish, and after any edit of the map or the stop labels."""
    folder.refresh()
    stamp: dict[str, tuple[int, ...]] = {}
    for name in (MANIFEST, STOP_LABELS, EDITS, *[PENDING, WHOOSH] * (folder / PENDING).exists()):
        with suppress(OSError):
            status = (folder / name).stat()
            stamp[name] = status.st_ino, status.st_mtime_ns, status.st_size
    return stamp


def read_contents(folder: Folder, manifest: Manifest) -> Contents:
    try:
        return Contents.from_json(manifest.contents).moved_to(folder)
    except (KeyError, TypeError, AttributeError, InputError):
        raise damaged(f"{folder}/{MANIFEST}", "cannot be read") from None


def read_index(files: PublishedFiles, contents: Contents) -> Index:
    segments = [files.read(segment.pack, Segment) for segment in contents.segments]
    codes = [files.read(name, Codes) for name in contents.embeddings()]
    catalog = files.read(contents.catalog, Catalog)
    return Index(contents.analyzer, segments, catalog, contents.semantics, codes)


class Snapshot:
    """A collection as it was at one moment; later writes to the folder do not show.

    Opening one reads only the manifest, and its first use checks the packs.
    """

    def __init__(self, folder: Folder, stop_labels: Iterable[str] = ()) -> None:
        self.folder, self.given_stop_labels = folder, list(stop_labels)
        self._stamp = _stamp_of(folder)  # first, so that a change while opening is noticed later
        self._files = PublishedFiles(folder)
        self.manifest = self._files.manifest
        self.contents = read_contents(folder, self.manifest)
        own = folder / STOP_LABELS
        self._stop_labels = read_list(own) if own.exists() else []

    def reopened(self) -> "Snapshot":
        return Snapshot(self.folder, self.given_stop_labels)

    def latest(self, is_edited: bool = False) -> "Snapshot":
        """Return this snapshot if the folder has not changed, or else a new one."""
        stamp = _stamp_of(self.folder)
        if stamp | {EDITS: ()} != self._stamp | {EDITS: ()}:
            return self.reopened()
        if stamp == self._stamp and not is_edited:
            return self
        edited = copy.copy(self)  # which keeps all that was worked out from the packs
        edited._stamp = stamp
        for name in ("edited", "outlines"):
            vars(edited).pop(name, None)
        return edited

    @property
    def preset(self) -> Preset:
        return PRESETS[self.contents.preset]

    @cached_property
    def index(self) -> Index:
        return read_index(self._files, self.contents)

    @cached_property
    def trees(self) -> dict[str, StoredTree]:
        return {
            name: StoredTree(file.build, self._files.read(file.pack, TreeArrays), file.revision)
            for name, file in self.contents.trees.items()
        }

    @cached_property
    def neighborhoods(self) -> Neighborhoods | None:
        name = self.contents.neighborhoods
        return self._files.read(name, Neighborhoods) if name else None

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(self.index, [*self._stop_labels, *self.given_stop_labels])

    @cached_property
    def topic_map(self) -> TopicMap:
        """The stored map. A collection of format 1 has none, so its own is built when needed."""
        if file := self.contents.topics:
            return TopicMap(file.build, self._files.read(file.pack, MapArrays))
        from dendrosearch.topics.map.building import build_map

        return build_map(self.index, *self.vectors_and_graph(), None)

    def vectors_and_graph(self) -> tuple[Blocks, Blocks]:
        """Give what a map is built from."""
        self.tree_name(None)  # which explains that there is no map without a tree
        assert self.neighborhoods
        vectors, _ = document_blocks(self.index, self.contents.weighting)
        return vectors, Blocks([self.neighborhoods.chosen.to_scipy(len(self.index))])

    @cached_property
    def edited(self) -> "Replay":
        """The map with the user's edits, and what became of each."""
        from dendrosearch.topics.edits.log import read_steps

        return self.replayed(read_steps(self.folder))

    def edits(self) -> "list[Edit]":
        """List the edits. Without a map, none of them fits."""
        from dendrosearch.topics.edits.log import read_steps
        from dendrosearch.topics.edits.replay import edit_of

        if self.neighborhoods:
            return list(self.edited.edits)
        return [edit_of(step, []) for step in read_steps(self.folder)]

    def warn_of_lapsed_edits(self) -> None:
        try:
            lapsed = sum(not edit.topics for edit in self.edits()) if EDITS in self._stamp else 0
        except CollectionError as error:  # the change itself is done
            log.warning("%s", error)
        else:
            if lapsed:
                log.warning(
                    "No topic now fits %s of the map; `edits` says which.", counted(lapsed, "edit")
                )

    def replayed(self, steps: "list[Step]") -> "Replay":
        from dendrosearch.topics.edits.replay import Replay

        topic_map, graph = self.topic_map, self.neighborhoods
        assert graph
        replay = Replay(topic_map, self.finder, graph.chosen)
        for step in steps:
            replay.apply(step)
        return replay

    @cached_property
    def outlines(self) -> "Outlines":
        from dendrosearch.collection.outlines import Outlines

        return Outlines(weakref.proxy(self))  # a cycle would keep deleted files mapped

    @cached_property
    def facets(self) -> Facets:
        return Facets(self.index)

    @cached_property
    def model(self) -> RelevanceModel:
        return RelevanceModel(self.index, self.neighborhoods)

    @cached_property
    def whoosh(self) -> WhooshScorer:
        return WhooshScorer(self.folder, self.manifest, self.index)

    @cached_property
    def finder(self) -> "Finder":
        from dendrosearch.topics.edits.anchors import Finder

        return Finder(self.index)

    def tree(self, name: str | None) -> StoredTree:
        return self.trees[self.tree_name(name)]

    def tree_name(self, name: str | None, cluster: str | None = None) -> str:
        """Name the tree that has the cluster, or else the one given, "default" or the oldest."""
        build = str(cluster).partition("-")[0]
        holders = [name for name, tree in self.trees.items() if cluster and tree.build == build]
        if holders and name not in holders:
            name = holders[0]
        if not self.trees:
            raise InputError(
                "The collection has no tree yet; build one with `dendrosearch cluster`."
            )
        if name is None:
            name = DEFAULT_TREE if DEFAULT_TREE in self.trees else next(iter(self.trees))
        check_choice("tree", name, self.trees)
        return name

    def searcher(self, options: Request) -> "Searcher":
        from dendrosearch.retrieval.searcher import Searcher

        tree, within = options["tree"], options["within"]
        needs_tree = tree or within or options["strategy"] != "optimal"
        stored = self.trees[self.tree_name(tree, within)] if needs_tree or self.trees else None
        inside = (
            None if within is None else self.outlines.of(tree, str(within)).members(str(within))
        )
        parts = self.index, self.neighborhoods, stored, self.labeller, self.facets, self.model
        return Searcher(*parts, self.whoosh, options, inside=inside)

    def explorer(self, options: Request, cluster: str | None = None, query: str = "") -> "Explorer":
        from dendrosearch.retrieval.explorer import Explorer

        outline = self.outlines.of(options["tree"], cluster)
        name = self.tree_name(options["tree"], cluster)
        return Explorer(outline, self.searcher(options | {"tree": name}), query)

    def evaluated(self, tree_names: Iterable[str | None]) -> "EvaluatedCollection":
        from dendrosearch.eval.testbed.collection import EvaluatedCollection

        return EvaluatedCollection(
            name=self.folder.name,
            index=self.index,
            weighting=self.contents.weighting,
            neighborhoods=self.neighborhoods,
            labeller=self.labeller,
            whoosh=self.whoosh,
            trees={self.tree_name(name): self.tree(name) for name in tree_names},
            info=describe(self),
        )
