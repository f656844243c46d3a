"""The parts of a collection that an evaluation uses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.eval.options import as_settings
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import Weighting, document_vectors
from dendrosearch.retrieval.facets import Facets
from dendrosearch.retrieval.options import BM25Options, request
from dendrosearch.retrieval.ranking.weights import DEFAULT_WEIGHTS, RankingWeights
from dendrosearch.retrieval.ranking.whoosh_bm25f import WhooshScorer
from dendrosearch.retrieval.review.model import RelevanceModel
from dendrosearch.retrieval.searcher import Searcher
from dendrosearch.topics.naming.labels import Labeller
from dendrosearch.trees.graph import Neighborhoods
from dendrosearch.trees.stored import StoredTree


@dataclass(frozen=True)
class EvaluatedCollection:
    name: str
    index: Index
    weighting: Weighting
    neighborhoods: Neighborhoods | None
    labeller: Labeller
    whoosh: WhooshScorer
    trees: dict[str, StoredTree]  # those under test
    info: dict[str, Any]
    weights: RankingWeights = DEFAULT_WEIGHTS
    bm25: BM25Options = field(default_factory=BM25Options)

    @cached_property
    def vectors(self) -> Any:
        return document_vectors(self.index, self.weighting)[0]

    @cached_property
    def ids(self) -> Array:
        return np.array(self.index.catalog.ids.tolist(), object)

    @cached_property
    def is_duplicated(self) -> Array:
        """A mask of the documents that have text, and exactly the words of another."""
        catalog = self.index.catalog
        _, sets, sizes = np.unique(catalog.fingerprints, return_inverse=True, return_counts=True)
        is_duplicated: Array = (sizes[sets] > 1) & (catalog.lengths > 0)
        return is_duplicated

    @cached_property
    def model(self) -> RelevanceModel:
        return RelevanceModel(self.index, self.neighborhoods)

    @property
    def graph(self) -> Rows | None:
        return self.neighborhoods.chosen if self.neighborhoods else None

    def searcher(self, tree: str | None = None, ranker: str = "default") -> Searcher:
        """Make a searcher on one of the trees, by default the first."""
        stored = self.trees[tree] if tree else next(iter(self.trees.values()), None)
        parts = self.index, self.neighborhoods, stored, self.labeller, Facets(self.index)
        options = request(ranker=ranker, **self.bm25 if ranker == "bm25" else {})
        return Searcher(*parts, self.model, self.whoosh, options, self.weights)

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        kept = {key: self.info[key] for key in ("documents", "preset", "analyzer", "weighting")}
        chosen = {name: as_settings(value) for name, value in options.items()}
        trees = {name: self.info["trees"][name] for name in self.trees}
        return {"collection": self.name, **kept, **chosen, "trees": trees}
