"""`Review`: screening a collection for everything that is relevant to one question."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, NotFoundError, check_choice, check_count, counted
from dendrosearch.base.options import completed, lists_options
from dendrosearch.base.progress import log
from dendrosearch.collection.overview import usual_columns
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.collection.tables import documents_table
from dendrosearch.data.documents import PathLike
from dendrosearch.data.testsets.marks import Marked, marks_in_field, read_marks
from dendrosearch.data.testsets.runs import trec_line
from dendrosearch.export.ris import ris_record
from dendrosearch.export.saving import check_not_source, save_chunks
from dendrosearch.export.tables import MEDIA_TYPES, Table, encoded_chunks
from dendrosearch.retrieval.answers import Hit
from dendrosearch.retrieval.hits import make_hits
from dendrosearch.retrieval.options import request
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.ranking.rankers import Ranking
from dendrosearch.retrieval.review.log import SKIPPED, review_log
from dendrosearch.retrieval.review.matching import find_marked
from dendrosearch.retrieval.review.options import StopOptions
from dendrosearch.retrieval.review.progress import Place, Progress, places_of, progress_of
from dendrosearch.retrieval.review.screening import Screening
from dendrosearch.retrieval.review.stopping import StoppingTest

FORMATS = MEDIA_TYPES | {"ris": "application/x-research-info-systems", "qrels": "text/plain"}
OFFERED = 50  # a mark of one of so many likeliest documents counts towards stopping


class _State(NamedTuple):
    snapshot: Snapshot
    query: str
    screening: Screening


class Review:
    """A named query and its marks. Each call sees those that any process has made."""

    def __init__(self, name: str, snapshot: Callable[[], Snapshot]) -> None:
        self.name, self._snapshot = name, snapshot
        self._offered: set[str] = set()

    def __repr__(self) -> str:
        return f"<Review {self.name!r}>"

    # Screening

    def next(self, k: int = 1) -> list[Hit]:
        """List `k` unread documents, the likeliest first. Skipped ones wait until the end."""
        check_count("number of documents", k)
        state = self._state()
        query, ranking, documents = _likeliest(state, k)
        index = state.snapshot.index
        copies = np.bincount(index.originals)[documents] - 1
        hits = make_hits(index, documents, query, ranking, copies)
        self._offered.update(hit.id for hit in hits)
        return hits

    def mark(self, doc_id: str, relevant: bool) -> None:
        """Mark a document and its copies, in place of any earlier mark."""
        if isinstance(relevant, np.ndarray) or relevant not in (True, False):
            raise InputError(f"A mark is True or False, not {relevant!r:.40}.")
        index = self._snapshot().index
        document = index.find_documents([doc_id := str(doc_id)])
        is_screened = doc_id in self._offered or (
            index.originals[document[0]] in _likeliest(self._state(), OFFERED)[2]
        )
        self._log(document, [int(relevant)], is_screened)

    def skip(self, doc_id: str) -> None:
        """Put a document off until the end, and forget any mark that it has."""
        self._log(self._snapshot().index.find_documents([str(doc_id)]), [SKIPPED], True)

    def undo(self) -> list[str]:
        """Take back the latest mark, skip or import, and list its documents' ids."""
        snapshot = self._snapshot()
        with review_log(snapshot.folder, writes=True) as marks:
            if not (undone := marks.undo(self.name)):
                raise NotFoundError("There is no mark to undo.")
        documents = snapshot.finder.locate_each(undone)
        return snapshot.index.catalog.ids.take(documents[documents >= 0])

    def delete(self) -> None:
        """Delete the review and all its marks, for good."""
        with review_log(self._snapshot().folder, writes=True) as marks:
            marks.delete(self.name)

    # How far it is

    @lists_options
    def progress(self, **options: Unpack[StopOptions]) -> Progress:
        """Count what has been read, and test whether the review may stop."""
        _, query, screening = self._state()
        test = StoppingTest(**completed(StopOptions, options))
        return progress_of(self.name, query, screening, test)

    def topics(self) -> list[Place]:
        """List the map's topics that hold relevant documents, each with its subtopics that do."""
        snapshot, _, screening = self._state()
        return places_of(screening, snapshot.outlines.of(None)) if snapshot.trees else []

    def marks(self) -> dict[str, bool]:
        """Give each marked document's id, those of its copies too, in the order of marking."""
        snapshot, _, screening = self._state()
        documents, is_relevant = screening.with_copies()
        return dict(zip(snapshot.index.catalog.ids.take(documents), is_relevant.tolist()))

    # In and out

    def add_marks(
        self, source: Any = None, *, field: str | None = None, topic: str | None = None
    ) -> int:
        """Take marks from `{id: mark}`, a table or a file of judgments, or else from a `field`.

        Returns how many. They teach the review, but do not count towards stopping.
        """
        if (source is None) == (field is None) or (field is not None and topic is not None):
            raise InputError("Give either a field, or a table of marks and perhaps its topic.")
        snapshot, _, screening = self._state()
        index = snapshot.index
        if field is not None:
            by_id = marks_in_field(index.every_document(), index.columns, field)
            marks = {Marked(key): own for key, own in by_id.items()}
        else:
            rows = list(source.items()) if isinstance(source, Mapping) else source
            columns = [
                name for own in snapshot.contents.readings if (name := own.options["id_field"])
            ]
            marks = read_marks(
                rows, None if topic is None else str(topic), self._trec_name, columns
            )
        documents, verdicts = find_marked(index, list(marks)), np.array([*marks.values()], int)
        if not marks:
            raise InputError("There are no marks there, only blanks.")
        if unknown := [row.id for row, found in zip(marks, documents) if found < 0]:
            count = counted(len(unknown), "marked document")
            lack = f"The collection lacks {count}, such as {unknown[0]!r:.40}"
            if 2 * len(unknown) > len(marks):
                raise InputError(f"{lack}; its own ids are like {index.catalog.ids[0]!r:.40}.")
            log.warning("%s.", lack)
        order = np.argsort(verdicts, kind="stable")  # so that relevant wins among copies
        order = order[documents[order] >= 0]
        own = screening.read[screening.was_screened]
        if (is_own := np.isin(index.originals[documents[order]], own)).any():
            log.warning("Kept your own mark of %s.", counted(int(is_own.sum()), "document"))
            order = order[~is_own]
        self._log(documents[order], verdicts[order].tolist(), is_screened=False)
        return len(order)

    def table(self, *, only_relevant: bool = False) -> Table:
        """Stream the marked documents, each with `relevant` as 1 or 0, its text and its fields."""
        snapshot, marks = self._snapshot(), self._chosen(only_relevant)
        index, header = snapshot.index, ["id", "relevant", "copy_of"]
        originals = index.catalog.ids.take(index.originals[index.find_documents(marks)])
        rows = [
            dict(zip(header, (key, int(own), None if original == key else original)))
            for (key, own), original in zip(marks.items(), originals)
        ]
        return documents_table(snapshot, header, rows, usual_columns(snapshot, False))

    def chunks(self, form: str, *, only_relevant: bool = False) -> Iterator[bytes]:
        """Write the marks as csv, xlsx, parquet, ris or qrels, which are TREC judgments."""
        check_choice("format", form, FORMATS)
        if form in MEDIA_TYPES:
            return self.table(only_relevant=only_relevant).chunks(form)
        index, marks = self._snapshot().index, self._chosen(only_relevant)
        if form == "qrels":
            lines = [trec_line(self._trec_name, 0, key, int(own)) for key, own in marks.items()]
            return encoded_chunks(iter(lines))
        numbers = index.find_documents(marks)
        papers = index.documents(numbers[index.originals[numbers] == numbers])
        notes = (
            f"{'Relevant' if marks[own.id] else 'Not relevant'}: {self.name}" for own in papers
        )
        return encoded_chunks(map(ris_record, papers, notes))

    def save(self, path: PathLike, *, only_relevant: bool = False) -> None:
        """Write the marks in the format that the file's suffix names."""
        readings = self._snapshot().contents.readings
        check_not_source(Path(path), (source for own in readings for source in own.paths))
        form = Path(path).suffix.lower().lstrip(".")
        save_chunks(path, self.chunks(form, only_relevant=only_relevant))

    def _chosen(self, only_relevant: bool) -> dict[str, bool]:
        return {key: own for key, own in self.marks().items() if own or not only_relevant}

    @property
    def _trec_name(self) -> str:
        return self.name.replace(" ", "_")

    def _state(self) -> _State:
        snapshot = self._snapshot()
        with review_log(snapshot.folder) as marks:
            query, entries = marks.query(self.name), marks.entries(self.name)
        return _State(snapshot, query, Screening.of(snapshot.finder, entries))

    def _log(self, documents: Array, verdicts: list[int], is_screened: bool) -> None:
        snapshot = self._snapshot()
        with review_log(snapshot.folder, writes=True) as marks:
            marks.add(
                self.name, zip(snapshot.finder.describe_each(documents), verdicts), is_screened
            )


def _likeliest(state: _State, count: int) -> tuple[Query, Ranking, Array]:
    snapshot, text, screening = state
    searcher = snapshot.searcher(request())
    query = searcher.query(text)
    ranking = searcher.ranking(query)
    scores = snapshot.model.scores(ranking.scores, screening.read, screening.is_relevant)
    is_ending = len(screening.skipped) > 0 and StoppingTest().passes(screening.tally)
    return query, ranking._replace(scores=scores), screening.likeliest(scores, count, is_ending)


def open_review(
    name: str, query: str | None, create: bool, snapshot: Callable[[], Snapshot]
) -> Review:
    """Open a review, or start it. A `query` takes the place of any that it has."""
    with review_log(snapshot().folder) as marks:
        stored = marks.queries().get(name) if create else marks.query(name)
    if stored is None or query not in (None, stored):
        query = "" if query is None else query
        searcher = snapshot().searcher(request())
        if not searcher.ranking(searcher.query(query)).scores.any() and query.strip():
            log.warning("No document matches the query, so it will not guide the review.")
        with review_log(snapshot().folder, writes=True) as marks:
            if query or stored is not None or name not in marks.queries():
                marks.start(name, query.encode(errors="replace").decode())
    return Review(name, snapshot)
