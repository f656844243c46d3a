"""The top hits in labelled groups."""

from collections.abc import Iterable

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.refining import OUTLIER
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Group
from dendrosearch.retrieval.excerpts import read_excerpts
from dendrosearch.retrieval.labels import UNNAMED, Labeller
from dendrosearch.retrieval.regrouping import hit_similarities, regroup

SMALLEST_PARENT = 12


def group_hits(index: Index, hits: Array, query_terms: Iterable[int]) -> list[Group]:
    """Every hit is in exactly one group. A larger group has children, which divide it in turn."""
    excerpts, ids = read_excerpts(index, hits), index.catalog.ids.take(hits)
    similarities = hit_similarities(excerpts)

    def divide(places: Array, known: frozenset[int], depth: int) -> list[Group]:
        clusters = regroup(similarities, places, round(len(places) ** 0.5 * 0.7))
        siblings = [places[clusters == cluster] for cluster in range(clusters.max() + 1)]
        if depth and len(siblings) < 2:
            return []
        groups = []
        for held, label in zip(siblings, Labeller(index).siblings(excerpts, siblings, known)):
            opens = depth == 0 and len(held) >= SMALLEST_PARENT
            children = divide(held, known | label.term_numbers, depth + 1) if opens else []
            groups.append(Group(label.text, label.terms, [ids[i] for i in held.tolist()], children))
        if others := [ids[i] for i in places[clusters == OUTLIER].tolist()]:
            groups.append(Group(UNNAMED, [], others, []))
        return groups

    return divide(np.arange(len(hits)), frozenset(query_terms), 0) if len(hits) else []
