"""Browsing a collection by its topic map or a tree, with or without a query."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.selecting import best_first
from dendrosearch.retrieval.answers import Branch, Hit, Level, Member
from dendrosearch.retrieval.hits import make_hits
from dendrosearch.retrieval.listing import Listing
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.query.vocabulary import usual_words
from dendrosearch.retrieval.ranking.rankers import Ranking
from dendrosearch.retrieval.searcher import GROUPED_HITS, Searcher
from dendrosearch.topics.outline import Entry, Outline

LISTED_TERMS = 40


@dataclass(frozen=True)
class Explorer:
    """One view of an outline: a query says where its hits lie, and a date what is new."""

    outline: Outline
    searcher: Searcher
    text: str = ""

    def level(self, cluster: str | None) -> Level:
        outline, path = self.outline, self.outline.path(cluster)
        levels = [outline.children(path[: depth + 1]) for depth in range(len(path))]
        branches = [self._branch(entry, children) for entry, children in zip(path, levels)]
        documents, has_more = self._documents(cluster)
        terms = self._term_leaves(outline.term_leaves(path[-1].id))
        return Level(branches, documents, has_more, terms, *self._advice(branches))

    def trail(self, document: int) -> list[Branch]:
        """The topics that hold a document, from the root down."""
        return [self._branch(entry, []) for entry in self.outline.trail(document)]

    def members(self, cluster: str | None) -> Iterator[Member]:
        """Stream a cluster's documents, the most typical first."""
        members = np.sort(self.outline.members(cluster))
        ordered = members[np.argsort(-self._typicality[members], kind="stable")]
        batches = (ordered[at : at + 1000] for at in range(0, len(ordered), 1000))
        documents = chain.from_iterable(map(self.searcher.index.documents, batches))
        return (Member(each.id, each.heading, each.link, each.fields) for each in documents)

    def _branch(self, entry: Entry, children: list[Entry]) -> Branch:
        members = self.outline.members(entry.id)
        masks = (self._is_hit, self._listing.is_match) if self._ranking else (None, None)
        hits, matches, new = (
            None if mask is None else int(np.count_nonzero(mask.take(members)))
            for mask in (*masks, self._is_new)
        )
        whole = [child for child in children if not child.is_rest]
        return Branch(
            id=entry.id,
            label=entry.label.text,
            terms=entry.label.terms,
            size=len(members),
            hits=hits,
            matches=matches,
            new=new,
            is_rest=entry.is_rest,
            children=[self._branch(child, []) for child in children],
            linkage=self.outline.merges(whole).linkage_matrix().tolist() if len(whole) > 1 else [],
        )

    def _advice(self, path: list[Branch]) -> tuple[str | None, str | None]:
        searcher, here = self.searcher, path[-1]
        notes = searcher.scope.notes
        if here.matches == 0:
            notes = [*notes, searcher.why_no_matches(self._query, bool(here.hits), len(path) > 1)]
        last = " ".join(notes) or None
        return searcher.advice(self._query, last) if self._ranking else (last, None)

    def _documents(self, cluster: str | None) -> tuple[list[Hit], bool]:
        """A page of a cluster's own hits, or of all its documents, and whether more follow."""
        options, ranking = self.searcher.options, self._ranking
        members = np.sort(self.outline.members(cluster))
        worth = self._typicality[members]
        if ranking:
            worth = ranking.scores[members] * (self._is_hit | self._listing.is_match)[members]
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
    def _listing(self) -> Listing:
        assert self._ranking
        return self.searcher.listing(self._ranking)

    @cached_property
    def _is_hit(self) -> Array:
        """A mask of the top hits and of any that tie with them, as a filter's matches all do."""
        assert self._ranking
        top = self._listing.top(GROUPED_HITS)
        is_hit: Array = self._ranking.scores >= self._ranking.scores[top].min(initial=np.inf)
        is_hit &= self._ranking.matches > 0
        is_hit[top] = True
        return is_hit

    @property
    def _is_new(self) -> Array | None:
        return self.searcher.scope.is_new

    @property
    def _typicality(self) -> Array:
        assert self.searcher.neighborhoods
        return self.searcher.neighborhoods.popularity
