"""Putting an answer together."""

from dataclasses import dataclass

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Answer, Cluster, Hit
from dendrosearch.retrieval.groups import group_hits
from dendrosearch.retrieval.labels import Labeller
from dendrosearch.retrieval.neighborhoods import Neighborhoods
from dendrosearch.retrieval.query import Terms, check_query, known_terms
from dendrosearch.retrieval.rankers import Ranking, rank
from dendrosearch.retrieval.scoring import best_first
from dendrosearch.retrieval.snippets import make_snippet
from dendrosearch.retrieval.stored_tree import StoredTree
from dendrosearch.retrieval.strategies import optimal

GROUPED_HITS = 200
LISTED_MEMBERS = 1000
LABELLED_MEMBERS = 100


@dataclass(frozen=True)
class Searcher:
    """Holds no state of its own, so any number of threads can share one."""

    index: Index
    neighborhoods: Neighborhoods | None

    def rank(self, words: str, count: int, ranker: str) -> list[tuple[str, float]]:
        check_query(words)
        terms = known_terms(self.index, self.index.analyzer.terms(words))
        scores = rank(self.index, self.neighborhoods, terms, ranker).scores
        top = best_first(scores, count)
        return list(zip(self.index.catalog.ids.take(top), scores[top].tolist()))

    def search(self, query: str, count: int, ranker: str, tree: StoredTree | None) -> Answer:
        check_query(query)
        words = self.index.analyzer.terms(query)
        terms = known_terms(self.index, words)
        ranking = rank(self.index, self.neighborhoods, terms, ranker)
        top, copies = self._distinct(ranking.scores, max(count, GROUPED_HITS))
        if len(top) == 0:
            note = (
                "No document has any of these words."
                if words
                else "The query has no words to search for, or only very common ones."
            )
            return Answer(query, 0, [], None, [], note)
        return Answer(
            query,
            total=int(np.count_nonzero(ranking.own)),
            hits=self._hits(top[:count], copies, ranking, terms),
            best=self._best(tree, ranking) if tree else None,
            groups=group_hits(self.index, top[:GROUPED_HITS], terms.numbers.tolist()),
        )

    def _distinct(self, scores: Array, count: int) -> tuple[Array, Array]:
        """The top documents, one of each set of identical ones, and how many more each has."""
        depth = count + count // 4 + 1
        while True:
            top = best_first(scores, depth)
            fingerprints = self.index.catalog.fingerprints[top]
            _, firsts, sizes = np.unique(fingerprints, return_index=True, return_counts=True)
            if len(top) < depth or len(firsts) > count:
                order = np.argsort(firsts)[:count]
                return top[firsts[order]], sizes[order] - 1
            depth *= 8

    def _hits(self, documents: Array, copies: Array, ranking: Ranking, terms: Terms) -> list[Hit]:
        hits = []
        places = zip(documents.tolist(), *self.index.locate(documents), copies.tolist())
        for document, part, row, more in places:
            segment = self.index.parts[part].segment
            score, is_related = float(ranking.scores[document]), not ranking.own[document]
            snippet = make_snippet(self.index, part, row, terms.numbers)
            hits.append(
                Hit(segment.ids[row], segment.title(row), score, *snippet, is_related, more)
            )
        return hits

    def _best(self, stored: StoredTree, ranking: Ranking) -> Cluster:
        scores = ranking.scores
        node = optimal(stored.tree, (scores / scores.max()) ** 3)
        members = np.sort(stored.tree.leaves(node))
        listed = members[np.argsort(-scores[members], kind="stable")[:LISTED_MEMBERS]]
        [label] = Labeller(self.index).clusters(
            [listed[:LABELLED_MEMBERS]], [stored.term_leaves(node)]
        )
        ids = self.index.catalog.ids.take(listed)
        return Cluster(stored.node_id(node), label.text, label.terms, len(members), ids)
