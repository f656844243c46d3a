"""What a reader makes of a file that is one document, with its pages and its headings."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from dendrosearch.data.documents import Document
from dendrosearch.data.sources.limits import check_size


class WholeFile(NamedTuple):
    title: str
    text: str
    fields: dict[str, Any]
    outline: str = ""  # as `Document.outline`

    def document(self, name: str) -> Document:
        """Make the document of the file whose path below its source is `name`."""
        title, fields = " ".join(self.title.split()), self.fields | folder_field(name)
        return Document(name, title, self.text, fields, name, outline=self.outline)


def folder_field(name: str) -> dict[str, str]:
    folder = name.rpartition("/")[0]
    return {"folder": folder} if folder else {}


class Paragraph(NamedTuple):
    text: str
    level: int = 0  # of a heading, from 1; 0 for other text
    starts_page: bool = False  # or a slide


def laid_out(paragraphs: Iterable[Paragraph], title: str = "", author: str = "") -> WholeFile:
    """Join paragraphs into a text with an outline. Its first heading is the default title."""
    texts, pages, headings, size = [], [], [], 0
    for text, level, starts_page in paragraphs:
        pages += [size] * starts_page
        if text := text.strip():
            headings += [[size, level, " ".join(text.split())[:200]]] * (level > 0)
            texts.append(text)
            check_size(size := size + len(text) + 2, "it")
    return with_outline("\n\n".join(texts), pages, headings, title, author)


def with_outline(
    text: str, pages: list[int], headings: list[Any], title: str, author: str
) -> WholeFile:
    outline = json.dumps({"pages": pages, "headings": headings}) if pages or headings else ""
    title = title or (headings[0][2] if headings else "")
    return WholeFile(title, text, {"author": author} if author else {}, outline)
