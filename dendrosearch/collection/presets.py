"""Named sets of settings. A collection keeps its preset, and its later trees inherit it."""

from typing import NamedTuple

from dendrosearch.clustering.options import TreeOptions
from dendrosearch.indexer.analyzer import Analyzer
from dendrosearch.indexer.vectors import Weighting


class Preset(NamedTuple):
    analyzer: Analyzer
    weighting: Weighting
    tree: TreeOptions


PRESETS = {
    "default": Preset(Analyzer(), Weighting(), TreeOptions()),
    # Section 5.2 of Wang's thesis (2017).
    "thesis": Preset(
        Analyzer(stemmer="porter"),
        Weighting(min_share=0.02, max_share=0.2, sublinear=False, title_weight=1),
        TreeOptions(n_neighbors=None),
    ),
}
