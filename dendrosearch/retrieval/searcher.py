"""Putting an answer together."""

from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import check_choice
from dendrosearch.base.selecting import best_first
from dendrosearch.clustering.tree import Tree
from dendrosearch.indexer.fields import ADDED, field_name
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval import strategies
from dendrosearch.retrieval.answers import Answer, Cluster
from dendrosearch.retrieval.facets import Facets
from dendrosearch.retrieval.groups import find_group, group_hits
from dendrosearch.retrieval.hits import make_hits, mentions
from dendrosearch.retrieval.labelling.labels import Labeller
from dendrosearch.retrieval.options import CLUSTER_RANKERS, SearchOptions
from dendrosearch.retrieval.query.filters import ID, having, passing
from dendrosearch.retrieval.query.interpreting import (
    Query,
    interpret,
    like,
    plain_query,
    with_known_fields,
)
from dendrosearch.retrieval.query.syntax import Between
from dendrosearch.retrieval.query.terms import UNKNOWN
from dendrosearch.retrieval.query.vocabulary import RARE, did_you_mean
from dendrosearch.retrieval.ranking.meaning import MEANING
from dendrosearch.retrieval.ranking.neighborhoods import Neighborhoods
from dendrosearch.retrieval.ranking.rankers import Ranker, Ranking
from dendrosearch.retrieval.ranking.scoring import cosine
from dendrosearch.retrieval.stored_tree import StoredTree

GROUPED_HITS = 200
WEAKEST_RELATED = 0.7  # of the top score; below it, a hit with none of the words is only noise
LISTED_MEMBERS, SHOWN_MEMBERS = 1000, 5
LABELLED_MEMBERS = 30
ONLY_RELATED = "No document has any of these words; these are the nearest in meaning."


@dataclass(frozen=True)
class Searcher:
    """Answers queries on one snapshot and tree. It changes nothing, so threads can share it."""

    index: Index
    neighborhoods: Neighborhoods | None
    stored: StoredTree | None
    labeller: Labeller
    facets: Facets
    options: SearchOptions

    def rank(self, words: str) -> list[tuple[str, float]]:
        scores = self.ranking(plain_query(self.index, words)).scores
        top = best_first(scores, self.options.k)
        return list(zip(self.index.catalog.ids.take(top), scores[top].tolist()))

    def query(self, text: str) -> Query:
        """With filters and no words, all that pass them match."""
        query = interpret(self.index, text)
        return (
            query._replace(matches=self._scope)
            if self.options.filters and not text.strip()
            else query
        )

    def search(self, text: str) -> Answer:
        query = self.query(text)
        answer = self._answer(query, self.ranking(query))
        sequence = query.terms.sequence
        suggestion = with_known_fields(self.index, text) if ":" in text else text
        is_rare = (sequence == UNKNOWN) | (self.index.catalog.frequencies[sequence] <= RARE)
        if is_rare.any() and query.files is None:
            suggestion = did_you_mean(self.index, suggestion) or suggestion
        return answer if suggestion == text else replace(answer, suggestion=suggestion)

    def similar(self, doc_id: str) -> Answer:
        [document] = self.index.find_documents([doc_id])
        query = like(self.index, document)
        ranking = self.ranking(query)
        ranking.scores[document] = ranking.matches[document] = 0
        answer = self._answer(query, ranking)
        return answer if answer.hits else replace(answer, note="No document shares a term with it.")

    def ranking(self, query: Query) -> Ranking:
        ranker = Ranker(self.index, self.neighborhoods, self._tree)
        return ranker.rank(query, self.options, self._scope)

    @cached_property
    def is_new(self) -> Array | None:
        """A mask of the documents from `options.since` on."""
        since, field = self.options.since, self.options.date_field
        if since is None:
            return None
        field = field_name(field or next(iter(self.facets.date_fields), ADDED))
        check_choice("field of dates", field, [*self.facets.date_fields, ID])
        return passing(self.index, Between(field, str(since), None))

    @cached_property
    def _scope(self) -> Array | None:
        """A mask of the documents that pass the filters and are in the cluster to search within."""
        masks = []
        for field, value in self.options.filters:
            check_choice("field", field_name(field), sorted(self.index.field_names))
            masks.append(having(self.index, field, value))
        if self._tree is not None and self.options.within is not None:
            masks.append(self._tree.holders(np.array([self._top_node])) == 0)
        return reduce(np.logical_and, masks) if masks else None

    @property
    def _tree(self) -> Tree | None:
        return self.stored.tree if self.stored else None

    @cached_property
    def _top_node(self) -> int:
        assert self.stored
        within = self.options.within
        return self.stored.tree.root if within is None else self.stored.node(str(within))

    def _answer(self, query: Query, ranking: Ranking) -> Answer:
        options, end = self.options, self.options.offset + self.options.k
        top, copies = self.top_hits(ranking, max(end + 1, GROUPED_HITS))
        best, is_new = self._best(query, ranking, top, copies), self.is_new
        if len(top) == 0 and options.group is None:
            return Answer(query.text, 0, [], best, [], note=self._why_no_hits(query))
        grouped = top[:GROUPED_HITS]
        groups = (
            group_hits(self.labeller, grouped, self._tree, query.terms, options, is_new)
            if len(top)
            else []
        )
        if options.group is not None:
            is_listed = np.isin(
                top, self.index.find_documents(find_group(groups, options.group).doc_ids)
            )
            top, copies = top[is_listed], copies[is_listed]
        page = slice(options.offset, end)
        total = int(np.count_nonzero(ranking.matches > 0))
        return Answer(
            query.text,
            total=total,
            note=ONLY_RELATED if len(top) and not total else None,
            hits=make_hits(self.index, top[page], query.terms.numbers, ranking, copies[page]),
            best=best,
            groups=groups,
            has_more=len(top) > end,
            facets=self.facets.count(ranking.matches) if options.facets else [],
        )

    def _why_no_hits(self, query: Query) -> str:
        where = "in this cluster " if self.options.within else ""
        if query.matches is not None or self.options.filters:
            return f"No document {where}obeys every operator and filter of the query."
        if len(query.terms.sequence):
            return f"No document {where}has any of these words."
        if any(map(str.isalnum, query.text)):
            return "The query has only very common words, which are not searched."
        return "The query has no words."

    def top_hits(self, ranking: Ranking, count: int) -> tuple[Array, Array]:
        """The top documents, one of each set of identical ones, and how many more each has."""
        scores, depth = ranking.scores, count + count // 4 + 1
        # By meaning alone, no document gets much more than that share of a score.
        is_blend = self.index.embeddings and self.options.ranker == "default"
        attainable = 1.25 * MEANING if is_blend else np.inf
        while True:
            top = best_first(scores, depth)
            is_all = len(top) < depth
            if self.options.ranker in CLUSTER_RANKERS:
                is_strong = scores[top] >= WEAKEST_RELATED * min(scores[top[:1]].sum(), attainable)
                top = top[(ranking.matches[top] > 0) | is_strong]
            fingerprints = self.index.catalog.fingerprints[top]
            _, firsts, sizes = np.unique(fingerprints, return_index=True, return_counts=True)
            if is_all or len(firsts) > count:
                order = np.argsort(firsts)[:count]
                return top[firsts[order]], sizes[order] - 1
            depth *= 8

    def evidence(self, ranking: Ranking) -> strategies.Evidence | None:
        """What a ranking suggests of which documents are relevant, if it has any hits."""
        return self._evidence(ranking, *self.top_hits(ranking, GROUPED_HITS))

    def _evidence(self, ranking: Ranking, top: Array, copies: Array) -> strategies.Evidence | None:
        top, copies = top[:GROUPED_HITS], copies[:GROUPED_HITS]
        return strategies.from_scores(ranking.scores, top, copies) if len(top) else None

    def _best(self, query: Query, ranking: Ranking, top: Array, copies: Array) -> Cluster | None:
        options, stored, scores = self.options, self.stored, ranking.scores
        marked = self.index.find_documents(dict.fromkeys(map(str, options.relevant)))
        if self._scope is not None:
            marked = marked[self._scope[marked]]
        evidence = (
            strategies.from_marks(marked) if len(marked) else self._evidence(ranking, top, copies)
        )
        if not (stored and evidence):
            return None
        cosines = partial(cosine, self.index, query.terms)
        node = strategies.choose(stored, cosines, evidence, options, self._top_node)

        members = np.sort(stored.tree.leaves(node))
        listed = members[np.lexsort((-scores[members], ~np.isin(members, marked)))]
        sample = listed if len(listed) > 10 * LABELLED_MEMBERS else listed[:LABELLED_MEMBERS]
        label = self.labeller.cluster(
            sample, stored.term_leaves(node), query.terms.numbers.tolist()
        )
        ids = self.index.catalog.ids.take(listed[:LISTED_MEMBERS])
        return Cluster(
            stored.node_id(node),
            label.text,
            label.terms,
            len(members),
            ids,
            mentions(self.index, listed[:SHOWN_MEMBERS]),
        )
