"""The ways of ranking documents for a query."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.base.kernels import kernel
from dendrosearch.base.selecting import best_first
from dendrosearch.clustering.tree import Tree
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.options import SearchOptions
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.query.sequences import titled, with_title
from dendrosearch.retrieval.ranking.links import hubs_and_authorities, with_pagerank
from dendrosearch.retrieval.ranking.neighborhoods import (
    Neighborhoods,
    lift_clusters,
    lift_neighbors,
)
from dendrosearch.retrieval.ranking.scoring import BM25, adjacent_pairs, bm25, cosine

# The default ranker. Its depths are fixed, so the top ten do not depend on how many are asked for.
OWN_WORDS = BM25(k1=1.2, b=0.6, title_weight=2)
PAIR_WEIGHT, PAIR_DEPTH = 0.3, 50
SOURCE_DEPTH, CLUSTER_DEPTH = 500, 100
# Scores are blended as fourth powers, so that many weak hits do not outweigh one strong one.
SHARPNESS = 4

PAGERANK_WEIGHT = 0.2
_LEAST_SCORE = 1e-6  # of a document that matches through filters alone


class Ranking(NamedTuple):
    scores: Array  # of every document; 0 for one that is no hit
    matches: Array  # not 0 for a true match; the other hits are only related


@dataclass(frozen=True)
class Ranker:
    index: Index
    neighborhoods: Neighborhoods | None
    tree: Tree | None

    def rank(self, query: Query, options: SearchOptions, scope: Array | None = None) -> Ranking:
        """Only documents in the mask `scope`, and that obey the query's operators, can be hits."""
        name, terms = options.ranker, query.terms
        if name in ("default", "bm25"):
            own = bm25(self.index, terms, OWN_WORDS if name == "default" else BM25())
        else:
            own = cosine(self.index, terms)
        limits = [mask for mask in (query.matches, scope) if mask is not None]
        for mask in limits:
            own *= mask
        matches = own if query.matches is None else reduce(np.logical_and, limits)

        if name == "default":
            scores = self._blend(own, query)
        elif name in ("bm25", "cosine"):
            scores = own
        else:
            scores = self._by_links(own if own.any() else matches.astype(np.float32), options)
        for mask in limits:
            scores = np.maximum(scores * mask, np.float32(_LEAST_SCORE) * (matches > 0))
        return Ranking(scores, matches)

    def _blend(self, own: Array, query: Query) -> Array:
        sources = best_first(own, SOURCE_DEPTH)
        if len(sources) == 0:
            return own
        top = sources[:PAIR_DEPTH]
        own[top] += PAIR_WEIGHT * adjacent_pairs(self.index, query.terms, OWN_WORDS, top)
        highest = own[top].max()
        scores, strengths = np.zeros_like(own), (own[sources] / highest) ** SHARPNESS
        if self.neighborhoods:
            lift_neighbors(scores, sources, strengths, self.neighborhoods.choosers)
        if self.tree:
            lift_clusters(scores, sources[:CLUSTER_DEPTH], strengths, self.tree)
        _add_own(scores, own, highest)

        # Whoever types a whole title wants that document first, and above all one to the letter.
        named = titled(self.index, query.terms.sequence)
        named = named[own[named] > 0]
        if len(named):
            scores[named] = scores.max() + 0.01 * own[named]
            scores[with_title(self.index, named, query.text)] += 0.01 * highest
        return scores

    def _by_links(self, similarities: Array, options: SearchOptions) -> Array:
        links = self.index.catalog.links
        if len(links.sources) == 0:
            raise InputError(
                f"The {options.ranker} ranker needs links between the documents, and this "
                "collection has none; give each document a 'links' field that lists ids."
            )
        if options.ranker == "pagerank":
            weight = PAGERANK_WEIGHT if options.pagerank_weight is None else options.pagerank_weight
            return with_pagerank(similarities, links, weight).astype(np.float32)
        hubs, authorities = hubs_and_authorities(similarities, links)
        return (hubs if options.ranker == "hubs" else authorities).astype(np.float32)


@kernel
def _add_own(lifts: Array, own: Array, highest: np.float32) -> None:
    """Turn lifts into scores, on the scale of `own`.

    A document that has none of the words never comes before the one that matches best.
    """
    for document in range(len(own)):
        share = own[document] / highest
        root = np.sqrt(np.sqrt(lifts[document] + share * share * share * share))  # of SHARPNESS
        lifts[document] = highest * (max(root, share) if share > 0 else min(root, np.float32(0.99)))
