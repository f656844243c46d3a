"""One document with its topics, its nearest neighbours, and where it matches a query."""

from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.answers import Context, Neighbor
from dendrosearch.retrieval.explorer import Explorer
from dendrosearch.retrieval.hits import mentions
from dendrosearch.retrieval.query.interpreting import interpret
from dendrosearch.retrieval.snippets import Marks, mark_document
from dendrosearch.trees.graph import Neighborhoods

_SHOWN = ("id", "title", "text", "fields", "source", "added", "link")


def document_context(
    index: Index,
    graph: Neighborhoods | None,
    explorer: Explorer | None,
    key: str,
    k: int,
    query: str,
) -> Context:
    [number] = numbers = index.find_documents([str(key)])
    [document], neighbors = index.documents(numbers), []
    if graph:
        others, cosines = graph.nearest(number, k)
        near = zip(mentions(index, others), cosines.tolist())
        neighbors = [Neighbor(**vars(mention), similarity=cosine) for mention, cosine in near]
    marks = mark_document(index, number, interpret(index, query)) if query else Marks([], [], None)
    own = {name: getattr(document, name) for name in _SHOWN}
    path = explorer.trail(int(number)) if explorer else []
    return Context(**own, path=path, neighbors=neighbors, **marks._asdict())
