"""Turning documents into the hits and mentions that an answer lists."""

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Hit, Mention
from dendrosearch.retrieval.passages import places_of, read_passages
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
    places = places_of(index, documents, ranking.passages if ranking else None)
    snippets, hits = make_snippets(index, places, query), []
    for place, score, snippet, is_related, count in zip(
        places, scores.tolist(), snippets, related.tolist(), counts.tolist()
    ):
        brief = place.part.segment.brief(place.row)
        link = brief.link
        hit = Hit(
            id=brief.id, title=brief.title, score=score, snippet=snippet.text,
            highlights=snippet.highlights, related=is_related, copies=count, link=link,
            title_highlights=snippet.title_highlights, passages=read_passages(*place, link),
        )  # fmt: skip
        hits.append(hit)
    return hits


def mentions(index: Index, documents: Array) -> list[Mention]:
    return [Mention(each.id, each.heading, each.link) for each in index.briefs(documents)]
