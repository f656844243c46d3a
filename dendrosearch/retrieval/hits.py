"""Turning documents into the hits and mentions that an answer lists."""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Hit, Mention
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.ranking.rankers import Ranking
from dendrosearch.retrieval.snippets import make_snippets


def make_hits(
    index: Index,
    documents: Array,
    query: Query,
    ranking: Ranking | None,
    copies: Array | None = None,
) -> list[Hit]:
    """Make a hit of each document, with its snippet. Without a ranking, each has the score 0."""
    if len(documents) == 0:
        return []
    scores = ranking.scores[documents] if ranking else np.zeros(len(documents))
    related = ranking.matches[documents] == 0 if ranking else np.zeros(len(documents), np.bool_)
    counts = np.zeros(len(documents), np.int64) if copies is None else copies
    briefs, snippets = index.briefs(documents), make_snippets(index, documents, query)
    facts = zip(briefs, scores.tolist(), snippets, related.tolist(), counts.tolist())
    return [
        Hit(each.id, each.title, score, text, marks, is_related, count, each.link, title_marks)
        for each, score, (text, marks, title_marks), is_related, count in facts
    ]


def mentions(index: Index, documents: Array) -> list[Mention]:
    return [Mention(each.id, each.heading, each.link) for each in index.briefs(documents)]
