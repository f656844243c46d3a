"""How a record with any column names becomes a document."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from dendrosearch.base.errors import InputError, check_choice, check_options
from dendrosearch.base.progress import log
from dendrosearch.data.documents import Document, as_id, as_text, find_column
from dendrosearch.data.formats.markup import without_markup
from dendrosearch.data.limits import BadRecord, check_size

FORMATS = ("json", "csv", "excel", "parquet", "trec", "smart", "mail", "html", "markdown", "pdf",
           "word", "text")  # fmt: skip
MAX_ID_LENGTH = 4096
# In order of preference, and compared without case, spaces or punctuation.
USUAL_NAMES = {
    "id": ("id", "docid", "documentid", "docno", "pid", "pmid", "paperid", "uid", "uuid"),
    "title": ("title", "headline", "subject", "heading", "name"),
    "text": ("text", "body", "content", "contents", "fulltext", "pagecontent", "abstract",
             "summary", "description", "passage", "article", "document", "message"),
}  # fmt: skip


@dataclass(frozen=True)
class ReadOptions:
    id_field: str | None = None
    title_field: str | None = None
    text_field: str | None = None
    format: str | None = None  # of the files that are named, whatever their suffixes
    include: Sequence[str] = ()  # globs, for folders and archives
    exclude: Sequence[str] = ()
    skip_bad: bool = False
    unique_ids: bool = False  # a repeated id is an error, not an update
    has_inherited_fields: bool = False  # so a file without those columns may use the usual ones
    vector_field: str | None = None
    needs_vectors: bool = False  # since there is no model to make them

    @classmethod
    def of(cls, **options: Any) -> Self:
        check_options("option", options, cls)
        return cls(**options)

    def __post_init__(self) -> None:
        check_choice("format", self.format or FORMATS[0], FORMATS)
        for name in ("include", "exclude"):
            globs = getattr(self, name)
            object.__setattr__(self, name, [globs] if isinstance(globs, str) else list(globs))

    @property
    def columns(self) -> dict[str, str | None]:
        return {"id": self.id_field, "title": self.title_field, "text": self.text_field}


class NoText(InputError):
    """A file holds no documents. That is an error only if the user named it."""


class NoColumn(InputError):
    """A table lacks a column that the user has named."""


class RecordReader:
    """Turns the records of one source into documents, choosing their columns by name."""

    def __init__(self, source: str, options: ReadOptions, choices: dict[str, None]) -> None:
        self._source = source
        self._asked, self._is_strict = options.columns, not options.has_inherited_fields
        self._choices = choices  # each choice made in any source, so that it is stated once
        self._is_first = True
        self._columns_for = lru_cache(1000)(self._choose_columns)

    def document(self, record: object, number: int) -> Document:
        if not isinstance(record, (dict, Mapping)):  # the first is far quicker to test for
            raise BadRecord(f"a document must be an object with fields, not {record!r:.40}")
        fields = dict(record)
        if self._is_first and fields:  # later records may well leave out their empty fields
            self._is_first = False
            self._check(tuple(fields))
        id_column, title_column, text_column = self._columns_for(tuple(fields))
        text = as_text(fields.pop(text_column, None))
        while not text and (text_column := self._find(tuple(fields))["text"]):
            text = as_text(fields.pop(text_column))  # the next likeliest column may have it
        own_id = as_text(fields.pop(id_column, None)).strip()
        if not own_id and self._asked["id"] and self._is_strict:
            raise BadRecord(f"it has no id in {self._asked['id']!r}")
        document_id = as_id(own_id or f"{self._source}:{number}")
        if len(document_id) > MAX_ID_LENGTH:
            raise BadRecord(f"the id is longer than {MAX_ID_LENGTH:,} characters")
        title = as_text(fields.pop(title_column, None))
        check_size(len(title) + len(text), "the document")
        return Document(
            document_id, " ".join(without_markup(title).split()), without_markup(text), fields
        )

    def _choose_columns(self, columns: tuple[str, ...]) -> tuple[str | None, ...]:
        chosen = self._find(columns)
        choice = ", ".join(f"{role} from {name!r}" for role, name in chosen.items() if name)
        if choice and choice not in self._choices:
            self._choices[choice] = None
            hint = "" if chosen["text"] else "; no column looks like text (see --text-field)"
            log.info("Reading %s%s.", choice, hint)
        return tuple(chosen.values())

    def _find(self, columns: tuple[str, ...]) -> dict[str, str | None]:
        free = [column for column in columns if column not in self._asked.values()]
        found = {
            role: find_column(columns, [name] if name else []) for role, name in self._asked.items()
        }
        return {
            role: column
            or (
                None
                if self._asked[role] and self._is_strict
                else find_column(free, USUAL_NAMES[role])
            )
            for role, column in found.items()
        }

    def _check(self, columns: tuple[str, ...]) -> None:
        listing, chosen = ", ".join(map(repr, columns)), self._find(columns)
        for role, name in self._asked.items():
            if name and not chosen[role] and self._is_strict:
                raise NoColumn(f"{self._source} has no column {name!r}; it has {listing}.")
        if not (chosen["text"] or chosen["title"]):
            raise no_text(self._source, columns)


def no_text(source: str, columns: Iterable[object]) -> NoText:
    listing = ", ".join(map(repr, columns))
    return NoText(f"{source} has no column of text; name one of {listing:.300} with --text-field.")
