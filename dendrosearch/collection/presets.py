"""Named sets of settings. A collection keeps its preset, and its later trees inherit it."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

from dendrosearch.clustering.options import TreeOptions
from dendrosearch.collection.options import AnalysisOptions
from dendrosearch.indexer.analysis.analyzer import NLTK_PORTER, Analyzer
from dendrosearch.indexer.analysis.languages import analyzer_for
from dendrosearch.indexer.vectors import Weighting


class Preset(NamedTuple):
    name: str
    analyzer: Analyzer
    weighting: Weighting
    tree: TreeOptions
    n_components: int | None = None  # of SHCoClust

    def adjusted(self, options: AnalysisOptions) -> Self:
        analyzer = analyzer_for(options["language"]) if options["language"] else self.analyzer
        stemmer = analyzer.stemmer if options["stem"] else None
        analyzer = replace(analyzer, stemmer=stemmer, drops_stop_words=options["stop_words"])
        shares = {"min_share": options["min_share"], "max_share": options["max_share"]}
        given: dict[str, Any] = {name: share for name, share in shares.items() if share is not None}
        return self._replace(analyzer=analyzer, weighting=replace(self.weighting, **given))


PRESETS = {
    "default": Preset("default", Analyzer(), Weighting(), TreeOptions()),
    # Section 5.2 of Wang's thesis (2017).
    "thesis": Preset(
        "thesis",
        Analyzer(stemmer=NLTK_PORTER),
        Weighting(min_share=0.02, max_share=0.2, sublinear=False, title_weight=1),
        TreeOptions(n_neighbors=None),
        n_components=2,  # the thesis gives none; this comes closest to its figures
    ),
}
