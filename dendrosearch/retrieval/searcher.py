"""Answering a query with its hits, its best cluster and its groups."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.base.options import defaults
from dendrosearch.base.selecting import best_first
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.texts import unpacking_once
from dendrosearch.retrieval.answers import Answer, Cluster, Group, Result
from dendrosearch.retrieval.clusters.chances import Evidence, from_marks, from_scores
from dendrosearch.retrieval.clusters.finder import ClusterFinder
from dendrosearch.retrieval.facets import Facets
from dendrosearch.retrieval.groups.grouper import GroupedHits, find_group, group_hits
from dendrosearch.retrieval.hits import make_hits
from dendrosearch.retrieval.listing import Listing
from dendrosearch.retrieval.options import CLUSTER_RANKERS, Request
from dendrosearch.retrieval.query.interpreting import Query, interpret, like, plain_query
from dendrosearch.retrieval.query.notes import query_notes
from dendrosearch.retrieval.query.vocabulary import did_you_mean, may_be_misspelt
from dendrosearch.retrieval.ranking.rankers import SOURCE_DEPTH, Ranker, Ranking
from dendrosearch.retrieval.ranking.runs import are_telling, as_shares
from dendrosearch.retrieval.ranking.weights import DEFAULT_WEIGHTS, RankingWeights
from dendrosearch.retrieval.ranking.whoosh_bm25f import WhooshScorer
from dendrosearch.retrieval.review.marks import Marks, marks_in
from dendrosearch.retrieval.review.model import RelevanceModel
from dendrosearch.retrieval.scope import Scope
from dendrosearch.topics.naming.labels import Labeller
from dendrosearch.trees.graph import Neighborhoods
from dendrosearch.trees.stored import StoredTree

GROUPED_HITS = 200
WEAKEST_RELATED = 0.7  # of the top score; below it, a hit with none of the words is only noise
STREAMED_AT_ONCE = 500


class _Grouped(NamedTuple):
    groups: list[Group]
    ranking: Ranking  # in the light of any marks
    everything: Listing  # that passes the filters
    chosen: Listing  # the same, or the part of it that is in the chosen group
    is_sample: bool


@dataclass(frozen=True)
class Searcher:
    """Answers queries on one snapshot and tree. It changes nothing, so threads can share it."""

    index: Index
    neighborhoods: Neighborhoods | None
    stored: StoredTree | None
    labeller: Labeller
    facets: Facets
    model: RelevanceModel
    whoosh: WhooshScorer
    options: Request
    weights: RankingWeights = DEFAULT_WEIGHTS
    inside: Array | None = None  # the documents of the cluster that the option `within` names

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.index, self.stored, self.options, self.inside)

    @cached_property
    def marks(self) -> Marks:
        return marks_in(self.index, self.options)

    def rank(self, words: str) -> list[tuple[str, float]]:
        scores, offset = self.ranking(plain_query(self.index, words)).scores, self.options["offset"]
        top = best_first(scores, offset + self.options["k"])[offset:]
        return list(zip(self.index.catalog.ids.take(top), scores[top].tolist()))

    def rerank(self, hits: Mapping[str, float]) -> list[tuple[str, float]]:
        """Order another system's hits anew. One that the collection lacks keeps its own share."""
        if not np.isfinite(list(hits.values())).all():
            raise InputError("Each hit's score must be a finite number.")
        ids = sorted(hits, key=hits.__getitem__, reverse=True)
        given, documents = [hits[key] for key in ids], self.index.catalog.ids.find(ids)
        if not (is_known := documents >= 0).any():
            if ids:
                raise InputError(f"The collection has none of these hits, such as {ids[0]!r:.40}.")
            return []
        shares, own = as_shares(given, are_telling([given])), np.zeros(len(self.index), np.float32)
        own[known := documents[is_known]] = np.maximum(shares[is_known], 1e-9)
        lifted = self._ranker.lifted(own, own, best_first(own, SOURCE_DEPTH), own.max())
        shares[is_known] = lifted[known]
        return sorted(zip(ids, shares.tolist()), key=lambda hit: -hit[1])

    def query(self, text: str) -> Query:
        """Interpret a query's text. With filters and no words, all that pass them match."""
        query = interpret(self.index, text)
        if self.options["filters"] and not text.strip():
            return query._replace(matches=np.ones(len(self.index), np.bool_))
        return query

    def search(self, text: str) -> Answer:
        query = self.query(text)
        answer = self._answer(query, self.ranking(query))
        note, suggestion = self.advice(query, answer.note)
        return replace(answer, note=note, suggestion=suggestion)

    def advice(self, query: Query, last: str | None) -> tuple[str | None, str | None]:
        """Say what was not used as it was typed, and then `last`. Also offer a form that works."""
        notes, better = query_notes(self.index, query)
        if query.files is None and may_be_misspelt(self.index, query.terms):
            better = did_you_mean(self.index, better)
        note = " ".join(dict.fromkeys([*notes, *query.notes, *filter(None, [last])]))
        return note or None, None if better == query.text else better

    def why_no_matches(self, query: Query, has_related: bool, is_inside: bool) -> str:
        where = "in this cluster " if is_inside or self.options["within"] else ""
        if has_related:
            return f"No document {where}has any of these words; these are the nearest in meaning."
        if query.matches is not None or self.options["filters"]:
            return f"No document {where}obeys every operator and filter of the query."
        if len(query.terms.sequence) or query.phrases:
            return f"No document {where}has any of these words."
        return "The query has no words."

    def similar(self, doc_id: str) -> Answer:
        answer = self._answer(*self._like(doc_id))
        is_alone = not answer.hits and not self.options["offset"] and self.options["group"] is None
        return replace(answer, note="No document shares a term with it.") if is_alone else answer

    def results(self, text: str, like: str | None) -> Iterator[Result]:
        """Stream every hit in order, identical ones too. Any error comes before the first."""
        query, ranking = self._like(like) if like else (q := self.query(text), self.ranking(q))
        groups, ranking, _, listing, _ = self._grouped(query, ranking)
        index, fingerprints = self.index, self.index.catalog.fingerprints
        labels = {
            key: group.label
            for group in groups
            for key in fingerprints[index.find_documents(group.doc_ids)].tolist()
        }
        ordered = best_first(listing.scores, len(index))
        return (
            Result(**vars(hit), group=labels.get(key), fields=document.fields)
            for batch in np.split(ordered, range(STREAMED_AT_ONCE, len(ordered), STREAMED_AT_ONCE))
            for hit, document, key in zip(
                make_hits(index, batch, query, ranking),
                index.documents(batch),
                fingerprints[batch].tolist(),
            )
        )

    def ranking(self, query: Query) -> Ranking:
        return self._ranker.rank(query, self.options, self.scope.before_grouping)

    def listing(self, ranking: Ranking) -> Listing:
        scores, is_match = ranking.scores, ranking.matches > 0
        if self.options["ranker"] in CLUSTER_RANKERS:
            # By meaning alone, no document gets much more than that share of a score.
            is_blend = self.index.embeddings and self.options["ranker"] == "default"
            attainable = min(scores.max(), 1.25 * self.weights.meaning if is_blend else np.inf)
            scores = scores * (is_match | (scores >= WEAKEST_RELATED * attainable))
        return Listing(self.index, scores, is_match)

    def evidence(self, ranking: Ranking, listing: Listing) -> Evidence | None:
        """Guess from a listing which documents are relevant, or give None if it has no hits."""
        top = listing.top(GROUPED_HITS)
        if not len(top):
            return None
        scores = listing.scores[top], ranking.by_words[top]
        return from_scores(top, *scores, listing.copies_of(top), self.weights)

    @property
    def _ranker(self) -> Ranker:
        return Ranker(self.index, self.neighborhoods, self._tree, self.weights, self.whoosh)

    @property
    def _tree(self) -> Tree | None:
        return self.stored.tree if self.stored else None

    def _labeller(self, ranking: Ranking) -> Labeller:
        if ranking.passages is None:
            return self.labeller
        return replace(self.labeller, passage_scores=ranking.passages.scores)

    def _like(self, doc_id: str) -> tuple[Query, Ranking]:
        [document] = self.index.find_documents([doc_id])
        query = like(self.index, document)
        ranking = self.ranking(query)
        ranking.scores[document] = ranking.matches[document] = 0
        return query, ranking

    @unpacking_once()
    def _answer(self, query: Query, ranking: Ranking) -> Answer:
        options, end = self.options, self.options["offset"] + self.options["k"]
        groups, ranking, everything, listing, is_sample = self._grouped(query, ranking)
        best, clusters = self._clusters(query, ranking, everything)
        total, copies, related = listing.counts
        page = listing.top(end)[options["offset"] :]
        notes = [*self.scope.notes, *self._on_options(best)]
        if not total and options["group"] is None:
            notes.append(self.why_no_matches(query, related > 0, is_inside=False))
        return Answer(
            query=query.text,
            total=total,
            hits=make_hits(self.index, page, query, ranking, listing.copies_of(page)),
            best=best,
            groups=groups,
            note=" ".join(notes) or None,
            has_more=total - copies + related > end,
            facets=self.facets.count(listing.is_match) if options["facets"] else [],
            copies=copies,
            related=related,
            sampled=is_sample,
            clusters=clusters,
        )

    def _grouped(self, query: Query, ranking: Ranking) -> _Grouped:
        listing, scope = self.listing(ranking), self.scope
        top = listing.top(GROUPED_HITS + 1)
        is_sample = len(top) > GROUPED_HITS and listing.scores[top[0]] == listing.scores[top[-1]]
        listed = hits = self._even_sample(listing) if is_sample else top[:GROUPED_HITS]
        if scope.after_grouping is not None:
            listing = listing.within(scope.after_grouping)
            listed = listing.stand_ins(hits)
        shown = GroupedHits(listed, listing.is_match, scope.is_new, scope.tags)
        groups = group_hits(
            self._labeller(ranking), hits, self._tree, query.terms, self.options, shown
        )
        if len(self.marks.documents):  # only now, so that a mark leaves the groups as they are
            ranking = self.marks.rerank(self.model, ranking)
            listing = replace(listing, scores=ranking.scores * (listing.scores > 0))
        chosen = listing
        if self.options["group"] is not None:
            members = self.index.find_documents(find_group(groups, self.options["group"]).doc_ids)
            chosen = listing.within(listing.with_copies(members))
        return _Grouped(
            groups, ranking, everything=listing, chosen=chosen, is_sample=bool(is_sample)
        )

    def _even_sample(self, listing: Listing) -> Array:
        """Sample hits that all tie, as a filter's do, along the tree so as to cover it all."""
        hits = listing.top(len(self.index))
        hits = hits[listing.scores[hits] == listing.scores[hits[0]]]
        keys = self._tree.starts if self._tree else self.index.catalog.fingerprints
        ranks = (2 * np.arange(GROUPED_HITS) + 1) * len(hits) // (2 * GROUPED_HITS)
        sample = hits[np.argsort(keys[hits])[ranks]]
        # Labels come from a group's first hits, so those must be a fair sample too.
        shuffled: Array = sample[np.argsort(self.index.catalog.fingerprints[sample])]
        return shuffled

    def _on_options(self, best: Cluster | None) -> Iterator[str]:
        """A note on each option that could not be followed."""
        options, usual = self.options, defaults(Request)
        if options["seed"] != usual["seed"] and options["grouping"] in ("default", "group-average"):
            yield f"The {options['grouping']} grouping draws nothing, so the seed was not used."
        if options["date_field"] and options["since"] is None:
            yield "The date_field only counts new documents with since."
        bounds = options["beta"], options["min_size"], options["max_size"]
        if not self.stored and bounds != (usual["beta"], usual["min_size"], usual["max_size"]):
            yield "There is no tree, so beta and the sizes were not used; `cluster` builds one."
        if best and best.size < options["min_size"] != usual["min_size"]:
            yield f"No cluster of these hits has {options['min_size']:,} documents or more."

    def _clusters(
        self, query: Query, ranking: Ranking, listing: Listing
    ) -> tuple[Cluster | None, list[Cluster]]:
        marked = self.marks.relevant
        if self.scope.before_grouping is not None:
            marked = marked[self.scope.before_grouping[marked]]
        # With no words to rank them by, all that pass a filter are relevant alike.
        has_words = query.compounds.words or query.spelt or query.phrases
        if query.matches is not None and not has_words and not len(marked):
            passing = np.flatnonzero(listing.is_match)
            least = float(listing.scores[passing].min(initial=1))
            guessed = from_marks(passing)._replace(least_score=least) if len(passing) else None
        else:
            guessed = self.evidence(ranking, listing)
        known = from_marks(marked) if len(marked) else guessed
        if not (self.stored and known):
            return None, []
        top, terms, scores = self.scope.top_node, query.terms, ranking.scores
        finder = ClusterFinder(
            self.stored, self._labeller(ranking), self.options, top, terms, scores
        )
        return finder.find(known, guessed or known)
