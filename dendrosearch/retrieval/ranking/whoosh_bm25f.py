"""Whoosh's own BM25F on a collection's Whoosh index, as a baseline."""

from threading import Lock
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import CollectionError
from dendrosearch.indexer.fields import TEXT_FIELDS
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.terms import Terms
from dendrosearch.store.folder import WHOOSH, Folder
from dendrosearch.store.manifest import Manifest


class WhooshScorer:
    """Opens the index on its first use, and then scores one query at a time."""

    def __init__(self, folder: Folder, manifest: Manifest, index: Index) -> None:
        self._folder, self._manifest, self._index = folder, manifest, index
        self._lock = Lock()
        self._searcher: Any = None

    def scores(self, terms: Terms) -> Array:
        """Score every document for any of the terms, in its title or its text."""
        from whoosh.query import Or, Term

        from dendrosearch.data.formats.whoosh_index import ForeignPickle, only_whoosh_pickles

        words = self._index.catalog.terms.take(terms.numbers)
        query = Or([Term(field, word) for field in TEXT_FIELDS for word in words])
        scores = np.zeros(len(self._index), np.float32)
        try:
            with self._lock, only_whoosh_pickles():
                self._searcher = self._searcher or self._open()
                hits = np.reshape(list(self._searcher.search(query, limit=None).items()), (-1, 2))
        except ForeignPickle as error:
            raise CollectionError(f"Cannot read {self._folder}/{WHOOSH}: {error}.") from None
        scores[self._numbers[hits[:, 0].astype(int)]] = hits[:, 1]
        return scores

    def _open(self) -> Any:
        from whoosh.index import open_dir

        folder, manifest = self._folder, self._manifest
        folder.refresh()
        if folder.manifest() != manifest:
            raise CollectionError("The collection has changed; open it again to rank with Whoosh.")
        names = [name for name in manifest.files if name.startswith(f"{WHOOSH}/")]
        for name, how in folder.faults(manifest, names, is_thorough=True).items():
            raise CollectionError(f"{folder}/{name} {how}; run `dendrosearch verify --repair`.")
        searcher = open_dir(str(folder.fetch(manifest, names) / WHOOSH), readonly=True).searcher()
        ids = {number: own["id"] for number, own in searcher.reader().iter_docs()}
        self._numbers = np.zeros(searcher.doc_count_all(), np.int64)
        self._numbers[list(ids)] = self._index.find_documents(ids.values())
        return searcher
