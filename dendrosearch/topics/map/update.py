"""Carrying the topic map over to an index whose documents have changed."""

import numpy as np

from dendrosearch.base.arrays import Array, Lookup, Rows, Strings
from dendrosearch.base.blocks import Blocks
from dendrosearch.clustering.options import READABLE
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import Weighting, document_blocks
from dendrosearch.topics.map.outline import named
from dendrosearch.topics.map.placing import descend
from dendrosearch.topics.map.stored import OTHER, ROOT, UNKNOWN, MapArrays, TopicMap
from dendrosearch.topics.naming.labels import Labeller
from dendrosearch.trees.update import TreeUpdate

OVERGROWN = 2 * READABLE


def updated_map(old: TopicMap, update: TreeUpdate, graph: Rows, weighting: Weighting) -> TopicMap:
    """Place each new document by its neighbours, or rebuild the map once most were so placed.

    `graph` is the updated one. Dividing needs SciPy, so it is imported only if it is called for.
    """
    after, carried = update.after, carried_map(old, update.before, update.after)
    levels, names, is_placed = (
        carried.levels,
        carried.arrays.names.tolist(),
        carried.arrays.is_placed,
    )
    if 2 * np.count_nonzero(is_placed) > len(after):
        from dendrosearch.topics.map.building import build_map

        vectors, _ = document_blocks(after, weighting)
        return build_map(after, vectors, Blocks([graph.to_scipy(len(after))]), carried)

    new, levels[0] = np.flatnonzero(levels[0] == UNKNOWN), ROOT
    descend(levels, graph)
    _, firsts, sets = np.unique(after.copy_keys[new], return_index=True, return_inverse=True)
    levels[:, new] = levels[:, new[firsts[sets]]]  # so that copies stay together
    levels = _regrown(levels, len(names), new, after.copy_keys, graph)
    names += [""] * (levels.max() + 1 - len(names))
    placed = TopicMap(old.build, MapArrays(levels, Strings.of(names), is_placed))
    return named(placed, Labeller(after))


def carried_map(old: TopicMap, before: Index, after: Index) -> TopicMap:
    """Renumber a map's documents for another index. Those with new words have no place in it yet.

    An id alone would not do to know a document by, since a row's number passes to the next row.
    """
    origins = before.catalog.ids.find_all(after.catalog.ids)
    if len(
        others := np.flatnonzero((origins < 0) | (before.copy_keys[origins] != after.copy_keys))
    ):
        origins[others] = Lookup.of(before.copy_keys).find(after.copy_keys[others])
    levels = np.where(origins < 0, UNKNOWN, old.levels[:, origins])
    is_lost = np.bincount(origins + 1, minlength=len(before) + 1)[1:] == 0
    names = (
        Strings.of(_lasting_names(old, before, after, is_lost))
        if is_lost.any()
        else old.arrays.names
    )
    return TopicMap(
        old.build, MapArrays(levels, names, (origins < 0) | old.arrays.is_placed[origins])
    )


def _regrown(levels: Array, next_key: int, new: Array, keys: Array, graph: Rows) -> Array:
    """Divide the topics that have grown too large to read.

    Documents that are only like each other make a topic of their own, if there are enough.
    """
    strays = np.flatnonzero((levels[1] == OTHER) & (np.diff(graph.offsets) > 0))
    if len(strays) > READABLE:
        levels[1:, strays], next_key = next_key, next_key + 1
    grown = np.unique(levels[-1, new])
    grown = grown[(np.bincount(levels[-1])[grown] > OVERGROWN) & (grown != OTHER)].tolist()
    leaves = [leaf for leaf in grown if len(np.unique(keys[levels[-1] == leaf])) > OVERGROWN]
    if not leaves:
        return levels
    from dendrosearch.topics.map.building import regrown

    return regrown(levels, leaves, next_key, graph.to_scipy(len(keys)), keys)


def _lasting_names(old: TopicMap, before: Index, after: Index, is_lost: Array) -> list[str]:
    """Drop the name of a topic that loses most of its documents, and every word that has gone."""
    names = old.arrays.names.tolist()

    heirs = after.catalog.terms.find_all(before.catalog.terms)
    is_gone = (before.catalog.frequencies > 0) & (
        (heirs < 0) | (after.catalog.frequencies[heirs] == 0)
    )
    gone = set(before.catalog.terms.take(np.flatnonzero(is_gone)))

    def lasts(text: str) -> bool:
        return gone.isdisjoint(before.analyzer.terms(text))

    sizes = np.bincount(old.levels.ravel(), minlength=len(names))
    losses = np.bincount(old.levels[:, is_lost].ravel(), minlength=len(names))
    for key in np.flatnonzero(np.diff(old.arrays.names.offsets)):
        name, *terms = names[key].split("\n")
        is_kept = 2 * losses[key] <= sizes[key] and lasts(name)
        terms = terms if lasts("\n".join(terms)) else list(filter(lasts, terms))
        names[key] = "\n".join([name, *terms]) if is_kept else ""
    return names
