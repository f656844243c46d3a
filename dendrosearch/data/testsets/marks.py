"""Marks of relevant or not, as people write them in a column or a file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.data.documents import Document, as_text, find_column
from dendrosearch.data.options import BY_SUFFIX
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.paths import is_path
from dendrosearch.data.testsets.judgments import GRADE_NAMES, guess_judgments
from dendrosearch.data.testsets.layouts import DOCUMENT_NAMES, Layout, read_table, unpadded

_YES = {"yes", "y", "true", "include", "included", "relevant"}
_NO = {"no", "n", "false", "exclude", "excluded", "irrelevant", "not relevant"}
_UNDECIDED = {"", "maybe", "unsure", "undecided", "skip", "skipped", "?", "na", "n/a"}
_MARK_NAMES = ("relevant", *GRADE_NAMES, "included", "include", "label_included", "asreview_label",
               "decision", "status")  # fmt: skip
_ID_NAMES = (*DOCUMENT_NAMES, "id", "record_id", "pmid", "pubmed id", "doi")
_TABLES = ("csv", "excel", "parquet", "json")


class Marked(NamedTuple):
    """What a table of marks says of which document it means."""

    id: str
    doi: str = ""
    title: str = ""
    text: str = ""


def verdict_of(value: object) -> bool | None:
    """Read a mark. A grade of 1 to 9 is relevant, and one below 0 means that nobody has judged."""
    text = " ".join(as_text(value).casefold().split())
    if text in _YES | _NO | _UNDECIDED:
        return None if text in _UNDECIDED else text in _YES
    if not (digits := unpadded(text.removeprefix("-"))).isdecimal() or len(digits) > 1:
        raise ValueError(f"a mark is 1 or 0, yes or no, or blank, and not {as_text(value)!r:.40}")
    return None if text.startswith("-") else digits != "0"


def marks_in_field(
    documents: Iterable[Document], columns: list[str], field: str
) -> dict[str, bool]:
    check_choice("field", name := find_column(columns, [field]) or field, columns)
    marks = {}
    for document in documents:
        try:
            if (verdict := verdict_of(document.fields.get(name))) is not None:
                marks[document.id] = verdict
        except ValueError as error:
            raise InputError(f"In {name!r} of the document {document.id!r}, {error}.") from None
    return marks


def read_marks(
    source: Any, topic: str | None, usual_topic: str, id_names: list[str]
) -> dict[Marked, bool]:
    """Read a table of ids and marks, or one topic's judgments. Of two marks, relevant wins."""
    if is_path(source) and BY_SUFFIX.get(Path(source).suffix.lower(), "csv") not in _TABLES:
        raise InputError(
            f"{source} is no table of marks; give one with the columns id or doi, and relevant."
        )
    names = {"document": (*id_names, *_ID_NAMES), "grade": _MARK_NAMES}
    table = read_table(source, _LAYOUT._replace(names=names))
    others = (table.columns.get(role, repeat("")) for role in Marked._fields[1:])
    documents, marks = list(map(Marked, table.ids("document"), *others)), dict[Marked, bool]()
    grades = table.columns.get("grade", ["1"] * len(documents))
    # In a table of documents, such as a review's own export, a `topic` is one of the map's.
    topics = None if table.columns.keys() & {"title", "text"} else table.columns.get("topic")
    for row in _rows_of(topics, len(documents), topic, usual_topic):
        try:
            if (verdict := verdict_of(grades[row])) is not None:
                marks[documents[row]] = verdict or marks.get(documents[row], False)
        except ValueError as error:
            raise table.error(row, str(error)) from None
    return marks


def _rows_of(topics: list[str] | None, count: int, wanted: str | None, usual: str) -> Iterator[int]:
    if topics is None and wanted is not None:
        raise InputError("These marks have no column of topics to choose from.")
    topics = list(map(unpadded, topics or [usual] * count))
    if len(known := dict.fromkeys(topics)) > 1 and wanted is None and usual not in known:
        raise InputError(f"These judgments are of {len(known):,} topics; name one with --topic.")
    chosen = unpadded(wanted or (usual if usual in known else topics[0]))
    check_choice("topic", chosen, known)
    return (row for row, own in enumerate(topics) if own == chosen)


def _guess(columns: list[list[str]]) -> Sequence[str | None]:
    words = _YES | _NO | _UNDECIDED | {"0", "1"}
    if len(columns) == 2 and {cell.casefold() for cell in columns[1]} <= words:
        return "document", "grade"
    if len(columns) == 2 and {cell.casefold() for cell in columns[1][1:]} <= words:
        raise BadRecord("its columns have unknown names; call them id and relevant")
    return guess_judgments(columns)


_LAYOUT = Layout(
    "marks",
    {},
    _guess,
    has_comments=False,
    extras={"topic": ("qid", "queryid", "topic", "query")}
    | {role: (role,) for role in Marked._fields[1:]},
)
