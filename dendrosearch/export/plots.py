"""Pictures of a collection's topics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy import sparse

from dendrosearch.base.arrays import Array, offsets_of
from dendrosearch.topics.partitions import Partition

_INK, _FAINT = "#1d2523", "#8a9793"
_PIXELS = 500  # along each side of the matrix, at most


def dendrogram(partition: Partition, labels: Sequence[str]) -> Figure:
    """Draw the tree above some topics, with each one's label and size.

    On a sparse graph the heights all crowd near the maximum, so the scale starts just below them.
    """
    k, top = len(labels), partition.merges
    figure = Figure(figsize=(10, 1 + 0.3 * k), layout="constrained")
    branches, bars = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])

    lowest, highest = (pick(top.heights[k:].tolist(), default=1) for pick in (min, max))
    span = highest - lowest or highest or 1
    floor = max(lowest - 0.1 * span, 0)
    xs, ys = np.maximum(top.heights, floor), top.starts.astype(float)
    for node in range(k, 2 * k - 1):
        first, second = top.children[node]
        ys[node] = (ys[first] + ys[second]) / 2
        path = xs[[first, node, node, second]], ys[[first, first, second, second]]
        branches.plot(*path, color=_INK, linewidth=1.2, linestyle=":" if top.is_join[node] else "-")
    branches.set(xlim=(highest + 0.03 * span, floor), ylim=(k - 0.5, -0.5), xlabel="height")
    branches.ticklabel_format(axis="x", useOffset=False)
    branches.locator_params(axis="x", nbins=5)
    branches.grid(axis="x", color="#e3e9e7")

    sizes = np.bincount(partition.clusters + 1)[1:]
    drawn = bars.barh(ys[:k], sizes, height=0.6, color=_colours(top.starts[:k], k))
    bars.bar_label(drawn, [f"{size:,}" for size in sizes], padding=3, color=_FAINT)
    bars.set(xlabel="documents", xlim=(0, 1.15 * sizes.max()))
    bars.set_yticks(ys[:k], labels, parse_math=False)
    bars.tick_params(labelleft=True)
    branches.tick_params(labelleft=False)
    bars.set_xticks([])
    for axes in (branches, bars):
        _remove_frame(axes)
    return figure


def reordered_matrix(
    partition: Partition, labels: Sequence[str], vectors: Any, column_clusters: Array
) -> Figure:
    """Draw the document-term matrix sorted by topic on both sides, so co-clusters are blocks.

    A term that is not a leaf of some topic goes to the topic in which it has most weight.
    """
    shown = np.flatnonzero(partition.clusters >= 0)
    vectors, clusters = vectors[shown], partition.clusters[shown]
    k, (n_rows, n_columns) = len(labels), vectors.shape
    ranks = partition.merges.starts[:k]  # of the topics, in tree order
    membership = sparse.csr_matrix((np.ones(n_rows), (clusters, np.arange(n_rows))))
    weights = membership @ vectors
    heaviest = np.asarray(weights.argmax(axis=0)).ravel()
    heaviest = np.where(column_clusters < 0, heaviest, column_clusters)
    row_ranks, column_ranks = ranks[clusters], ranks[heaviest]
    rows = np.lexsort((partition.positions[shown], row_ranks))
    # Alphabetical order would bunch common and rare terms into stripes.
    columns = np.lexsort((np.random.default_rng(0).random(n_columns), column_ranks))
    density = (_binning(rows) @ vectors @ _binning(columns).T).toarray()

    figure = Figure(figsize=(11, max(7, 0.22 * k)), layout="constrained")
    axes = figure.subplots()
    darkest = np.percentile(density[density > 0], 90) if density.any() else 1
    norm, extent = PowerNorm(0.8, 0, darkest), (0, n_columns, n_rows, 0)
    axes.imshow(density, "Greys", norm, extent=extent, aspect="auto", interpolation="nearest")
    ys, xs = (offsets_of(np.bincount(side, minlength=k)) for side in (row_ranks, column_ranks))
    for x, y, width, height, colour in zip(xs, ys, np.diff(xs), np.diff(ys), _colours(range(k), k)):
        axes.add_patch(Rectangle((x, y), width, height, fill=False, color=colour, linewidth=1.5))
    axes.set_yticks(((ys[:-1] + ys[1:]) / 2)[ranks], labels, parse_math=False, fontsize=9)
    axes.set(xticks=[], xlabel=f"{n_columns:,} terms", ylabel=f"{n_rows:,} documents")
    _remove_frame(axes)
    return figure


def heat_map(counts: Array, labels: Sequence[str], values: Sequence[str], field: str) -> Figure:
    """Draw the counts of topics against a field's values, coloured by their share of a column."""
    shares = 100 * counts / counts.sum(axis=0).clip(1)
    figure = Figure(figsize=(5 + 0.6 * len(values), 2 + 0.32 * len(labels)), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shares, "Greens", vmin=0, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 * shares.max() else _INK
        axes.text(column, row, f"{count:,}", color=colour, ha="center", va="center", fontsize=8)
    shortened = [value if len(value) <= 30 else f"{value[:29]}…" for value in values]
    axes.set_xticks(range(len(values)), shortened, parse_math=False, rotation=35, ha="right")
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set_xlabel(field, parse_math=False)
    figure.colorbar(image, label="% of the column", shrink=0.7).outline.set_visible(False)
    _remove_frame(axes)
    return figure


def _binning(order: Array) -> Any:
    """A matrix that averages the items, taken in `order`, into at most one for each pixel."""
    bins = np.arange(len(order)) * min(_PIXELS, len(order)) // len(order)
    return sparse.csr_matrix((1 / np.bincount(bins)[bins], (bins, order)))


def _colours(ranks: Any, k: int) -> Any:
    return colormaps["turbo"](0.05 + 0.9 * (np.asarray(ranks) + 0.5) / k)


def _remove_frame(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
