"""Carrying the topic map over to an index whose documents have changed."""

from itertools import pairwise

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings, offsets_of
from dendrosearch.base.blocks import Blocks
from dendrosearch.clustering.options import READABLE
from dendrosearch.clustering.tree.refining import OUTLIER, follow_neighbors
from dendrosearch.indexer.vectors import Weighting, document_blocks
from dendrosearch.topics.map.outline import named
from dendrosearch.topics.map.stored import OTHER, ROOT, MapArrays, TopicMap
from dendrosearch.topics.naming.labels import Labeller
from dendrosearch.trees.update import TreeUpdate

OVERGROWN = 2 * READABLE


def updated_map(old: TopicMap, update: TreeUpdate, graph: Rows, weighting: Weighting) -> TopicMap:
    """Place each new document by its neighbours, or rebuild the map once most were so placed.

    `graph` is the updated one. Dividing needs SciPy, so it is imported only if it is called for.
    """
    before, after = update.before, update.after
    origins = before.catalog.ids.find_all(after.catalog.ids)
    levels = np.where(origins < 0, OUTLIER, old.levels[:, origins])
    is_placed = (origins < 0) | old.arrays.is_placed[origins]
    names, is_new = _lasting_names(old, update), np.zeros(len(after), np.bool_)
    is_new[update.new] = True
    if 2 * np.count_nonzero(is_placed | is_new) > len(after):
        from dendrosearch.topics.map.building import build_map

        vectors, _ = document_blocks(after, weighting)
        carried = TopicMap(old.build, MapArrays(levels, Strings.of(names), is_placed))
        return build_map(after, vectors, Blocks([graph.to_scipy(len(after))]), carried)

    levels = _placed(np.where(is_new, OUTLIER, levels), update)
    levels = _regrown(levels, len(names), update, graph)
    names += [""] * (levels.max() + 1 - len(names))
    placed = TopicMap(old.build, MapArrays(levels, Strings.of(names), is_placed | is_new))
    return named(placed, Labeller(after))


def _placed(levels: Array, update: TreeUpdate) -> Array:
    """Send each new document down the levels, by the votes of its neighbours in the same parent."""
    new, (offsets, others, cosines) = update.new, update.nearest
    counts = np.zeros(len(update.after), np.int64)
    counts[new] = np.diff(offsets)
    voters, is_other = new.repeat(counts[new]), levels[1] == OTHER
    levels[0] = ROOT
    for above, level in pairwise(levels):
        votes = cosines * ((above[voters] == above[others]) & ~is_other[others])
        graph = Rows(offsets_of(counts), others, votes.astype(np.float32))
        level[:] = follow_neighbors(level.astype(np.int64), graph, True)
        level[level == OUTLIER] = OTHER
    _, firsts, sets = np.unique(update.after.copy_keys, return_index=True, return_inverse=True)
    kept = update.moves[update.moves >= 0]
    firsts[sets[kept]] = kept  # a copy goes where an earlier one is
    levels[:, new] = levels[:, firsts[sets[new]]]
    return levels


def _regrown(levels: Array, next_key: int, update: TreeUpdate, graph: Rows) -> Array:
    """Divide the topics that have grown too large to read.

    Documents that are only like each other make a topic of their own, if there are enough.
    """
    keys = update.after.copy_keys
    strays = np.flatnonzero((levels[1] == OTHER) & (np.diff(graph.offsets) > 0))
    if len(strays) > READABLE:
        levels[1:, strays], next_key = next_key, next_key + 1
    grown = np.unique(levels[-1, update.new])
    grown = grown[(np.bincount(levels[-1])[grown] > OVERGROWN) & (grown != OTHER)].tolist()
    leaves = [leaf for leaf in grown if len(np.unique(keys[levels[-1] == leaf])) > OVERGROWN]
    if not leaves:
        return levels
    from dendrosearch.topics.map.building import regrown

    return regrown(levels, leaves, next_key, graph.to_scipy(len(keys)), keys)


def _lasting_names(old: TopicMap, update: TreeUpdate) -> list[str]:
    """Drop the name of a topic that loses most of its documents, and every word that has gone."""
    names, before, after = old.arrays.names.tolist(), update.before, update.after
    if (update.moves >= 0).all():
        return names

    def lasts(line: str) -> bool:
        terms = before.analyzer.terms(line)
        return not ((before.find_terms(terms) >= 0) & (after.find_terms(terms) < 0)).any()

    is_removed = after.catalog.ids.find_all(before.catalog.ids) < 0
    sizes = np.bincount(old.levels.ravel(), minlength=len(names))
    losses = np.bincount(old.levels[:, is_removed].ravel(), minlength=len(names))
    for key in np.flatnonzero(np.diff(old.arrays.names.offsets)):
        name, *terms = names[key].split("\n")
        is_kept = 2 * losses[key] <= sizes[key] and lasts(name)
        names[key] = "\n".join([name, *filter(lasts, terms)]) if is_kept else ""
    return names
