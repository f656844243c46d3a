"""Dividing the top hits into groups and subgroups, and labelling them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import OutdatedError
from dendrosearch.base.kernels import kernel
from dendrosearch.base.selecting import highest
from dendrosearch.clustering.flat import PARTITIONERS
from dendrosearch.clustering.tree.refining import OUTLIER
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.retrieval.answers import Group
from dendrosearch.retrieval.groups.hit_tree import HitTree, add_kinship, hit_similarities
from dendrosearch.retrieval.options import Request
from dendrosearch.retrieval.query.terms import Terms
from dendrosearch.topics.naming.labels import OTHERS, UNNAMED, Label, Labeller

GROUPS_PER_ROOT, CHILDREN_PER_ROOT = 0.7, 1.7  # of the number of hits: 200 give 10 and 24
FEWEST_GROUPS = 5  # if there are hits enough
LABELLED_HITS = 12
SMALLEST_PARENT, SMALLEST_CHILD = 12, 3

_Divide = Callable[[list[int], list[int]], list[Group]]  # of some hits and the terms known of them


@dataclass(frozen=True)
class Grouper:
    cosines: Array  # of the hits' excerpts
    hits: Array
    tree: Tree | None

    @cached_property
    def hit_tree(self) -> HitTree:
        cosines = self.cosines
        return HitTree.of(add_kinship(cosines, self.hits, self.tree) if self.tree else cosines)

    def groups(self, options: Request) -> Array:
        """Find each hit's group, numbered from the largest, or OUTLIER."""
        n = len(self.hits)
        usual = max(round(GROUPS_PER_ROOT * n**0.5), min(FEWEST_GROUPS, n // SMALLEST_CHILD))
        k = min(options["n_groups"] or usual, n)
        if options["grouping"] == "default":
            return _by_size(self.hit_tree.cut(k), 1 if options["n_groups"] or k == 1 else 2)
        partition = PARTITIONERS[options["grouping"]]
        rng = np.random.default_rng(int(options["seed"]))
        return _by_size(partition(self.cosines + np.eye(n), k, rng), 1)


class GroupedHits(NamedTuple):
    """How grouped hits appear in an answer."""

    documents: Array  # that stand for them; -1 for one that a later filter has taken out
    is_match: Array  # of every document
    is_new: Array | None
    tags: list[str]  # of the filters that they were grouped under


def group_hits(
    labeller: Labeller,
    hits: Array,
    tree: Tree | None,
    query: Terms,
    options: Request,
    shown: GroupedHits,
) -> list[Group]:
    """Put each hit in exactly one labelled group, and divide the larger groups into children."""
    if len(hits) == 0:
        return []
    excerpts, is_shown = labeller.read(hits), shown.documents >= 0
    catalog = labeller.index.catalog
    ids = catalog.ids.take(np.where(is_shown, shown.documents, hits))
    fingerprints = catalog.fingerprints[hits]
    # Lists, since a group is too small for NumPy to pay.
    listed, related = is_shown.tolist(), (is_shown & ~shown.is_match[shown.documents]).tolist()
    new = None if shown.is_new is None else (is_shown & shown.is_new[shown.documents]).tolist()
    grouper, n = Grouper(hit_similarities(excerpts), hits, tree), len(hits)
    groups, hit_tree = grouper.groups(options), grouper.hit_tree
    n_children = min(round(CHILDREN_PER_ROOT * n**0.5), n)
    children = hit_tree.cut_within(groups, n_children, SMALLEST_CHILD)

    def group(label: Label, own: list[int], inside: list[Group]) -> Group:
        digest = blake2b(label.text.encode() + fingerprints[own].tobytes(), digest_size=4)
        return Group(
            id=".".join([digest.hexdigest(), *shown.tags]),
            label=label.text,
            terms=label.terms,
            doc_ids=[ids[hit] for hit in own if listed[hit]],
            children=inside,
            new=new and sum(new[hit] for hit in own),
            related=sum([related[hit] for hit in own]),
        )

    def labelled(
        sets: Array, members: Iterable[int], known: list[int], divide: _Divide
    ) -> list[Group]:
        labels = labeller.siblings(excerpts, _leaders(sets), known)
        by_set: list[list[int]] = [[] for _ in range(len(labels) + 1)]  # the last is OUTLIER's
        numbers = sets.tolist()
        places = [OUTLIER if label.text == UNNAMED else at for at, label in enumerate(labels)]
        places.append(OUTLIER)
        for hit in members:
            by_set[places[numbers[hit]]].append(hit)
        found = [
            group(label, own, divide(own, known + label.term_numbers))
            for label, own in zip(labels, by_set)
            if own
        ]
        found += [group(OTHERS, by_set[OUTLIER], [])] if by_set[OUTLIER] else []
        chosen = options["group"]
        return [each for each in found if each.doc_ids or each.children or each.id == chosen]

    def subgroups(own: list[int], known: list[int]) -> list[Group]:
        if len(own) < SMALLEST_PARENT:
            return []
        parts = _by_size(np.where(groups == groups[own[0]], children, OUTLIER), SMALLEST_CHILD)
        return labelled(parts, own, known, lambda *_: []) if parts.max() > 0 else []

    # `labelled` does not call itself, or that cycle would keep the excerpts until a collection.
    return labelled(groups, range(n), query.numbers.tolist(), subgroups)


def find_group(groups: list[Group], group_id: str) -> Group:
    for group in (each for parent in groups for each in (parent, *parent.children)):
        if group.id == group_id:
            return group
    raise OutdatedError("The results have changed, and this group is no longer one of theirs.")


@kernel
def _by_size(clusters: Array, smallest: int) -> Array:
    """Number the clusters from the largest, and make outliers of those that are too small."""
    sizes = np.zeros(clusters.max() + 2)  # the extra slot is OUTLIER's
    for cluster in clusters:
        sizes[cluster] += cluster != OUTLIER
    ranks = np.full(len(sizes), OUTLIER)
    for rank, cluster in enumerate(highest(sizes, len(sizes))):
        ranks[cluster] = rank if sizes[cluster] >= smallest else OUTLIER
    numbered: Array = ranks[clusters]
    return numbered


@kernel
def _leaders(sets: Array) -> Array:
    """Keep each set's best hits, which are enough to name it, and make outliers of the rest."""
    leaders, counts = sets.copy(), np.zeros(sets.max() + 2, np.int64)
    for hit, own in enumerate(sets):
        counts[own] += 1
        leaders[hit] = own if counts[own] <= LABELLED_HITS else OUTLIER
    return leaders
