"""One published state of a collection: what its manifest says, and its files mapped in."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from dendrosearch.base.errors import CollectionError, InputError, check_choice
from dendrosearch.collection.contents import Contents
from dendrosearch.data.text import read_list
from dendrosearch.indexer.catalog import Catalog
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import Segment
from dendrosearch.indexer.semantic.embeddings import Codes
from dendrosearch.retrieval.facets import Facets
from dendrosearch.retrieval.labelling.labels import Labeller
from dendrosearch.retrieval.options import SearchOptions
from dendrosearch.retrieval.outline import Outline
from dendrosearch.retrieval.ranking.neighborhoods import Neighborhoods
from dendrosearch.retrieval.searcher import Searcher
from dendrosearch.retrieval.stored_tree import StoredTree, TreeArrays
from dendrosearch.store.manifest import MANIFEST, has_manifest, map_published, read_manifest
from dendrosearch.store.packs import read_pack

Record = TypeVar("Record")

DEFAULT_TREE = "default"
STOP_LABELS = "stop-labels.txt"  # the user's own file, which no write touches


def trees_in(folder: Path) -> set[str]:
    return set(read_manifest(folder).contents.get("trees", ())) if has_manifest(folder) else set()


def stamp_of(folder: Path) -> list[tuple[int, ...]]:
    """Differs after any publish, and after any edit of the stop labels."""
    stamp: list[tuple[int, ...]] = []
    for name in (MANIFEST, STOP_LABELS):
        with suppress(OSError):
            status = (folder / name).stat()
            stamp.append((status.st_ino, status.st_mtime_ns, status.st_size))
    return stamp


class Snapshot:
    """Opening one reads little more than the manifest. Later writes to the folder do not show."""

    def __init__(self, folder: Path, stop_labels: Iterable[str] = ()) -> None:
        self.folder, self.given_stop_labels = folder, list(stop_labels)
        self.stamp = stamp_of(folder)  # first, so that a change while opening is noticed later
        self.manifest, self._maps = map_published(folder)
        try:
            self.contents = contents = Contents.from_json(self.manifest.contents)
        except (KeyError, TypeError, AttributeError, InputError):
            raise CollectionError(f"The manifest of {folder} is damaged.") from None
        segments = [self._read(segment.pack, Segment) for segment in contents.segments]
        codes = [self._read(own.embeddings, Codes) for own in contents.segments if own.embeddings]
        catalog = self._read(contents.catalog, Catalog)
        self.index = Index(contents.analyzer, segments, catalog, contents.semantics, codes)
        self.trees = {
            name: StoredTree(file.build, self._read(file.pack, TreeArrays))
            for name, file in contents.trees.items()
        }
        listed = read_list(folder / STOP_LABELS) if (folder / STOP_LABELS).exists() else []
        self.labeller = Labeller(self.index, [*listed, *self.given_stop_labels])
        self.outlines = {name: Outline(tree, self.labeller) for name, tree in self.trees.items()}
        self.facets = Facets(self.index)

    @cached_property
    def neighborhoods(self) -> Neighborhoods | None:
        name = self.contents.neighborhoods
        return self._read(name, Neighborhoods) if name else None

    def tree(self, name: str | None) -> StoredTree:
        return self.trees[self.tree_name(name)]

    def tree_name(self, name: str | None, cluster: str | None = None) -> str:
        """The tree that has the cluster; or else the one named, or "default", or the oldest."""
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

    def searcher(self, tree: str | None, options: SearchOptions) -> Searcher:
        needs_tree = tree or options.within or options.relevant or options.strategy != "optimal"
        has_tree = needs_tree or self.trees
        stored = self.trees[self.tree_name(tree, options.within)] if has_tree else None
        return Searcher(self.index, self.neighborhoods, stored, self.labeller, self.facets, options)

    def _read(self, name: str, kind: type[Record]) -> Record:
        try:
            return read_pack(self._maps[name], kind)
        except (KeyError, TypeError, ValueError):
            raise CollectionError(
                f"The collection is damaged: {self.folder / name} cannot be read."
            ) from None
