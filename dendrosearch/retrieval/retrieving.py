"""Passages for a program to read, such as a language model, without groups or snippets."""

from typing import Any

from dendrosearch.data.passages.cutting import Kind
from dendrosearch.retrieval.answers import FoundPassage, Passage
from dendrosearch.retrieval.passages import best_spans, read_passages
from dendrosearch.retrieval.query.interpreting import plain_query
from dendrosearch.retrieval.searcher import Searcher


def retrieve(searcher: Searcher, words: str) -> list[FoundPassage]:
    """Find the best passages. One scores as its document does, by its share of the best there."""
    index, options, query = searcher.index, searcher.options, plain_query(searcher.index, words)
    ranking, end = searcher.ranking(query), options["offset"] + options["k"]
    documents, found = searcher.listing(ranking).top(end), list[tuple[float, Any, Any, Any]]()
    for document, (part, row) in zip(documents.tolist(), index.locate_each(documents)):
        score, kinds = float(ranking.scores[document]), part.segment.inner.kinds
        spans = best_spans(index, document, ranking.passages, end)
        found += [(score, part, row, [])] * (not spans)
        found += [
            (score * (span.score / spans[0].score if span.score else 1), part, row, [span])
            for span in spans
            if span is spans[0] or kinds[span.first] == Kind.TEXT
        ]
    passages = []
    for score, part, row, spans in sorted(found, key=lambda own: -own[0])[options["offset"] : end]:
        brief, fields = part.segment.brief(row), part.segment.fields_of(row)
        text = part.segment.passages[2 * row + 1] if not spans else ""
        whole = Passage(text, 0, len(text), None, None, brief.link)
        [passage] = read_passages(part, row, spans, brief.link) or [whole]
        own = {"id": brief.id, "title": brief.title, "score": score, "fields": fields}
        passages.append(FoundPassage(**vars(passage), **own))
    return passages
