"""`Collection`, the public face of all that can be done with a collection."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import CollectionError, InputError, check_count, tidy_name
from dendrosearch.base.options import as_list, checked, completed, defaults, lists_options
from dendrosearch.clustering.options import FTSimOptions
from dendrosearch.collection import matrices
from dendrosearch.collection.info import describe
from dendrosearch.collection.options import (
    AddOptions,
    BuildOptions,
    ClusterOptions,
    OverviewOptions,
    SelectOptions,
    SyncOptions,
    SyncRecordOptions,
    TrendOptions,
)
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.data.documents import Document, PathLike, Sources
from dendrosearch.eval.options import EvalOptions, EvaluateOptions, GridOptions, GroupingOptions
from dendrosearch.retrieval.answers import Answer, Context, FoundPassage, Level, Member, Result
from dendrosearch.retrieval.options import (
    HITS,
    ExploreOptions,
    RankOptions,
    ResultsOptions,
    SearchOptions,
    request,
)
from dendrosearch.store.folder import folder_at, local_folder

if TYPE_CHECKING:
    from dendrosearch.collection.crosstab import Crosstab
    from dendrosearch.collection.editing import Editor
    from dendrosearch.collection.overview import Overview
    from dendrosearch.collection.review import Review
    from dendrosearch.collection.trends import Trends
    from dendrosearch.collection.verify import Verified
    from dendrosearch.collection.write.change import Change, Changes
    from dendrosearch.export.report import Report
    from dendrosearch.export.tables import Table
    from dendrosearch.store.transaction import Transaction
    from dendrosearch.topics.edits.replay import Edit
    from dendrosearch.topics.map.renaming import Renaming


class Collection:
    """Indexed documents and their trees, in a folder.

    An instance sees the folder as it was when opened, or when it last wrote, and any number of
    threads can search it at once. It is pickled as its path. A method imports what only it
    needs, so that each command starts quickly.
    """

    build_counts: "Changes | None" = None  # if this instance came from `build`

    def __init__(self, snapshot: Snapshot) -> None:
        self._open: Snapshot | None = snapshot

    @property
    def _snapshot(self) -> Snapshot:
        """Each method reads this once, because writing replaces it."""
        if (snapshot := self._open) is None:
            raise CollectionError("The collection has been closed.")
        return snapshot

    def __len__(self) -> int:
        return len(self._snapshot.index)

    def __iter__(self) -> Iterator[Document]:
        return self._snapshot.index.every_document()

    def __reduce__(self) -> tuple[Any, ...]:
        snapshot = self._snapshot
        opener = partial(type(self).open, stop_labels=snapshot.given_stop_labels)
        return opener, (str(snapshot.folder),)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __contains__(self, doc_id: object) -> bool:
        return bool(self._snapshot.index.catalog.ids.find([str(doc_id)])[0] >= 0)

    def __repr__(self) -> str:
        if self._open is None:
            return "<Collection, closed>"
        return f"<Collection of {len(self):,} documents in {str(self._snapshot.folder)!r}>"

    # Opening

    @classmethod
    def open(cls, path: PathLike, *, stop_labels: Iterable[str] = ()) -> Self:
        """Open the collection in a folder or at an address, such as s3://bucket/docs.

        No label will hold one of the `stop_labels`.
        """
        return cls(Snapshot(folder_at(path), as_list(stop_labels)))

    def close(self) -> None:
        """Let go of the collection's files. Any later use of this instance is an error."""
        self._open = None

    def latest(self) -> Self:
        """Return this instance if its folder has not changed, or else a new one."""
        latest = (snapshot := self._snapshot).latest()
        return self if latest is snapshot else type(self)(latest)

    @staticmethod
    def verify(path: PathLike, *, repair: bool = False) -> "Verified":
        """Check every file in a folder. `repair` writes a damaged Whoosh index again."""
        from dendrosearch.collection.verify import verify

        return verify(folder_at(path), repair)

    def load_model(self, *, download: bool = True) -> None:
        """Load any sentence model now, and not when the first search needs it."""
        if (semantics := self._snapshot.contents.semantics) and semantics.model:
            semantics.encoder(download)

    # Writing

    @classmethod
    @lists_options
    def build(cls, sources: Sources, path: PathLike, **options: Unpack[BuildOptions]) -> Self:
        """Index paths, an iterable of dicts or a DataFrame into a new or empty folder or address.

        If anything fails, the folder is left as it was.
        """
        from dendrosearch.collection.write.build import build

        snapshot, counts = build(folder_at(path), sources, completed(BuildOptions, options))
        built = cls(snapshot)
        built.build_counts = counts
        snapshot.warn_of_lapsed_edits()
        return built

    @lists_options
    def add(self, sources: Sources, **options: Unpack[AddOptions]) -> "Changes":
        """Insert documents, or update those that have their ids, and put them in every tree."""
        with self._changing() as change:
            return change.add(sources, checked(AddOptions, options))

    def remove(self, ids: str | Iterable[str]) -> "Changes":
        """Delete documents. If any id is unknown, none is deleted."""
        with self._changing() as change:
            return change.remove(list(map(str, as_list(ids))))

    @lists_options
    def sync(self, records: Any = None, **options: Unpack[SyncRecordOptions]) -> "Changes":
        """Make the collection match its recorded sources, or some records or a DataFrame.

        If it already does, nothing is written.
        """
        from dendrosearch.collection.write.change import Change

        chosen = completed(SyncRecordOptions, options)
        if records is None and (extra := options.keys() - SyncOptions.__annotations__):
            raise InputError(f"Sources are read as they were first, so {min(extra)} needs records.")
        sync = partial(Change.sync_records, records=records) if records is not None else Change.sync
        if chosen["dry_run"]:
            return sync(Change(self._snapshot.reopened(), None), options=chosen)
        with self._changing() as change:
            return sync(change, options=chosen)

    @lists_options
    def cluster(self, name: str | None = None, **options: Unpack[ClusterOptions]) -> str:
        """Build a tree, store it in place of any that has its name, and return the name.

        With no option of a method, a tree that exists is built anew in the way that it was. If
        the documents have changed since, so is the topic map, whose lasting topics keep their ids.
        """
        from dendrosearch.collection.write.trees import cluster

        with self._writing() as (latest, transaction):
            return cluster(transaction, latest, name, checked(ClusterOptions, options))

    def import_tree(self, clustering: Any, name: str | None = None) -> str:
        """Store another program's clustering as a tree, and return its name.

        It can be a file, `{id: cluster}`, `{"leaves": ids, "linkage": rows}` or a DataFrame. A bare
        SciPy linkage or list of clusters follows the rows of `term_matrix`, or the sources.
        """
        from dendrosearch.collection.write.trees import import_tree

        with self._writing() as (latest, transaction):
            return import_tree(transaction, latest, name, clustering)

    def name_topics(
        self, llm: str, model: str, *, key_variable: str | None = None
    ) -> "list[Renaming]":
        """Have a language model name the map's top two levels, and store the names.

        `llm` is the address of an OpenAI-compatible server, which is sent each topic's terms and
        typical titles. Its key is read from OPENAI_API_KEY, or from the `key_variable`.
        """
        from dendrosearch.collection.write.names import write_names
        from dendrosearch.topics.naming.language_model import LanguageModel

        renamings = write_names(self._snapshot.reopened(), LanguageModel(llm, model, key_variable))
        self._open = self._snapshot.reopened()
        return renamings

    @contextmanager
    def _changing(self) -> "Iterator[Change]":
        from dendrosearch.collection.write.change import Change

        with self._writing() as (latest, transaction):
            yield Change(latest, transaction)

    @contextmanager
    def _writing(self) -> Iterator[tuple[Snapshot, "Transaction"]]:
        from dendrosearch.store.writing import updating

        with updating(self._snapshot.folder) as transaction:
            yield self._snapshot.reopened(), transaction
            self._open = self._snapshot.reopened()
        self._snapshot.warn_of_lapsed_edits()

    # Correcting the topic map. A topic is given by its id, or by its name.

    def rename_topic(self, id: str, name: str) -> "Edit":
        """Give a topic a name, which follows its documents through every change."""
        with self._editing() as editor:
            return editor.rename(id, name)

    def merge_topics(self, ids: Iterable[str], name: str | None = None) -> "Edit":
        """Make one topic of several, which become its subtopics."""
        with self._editing() as editor:
            return editor.merge(as_list(ids), name)

    def split_topic(self, id: str, k: int = 2) -> "Edit":
        """Put `k` topics in the place of one."""
        with self._editing() as editor:
            return editor.split(id, k)

    def move(self, doc_ids: str | Iterable[str], topic_id: str) -> "Edit":
        """Move documents to a topic, where each joins the subtopic of its nearest neighbours."""
        with self._editing() as editor:
            return editor.move(map(str, as_list(doc_ids)), topic_id)

    def hide_topic(self, id: str) -> "Edit":
        """Take a topic off the map. Searches still find its documents."""
        with self._editing() as editor:
            return editor.hide(id)

    def undo(self, edit: "Edit | int | None" = None) -> "Edit":
        """Undo an edit, or the one with an id, by default the latest, and return it."""
        with self._editing() as editor:
            return editor.undo(edit)

    def edits(self) -> "list[Edit]":
        """List the edits, the oldest first. One that has no `topics` fits none of today's."""
        return self._snapshot.edits()

    @contextmanager
    def _editing(self) -> "Iterator[Editor]":
        from dendrosearch.collection.editing import editor_of

        with editor_of(self._snapshot) as editor:
            yield editor
        self._open = editor.snapshot.latest(is_edited=True)

    # Searching

    @lists_options
    def search(self, query: str, k: int = HITS, **options: Unpack[SearchOptions]) -> Answer:
        """Find the top `k` hits, the best cluster, and labelled groups of the top 200 hits."""
        return self._snapshot.searcher(request(SearchOptions, options, k=k)).search(query)

    @lists_options
    def similar(self, doc_id: str, k: int = HITS, **options: Unpack[SearchOptions]) -> Answer:
        """Find more documents like one, in an answer of the same shape as a search's."""
        return self._snapshot.searcher(request(SearchOptions, options, k=k)).similar(str(doc_id))

    @lists_options
    def results(
        self, query: str = "", *, like: str | None = None, **options: Unpack[ResultsOptions]
    ) -> Iterator[Result]:
        """Stream every hit of a search, or of `similar` for the id `like`, with its fields."""
        return self._snapshot.searcher(request(ResultsOptions, options)).results(query, like)

    @lists_options
    def rank(
        self, words: str, k: int = HITS, ranker: str = "default", **options: Unpack[RankOptions]
    ) -> list[tuple[str, float]]:
        """List the top `k` ids and their scores, for plain words with no operators."""
        chosen = request(RankOptions, options, k=k, ranker=ranker)
        return self._snapshot.searcher(chosen).rank(words)

    def rerank(
        self, hits: Mapping[str, float] | Iterable[tuple[str, float]], *, tree: str | None = None
    ) -> list[tuple[str, float]]:
        """Order another system's ids and scores anew, by their neighbours and clusters."""
        scores = {str(key): float(score) for key, score in dict(hits).items()}
        return self._snapshot.searcher(request(tree=tree)).rerank(scores)

    @lists_options
    def passages(
        self, words: str, k: int = HITS, ranker: str = "default", **options: Unpack[RankOptions]
    ) -> list[FoundPassage]:
        """List the top `k` passages of any documents, for plain words with no operators."""
        from dendrosearch.retrieval.retrieving import retrieve

        chosen = request(RankOptions, options, k=k, ranker=ranker)
        return retrieve(self._snapshot.searcher(chosen), words)

    def suggest(self, text: str, k: int = 8) -> list[str]:
        """List ways to finish the last word of a query that is being typed."""
        from dendrosearch.retrieval.query.completion import completions

        check_count("number of suggestions", k)
        return completions(self._snapshot.index, text, k)

    # Reviews

    def review(self, name: str, query: str | None = None, *, create: bool = True) -> "Review":
        """Open a review, or start one. A `query` takes the place of any that it has."""
        from dendrosearch.collection.review import open_review

        return open_review(tidy_name("review", name), query, create, lambda: self._snapshot)

    def reviews(self) -> "list[Review]":
        """List the reviews, the oldest first."""
        from dendrosearch.collection.review import Review
        from dendrosearch.retrieval.review.log import review_log

        with review_log(self._snapshot.folder) as log:
            return [Review(name, lambda: self._snapshot) for name in log.queries()]

    # Browsing

    @lists_options
    def explore(
        self, cluster: str | None = None, query: str = "", **options: Unpack[ExploreOptions]
    ) -> Level:
        """Show a topic's children, the way down to it, and its documents; by default the root's.

        A `query` adds where its hits lie. With a `tree`, or the id of a tree's cluster, that tree
        takes the topic map's place.
        """
        chosen = request(ExploreOptions, options)
        return self._snapshot.explorer(chosen, cluster, query).level(cluster)

    def members(self, cluster: str | None = None, *, tree: str | None = None) -> Iterator[Member]:
        """Stream every document of a topic or cluster, the most typical first."""
        return self._snapshot.explorer(request(tree=tree), cluster).members(cluster)

    @lists_options
    def overview(self, k: int | None = None, **options: Unpack[OverviewOptions]) -> "Overview":
        """Give the map's top topics, or `k` made in the same way. A `tree` or `cut` cuts a tree."""
        from dendrosearch.collection.overview import Overview

        return Overview.of(self._snapshot, k, completed(OverviewOptions, options))

    @lists_options
    def trends(self, **options: Unpack[TrendOptions]) -> "Trends":
        """Give each topic's share over time, and the subjects that are rising and fading."""
        from dendrosearch.collection.selection import Selection
        from dendrosearch.collection.trends import trends_of

        snapshot, chosen = self._snapshot, completed(TrendOptions, options)
        selection = Selection.of(snapshot, chosen)
        return trends_of(
            snapshot, selection, selection.topics, chosen["since"], chosen["date_field"]
        )

    @lists_options
    def crosstab(self, field: str, **options: Unpack[SelectOptions]) -> "Crosstab":
        """Count each topic's documents by the values of a field."""
        from dendrosearch.collection.crosstab import crosstab_of

        return crosstab_of(self._snapshot, field, completed(SelectOptions, options))

    def document(self, doc_id: str) -> Document:
        index = self._snapshot.index
        return index.documents(index.find_documents([str(doc_id)]))[0]

    def context(
        self, doc_id: str, *, tree: str | None = None, k: int = HITS, query: str = ""
    ) -> Context:
        """Show a document with its topics, its `k` nearest neighbours and a query's matches."""
        from dendrosearch.retrieval.context import document_context

        check_count("number of neighbours", k)
        snapshot = self._snapshot
        explorer = snapshot.explorer(request(tree=tree)) if tree or snapshot.trees else None
        return document_context(
            snapshot.searcher(request(ranker="lexical")), explorer, doc_id, k, query
        )

    def columns(self) -> list[str]:
        """List the names of the documents' fields, as they were given."""
        return list(self._snapshot.index.columns)

    def info(self) -> dict[str, Any]:
        """Describe the collection's size, fields, settings, sources and trees."""
        return describe(self._snapshot)

    # For other programs

    def to_frame(self) -> Any:
        """Give a pandas DataFrame with a row for each document: its text, topics and fields."""
        return self.table().to_frame()

    def table(
        self, rows: Iterable[Mapping[str, Any]] | None = None, columns: Iterable[str] = ("id",)
    ) -> "Table":
        """Stream every document with its text, its topic at each level and its fields.

        Given `rows` that each have an `id`, it lists those, and starts with their own `columns`.
        """
        from dendrosearch.collection.overview import usual_columns
        from dendrosearch.collection.tables import documents_table

        snapshot = self._snapshot
        topics = usual_columns(snapshot, is_whole=rows is None)
        rows = (
            ({"id": key} for key in snapshot.index.catalog.ids.tolist()) if rows is None else rows
        )
        return documents_table(snapshot, list(columns), rows, topics)

    def linkage(self, tree: str | None = None) -> tuple[list[str], Array]:
        """Give the id of each leaf, and the tree as a SciPy linkage matrix."""
        snapshot = self._snapshot
        return snapshot.index.catalog.ids.tolist(), snapshot.tree(tree).tree.linkage_matrix()

    def joint_tree(self, tree: str | None = None) -> matrices.JointTree:
        """Give a SHCoClust tree with its terms as leaves too, after the documents."""
        return matrices.joint_tree(self._snapshot, tree)

    def term_matrix(self, *, counts: bool = False) -> matrices.TermMatrix:
        """Give the unit TF-IDF vectors that trees are built on, or every term's raw `counts`."""
        return matrices.term_matrix(self._snapshot, counts)

    def phrase_matrices(
        self, lengths: int | Iterable[int] = defaults(FTSimOptions)["phrases"]
    ) -> matrices.PhraseMatrices:
        """Give the counts that FT-Sim compares, of the shared phrases of some lengths."""
        return matrices.phrase_matrices(self._snapshot, lengths)

    # Measuring

    @lists_options
    def evaluate(
        self, topics: Any = None, qrels: Any = None, **options: Unpack[EvaluateOptions]
    ) -> "Report":
        """Measure the trees and rankers against judgments, or against a field of labels.

        Topics, judgments and runs are files, PyTerrier's DataFrames, records or dicts.
        """
        from dendrosearch.eval.evaluate import evaluate

        snapshot = self._snapshot
        chosen = completed(EvalOptions, {"topics": topics, "qrels": qrels, **options})
        usual = [None] if snapshot.trees or not chosen["review"] else []
        return evaluate(snapshot.evaluated(chosen["trees"] or usual), chosen)

    @lists_options
    def experiment(self, folder: PathLike, **options: Unpack[GridOptions]) -> "Report":
        """Build and measure a grid of trees. Each is kept in `folder`, and never built twice."""
        from dendrosearch.eval.grid.experiment import run_grid

        snapshot, chosen = self._snapshot, completed(GridOptions, options)
        chosen["n_components"] = chosen["n_components"] or snapshot.preset.n_components
        return run_grid(snapshot.evaluated([]), local_folder(folder), chosen, snapshot.preset.tree)

    @lists_options
    def compare_groupings(self, **options: Unpack[GroupingOptions]) -> "Report":
        """Measure each way of grouping hits by its quality, stability and time."""
        from dendrosearch.eval.groupings import compare_groupings

        chosen = completed(GroupingOptions, options)
        return compare_groupings(self._snapshot.evaluated([None]), chosen)
