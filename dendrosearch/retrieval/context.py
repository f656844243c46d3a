"""One document with its topics, its nearest neighbours, and where it matches a query."""

from dendrosearch.data.passages.outline import Outline
from dendrosearch.retrieval.answers import Context, Neighbor
from dendrosearch.retrieval.explorer import Explorer
from dendrosearch.retrieval.hits import mentions
from dendrosearch.retrieval.passages import places_of
from dendrosearch.retrieval.query.interpreting import interpret
from dendrosearch.retrieval.searcher import Searcher
from dendrosearch.retrieval.snippets import Marks, mark_document

_SHOWN = ("id", "title", "text", "fields", "source", "added", "link")


def document_context(
    searcher: Searcher, explorer: Explorer | None, key: str, k: int, text: str
) -> Context:
    index, graph = searcher.index, searcher.neighborhoods
    [number] = numbers = index.find_documents([str(key)])
    [document], neighbors = index.documents(numbers), []
    if graph:
        others, cosines = graph.nearest(number, k)
        near = zip(mentions(index, others), cosines.tolist())
        neighbors = [Neighbor(**vars(mention), similarity=cosine) for mention, cosine in near]
    marks, outline = Marks([], [], None), Outline.of(document.outline, document.text)
    if text:
        query = interpret(index, text)
        is_long = index.passages and index.passages.is_long[number]
        scores = searcher.ranking(query).passages if is_long else None
        marks = mark_document(index, places_of(index, numbers, scores)[0], query)
    own = {name: getattr(document, name) for name in _SHOWN}
    path = explorer.trail(int(number)) if explorer else []
    return Context(
        **own,
        path=path,
        neighbors=neighbors,
        **marks._asdict(),
        pages=outline.pages,
        first_page=outline.first_page,
        headings=outline.headings,
    )
