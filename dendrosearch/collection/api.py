"""The public face of a collection."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from dendrosearch.base.errors import InputError, check_choice, check_count, check_name
from dendrosearch.clustering.cuts import check_cut, cut_tree
from dendrosearch.clustering.options import Method
from dendrosearch.collection.overview import Overview
from dendrosearch.collection.presets import PRESETS
from dendrosearch.collection.snapshot import DEFAULT_TREE, Snapshot, stamp_of
from dendrosearch.data.documents import Document, Sources
from dendrosearch.indexer.vectors import document_vectors
from dendrosearch.retrieval.answers import Answer, Context, Level, Mention, Neighbor
from dendrosearch.retrieval.explorer import Explorer
from dendrosearch.retrieval.hits import mentions
from dendrosearch.retrieval.options import SearchOptions
from dendrosearch.retrieval.query.suggesting import completions
from dendrosearch.retrieval.topics import usual_count
from dendrosearch.store.manifest import FORMAT

if TYPE_CHECKING:
    from dendrosearch.collection.changing import Change, Changes
    from dendrosearch.data.clusterings import Given
    from dendrosearch.eval.subject import Subject
    from dendrosearch.export.report import Report
    from dendrosearch.store.transaction import Transaction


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
        self._snapshot = snapshot  # each method reads it once, because writing replaces it
        self.last_changes: Changes | None = None  # what this instance last did to the documents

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
        language: str | None = None,
        stem: bool = True,
        stop_words: bool = True,
        min_share: float | None = None,
        max_share: float | None = None,
        **options: Any,
    ) -> Self:
        """Index paths, an iterable of dicts or a DataFrame into the folder `path`.

        The folder must be new or empty, or hold a collection if `replace` is set. If anything
        fails, it is left as it was. `options` are those of `ReadOptions`, such as `text_field`.
        """
        from dendrosearch.collection.building import build
        from dendrosearch.store.transaction import creating

        check_choice("preset", preset, PRESETS)
        chosen = PRESETS[preset].adjusted(language, stem, stop_words, min_share, max_share)
        with creating(Path(path).expanduser(), replace=replace) as transaction:
            changes = build(transaction, sources, chosen, cluster, options)
            built = cls.open(path)
        built.last_changes = changes
        return built

    def add(
        self, sources: Sources, *, prefix: str | None = None, follow: bool = True, **options: Any
    ) -> "Changes":
        """Insert documents, or update those that have their ids, and place them in every tree.

        `sync` will `follow` the paths too. A `prefix` goes before the ids that are made from
        files' names. Afterwards this instance sees the folder as it then is.
        """
        return self._change(lambda change: change.add(sources, prefix, follow, options))

    def remove(self, ids: str | Iterable[str]) -> "Changes":
        """Delete documents. If any id is unknown, none is deleted."""
        listed = (
            list(map(str, ids))
            if isinstance(ids, Iterable) and not isinstance(ids, str)
            else [str(ids)]
        )
        return self._change(lambda change: change.remove(listed))

    def sync(self, *, force: bool = False, dry_run: bool = False) -> "Changes":
        """Make the collection match its recorded sources, and write nothing if it does.

        It refuses if a source is missing or most documents would go, unless forced.
        """
        from dendrosearch.collection.changing import Change

        if dry_run:
            return Change(Snapshot(self._snapshot.folder), None).sync(force)
        return self._change(lambda change: change.sync(force))

    def _change(self, work: "Callable[[Change], Changes]") -> "Changes":
        from dendrosearch.collection.changing import Change

        with self._writing() as (latest, transaction):
            self.last_changes = changes = work(Change(latest, transaction))
        return changes

    @contextmanager
    def _writing(self) -> "Iterator[tuple[Snapshot, Transaction]]":
        from dendrosearch.store.transaction import updating

        folder, stop_labels = self._snapshot.folder, self._snapshot.given_stop_labels
        with updating(folder) as transaction:
            yield Snapshot(folder), transaction
            self._snapshot = Snapshot(folder, stop_labels)

    def cluster(self, name: str | None = None, **options: Any) -> str:
        """Build a tree and store it, in place of any that has its name. Returns the name.

        `options` are those of `Preset.method`. Without any, a tree that exists is built anew in
        the way it was. Afterwards this instance sees the folder as it then is.
        """
        contents = self._snapshot.contents
        stored = contents.trees.get(DEFAULT_TREE if name is None else str(name))
        if options or not stored:
            return self._store_tree(name, PRESETS[contents.preset].method(**options))
        if stored.settings["method"] == "imported":
            raise InputError(
                "That tree was imported; import it again, or give a --method to replace it."
            )
        return self._store_tree(name, Method.from_settings(stored.settings))

    def import_tree(self, clustering: Any, name: str | None = None) -> str:
        """Store another program's clustering as a tree, as `cluster` stores its own.

        It can be a file, `{id: cluster}`, `{"leaves": ids, "linkage": rows}` or a DataFrame. A bare
        SciPy linkage or list of clusters follows the rows of `term_matrix`, or the sources.
        """
        from dendrosearch.data.clusterings import read_clustering

        return self._store_tree(name, read_clustering(clustering))

    def _store_tree(self, name: str | None, origin: "Method | Given") -> str:
        from dendrosearch.collection.trees import write_tree

        name = DEFAULT_TREE if name is None else name
        check_name("tree", name)
        with self._writing() as (latest, transaction):
            contents = write_tree(transaction, latest.contents, latest.index, name, origin)
            transaction.publish(contents.to_json(), contents.files())
        return name

    def latest(self) -> Self:
        """This instance if the folder has not changed since it was opened, or else a new one."""
        snapshot = self._snapshot
        if stamp_of(snapshot.folder) == snapshot.stamp:
            return self
        return type(self)(Snapshot(snapshot.folder, snapshot.given_stop_labels))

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
        return Context(*document[:6], document.link, path, neighbors)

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
            **{key: contents[key] for key in ("preset", "columns", "weighting")},
            "analyzer": {k: v for k, v in contents["analyzer"].items() if k != "stop_list"},
            "sources": [place for each in snapshot.contents.readings for place in each.places],
            "trees": {
                name: {"build": file.build, **file.settings, "changed": file.changed}
                for name, file in snapshot.contents.trees.items()
            },
        }

    def _explorer(
        self, tree: str | None, cluster: str | None, query: str, options: SearchOptions
    ) -> Explorer:
        snapshot = self._snapshot
        name = snapshot.tree_name(tree, cluster)
        return Explorer(snapshot.outlines[name], snapshot.searcher(name, options), query)
