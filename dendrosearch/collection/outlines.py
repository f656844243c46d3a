"""Which outline a question is about: the topic map, a map of k topics, or a tree."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import OutdatedError
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.topics.map.outline import MapOutline
from dendrosearch.topics.map.stored import MAP_PREFIX, TopicMap, digest_of, flat_map
from dendrosearch.topics.outline import Outline
from dendrosearch.topics.tree_outline import TreeOutline
from dendrosearch.trees.stored import IMPORTED

MOST_FLAT_TOPICS = 200  # more are small enough for a cut of the tree to find
REMEMBERED_FLAT_MAPS = 8
_FLAT_ID = re.compile(r"k([1-9][0-9]{0,2})_\w+-")


@dataclass(frozen=True)
class Outlines:
    """The outlines of one snapshot. Maps that are not stored are built when first asked for."""

    snapshot: Snapshot
    _flat: dict[str, MapOutline] = field(default_factory=dict)

    def of(self, tree: str | None, cluster: str | None = None) -> Outline:
        """Choose the outline that a cluster's id is from, or else a tree that is named."""
        name = self.snapshot.tree_name(tree, cluster)
        if cluster is None:
            return self._trees[name] if tree or self.is_map_replaced else self.map
        if flat := _FLAT_ID.match(cluster):
            return self._flat_with(int(flat[1]), cluster)
        return self.map if cluster.startswith(MAP_PREFIX) else self._trees[name]

    @property
    def is_map_replaced(self) -> bool:
        """Whether the default tree is a flat or imported clustering, which is shown as it is."""
        settings = self.snapshot.contents.trees[self.snapshot.tree_name(None)].settings
        return "n_clusters" in settings or settings["method"] == IMPORTED

    @cached_property
    def map(self) -> MapOutline:
        return self._outline(self.snapshot.edited.map)

    def with_count(self, k: int, documents: Array) -> MapOutline | None:
        """Make a map of some documents that has k topics, unless that is too many for them."""
        index, build = self.snapshot.index, self._flat_build(k, documents)
        if (outline := self._flat.get(build)) or k > MOST_FLAT_TOPICS:
            return outline
        from dendrosearch.topics.map.building import flat_parts

        if (parts := flat_parts(index, *self.snapshot.vectors_and_graph(), k, documents)) is None:
            return None
        if len(self._flat) >= REMEMBERED_FLAT_MAPS:
            self._flat.clear()
        outline = self._flat[build] = self._outline(flat_map(build, len(index), documents, parts))
        return outline

    def _flat_with(self, k: int, cluster: str) -> MapOutline:
        """Find a flat map again. One of a subset cannot be made anew from its id."""
        build, shown = cluster.partition("-")[0], self.map.members(None)
        is_of_all = build == self._flat_build(k, shown)
        if not (outline := self.with_count(k, shown) if is_of_all else self._flat.get(build)):
            raise OutdatedError(
                f"The topic {cluster!r:.80} was made for one overview: of a subset, or before the "
                "collection changed."
            )
        return outline

    def _flat_build(self, k: int, documents: Array) -> str:
        graph = self.snapshot.neighborhoods
        assert graph
        return f"k{k}_{digest_of(self.snapshot.index, graph.popularity, documents.astype('<i8'))}"

    def _outline(self, topic_map: TopicMap) -> MapOutline:
        return MapOutline(topic_map, self.snapshot.labeller, self.snapshot.neighborhoods)

    @cached_property
    def _trees(self) -> dict[str, TreeOutline]:
        labeller = self.snapshot.labeller
        return {name: TreeOutline(tree, labeller) for name, tree in self.snapshot.trees.items()}
