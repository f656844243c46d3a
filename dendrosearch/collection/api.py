"""The public face of a collection."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from dendrosearch.base.errors import InputError, check_choice, check_count, check_name
from dendrosearch.base.progress import log
from dendrosearch.clustering.cuts import check_cut, cut_tree
from dendrosearch.clustering.options import Method, TreeOptions
from dendrosearch.collection.overview import Overview
from dendrosearch.collection.presets import PRESETS
from dendrosearch.collection.snapshot import DEFAULT_TREE, Snapshot, stamp_of, trees_in
from dendrosearch.data.documents import Document, ReadOptions, Sources
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.answers import Answer, Context, Level, Mention, Neighbor
from dendrosearch.retrieval.explorer import Explorer
from dendrosearch.retrieval.hits import mentions
from dendrosearch.retrieval.options import SearchOptions
from dendrosearch.retrieval.query.suggesting import completions
from dendrosearch.retrieval.topics import usual_count
from dendrosearch.store.manifest import FORMAT

if TYPE_CHECKING:
    from dendrosearch.data.clusterings import Given
    from dendrosearch.eval.subject import Subject
    from dendrosearch.export.report import Report


class TermMatrix(NamedTuple):
    matrix: Any  # SciPy CSR, documents by terms
    ids: list[str]
    terms: list[str]


class Collection:
    """Indexed documents and their trees, in a folder.

    An instance sees the folder as it was when opened, whatever others write there afterwards, and
    any number of threads can search it at once. Building imports more than searching needs, so
    the methods that write import it themselves.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot  # each method reads it once, because `cluster` replaces it

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, stop_labels: Iterable[str] = ()) -> Self:
        """No label will hold one of `stop_labels`, or a line of the folder's stop-labels.txt."""
        phrases = [stop_labels] if isinstance(stop_labels, str) else stop_labels
        return cls(Snapshot(Path(path).expanduser().absolute(), phrases))

    @classmethod
    def build(
        cls,
        sources: Sources,
        path: str | os.PathLike[str],
        *,
        replace: bool = False,
        cluster: bool = True,
        preset: str = "default",
        stem: bool = True,
        stop_words: bool = True,
        min_share: float | None = None,
        max_share: float | None = None,
        id_field: str | None = None,
        title_field: str | None = None,
        text_field: str | None = None,
        skip_bad: bool = False,
        unique_ids: bool = False,
    ) -> Self:
        """Index paths, an iterable of dicts or a DataFrame into the folder `path`.

        The folder must be new or empty, or hold a collection if `replace` is set. If anything
        fails, it is left as it was.
        """
        from dendrosearch.collection.indexing import write_index
        from dendrosearch.store.transaction import creating

        check_choice("preset", preset, PRESETS)
        analyzer, weighting, tree, _ = PRESETS[preset].adjusted(
            stem, stop_words, min_share, max_share
        )
        reading = ReadOptions(id_field, title_field, text_field, skip_bad, unique_ids)
        with creating(Path(path).expanduser(), replace=replace) as transaction:
            dropped = trees_in(transaction.folder) - {DEFAULT_TREE}
            contents, index = write_index(
                transaction, sources, reading, preset, analyzer, weighting
            )
            if cluster:
                from dendrosearch.collection.trees import write_tree

                method = Method(options=tree)
                contents = write_tree(transaction, contents, index, DEFAULT_TREE, method)
            transaction.publish(contents.to_json(), contents.files())
        if dropped:
            log.warning(
                "The replaced collection's other trees went with it: %s.",
                ", ".join(sorted(dropped)),
            )
        return cls.open(path)

    def cluster(
        self,
        name: str | None = None,
        *,
        method: str = "sim-ahc",
        linkage: str = "average",
        similarity: str = "linear",
        gamma: float | None = None,
        n_neighbors: int | None = None,
        threshold: float | None = None,
        percentile: float | None = None,
        dense: bool = False,
        n_components: int | None = None,
        n_clusters: int | None = None,
    ) -> str:
        """Build a tree and store it, in place of any that has its name. Returns the name.

        Choose which similarities to keep with one of `n_neighbors`, `threshold`, `percentile` and
        `dense`; by default the collection's preset does. Afterwards this instance sees the folder
        as it then is.
        """
        choices = dense + sum(value is not None for value in (n_neighbors, threshold, percentile))
        if choices > 1:
            raise InputError("Give only one of neighbours, threshold, percentile and dense.")
        preset = PRESETS[self._snapshot.contents.preset]
        kept = n_neighbors if choices else preset.tree.n_neighbors
        if method == "shcoclust" and n_components is None:
            n_components = preset.n_components
        options = TreeOptions(linkage, similarity, gamma, kept, threshold, percentile)
        return self._store_tree(name, Method(method, options, n_components, n_clusters))

    def import_tree(self, clustering: Any, name: str | None = None) -> str:
        """Store another program's clustering as a tree, as `cluster` stores its own.

        It can be a file, `{id: cluster}`, `{"leaves": ids, "linkage": rows}` or a DataFrame. A bare
        SciPy linkage or list of clusters follows the rows of `term_matrix`, or the sources.
        """
        from dendrosearch.data.clusterings import read_clustering

        return self._store_tree(name, read_clustering(clustering))

    def _store_tree(self, name: str | None, origin: "Method | Given") -> str:
        from dendrosearch.collection.trees import write_tree
        from dendrosearch.store.transaction import updating

        name = DEFAULT_TREE if name is None else name
        check_name("tree", name)
        folder, stop_labels = self._snapshot.folder, self._snapshot.given_stop_labels
        with updating(folder) as transaction:
            latest = Snapshot(folder)
            contents = write_tree(transaction, latest.contents, latest.index, name, origin)
            transaction.publish(contents.to_json(), contents.files())
            self._snapshot = Snapshot(folder, stop_labels)
        return name

    def latest(self) -> Self:
        """This instance if the folder has not changed since it was opened, or else a new one."""
        snapshot = self._snapshot
        if stamp_of(snapshot.folder) == snapshot.stamp:
            return self
        return type(self)(Snapshot(snapshot.folder, snapshot.given_stop_labels))

    def __len__(self) -> int:
        return len(self._snapshot.index)

    def __repr__(self) -> str:
        return f"<Collection of {len(self):,} documents in {str(self._snapshot.folder)!r}>"

    def search(self, query: str, k: int = 10, *, tree: str | None = None, **options: Any) -> Answer:
        """The top `k` hits, the best cluster of a tree, and the top 200 hits in labelled groups.

        The query may use operators. `options` are those of `SearchOptions`, such as `ranker`,
        `strategy`, `relevant`, `within` and `grouping`.
        """
        return self._snapshot.searcher(tree, SearchOptions.of(k=k, **options)).search(query)

    def similar(
        self, doc_id: str, k: int = 10, *, tree: str | None = None, **options: Any
    ) -> Answer:
        """More documents like this one, as an answer of the same shape as a search's."""
        return self._snapshot.searcher(tree, SearchOptions.of(k=k, **options)).similar(str(doc_id))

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
        return self._snapshot.searcher(tree, SearchOptions.of(k=k, ranker=ranker, **options)).rank(
            words
        )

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
        explorer = self._explorer(tree, cluster, query, SearchOptions.of(**options))
        return explorer.level(explorer.outline.place(cluster))

    def members(self, cluster: str | None = None, *, tree: str | None = None) -> Iterator[Mention]:
        """Every document of a cluster, the most typical first."""
        explorer = self._explorer(tree, cluster, "", SearchOptions())
        index, documents = (
            explorer.searcher.index,
            explorer.ordered(explorer.outline.place(cluster)),
        )
        batches = (documents[at : at + 1000] for at in range(0, len(documents), 1000))
        return (mention for batch in batches for mention in mentions(index, batch))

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

    def context(self, doc_id: str, *, tree: str | None = None, k: int = 10) -> Context:
        """A document, the topics that hold it, and its `k` nearest neighbours."""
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
        return Context(*document, document.link, path, neighbors)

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

    def evaluate(self, topics: Any = None, qrels: Any = None, **options: Any) -> "Report":
        """Measure the trees and rankers against judgments, or against a field of `labels`.

        Topics, judgments and `runs` are files, PyTerrier's DataFrames, records or dicts. `options`
        are those of `EvalOptions`. The report is also a sequence of per-topic rows.
        """
        from dendrosearch.eval.evaluating import evaluate
        from dendrosearch.eval.options import EvalOptions

        chosen = EvalOptions.of(topics=topics, qrels=qrels, **options)
        return evaluate(self._subject(chosen.trees or [None]), chosen)

    def experiment(self, folder: str | os.PathLike[str], **options: Any) -> "Report":
        """Build and measure a grid of trees; `options` are those of `GridOptions`.

        Each tree is kept in `folder`, not in the collection, and is never built twice.
        """
        from dendrosearch.eval.grid import run_grid
        from dendrosearch.eval.options import GridOptions

        preset = PRESETS[self._snapshot.contents.preset]
        chosen = GridOptions.of(**{"n_components": preset.n_components} | options)
        return run_grid(self._subject([]), Path(folder).expanduser(), chosen, preset.tree)

    def compare_groupings(self, **options: Any) -> "Report":
        """Measure each way of grouping hits; `options` are those of `GroupingOptions`."""
        from dendrosearch.eval.groupings import compare_groupings
        from dendrosearch.eval.options import GroupingOptions

        return compare_groupings(self._subject([None]), GroupingOptions.of(**options))

    def _subject(self, tree_names: Iterable[str | None]) -> "Subject":
        from dendrosearch.eval.subject import Subject

        snapshot = self._snapshot
        trees = {snapshot.tree_name(name): snapshot.tree(name) for name in tree_names}
        parts = snapshot.contents.weighting, snapshot.neighborhoods, snapshot.labeller
        return Subject(snapshot.folder.name, snapshot.index, *parts, trees, self.info())

    def info(self) -> dict[str, Any]:
        snapshot = self._snapshot
        contents = snapshot.contents.to_json()
        return {
            "documents": len(self),
            "terms": int(np.count_nonzero(snapshot.index.catalog.frequencies)),
            "segments": len(snapshot.index.parts),
            "bytes": sum(snapshot.manifest.files.values()),
            "fields": sorted(snapshot.index.field_names),
            "date_fields": snapshot.facets.date_fields,
            "links": len(snapshot.index.catalog.links.sources),
            "format": FORMAT,
            **{key: contents[key] for key in ("preset", "columns", "analyzer", "weighting")},
            "trees": {
                name: {"build": file.build, **file.settings}
                for name, file in snapshot.contents.trees.items()
            },
        }

    def _explorer(
        self, tree: str | None, cluster: str | None, query: str, options: SearchOptions
    ) -> Explorer:
        snapshot = self._snapshot
        name = snapshot.tree_name(tree, cluster)
        return Explorer(snapshot.outlines[name], snapshot.searcher(name, options), query)
