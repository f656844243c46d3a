"""Named sets of settings. A collection keeps its preset, and its later trees inherit it."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

from dendrosearch.base.errors import InputError, check_options
from dendrosearch.clustering.options import Method, TreeOptions, TriadicOptions
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.analysis.languages import analyzer_for
from dendrosearch.indexer.vectors import Weighting


class Preset(NamedTuple):
    name: str
    analyzer: Analyzer
    weighting: Weighting
    tree: TreeOptions
    n_components: int | None = None  # of SHCoClust

    def adjusted(
        self,
        language: str | None,
        stem: bool,
        stop_words: bool,
        min_share: float | None,
        max_share: float | None,
        exact: bool | None = None,
    ) -> Self:
        analyzer = analyzer_for(language) if language else self.analyzer
        analyzer = replace(
            analyzer, stemmer=analyzer.stemmer if stem else None, drops_stop_words=stop_words
        )
        shares: dict[str, Any] = {"min_share": min_share, "max_share": max_share}
        given = {name: share for name, share in shares.items() if share is not None}
        weighting, tree = replace(self.weighting, **given), replace(self.tree, exact=exact)
        return self._replace(analyzer=analyzer, weighting=weighting, tree=tree)

    def method(
        self,
        *,
        method: str = "sim-ahc",
        linkage: str = "average",
        similarity: str | None = None,
        gamma: float | None = None,
        n_neighbors: int | None = None,
        threshold: float | None = None,
        percentile: float | None = None,
        dense: bool = False,
        exact: bool | None = None,
        n_components: int | None = None,
        n_clusters: int | None = None,
        has_embeddings: bool = False,
        **triadic: Any,
    ) -> Method:
        """One of `n_neighbors`, `threshold`, `percentile` and `dense` says what to keep.

        The other options are FT-Sim's, those of `TriadicOptions`.
        """
        check_options("option", triadic, TriadicOptions)
        if similarity is None:
            similarity = "semantic" if has_embeddings and method == "sim-ahc" else "linear"
        choices = dense + sum(value is not None for value in (n_neighbors, threshold, percentile))
        if choices > 1:
            raise InputError("Give only one of neighbours, threshold, percentile and dense.")
        if method == "shcoclust" and n_components is None:
            n_components = self.n_components
        kept = n_neighbors if choices else self.tree.n_neighbors
        options = TreeOptions(linkage, similarity, gamma, kept, threshold, percentile, exact)
        return Method(
            method,
            options,
            n_components,
            n_clusters,
            TriadicOptions(**triadic) if triadic else None,
        )


PRESETS = {
    "default": Preset("default", Analyzer(), Weighting(), TreeOptions()),
    # Section 5.2 of Wang's thesis (2017).
    "thesis": Preset(
        "thesis",
        Analyzer(stemmer="porter"),
        Weighting(min_share=0.02, max_share=0.2, sublinear=False, title_weight=1),
        TreeOptions(n_neighbors=None),
        n_components=2,  # the thesis gives none; this comes closest to its figures
    ),
}
