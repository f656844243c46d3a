"""How a record with any column names becomes a document."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.base.options import as_list
from dendrosearch.base.progress import log
from dendrosearch.data.citations import citation_reader
from dendrosearch.data.documents import Document, as_id, as_text, find_column
from dendrosearch.data.formats.markup import without_markup
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.limits import BadRecord, check_size
from dendrosearch.data.sources.skipped import Notes

MAX_ID_LENGTH = 4096
# In order of preference, and compared without case, spaces or punctuation.
USUAL_NAMES = {
    "id": ("id", "docid", "documentid", "docno", "pid", "pmid", "paperid", "uid", "uuid"),
    "title": ("title", "articletitle", "documenttitle", "titleprimary", "primarytitle", "headline",
              "subject", "heading", "displayname", "name"),
    "text": ("text", "body", "content", "contents", "fulltext", "pagecontent", "abstract",
             "abstractnote", "summary", "description", "passage", "article", "document", "message"),
}  # fmt: skip
_WEB_OF_SCIENCE = {"id": ("UT",), "title": ("TI",), "text": ("AB",)}  # whose ID holds keywords
_NO_IDS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}


class NoText(InputError):
    """A file holds no documents. That is an error only if the user named it."""


class NoColumn(InputError):
    """A table lacks a column that the user has named."""


def _asked(options: ReadSettings) -> dict[str, list[str]]:
    """List the columns that the user has named, by role."""
    names = options["id_field"], options["title_field"], options["text_field"]
    return {role: as_list(own or ()) for role, own in zip(USUAL_NAMES, names)}


def roles_in(cells: Iterable[Any], options: ReadSettings) -> dict[str, list[str]]:
    """The columns that hold the id, the title and the text, of those that there are."""
    columns = [cell for cell in cells if isinstance(cell, str) and len(cell) < 300]
    asked = _asked(options)
    found = {
        role: [own for name in asked[role] if (own := find_column(columns, [name]))]
        for role in asked
    }
    free = [column for column in columns if column not in chain(*found.values())]
    usual = _WEB_OF_SCIENCE if {"PT", "TI", "UT"} <= set(columns) else USUAL_NAMES
    for role in asked:
        if not found[role] and (not asked[role] or options["has_inherited_fields"]):
            found[role] = list(filter(None, [find_column(free, usual[role])]))
    if not (found["text"] or found["title"] or asked["text"]) and len(free) > 1:
        found["text"] = [name for name in free if name.rstrip().endswith("?")]  # of a survey
    return {role: own for role, own in found.items() if own}


class RecordReader:
    """Turns the records of one source into documents, choosing their columns by name.

    A column that only has an id's name must not cost rows. If it names kinds, it stays a field.
    In a table, a row that repeats its value is known by its place.
    """

    SAMPLED = 300  # records, for `check`

    def __init__(self, source: str, options: ReadSettings, notes: Notes, is_table: bool) -> None:
        self._source, self._options, self._choices = source, options, notes.column_choices
        self._columns_for, self._has_ids = lru_cache(1000)(self._choose_columns), True
        self._described: str | None = None  # the column that names what a description is of
        self._is_guessed = not (options["id_field"] or options["unique_ids"])
        self._seen: set[str] | None = set() if is_table and self._is_guessed else None

    def check(self, sample: list[object]) -> None:
        """That the first record has the columns. Later ones may leave out their empty fields."""
        if not (records := [each for each in sample if isinstance(each, Mapping) and each]):
            return
        options, listing = self._options, ", ".join(map(repr, records[0]))
        for name in () if options["has_inherited_fields"] else chain(*_asked(options).values()):
            if not find_column(records[0], [name]):
                raise NoColumn(f"{self._source} has no column {name!r}; it has {listing}.")
        if not (roles := roles_in(records[0], options)).keys() - {"id"}:
            raise no_text(self._source, records[0])
        ids = [as_text(each.get(name)) for name in roles.get("id", ()) for each in records]
        ids = [key for key in ids if key.lower() not in _NO_IDS]
        self._has_ids = not (self._is_guessed and len(ids) >= max(10, 3 * len(set(ids))))
        for before, name in pairwise(records[0]) if self._seen is not None else ():
            if "title" not in roles and [name] == roles["text"] and name.lower() == "description":
                names = {
                    own for each in records if (own := as_text(each.get(before)))[:1].isalpha()
                }
                is_named = len(names) > max(10, 0.9 * len(records)) and [before] != roles.get("id")
                self._described = before if is_named else None

    def document(self, record: object, number: int) -> Document:
        if not isinstance(record, (dict, Mapping)):  # the first is far quicker to test for
            problem = f"a document must be an object with fields, not {record!r:.40}"
            raise record if isinstance(record, BadRecord) else BadRecord(problem)
        fields = dict(record)
        id_column, title_column, text_columns, as_citation = self._columns_for(tuple(fields))
        text = "\n\n".join(filter(None, map(as_text, map(fields.pop, text_columns))))
        while not text and (others := roles_in(fields, self._options).get("text")):
            text = as_text(fields.pop(others[0]))  # the next likeliest column may have it
        key = self._id(fields, id_column) or f"{self._source}:{number}"
        if len(key) > MAX_ID_LENGTH:
            raise BadRecord(f"the id is longer than {MAX_ID_LENGTH:,} characters")
        title = as_text(
            fields.pop(title_column, None) if title_column else fields.get(self._described)
        )
        check_size(len(title) + len(text), "the document")
        title, text = " ".join(without_markup(title).split()), without_markup(text)
        fields = as_citation(fields) if as_citation else fields
        return Document(as_id(key), title, text, fields, self._source)

    def _id(self, fields: dict[Any, Any], column: str | None) -> str:
        key = as_text(fields.get(column)).strip()
        if not key and self._options["id_field"] and not self._options["has_inherited_fields"]:
            raise BadRecord(f"it has no id in {self._options['id_field']!r}")
        if key and self._seen is not None:
            if key in self._seen or key.lower() in _NO_IDS:
                return ""
            self._seen.add(key)
        fields.pop(column, None)
        return key

    def _choose_columns(self, columns: tuple[str, ...]) -> tuple[Any, Any, list[str], Any]:
        roles = roles_in(columns, self._options)
        if not self._has_ids:
            roles.pop("id", None)
        choice = ", ".join(f"{role} from {' and '.join(map(repr, roles[role]))}" for role in roles)
        if choice and choice not in self._choices:
            self._choices[choice] = None
            hint = "" if "text" in roles else "; no column looks like text (see --text-field)"
            log.info("Reading %s%s.", choice, hint)
        [key], [title] = roles.get("id", [None]), roles.get("title", [None])
        return key, title, roles.get("text", []), title and citation_reader(columns)


def no_text(source: str, columns: Iterable[object]) -> NoText:
    listing = ", ".join(map(repr, columns))
    return NoText(f"{source} has no column of text; name one of {listing:.300} with --text-field.")
