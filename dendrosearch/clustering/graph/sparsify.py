"""Choosing the similarities to keep, as a SciPy CSR matrix with values in (0, 1]."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import with_values
from dendrosearch.clustering.graph.neighbors.exact import nearest
from dendrosearch.clustering.graph.neighbors.search import checked_count
from dendrosearch.clustering.graph.scorers import Scorer, Strip
from dendrosearch.clustering.memory import require_memory
from dendrosearch.clustering.options import TreeOptions

_SAMPLED_ROWS = 64


def sparsify(scorer: Scorer, options: TreeOptions) -> Any:
    if options.n_neighbors is not None:
        graph = nearest(scorer, checked_count(options.n_neighbors, scorer.size)).joined()
        return as_edges(graph, scorer.similarities, scorer.is_signed)
    lowest = 0.0
    if options.threshold is not None:
        _require_memory_above(scorer, options.threshold)
    else:
        cutoff = _percentile(scorer, options.percentile or 0)
    if scorer.is_signed:
        lowest = min(scorer.map_strips(_lowest_score, "Finding the lowest similarity"), default=0)
    cutoff = rescaled(cutoff, lowest) if options.threshold is None else options.threshold

    def keep(strip: Strip) -> tuple[Array, Array, Array]:
        similarities = rescaled(scorer.similarities(strip.lower()), lowest)
        kept = np.flatnonzero(similarities >= cutoff if cutoff > 0 else similarities > 0)
        rows, columns = np.divmod(kept, similarities.shape[1])  # far quicker than np.nonzero
        ends = (rows + strip.first_row, columns + strip.first_column)
        return ends[0].astype(np.int32), ends[1].astype(np.int32), similarities[rows, columns]

    rows, columns, values = map(np.concatenate, zip(*scorer.map_strips(keep, "Keeping pairs")))
    lower = sparse.csr_matrix((values, (rows, columns)), (scorer.size, scorer.size))
    return lower + lower.T


def as_edges(neighbors: Any, similarities: Callable[[Array], Array], is_signed: bool) -> Any:
    """Turn neighbours' scores into edge weights. The lowest is taken to be the lowest possible."""
    values = rescaled(similarities(neighbors.data.astype(np.float64)), -1 if is_signed else 0)
    return with_values(neighbors, values)


def sparsify_stored(graph: Any, options: TreeOptions) -> Any:
    """Choose the edges among a sparse matrix's stored similarities. The rest are no edges."""
    size = graph.shape[0]
    graph = graph - sparse.diags(graph.diagonal())
    graph.data = rescaled(graph.data, -1 if graph.data.min(initial=0) < 0 else 0)
    if options.n_neighbors is not None:
        rows = np.repeat(np.arange(size), np.diff(graph.indptr))
        best_first = np.lexsort((graph.indices, -graph.data, rows))
        ranks = np.arange(graph.nnz) - graph.indptr[rows]
        graph.data[best_first[ranks >= options.n_neighbors]] = 0
    elif options.threshold is not None:
        graph.data[graph.data < options.threshold] = 0
    elif options.percentile:
        pairs = np.sort(sparse.tril(graph + graph.T).data / 2)
        kept = _pairs_from_percentile(size, options.percentile)
        if kept < len(pairs):
            graph.data[graph.data < pairs[-kept]] = 0
    graph.eliminate_zeros()
    return graph


def rescaled(similarities: Any, lowest: float) -> Any:
    """Map [lowest, 1] to [0, 1] if `lowest` is negative, so that a missing edge is the worst."""
    return (similarities - lowest) / (1 - lowest) if lowest < 0 else similarities


def _lowest_score(strip: Strip) -> float:
    return float(strip.scores.min(initial=0))


def _pairs_from_percentile(size: int, percentile: float) -> int:
    """Count the pairs that lie at or above a percentile of all pairs, ties aside."""
    pairs = size * (size - 1) // 2
    return pairs - math.ceil(percentile / 100 * (pairs - 1))


def _percentile(scorer: Scorer, percentile: float) -> float:
    """Find the least similarity at or above a percentile, keeping few that are below it."""
    count = _pairs_from_percentile(scorer.size, percentile)
    require_memory(count, f"{count:,} pairs")
    floor, best, n_kept = scorer.unrelated, [np.empty(0)], 0

    def highest() -> Array:
        scores = np.concatenate(best)
        return np.partition(scores, -count)[-count:] if len(scores) > count else scores

    def candidates(strip: Strip) -> Array:
        scores: Array = strip.scores[strip.lower() > floor]
        return scores

    for scores in scorer.map_strips(candidates, "Finding the percentile"):
        best.append(scores)
        n_kept += len(scores)
        if n_kept > 2 * count:
            best, n_kept = [highest()], count
            floor = best[0].min()
    return float(scorer.similarities(highest()).min(initial=1))


def _require_memory_above(scorer: Scorer, threshold: float) -> None:
    """Estimate from a few rows how many pairs a threshold keeps."""
    rows = slice(0, min(_SAMPLED_ROWS, scorer.size))
    kept = 0
    for block in range(len(scorer.blocks)):
        similarities = scorer.similarities(scorer.scores(rows, block))
        kept += int((rescaled(similarities, -scorer.is_signed) >= threshold).sum())
    require_memory(kept / rows.stop * scorer.size / 2, f"every similarity from {threshold} up")
