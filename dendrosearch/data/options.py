"""The options by which sources are read."""

from collections.abc import Iterable
from typing import Annotated, TypedDict

from dendrosearch.base.errors import InputError
from dendrosearch.base.options import Option

MAX_GRADE = 1000  # of a judgment
# With their suffixes. The others, and any file with an unknown suffix, are known by how they start.
FORMATS = {
    "json": "jsonl ndjson jsonlines json", "csv": "csv tsv", "excel": "xlsx xlsm xls xlsb ods",
    "parquet": "parquet", "trec": "", "smart": "", "mail": "eml mbox", "html": "html htm xhtml",
    "markdown": "md markdown", "pdf": "pdf", "word": "docx docm", "slides": "pptx", "rtf": "rtf",
    "opendocument": "odt odp fodt fodp", "epub": "epub", "xml": "nxml", "ris": "ris",
    "medline": "nbib", "wos": "", "endnote": "enw", "bibtex": "bib bibtex", "text": "",
}  # fmt: skip
BY_SUFFIX = {f".{suffix}": form for form, own in FORMATS.items() for suffix in own.split()}


def _separator(given: str) -> str:
    separator = "\t" if given in ("tab", "\\t") else given
    if len(separator) != 1 or separator in '"\r\n\\':
        raise InputError(f"A separator is one character or 'tab', not {given!r:.20}.")
    return separator


# fmt: off
SkipBad = Annotated[bool, Option("Count unreadable records, and do not stop at them.", False)]


class ReadOptions(TypedDict, total=False):
    id_field: Annotated[str | None, Option("The column that holds the id.", metavar="NAME")]
    title_field: Annotated[str | None, Option("The column that holds the title.", metavar="NAME")]
    text_field: Annotated[str | Iterable[str] | None, Option(
        "A column that holds the text; several are joined.", metavar="NAME")]
    separator: Annotated[str | None, Option(
        "What divides a table's cells, such as ; or tab.", convert=_separator, metavar="CHARACTER")]
    header: Annotated[bool | None, Option("Whether a table's first row names its columns.")]
    format: Annotated[str | None, Option(
        "The format of the named files and of standard input.", choices=FORMATS, metavar="NAME")]
    include: Annotated[str | Iterable[str], Option("In folders, read only these.", metavar="GLOB")]
    exclude: Annotated[str | Iterable[str], Option("In folders, leave these out.", metavar="GLOB")]
    split: Annotated[str | None, Option(
        "Make documents of these parts of each long one.",
        choices=("passages", "pages", "sections"))]
    skip_bad: SkipBad
    unique_ids: Annotated[bool, Option("Refuse a repeated id, and do not keep the last.", False)]


class ReadSettings(ReadOptions, total=False):
    """All that a reader goes by: the user's options, and what the collection adds to them."""

    has_inherited_fields: Annotated[bool, Option("A file may use the usual columns.", False)]
    vector_field: Annotated[str | None, Option("The column that holds embeddings.")]
    takes_whoosh_stems: Annotated[bool, Option("The collection stems as Whoosh does.", False)]
    needs_vectors: Annotated[bool, Option("There is no model to make those.", False)]
# fmt: on
