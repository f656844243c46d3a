"""The public face of a collection: opening and writing here, and the rest in its bases."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from dendrosearch.base.errors import InputError, check_choice, check_name
from dendrosearch.clustering.options import Method
from dendrosearch.collection.contents import Contents
from dendrosearch.collection.measuring import Measurable
from dendrosearch.collection.presets import PRESETS
from dendrosearch.collection.snapshot import DEFAULT_TREE, Snapshot, stamp_of
from dendrosearch.data.documents import Sources
from dendrosearch.indexer.semantic.model import Semantics
from dendrosearch.store.transaction import local_folder

if TYPE_CHECKING:
    from dendrosearch.collection.verify import Verified
    from dendrosearch.collection.write.change import Change, Changes
    from dendrosearch.data.clusterings import ImportedClustering
    from dendrosearch.store.transaction import Transaction


class Collection(Measurable):
    """Indexed documents and their trees, in a folder.

    An instance sees the folder as it was when opened, whatever others write there afterwards, and
    any number of threads can search it at once. Building imports more than searching needs, so
    the methods that write import it themselves.
    """

    build_counts: "Changes | None" = None  # if this instance came from `build`

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, stop_labels: Iterable[str] = ()) -> Self:
        """No label will hold one of `stop_labels`, or a line of the folder's stop-labels.txt."""
        phrases = [stop_labels] if isinstance(stop_labels, str) else stop_labels
        return cls(Snapshot(local_folder(path).absolute(), phrases))

    @classmethod
    def build(
        cls,
        sources: Sources,
        path: str | os.PathLike[str],
        *,
        replace: bool = False,
        force: bool = False,
        cluster: bool = True,
        preset: str = "default",
        language: str | None = None,
        stem: bool = True,
        stop_words: bool = True,
        min_share: float | None = None,
        max_share: float | None = None,
        semantic: bool = False,
        model: str | os.PathLike[str] | None = None,
        vector_field: str | None = None,
        exact: bool | None = None,
        spark: Any = None,
        driver_budget: float | None = None,
        **options: Any,
    ) -> Self:
        """Index paths, an iterable of dicts or a DataFrame into the folder `path`.

        The folder must be new or empty, or hold a collection if `replace` is set. If anything
        fails, it is left as it was. Unless forced, it refuses to lose much of what is there.
        `options` are those of `ReadOptions`, such as `text_field`.

        With `semantic`, documents get embeddings too: from a sentence `model`, which is a folder or
        a name on Hugging Face, or their own in a `vector_field`. Either implies `semantic`.

        `spark` is a master's address or a SparkSession; a Spark DataFrame brings its own. The
        driver merges a graph of up to `driver_budget` megabytes itself.
        """
        from dendrosearch.collection.write.build import build
        from dendrosearch.data.sources.paths import is_spark_frame
        from dendrosearch.distributed.session import on_spark
        from dendrosearch.store.transaction import creating

        folder = local_folder(path)
        check_choice("preset", preset, PRESETS)
        chosen = PRESETS[preset].adjusted(language, stem, stop_words, min_share, max_share, exact)
        semantics = Semantics.chosen(semantic, model, vector_field)
        if is_spark_frame(sources) and spark is None:
            spark = sources.sparkSession  # type: ignore[union-attr]
        with (
            creating(folder, replace=replace, force=force) as locked,
            on_spark(locked, spark, driver_budget) as transaction,
        ):
            changes = build(transaction, sources, chosen, semantics, cluster, force, options)
            built = cls.open(path)
        built.build_counts = changes
        return built

    def add(
        self,
        sources: Sources,
        *,
        prefix: str | None = None,
        follow: bool = True,
        force: bool = False,
        **options: Any,
    ) -> "Changes":
        """Insert documents, or update those that have their ids, and place them in every tree.

        `sync` will `follow` the paths too. A `prefix` and a slash go before each id.
        Unless forced, it refuses to overwrite another source's documents. Afterwards this instance
        sees the folder as it then is.
        """
        return self._change(lambda change: change.add(sources, prefix, follow, force, options))

    def remove(self, ids: str | Iterable[str]) -> "Changes":
        """Delete documents. If any id is unknown, none is deleted."""
        listed = (
            list(map(str, ids))
            if isinstance(ids, Iterable) and not isinstance(ids, str)
            else [str(ids)]
        )
        return self._change(lambda change: change.remove(listed))

    def sync(
        self,
        *,
        force: bool = False,
        dry_run: bool = False,
        skip_bad: bool = False,
        max_lost: float = 0.5,
    ) -> "Changes":
        """Make the collection match its recorded sources, and write nothing if it does.

        Unless forced, it refuses if a source is missing, or if more than the share `max_lost` of
        the documents would go or lose their text.
        """
        from dendrosearch.collection.write.change import Change

        if dry_run:
            return Change(Snapshot(self._snapshot.folder), None).sync(force, skip_bad, max_lost)
        return self._change(lambda change: change.sync(force, skip_bad, max_lost))

    def _change(self, work: "Callable[[Change], Changes]") -> "Changes":
        from dendrosearch.collection.write.change import Change

        with self._writing() as (latest, transaction):
            return work(Change(latest, transaction))

    @contextmanager
    def _writing(self) -> "Iterator[tuple[Snapshot, Transaction]]":
        from dendrosearch.store.transaction import updating

        folder, stop_labels = self._snapshot.folder, self._snapshot.given_stop_labels
        with updating(folder) as transaction:
            yield Snapshot(folder), transaction
            self._snapshot = Snapshot(folder, stop_labels)

    def cluster(
        self,
        name: str | None = None,
        *,
        spark: Any = None,
        driver_budget: float | None = None,
        **options: Any,
    ) -> str:
        """Build a tree and store it, in place of any that has its name. Returns the name.

        `options` are those of `Preset.method`. Without any, a tree that exists is built anew in
        the way it was. `spark` and `driver_budget` are as for `build`. Afterwards this instance
        sees the folder as it then is.
        """

        def method(contents: Contents) -> Method:
            stored = contents.trees.get(DEFAULT_TREE if name is None else str(name))
            if options or not stored:
                return PRESETS[contents.preset].method(
                    has_embeddings=bool(contents.semantics), **options
                )
            if stored.settings["method"] == "imported":
                raise InputError(
                    "That tree was imported; import it again, or give a --method to replace it."
                )
            return Method.from_settings(stored.settings)

        return self._store_tree(name, method, spark, driver_budget)

    def import_tree(self, clustering: Any, name: str | None = None) -> str:
        """Store another program's clustering as a tree, as `cluster` stores its own.

        It can be a file, `{id: cluster}`, `{"leaves": ids, "linkage": rows}` or a DataFrame. A bare
        SciPy linkage or list of clusters follows the rows of `term_matrix`, or the sources.
        """
        from dendrosearch.data.clusterings import read_clustering

        given = read_clustering(clustering)
        return self._store_tree(name, lambda _: given)

    def _store_tree(
        self,
        name: str | None,
        origin: "Callable[[Contents], Method | ImportedClustering]",
        spark: Any = None,
        budget: float | None = None,
    ) -> str:
        """`origin` is asked under the lock, since another process may have changed the tree."""
        from dendrosearch.collection.write.trees import write_tree
        from dendrosearch.distributed.session import on_spark

        name = DEFAULT_TREE if name is None else name
        check_name("tree", name)
        with self._writing() as (latest, locked):
            chosen = origin(latest.contents)
            with on_spark(locked, spark, budget) as transaction:
                write_tree(transaction, latest.contents, latest.index, name, chosen).publish(
                    transaction
                )
        return name

    @staticmethod
    def verify(path: str | os.PathLike[str], *, repair: bool = False) -> "Verified":
        """Check every file of the collection in a folder, and name any that is damaged.

        With `repair`, the Whoosh index is written again if it is lost or damaged.
        """
        from dendrosearch.collection.verify import verify

        return verify(local_folder(path), repair)

    def load_model(self, *, download: bool = True) -> None:
        """Load any sentence model now, and not when the first search needs it."""
        if (semantics := self._snapshot.contents.semantics) and semantics.model:
            semantics.encoder(download)

    def latest(self) -> Self:
        """This instance if the folder has not changed since it was opened, or else a new one."""
        snapshot = self._snapshot
        if stamp_of(snapshot.folder) == snapshot.stamp:
            return self
        return type(self)(Snapshot(snapshot.folder, snapshot.given_stop_labels))
