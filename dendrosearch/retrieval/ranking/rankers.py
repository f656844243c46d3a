"""The ways of ranking documents for a query."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.base.kernels import kernel
from dendrosearch.base.selecting import best_first
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.data.vectors import as_vector
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.options import (
    CLUSTER_RANKERS,
    EMBEDDING_RANKERS,
    LINK_RANKERS,
    RANKERS,
    Request,
)
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.query.terms import UNKNOWN, Terms
from dendrosearch.retrieval.query.titles import titled, with_title
from dendrosearch.retrieval.ranking import exact_phrases
from dendrosearch.retrieval.ranking.links import hubs_and_authorities, with_pagerank
from dendrosearch.retrieval.ranking.neighbor_boost import lift_clusters, lift_neighbors
from dendrosearch.retrieval.ranking.scoring import (
    BM25,
    adjacent_pairs,
    bm25,
    cosine,
    passage_bm25,
    passage_pairs,
)
from dendrosearch.retrieval.ranking.semantic import ONE_USE, by_meaning, with_meaning
from dendrosearch.retrieval.ranking.weights import RankingWeights
from dendrosearch.retrieval.ranking.whoosh_bm25f import WhooshScorer
from dendrosearch.trees.graph import Neighborhoods

# The default ranker's depths are fixed, so the top ten do not depend on how many are asked for.
PAIR_DEPTH, SOURCE_DEPTH, CLUSTER_DEPTH = 50, 500, 100
WORTHS = np.array([1, 0.25, 0.1], np.float32)  # of a passage of each Kind
_LEAST_SCORE = 1e-6  # of a match that the ranker gives nothing, such as one by filters alone


class PassageScores(NamedTuple):
    scores: Array
    ends: dict[int, int]  # for a passage in which a phrase starts, any later one in which it ends


class Ranking(NamedTuple):
    scores: Array  # of every document; 0 for one that is no hit
    matches: Array  # not 0 for a true match; the other hits are only related
    by_words: Array  # the scores before any blending
    passages: PassageScores | None = None


def usable_rankers(index: Index) -> list[str]:
    """List the rankers to offer. Whoosh's is slow, so it is used only when it is asked for."""
    lacking = ["whoosh", *(() if index.embeddings else EMBEDDING_RANKERS)]
    lacking += () if len(index.catalog.links.sources) else LINK_RANKERS
    return [name for name in RANKERS if name not in lacking]


@dataclass(frozen=True)
class Ranker:
    index: Index
    neighborhoods: Neighborhoods | None
    tree: Tree | None
    weights: RankingWeights
    whoosh: WhooshScorer

    @property
    def _own_words(self) -> BM25:
        return BM25(self.weights.k1, self.weights.b, self.weights.title, bool(self.index.passages))

    def rank(self, query: Query, options: Request, scope: Array | None = None) -> Ranking:
        """Score every document. Only those in `scope` that obey the operators can be hits."""
        name, terms = options["ranker"], query.terms
        if options["vector"] is not None:
            self.index.required_embeddings()
            query = query._replace(vector=as_vector(options["vector"], "The query's vector"))
        if name in ("default", "lexical", "bm25"):
            plain = BM25(options["k1"], options["b"])
            own = bm25(self.index, terms, plain if name == "bm25" else self._own_words)
        elif name == "whoosh":
            own = self.whoosh.scores(terms)
        else:
            own = cosine(self.index, terms)
        passages = self._passages(terms)
        if name in CLUSTER_RANKERS and self.index.passages:
            own = self._with_passages(own, passages)
        # The plain rankers stay plain, unless the query's own terms find nothing.
        is_thorough = name in CLUSTER_RANKERS or not own.any()
        if is_thorough and len((compounds := query.compounds.terms).numbers):
            _add_inside(own, self.index, terms, compounds, self.weights.inside)
        if query.files is not None and name in CLUSTER_RANKERS:
            _lift_files(own, query.files)
        limits = [mask for mask in (query.matches, scope) if mask is not None]
        allowed = reduce(np.logical_and, limits) if limits else None
        phrases = exact_phrases.find_phrases(query, own, allowed) if is_thorough else []
        exact_phrases.add_stop_words(own, self.index, phrases, self._own_words)
        if allowed is not None:
            own *= allowed
        matches = own if query.matches is None or allowed is None else allowed

        if name in CLUSTER_RANKERS:
            scores, passages = self._blend(
                own, passages, query, phrases, allowed, name == "default"
            )
        elif name == "semantic":
            cosines = by_meaning(self.index.required_embeddings(), query, own)
            scores, passages = (each.clip(0) for each in cosines)
        elif name in ("bm25", "cosine", "whoosh"):
            scores = own
        else:
            scores = self._by_links(own if own.any() else matches.astype(np.float32), options)
        if allowed is not None:
            scores = scores * allowed
        if allowed is not None or name == "semantic" or name in LINK_RANKERS:
            scores = np.maximum(scores, np.float32(_LEAST_SCORE) * (matches > 0))
        if not self.index.passages:
            return Ranking(scores, matches, own)
        return Ranking(scores, matches, own, self._with_phrases(passages, phrases))

    def _with_passages(self, whole: Array, passages: Array) -> Array:
        """Score the long documents. One that matches best in its index is worth as little."""
        best, plain = map(self.index.passages.best, (passages * self._worths, passages))
        worths, share = best / np.maximum(plain, np.float32(1e-9)), self.weights.whole
        long = (1 - share) * best + share * whole * worths
        return np.where(self.index.passages.is_long, long, whole)

    def _with_phrases(
        self, scores: Array, phrases: list[exact_phrases.PhraseHits]
    ) -> PassageScores:
        scores, ends = scores * self._worths, dict[int, int]()
        for found, share, _ in phrases:
            firsts, lasts = found.passages.T
            worths = self._worths[found.passages].max(axis=1)
            scores[firsts] += worths * max(share, self.weights.pairs) * max(scores.max(), 1)
            ends |= dict(found.passages[firsts < lasts].tolist())
        return PassageScores(scores, ends)

    def _passages(self, terms: Terms) -> Array:
        if not self.index.passages:
            return np.zeros(0, np.float32)
        scores = passage_bm25(self.index, terms, self._own_words)
        top = best_first(scores * self._worths, PAIR_DEPTH)
        scores[top] += self.weights.pairs * passage_pairs(self.index, terms, self._own_words, top)
        return scores

    @cached_property
    def _worths(self) -> Array:
        return WORTHS.take(self.index.passages.kinds)

    def _blend(
        self,
        own: Array,
        passages: Array,
        query: Query,
        phrases: list[exact_phrases.PhraseHits],
        allowed: Array | None,
        may_use_meaning: bool,
    ) -> tuple[Array, Array]:
        weights = self.weights
        # Now so that they lift their neighbours, and again below so that they stay ahead.
        exact_phrases.put_first(own, phrases)
        sources = best_first(own, SOURCE_DEPTH)
        top = sources[:PAIR_DEPTH]
        short = top[~self.index.passages.is_long[top]] if self.index.passages else top
        own[short] += weights.pairs * adjacent_pairs(
            self.index, query.terms, self._own_words, short
        )
        words = own
        if may_use_meaning and self.index.embeddings:
            own, passages = with_meaning(self.index, query, own, passages, allowed, weights.meaning)
            sources = top = best_first(own, SOURCE_DEPTH)
        if len(sources) == 0:
            return own, passages
        highest = own[top].max()
        scores = self.lifted(own, words, sources, highest)
        exact_phrases.put_first(scores, phrases)

        # Whoever types a whole title wants that document first, and above all one to the letter.
        named = titled(self.index, query.terms.sequence)
        named = named[own[named] > 0]
        if len(named):
            scores[named] = scores.max() + 0.01 * own[named]
            scores[with_title(self.index, named, query.text)] += 0.01 * highest
        return scores, passages

    def lifted(self, own: Array, words: Array, sources: Array, highest: np.float32) -> Array:
        """Add what the best hits, the `sources`, give to their neighbours and clusters."""
        weights = self.weights
        scores, strengths = np.zeros_like(own), (own[sources] / highest) ** weights.sharpness
        if self.index.passages:  # a long document is like others for much besides the query
            strengths[self.index.passages.is_long[sources]] *= weights.long_lift
        if self.neighborhoods:
            choosers = self.neighborhoods.choosers
            lift_neighbors(scores, sources, strengths, choosers, weights.neighbors)
        if self.tree:
            lift_clusters(scores, sources[:CLUSTER_DEPTH], strengths, self.tree, weights.cluster)
        if self.index.passages:
            scores[self.index.passages.is_long & (own == 0)] = 0
        _add_own(scores, own, words, highest, np.float32(weights.sharpness))
        return scores

    def _by_links(self, similarities: Array, options: Request) -> Array:
        links = self.index.catalog.links
        if len(links.sources) == 0:
            raise InputError(
                f"The {options['ranker']} ranker needs links between the documents, and this "
                "collection has none; give each document a 'links' field that lists ids."
            )
        if options["ranker"] == "pagerank":
            return with_pagerank(similarities, links, options["pagerank_weight"]).astype(np.float32)
        hubs, authorities = hubs_and_authorities(similarities, links)
        return (hubs if options["ranker"] == "hubs" else authorities).astype(np.float32)


def _add_inside(own: Array, index: Index, terms: Terms, compounds: Terms, weight: float) -> None:
    """Score the compounds that hold a word, as far as a document lacks the query's own words.

    Together they are worth less than the word itself.
    """
    scores = bm25(index, compounds, BM25())
    holders = np.flatnonzero(scores > 0)
    most = (compounds.weights * index.bm25_idf[compounds.numbers]).max()
    rarest = np.log1p(2 * len(index)) * np.count_nonzero(terms.sequence == UNKNOWN)
    full = ONE_USE * (terms.weights @ index.bm25_idf[terms.numbers] + rarest)
    lacking = np.maximum(1 - own[holders] / np.float32(full or 1), 0)
    own[holders] += weight * np.minimum(scores[holders], most) * lacking


def _lift_files(own: Array, is_named: Array) -> None:
    """Lift the files that a query names. A unique name is worth as much as the best match."""
    rarity = np.log1p(len(own) / np.count_nonzero(is_named)) / np.log1p(len(own))
    own[is_named] += rarity * max(own.max(), 1)


@kernel
def _add_own(
    lifts: Array, own: Array, words: Array, highest: np.float32, power: np.float32
) -> None:
    """Turn lifts into scores, on the scale of `own`.

    A document that has none of the `words` never comes before the one that matches best.
    """
    for document in range(len(own)):
        share = own[document] / highest
        if power == 4:  # the same, many times as quickly
            root = np.sqrt(np.sqrt(lifts[document] + share * share * share * share))
        else:
            root = (lifts[document] + share**power) ** (np.float32(1) / power)
        ceiling = np.float32(np.inf if words[document] > 0 else 0.99)
        lifts[document] = highest * max(share, min(root, ceiling))
