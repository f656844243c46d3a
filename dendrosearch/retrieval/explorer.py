"""Browsing a collection by its tree, with or without a query."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.selecting import best_first
from dendrosearch.clustering.tree.tree import above, prefix_sums
from dendrosearch.retrieval.answers import Branch, Hit, Level, Member
from dendrosearch.retrieval.hits import make_hits
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.query.vocabulary import usual_words
from dendrosearch.retrieval.ranking.rankers import Ranking
from dendrosearch.retrieval.searcher import GROUPED_HITS, Searcher
from dendrosearch.topics.outline import Entry, Outline, Subtree

LISTED_TERMS = 40


@dataclass(frozen=True)
class Explorer:
    """One view of an outline: a query says where its hits lie, and a date what is new."""

    outline: Outline
    searcher: Searcher
    text: str = ""

    def level(self, cluster: str | None) -> Level:
        outline, stored = self.outline, self.outline.stored
        subtree = outline.subtree(cluster)
        path = outline.path(subtree)
        levels = [outline.children(path[: depth + 1]) for depth in range(len(path))]
        branches = [self._branch(entry, children) for entry, children in zip(path, levels)]
        documents, has_more = self._documents(subtree)
        terms = self._term_leaves(stored.term_leaves(subtree.node))
        return Level(path=branches, documents=documents, has_more=has_more, term_leaves=terms)

    def trail(self, document: int) -> list[Branch]:
        """The topics that hold a document, from the root down."""
        return [self._branch(entry, []) for entry in self.outline.path(Subtree(document))[:-1]]

    def members(self, cluster: str | None) -> Iterator[Member]:
        """Stream a cluster's documents, the most typical first."""
        members = self.outline.members(self.outline.subtree(cluster))
        ordered = members[np.argsort(-self._typicality[members], kind="stable")]
        batches = (ordered[at : at + 1000] for at in range(0, len(ordered), 1000))
        documents = chain.from_iterable(map(self.searcher.index.documents, batches))
        return (Member(each.id, each.heading, each.link, each.fields) for each in documents)

    def _branch(self, entry: Entry, children: list[Entry]) -> Branch:
        tree, nodes = self.outline.stored.tree, self.outline.nodes(entry.subtree)
        starts, sizes = tree.starts[nodes], tree.sizes[nodes]
        hits, new = (
            None if sums is None else round((sums[starts + sizes] - sums[starts]).sum())
            for sums in self._marked_sums
        )
        whole = np.array([child.subtree.node for child in children if not child.subtree.skipped])
        return Branch(
            id=self.outline.id(entry.subtree),
            label=entry.label.text,
            terms=entry.label.terms,
            size=int(sizes.sum()),
            hits=hits,
            new=new,
            is_rest=entry.subtree.skipped > 0,
            children=[self._branch(child, []) for child in children],
            linkage=above(tree, whole).linkage_matrix().tolist() if len(whole) > 1 else [],
        )

    def _documents(self, subtree: Subtree) -> tuple[list[Hit], bool]:
        """A page of a subtree's hits, or else of all its documents, and whether more follow."""
        options, members = self.searcher.options, self.outline.members(subtree)
        ranking = self._ranking if self._ranking and self._is_hit[members].any() else None
        worth = self._typicality[members]
        if ranking:
            worth = ranking.scores[members] * self._is_hit[members]
        if self._is_new is not None:  # those come first
            worth = np.where(self._is_new[members], worth, worth * 1e-9)
        end = options["offset"] + options["k"]
        top = members[best_first(worth.astype(np.float32), end + 1)]
        page = top[options["offset"] : end]
        return make_hits(self.searcher.index, page, self._query, ranking), len(top) > end

    def _term_leaves(self, terms: Array) -> list[str]:
        index = self.searcher.index
        commonest = terms[np.argsort(-index.catalog.frequencies[terms], kind="stable")]
        return usual_words(index, commonest[:LISTED_TERMS]) if len(terms) else []

    @cached_property
    def _query(self) -> Query:
        return self.searcher.query(self.text)

    @cached_property
    def _ranking(self) -> Ranking | None:
        is_asked = self.text.strip() or self.searcher.options["filters"]
        return self.searcher.ranking(self._query) if is_asked else None

    @cached_property
    def _is_hit(self) -> Array:
        """A mask of the top hits and of any that tie with them, as a filter's matches all do."""
        assert self._ranking
        top = self.searcher.listing(self._ranking).top(GROUPED_HITS)
        is_hit: Array = self._ranking.scores >= self._ranking.scores[top].min(initial=np.inf)
        is_hit &= self._ranking.matches > 0
        is_hit[top] = True
        return is_hit

    @property
    def _is_new(self) -> Array | None:
        return self.searcher.scope.is_new

    @cached_property
    def _marked_sums(self) -> list[Array | None]:
        masks = self._is_hit if self._ranking else None, self._is_new
        tree = self.outline.stored.tree
        return [None if mask is None else prefix_sums(tree, mask) for mask in masks]

    @property
    def _typicality(self) -> Array:
        assert self.searcher.neighborhoods
        return self.searcher.neighborhoods.popularity
