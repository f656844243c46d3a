"""Carrying the topic map over to an index whose documents have changed."""

import numpy as np

from dendrosearch.base.arrays import Array, Lookup, Rows, Strings
from dendrosearch.base.blocks import Blocks
from dendrosearch.clustering.options import READABLE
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
    after, origins = update.after, _origins(update)
    levels = np.where(origins < 0, UNKNOWN, old.levels[:, origins])
    is_placed, names = (
        (origins < 0) | old.arrays.is_placed[origins],
        _lasting_names(old, update, origins),
    )
    if 2 * np.count_nonzero(is_placed) > len(after):
        from dendrosearch.topics.map.building import build_map

        vectors, _ = document_blocks(after, weighting)
        carried = TopicMap(old.build, MapArrays(levels, Strings.of(names), is_placed))
        return build_map(after, vectors, Blocks([graph.to_scipy(len(after))]), carried)

    new, levels[0] = np.flatnonzero(origins < 0), ROOT
    descend(levels, graph)
    _, firsts, sets = np.unique(after.copy_keys[new], return_index=True, return_inverse=True)
    levels[:, new] = levels[:, new[firsts[sets]]]  # so that copies stay together
    levels = _regrown(levels, len(names), new, after.copy_keys, graph)
    names += [""] * (levels.max() + 1 - len(names))
    placed = TopicMap(old.build, MapArrays(levels, Strings.of(names), is_placed))
    return named(placed, Labeller(after))


def _origins(update: TreeUpdate) -> Array:
    """Find each document's old number, or that of an old copy of it, or else -1.

    Its id alone would not do, since one that is a row's number passes to the next row.
    """
    origins = np.full(len(update.after), -1)
    origins[update.moves[update.moves >= 0]] = np.flatnonzero(update.moves >= 0)
    origins[update.new] = Lookup.of(update.before.copy_keys).find(
        update.after.copy_keys[update.new]
    )
    return origins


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


def _lasting_names(old: TopicMap, update: TreeUpdate, origins: Array) -> list[str]:
    """Drop the name of a topic that loses most of its documents, and every word that has gone."""
    names, before, after = old.arrays.names.tolist(), update.before, update.after
    if (update.moves >= 0).all():
        return names

    def lasts(line: str) -> bool:
        terms = before.analyzer.terms(line)
        return not ((before.find_terms(terms) >= 0) & (after.find_terms(terms) < 0)).any()

    is_removed = np.bincount(origins + 1, minlength=len(before) + 1)[1:] == 0
    sizes = np.bincount(old.levels.ravel(), minlength=len(names))
    losses = np.bincount(old.levels[:, is_removed].ravel(), minlength=len(names))
    for key in np.flatnonzero(np.diff(old.arrays.names.offsets)):
        name, *terms = names[key].split("\n")
        is_kept = 2 * losses[key] <= sizes[key] and lasts(name)
        names[key] = "\n".join([name, *filter(lasts, terms)]) if is_kept else ""
    return names
