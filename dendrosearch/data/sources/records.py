"""How a record with any column names becomes a document."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.base.options import as_list
from dendrosearch.base.progress import log
from dendrosearch.data.citations import NO_ABSTRACT, citation_reader
from dendrosearch.data.documents import Document, as_id, as_text, find_column
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.markup import without_markup
from dendrosearch.data.formats.surveys import answer_columns, is_survey
from dendrosearch.data.options import ReadSettings
from dendrosearch.data.sources.limits import SAMPLED_RECORDS, BadRecord, check_size
from dendrosearch.data.sources.pieces import Piece
from dendrosearch.data.sources.skipped import Notes

_MAX_ID_LENGTH = 4096
# In order of preference, and compared without case, spaces or punctuation.
USUAL_NAMES = {
    "id": ("id", "docid", "documentid", "docno", "pid", "pmid", "paperid", "uid", "uuid"),
    "title": ("title", "articletitle", "documenttitle", "titleprimary", "primarytitle", "headline",
              "subject", "heading", "displayname", "name"),
    "text": ("text", "body", "content", "contents", "fulltext", "pagecontent", "abstract",
             "abstractnote", "summary", "description", "passage", "article", "document", "message",
             "details"),
}  # fmt: skip
_WEB_OF_SCIENCE = {"id": ("UT",), "title": ("TI",), "text": ("AB",)}  # whose ID holds keywords
_NO_IDS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
_WORD = re.compile(r"[\u2e80-\ud7ff]{1,2}|(?<![\w.])[^\W\d][^\s\u2e80-\ud7ff]*")  # CJK: 2 signs


class NoText(InputError):
    """A file holds no documents. That is an error only if the user named it."""


class NoWords(NoText):
    """A table holds only numbers and names."""


class NoColumn(InputError):
    """A table lacks a column that the user has named."""


def _asked(options: ReadSettings) -> dict[str, list[str]]:
    """List the columns that the user has named, by role."""
    names = options["id_field"], options["title_field"], options["text_field"]
    return {role: as_list(own) if own else [] for role, own in zip(USUAL_NAMES, names)}


def roles_in(cells: Iterable[Any], options: ReadSettings) -> dict[str, list[str]]:
    """Find by their names the columns that hold the id, the title and the text."""
    columns = [cell for cell in cells if isinstance(cell, str) and len(cell) < 300]
    usual = _WEB_OF_SCIENCE if {"PT", "TI", "UT"} <= set(columns) else USUAL_NAMES
    asked, found = _asked(options), {}
    for role, names in asked.items():
        found[role] = [own for name in names if (own := find_column(columns, [name]))]
    free = [column for column in columns if column not in chain(*found.values())]
    for role in asked:
        if not found[role] and (not asked[role] or options["has_inherited_fields"]):
            found[role] = [own] if (own := find_column(free, usual[role])) else []
    return {role: own for role, own in found.items() if own}


def as_record(item: Any) -> Any:
    """Turn one of LangChain's documents or of our own into a record. Anything else is kept."""
    own: dict[str, Any]
    if isinstance(item, Document):
        own, fields = {"id": item.id, "title": item.title, "text": item.text}, item.fields
    elif hasattr(item, "page_content"):
        own, fields = {"id": item.id} if item.id else {}, item.metadata
        own["text"] = item.page_content
    else:
        return item
    return own | {f"metadata_{name}" if name in own else name: fields[name] for name in fields}


def mean_words(cells: list[str]) -> float:
    return len(_WORD.findall(" ".join([cell[:500] for cell in cells]))) / (len(cells) or 1)


def _named_like_text(columns: dict[str, list[str]], most_words: float) -> list[str]:
    """Find the wordiest column, if its name ends as "Customer Message" does."""
    return [
        name
        for name, cells in columns.items()
        if re.split(r"[\W_]+", str(name).casefold())[-1] in USUAL_NAMES["text"]
        and mean_words(cells) == most_words
    ][:1]


class RecordReader:
    """Turns the records of one file into documents. A workbook's sheets share a reader.

    A column that only has an id's name must not cost rows. If it names kinds, it stays a field.
    In a table, a row that repeats its value is known by its number.
    """

    def __init__(
        self, options: ReadSettings, notes: Notes, is_table: bool = True, piece: Piece | None = None
    ) -> None:
        self.options, self.notes, self.is_table, self._piece = options, notes, is_table, piece
        self._is_guessed = not (options["id_field"] or options["unique_ids"])
        self._seen = piece.ids if piece else set()

    def documents(self, records: Iterable[Record], source: str, label: str) -> Iterator[Document]:
        sample = list(islice(records := iter(records), SAMPLED_RECORDS))
        good = [each for _, _, each in sample if isinstance(each, Mapping) and each]
        self._source, self._by_cells = source, self._roles_by_cells(source, good) if good else {}
        self._columns_for = lru_cache(1000)(self._choose_columns)
        records = chain(sample, records)
        for unit, number, record in self._piece.own(records) if self._piece else records:
            try:
                yield self._document(record, number)
            except BadRecord as error:
                self.notes.bad(f"{label}{', ' * bool(label)}{unit} {number}: {error}")

    def _roles_by_cells(self, source: str, sample: list[Mapping[str, Any]]) -> dict[str, list[str]]:
        """Check that the first records have text, and settle the roles that names cannot."""
        options, names = self.options, list(dict.fromkeys(chain(*sample)))
        roles, listing = roles_in(names, options), ", ".join(map(repr, names))
        for name in () if options["has_inherited_fields"] else chain(*_asked(options).values()):
            if not find_column(names, [name]):
                raise NoColumn(f"{source} has no column {name!r}; it has {listing}.")

        def cells(*names: str) -> list[str]:
            return [as_text(each.get(name)) for name in names for each in sample]

        ids = [key for key in cells(*roles.get("id", ())) if key.lower() not in _NO_IDS]
        has_kinds = self._is_guessed and len(ids) >= max(10, 3 * len(set(ids)))
        settled: dict[str, list[str]] = {"id": []} if has_kinds else {}
        if "text" not in roles and not ("title" in roles and citation_reader(names)):
            others = {name: cells(name) for name in names if name not in chain(*roles.values())}
            most = max(map(mean_words, others.values()), default=0)
            in_title = mean_words(cells(*roles.get("title", ())))
            is_answers = is_survey(names) and in_title <= max(most, 3)
            own = answer_columns(others) if is_answers else []
            if own := own or (_named_like_text(others, most) if most > max(4, in_title) else []):
                settled["text"] = own
            elif "title" not in roles or (self.is_table and most > max(4, in_title)):
                problem = f"no column of text by a usual name; name one of {listing:.300}"
                kind = NoWords if most < 2 else NoText
                raise kind(f"{source} has {problem} with --text-field.")
        for before, name in pairwise(names) if self.is_table and "title" not in roles else ():
            if [name] == roles.get("text") and name.lower() == "description":
                things = {cell for cell in cells(before) if cell[:1].isalpha()}
                if len(things) > max(10, 0.9 * len(sample)) and [before] != roles.get("id"):
                    settled["title"] = [before]
        return settled

    def _document(self, record: object, number: int) -> Document:
        if not isinstance(record, (dict, Mapping)):  # the first is far quicker to test for
            problem = f"a document must be an object with fields, not {record!r:.40}"
            raise record if isinstance(record, BadRecord) else BadRecord(problem)
        fields = dict(record)
        id_column, title_column, text_columns, as_citation = self._columns_for(tuple(fields))
        text = "\n\n".join(filter(None, map(as_text, map(fields.pop, text_columns))))
        while not text and (others := roles_in(fields, self.options).get("text")):
            text = as_text(fields.pop(others[0]))  # the next likeliest column may have it
        key = as_text(fields.get(id_column)).strip()
        if not key and self.options["id_field"] and not self.options["has_inherited_fields"]:
            raise BadRecord(f"it has no id in {self.options['id_field']!r}")
        if key and self.is_table and self._is_guessed:
            if key in self._seen or key.lower() in _NO_IDS:
                key, id_column = "", None
            self._seen.add(key)
        fields.pop(id_column, None)
        if len(key) > _MAX_ID_LENGTH:
            raise BadRecord(f"the id is longer than {_MAX_ID_LENGTH:,} characters")
        take = fields.get if "title" in self._by_cells else fields.pop  # a guess stays a field too
        title = as_text(take(title_column, None))
        check_size(len(title) + len(text), "the document")
        title, text = " ".join(without_markup(title).split()), without_markup(text)
        if as_citation:
            fields, text = as_citation(fields), "" if text == NO_ABSTRACT else text
        return Document(as_id(key or f"{self._source}:{number}"), title, text, fields, self._source)

    def _choose_columns(self, columns: tuple[str, ...]) -> tuple[Any, Any, list[str], Any]:
        roles = roles_in(columns, self.options) | self._by_cells
        roles = {role: own for role, own in roles.items() if own}
        choice = ", ".join(f"{role} from {' and '.join(map(repr, roles[role]))}" for role in roles)
        if roles.keys() - {"id"} and choice not in self.notes.column_choices:
            self.notes.column_choices[choice] = None
            hint = "" if "text" in roles else "; no column looks like text (see --text-field)"
            log.info("Reading %s%s.", choice, hint)
        [key], [title] = roles.get("id", [None]), roles.get("title", [None])
        texts = [name for name in roles.get("text", ()) if name in columns]
        return key, title, texts, title and citation_reader(columns)
