"""One shape for the records of literature, whichever database or program wrote them."""

import re
from collections.abc import Callable, Collection
from typing import Any

from dendrosearch.data.documents import as_text, find_column, find_doi

# Each field's names, the surest first. The pairs of capitals are those of Web of Science's tables.
_AUTHORS = ("authors", "author", "author names", "authors primary", "author/s", "AF", "AU",
            "authorships.author.display_name", "authorships.raw_author_name")  # fmt: skip
_YEAR = ("year", "publication year", "pub year", "PY", "publication date", "date published", "date")
_KEYWORDS = ("keywords", "author keywords", "index keywords", "keywords plus", "manual tags", "DE",
             "automatic tags", "keywords.display_name", "mesh terms", "subjects", "keyword",
             "emtree drug index terms (major focus)",
             "emtree medical index terms (major focus)")  # fmt: skip
_DOI = ("doi", "DI", "electronic-resource-num")
JOURNAL = ("journal", "journal name", "secondary title", "source title", "publication title",
           "source")  # fmt: skip
_SIGNS = (*_DOI, "pmid", "pubmed id", "issn", "journal", "abstract", "abstract note")
_FIELDS = ("authors", "year", "keywords", "doi")
_BETWEEN_AUTHORS, _COMMA = re.compile(r"\s+and\s+|(?<=[A-Z]),\s|(?<=[A-Z]\.),\s"), re.compile(",")
YEAR_IN = re.compile(r"\b(?:1[5-9]|20)\d\d\b")

NO_ABSTRACT = "[No abstract available]"  # as Scopus writes it

Fields = dict[Any, Any]


def citation_reader(columns: Collection[str]) -> Callable[[Fields], Fields] | None:
    """Make a function that gives a paper's record `authors`, `year`, `keywords` and `doi`."""
    authors, year, doi = (find_column(columns, names) for names in (_AUTHORS, _YEAR, _DOI))
    if not (find_column(columns, _DOI) or (authors and find_column(columns, _SIGNS))):
        return None
    keywords = list(filter(None, (find_column(columns, [name]) for name in _KEYWORDS)))
    replaced = [find_column(columns, [name]) for name in _FIELDS]

    def read(fields: Fields) -> Fields:
        found = year in fields and YEAR_IN.search(as_text(fields[year]))
        own = (
            _members(fields.get(authors), _BETWEEN_AUTHORS),
            found and int(found[0]),
            [each for name in keywords for each in _members(fields[name], _COMMA)],
            find_doi(fields.get(doi)),
        )
        for name, old, value in zip(_FIELDS, replaced, own):
            if value:
                fields.pop(old, None)
                fields[name] = value
        return fields

    return read


def byline_of(fields: Fields) -> str:
    """Write a paper's first authors, its journal and its year. Any other record has none."""
    if not isinstance(authors := fields.get("authors"), list):
        return ""
    names = "; ".join(map(as_text, authors[:3])) + " and others" * (len(authors) > 3)
    others = fields.get(find_column(fields, JOURNAL)), fields.get("year")
    return " · ".join(filter(None, [names, *map(as_text, others)]))


def _members(held: Any, otherwise: re.Pattern[str]) -> list[Any]:
    """Split a list at its semicolons or bars if it has any, since a member may have a comma."""
    if isinstance(held, list):
        return held
    text = as_text(held).replace("|", ";")
    members = text.split(";") if ";" in text else otherwise.split(text)
    return list(dict.fromkeys(filter(None, map(str.strip, members))))
