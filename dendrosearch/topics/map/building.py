"""Building the topic map from the documents' vectors and their neighbour graph."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.blocks import Blocks, Matrix, single_precision
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.clustering.divisive.levels import lower_levels, within
from dendrosearch.clustering.divisive.space import (
    DIMENSIONS,
    Items,
    links_of,
    points_of,
    times_blocks,
)
from dendrosearch.clustering.divisive.top import renewed_parts, top_parts
from dendrosearch.clustering.graph.neighbors.search import neighbor_graph
from dendrosearch.clustering.graph.scorers import serial_blas
from dendrosearch.indexer.index import Index
from dendrosearch.topics.map.outline import named
from dendrosearch.topics.map.stored import (
    MAP_PREFIX,
    OTHER,
    ROOT,
    UNKNOWN,
    MapArrays,
    TopicMap,
    digest_of,
    grouped,
    padded,
)
from dendrosearch.topics.naming.labels import Labeller

SAME_TOPIC = 0.5  # the Jaccard index above which a topic is an earlier one; so it has one heir


class Division(NamedTuple):
    """What the lower levels are made from. Each array has an entry for each document."""

    links: Matrix
    keys: Array
    originals: Array
    points: Array
    earlier: Array  # rows of the lower levels to start from


def build_map(index: Index, vectors: Blocks, graph: Blocks, earlier: TopicMap | None) -> TopicMap:
    """Build and name a map. A topic that an `earlier` map of these documents had keeps its key."""
    with serial_blas():
        items, links = _items(index, vectors, graph, np.arange(len(index)))
        points, size = points_of(items), len(index)
        before = earlier.levels if earlier else np.full((2, size), UNKNOWN)
        known = np.where(before[1] > OTHER, before[1], UNKNOWN)
        starts = np.unique(np.append(known, UNKNOWN), return_inverse=True)[1][:-1] - 1
        top = np.where(items.is_empty, OTHER, OTHER + 1 + renewed_parts(items, points, starts))
        levels = np.array([np.full(size, ROOT), top], np.int32)
        tops = [key for key in np.unique(top).tolist() if key != OTHER]
        levels = _divided(
            levels,
            tops,
            top.max() + 1,
            Division(links, items.keys, items.originals, points, before[2:]),
        )
    names = earlier.arrays.names.tolist() if earlier else ["", ""]
    levels = _rekeyed(levels, earlier, len(names))
    kept = set(np.unique(levels).tolist())
    names = [name if key in kept else "" for key, name in enumerate(names)]
    names += [""] * (levels.max() + 1 - len(names))
    arrays = MapArrays(levels, Strings.of(names), np.zeros(size, np.bool_))
    build = earlier.build if earlier else MAP_PREFIX + digest_of(index)
    return named(TopicMap(build, arrays), Labeller(index))


def flat_parts(
    index: Index, vectors: Blocks, graph: Blocks, k: int, documents: Array
) -> Array | None:
    """Put some sorted documents in exactly k parts, unless fewer of them are distinct."""
    if len(documents) < len(index):  # most of their stored neighbours may be outside
        vectors = vectors.select(documents)
        graph = Blocks([neighbor_graph(vectors)])
    with serial_blas():
        items, _ = _items(index, vectors, graph, documents)
        if k > len(np.unique(items.originals[~items.is_empty])):
            return None
        parts = top_parts(items, points_of(items), k)
    parts[items.is_empty] = np.bincount(parts[~items.is_empty]).argmax()
    return parts


def regrown(levels: Array, leaves: list[int], next_key: int, graph: Matrix, keys: Array) -> Array:
    """Divide some leaves of the levels by the graph alone, without the cost of the vectors."""
    _, firsts, sets = np.unique(keys, return_index=True, return_inverse=True)
    nowhere = np.broadcast_to(np.float32(0), (len(keys), DIMENSIONS))
    division = Division(links_of(graph), keys, firsts[sets], nowhere, levels[:0])
    with serial_blas():
        return _divided(levels, leaves, next_key, division)


def _divided(levels: Array, leaves: list[int], next_key: int, division: Division) -> Array:
    """Divide some leaves of the levels until their pieces can be read."""
    links, keys, originals, points, earlier = division
    parts = np.where(originals == np.arange(len(originals)), levels[-1], UNKNOWN)
    members = grouped(np.arange(len(parts)), parts)

    def lower(leaf: int) -> Array:
        own = members[leaf]
        return lower_levels(within(links, own, parts), points[own], keys[own], earlier[:, own])

    depths = [int((levels[:, members[leaf][0]] == leaf).argmax()) for leaf in leaves]
    found, last = distribute(lower, leaves), next_key - 1
    height = max([len(levels), *(depth + len(rows) for depth, rows in zip(depths, found))])
    levels = padded(levels, height)
    for leaf, depth, rows in zip(leaves, depths, found):
        levels[depth:, members[leaf]] = padded(np.where(rows, last + rows, leaf), height - depth)
        last += int(rows.max())
    return np.ascontiguousarray(levels[:, originals])


def _items(index: Index, vectors: Blocks, graph: Blocks, documents: Array) -> tuple[Items, Matrix]:
    """Describe some documents for dividing. Also return their links in one piece."""
    vectors, embeddings = vectors.map(single_precision), index.embeddings
    # Documents that differ only in words which no other has are copies too.
    probes = np.random.default_rng(0).random((vectors.shape[1], 2), np.float32) + 1
    marks = times_blocks(vectors, probes).view(np.uint64).ravel()
    if embeddings:
        marks = marks ^ embeddings.marks()[documents].view(np.uint32)
    _, firsts, sets = np.unique(marks, return_index=True, return_inverse=True)
    links = links_of(graph.map(single_precision).joined())
    items = Items(
        vectors=vectors,
        links=Blocks.of(links),
        keys=index.copy_keys[documents[firsts[sets]]],
        originals=firsts[sets],
        is_empty=marks == 0,
        embeddings=Blocks.of(embeddings.vectors(documents)).map(single_precision)
        if embeddings
        else None,
    )
    return items, links


def _rekeyed(levels: Array, earlier: TopicMap | None, next_key: int) -> Array:
    """Give each topic the key of the earlier one that it is, or else an unused key.

    Placed documents have no say, or a new subject would take the name of the topic that it was in.
    """
    keys = np.full(max(levels.max(), OTHER) + 1, UNKNOWN, np.int32)
    keys[[ROOT, OTHER]] = ROOT, OTHER
    if earlier:
        settled = np.flatnonzero(~earlier.arrays.is_placed)
        for new, old in zip(
            _own_levels(levels[:, settled]), _own_levels(earlier.levels[:, settled])
        ):
            pairs, shared = np.unique(new.astype(np.int64) << 32 | old, return_counts=True)
            ours, theirs = pairs >> 32, pairs & 0xFFFFFFFF
            union = np.bincount(new)[ours] + np.bincount(old)[theirs] - shared
            is_same = (shared > SAME_TOPIC * union) & (np.minimum(ours, theirs) > OTHER)
            keys[ours[is_same]] = theirs[is_same]
    used = np.unique(levels)
    fresh = used[keys[used] == UNKNOWN]
    keys[fresh] = next_key + np.arange(len(fresh))
    rekeyed: Array = keys[levels]
    return rekeyed


def _own_levels(levels: Array) -> Array:
    """Drop the root's level, and blank out each topic below the level where it first is."""
    return np.where(levels[1:] == levels[:-1], ROOT, levels[1:])
