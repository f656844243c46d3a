"""All that can be asked of a collection without changing it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.errors import InputError, check_count
from dendrosearch.clustering.options import TriadicOptions
from dendrosearch.clustering.tree.cuts import check_cut, cut_tree
from dendrosearch.collection.overview import Overview
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.data.documents import Document
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.answers import Answer, Context, Level, Member, Neighbor, Result
from dendrosearch.retrieval.explorer import Explorer
from dendrosearch.retrieval.hits import mentions
from dendrosearch.retrieval.options import EXPLORING, RANKING, SearchOptions
from dendrosearch.retrieval.query.completion import completions
from dendrosearch.retrieval.query.interpreting import interpret
from dendrosearch.retrieval.ranking.rankers import usable_rankers
from dendrosearch.retrieval.snippets import Marks, mark_document
from dendrosearch.topics.cut import usual_count


class TermMatrix(NamedTuple):
    matrix: Any  # SciPy CSR, documents by terms
    ids: list[str]
    terms: list[str]


class PhraseMatrices(NamedTuple):
    phrases: Any  # SciPy CSR counts, documents by phrases
    words: Any  # phrases by terms
    ids: list[str]
    terms: list[str]


class View:
    """One snapshot, which any number of threads can search at once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot  # each method reads it once, because writing replaces it

    def __len__(self) -> int:
        return len(self._snapshot.index)

    def __contains__(self, doc_id: object) -> bool:
        return bool(self._snapshot.index.catalog.ids.find([str(doc_id)])[0] >= 0)

    def __repr__(self) -> str:
        return f"<Collection of {len(self):,} documents in {str(self._snapshot.folder)!r}>"

    def search(self, query: str, k: int = 10, *, tree: str | None = None, **options: Any) -> Answer:
        """The top `k` hits, the best cluster of a tree, and the top 200 hits in labelled groups.

        The query may use operators. `options` are those of `SearchOptions`, such as `ranker`,
        `strategy`, `relevant`, `within` and `grouping`.
        """
        return self._snapshot.searcher(tree, SearchOptions.of(options | {"k": k})).search(query)

    def similar(
        self, doc_id: str, k: int = 10, *, tree: str | None = None, **options: Any
    ) -> Answer:
        """More documents like this one, as an answer of the same shape as a search's."""
        searcher = self._snapshot.searcher(tree, SearchOptions.of(options | {"k": k}))
        return searcher.similar(str(doc_id))

    def results(
        self, query: str = "", *, like: str | None = None, tree: str | None = None, **options: Any
    ) -> Iterator[Result]:
        """Stream every hit of a search, or of `similar` for the id `like`, with its fields."""
        usable = [
            name for name in SearchOptions.__dataclass_fields__ if name not in ("k", "offset")
        ]
        return self._snapshot.searcher(tree, SearchOptions.of(options, usable)).results(query, like)

    def rank(
        self,
        words: str,
        k: int = 10,
        ranker: str = "default",
        *,
        tree: str | None = None,
        **options: Any,
    ) -> list[tuple[str, float]]:
        """The top `k` ids and their scores, for plain words with no operators."""
        chosen = SearchOptions.of(options | {"k": k, "ranker": ranker}, RANKING)
        return self._snapshot.searcher(tree, chosen).rank(words)

    def suggest(self, text: str, k: int = 8) -> list[str]:
        """Ways to finish the last word of a query that is being typed."""
        check_count("number of suggestions", k)
        return completions(self._snapshot.index, text, k)

    def explore(
        self,
        cluster: str | None = None,
        query: str = "",
        *,
        tree: str | None = None,
        **options: Any,
    ) -> Level:
        """A cluster's labelled children, the way down to it, and its documents; or the root's.

        A `query` adds where its hits lie, and the option `since` how many documents are new.
        """
        explorer = self._explorer(tree, cluster, query, SearchOptions.of(options, EXPLORING))
        return explorer.level(explorer.outline.place(cluster))

    def members(self, cluster: str | None = None, *, tree: str | None = None) -> Iterator[Member]:
        """Every document of a cluster, the most typical first."""
        explorer = self._explorer(tree, cluster, "", SearchOptions())
        documents = explorer.ordered(explorer.outline.place(cluster))
        batches = (documents[at : at + 1000] for at in range(0, len(documents), 1000))
        return (
            Member(each.id, each.heading, each.link, each.fields)
            for batch in batches
            for each in explorer.searcher.index.documents(batch)
        )

    def columns(self) -> list[str]:
        """The names of the documents' fields, as they were given."""
        return list(self._snapshot.index.columns)

    def overview(
        self, k: int | None = None, *, tree: str | None = None, cut: str | None = None
    ) -> Overview:
        """A tree cut into `k` labelled topics. `cut` is "refined", "branches" or "plain".

        By default a tree's cut is refined, and a flat clustering is shown as it is.
        """
        snapshot = self._snapshot
        index, stored, neighborhoods = snapshot.index, snapshot.tree(tree), snapshot.neighborhoods
        flat_count = snapshot.contents.trees[snapshot.tree_name(tree)].settings.get("n_clusters")
        k = flat_count or usual_count(len(index)) if k is None else k
        if flat_count and k != flat_count:
            raise InputError(
                f"This is a flat clustering, with {flat_count} clusters and no other cut."
            )
        cut = cut or ("branches" if flat_count else "refined")
        check_cut(k, cut, len(index))
        vectors, terms = document_vectors(index, snapshot.contents.weighting)
        graph = neighborhoods.chosen if neighborhoods else None
        clusters = cut_tree(stored.tree, k, cut, graph, vectors)
        return Overview(
            snapshot.folder.name, index, snapshot.labeller, stored, vectors, terms, clusters
        )

    def document(self, doc_id: str) -> Document:
        index = self._snapshot.index
        return index.documents(index.find_documents([str(doc_id)]))[0]

    def context(
        self, doc_id: str, *, tree: str | None = None, k: int = 10, query: str = ""
    ) -> Context:
        """A document, its topics, its `k` nearest neighbours, and where it matches a `query`."""
        check_count("number of neighbours", k)
        snapshot = self._snapshot
        index, path, neighbors = snapshot.index, [], []
        [number] = numbers = index.find_documents([str(doc_id)])
        if tree or snapshot.trees:
            path = self._explorer(tree, None, "", SearchOptions()).trail(int(number))
        if snapshot.neighborhoods:
            others, cosines = snapshot.neighborhoods.nearest(number, k)
            near = zip(mentions(index, others), cosines.tolist())
            neighbors = [Neighbor(**vars(mention), similarity=cosine) for mention, cosine in near]
        [document] = index.documents(numbers)
        marks = (
            mark_document(index, number, interpret(index, query)) if query else Marks([], [], None)
        )
        return Context(*document[:6], document.link, path, neighbors, *marks)

    def linkage(self, tree: str | None = None) -> tuple[list[str], np.ndarray[Any, Any]]:
        """The id of each leaf, and the tree as a SciPy linkage matrix."""
        snapshot = self._snapshot
        return snapshot.index.catalog.ids.tolist(), snapshot.tree(tree).tree.linkage_matrix()

    def term_matrix(self, *, counts: bool = False) -> TermMatrix:
        """The unit TF-IDF vectors that trees are built on, or the raw `counts` of every term."""
        snapshot = self._snapshot
        index, catalog = snapshot.index, snapshot.index.catalog
        if counts:
            terms = np.flatnonzero(catalog.frequencies)
            matrix = index.term_counts(terms)
        else:
            matrix, terms = document_vectors(index, snapshot.contents.weighting)
        return TermMatrix(matrix, catalog.ids.tolist(), catalog.terms.take(terms))

    def phrase_matrices(self, lengths: Sequence[int] = TriadicOptions().phrases) -> PhraseMatrices:
        """The counts that FT-Sim compares, for the phrases of some lengths that documents share."""
        from dendrosearch.trees.shared_phrases import phrases_of

        index, weighting = self._snapshot.index, self._snapshot.contents.weighting
        counts, terms = phrases_of(index, weighting, TriadicOptions(phrases=lengths).phrases)
        return PhraseMatrices(*counts, index.catalog.ids.tolist(), index.catalog.terms.take(terms))

    def info(self) -> dict[str, Any]:
        snapshot = self._snapshot
        contents = snapshot.contents.to_json()
        return {
            "documents": len(self),
            "terms": int(np.count_nonzero(snapshot.index.catalog.frequencies)),
            "segments": len(snapshot.index.parts),
            "bytes": sum(snapshot.manifest.files.values()),
            "fields": list(snapshot.index.fields),
            "field_types": {name: own.type.value for name, own in snapshot.index.fields.items()},
            "date_fields": list(snapshot.index.fields.dates),
            "links": len(snapshot.index.catalog.links.sources),
            "format": snapshot.manifest.format,
            **{key: contents[key] for key in ("preset", "columns", "weighting")},
            "analyzer": {k: v for k, v in contents["analyzer"].items() if k != "stop_list"},
            "embeddings": snapshot.index.embeddings and snapshot.index.embeddings.info(),
            "rankers": usable_rankers(snapshot.index),
            "sources": [place for each in snapshot.contents.readings for place in each.places],
            "trees": {
                name: {
                    "build": file.build,
                    **file.settings,
                    "approximate": file.approximate,
                    "changed": file.changed,
                }
                for name, file in snapshot.contents.trees.items()
            },
        }

    def _explorer(
        self, tree: str | None, cluster: str | None, query: str, options: SearchOptions
    ) -> Explorer:
        snapshot = self._snapshot
        name = snapshot.tree_name(tree, cluster)
        return Explorer(snapshot.outlines[name], snapshot.searcher(name, options), query)
