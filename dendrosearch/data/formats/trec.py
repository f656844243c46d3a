"""SGML of TREC and Reuters: documents between <DOC> and </DOC>, in tags of each source's own."""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from dendrosearch.data.documents import Document
from dendrosearch.data.formats.markup import read_html
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.text import split_before

_START = re.compile(r"<(?:DOC|REUTERS)(?:\s[^<>]*)?>", re.I)
_FIRST = re.compile(rf"\s*(?:<[^<>]*>\s*){{0,5}}?{_START.pattern}", re.I)
_ID = re.compile(r'<DOCNO|<REUTERS|<DOC\s[^<>]*\bid="', re.I)
_OPENING = re.compile(r"<([A-Za-z][\w.-]*)(?:\s[^<>]*)?>")
_TAG = re.compile(r"<[!/A-Za-z][^<>]*>")

_ENTITY, _BLANK_LINES = re.compile(r"&\w+;"), re.compile(r"\n\s*\n")
_TITLES = ("headline", "title", "hl", "head", "doctitle", "ti", "subject")
_BODIES = ("lp", "leadpara", "summary", "abstract", "text", "body")
_LONGEST_FIELD = 200


def is_trec(head: str, is_xml: bool) -> bool:
    """Whether a file starts as TREC's do. Other XML has <doc> too, but not TREC's ids."""
    return bool(_FIRST.match(head) and (not is_xml or _ID.search(head)))


def trec_documents(
    label: str, chunks: Iterator[str], on_bad: Callable[[str], None]
) -> Iterator[Document]:
    pieces = split_before(_START, chunks)
    next(pieces)
    for number, piece in enumerate(pieces, 1):
        opening, _, body = piece.partition(">")
        try:
            yield (_story if opening.startswith("<REUTERS") else _doc)(number, opening, body)
        except BadRecord as error:
            on_bad(f"{label}: {error}")


def _doc(number: int, opening: str, body: str) -> Document:
    parts, bare = _parts(body)
    attribute = re.search(r'\bid="([^"]+)"', opening)
    if not (key := _words(parts.pop("docno", "")) or (attribute and attribute[1])):
        raise BadRecord(f"document {number} has no <DOCNO>")
    if "</doc>" not in body[-1000:].lower():
        raise BadRecord(f"the document {key} has no </DOC>, so the file seems to be cut short")
    if "dochdr" not in parts:
        return _document(key, parts, bare)
    page = read_html(re.split("(?i)</DOCHDR>", body, maxsplit=1)[-1])
    return Document(key, page.title, page.text, {"url": "".join(parts["dochdr"].split()[:1])})


def _story(number: int, opening: str, body: str) -> Document:
    """Read a story of Reuters-21578, whose <TEXT> has its title and body, and lists have <D>s."""
    attributes = {name.lower(): value for name, value in re.findall(r'(\w+)="([^"]*)"', opening)}
    if not ("</REUTERS>" in body and "newid" in attributes):
        raise BadRecord(f"story {number} has no NEWID, or is cut short")
    parts, _ = _parts(body)
    inner, bare = _parts(parts.pop("text", ""))
    lists = {tag: re.findall("<D>(.*?)</D>", part) for tag, part in parts.items() if "<D>" in part}
    fields = {"date": _words(parts.get("date", "")), "split": attributes.get("lewissplit"), **lists}
    title = " ".join(_words(inner.get("title", "")).split())
    return Document(attributes["newid"], title, _words(inner.get("body", bare)), fields)


def _document(key: str, parts: dict[str, str], bare: str) -> Document:
    titles = (parts[tag] for tag in _TITLES if tag in parts)
    nested = re.search(r"(?is)<(TI|HEADLINE)>(.{0,1000}?)</\1>", "".join(parts.values()))
    title = " ".join(_words(next(titles, nested[2] if nested else "")).split())
    rest = {tag: _words(part) for tag, part in parts.items() if tag not in _TITLES}
    has_body = any(tag in rest for tag in _BODIES)
    is_text = {
        tag: tag in _BODIES or (not has_body and (tag == "p" or len(words) > _LONGEST_FIELD))
        for tag, words in rest.items()
    }
    text = "\n\n".join(filter(None, [_words(bare), *(rest[tag] for tag in rest if is_text[tag])]))
    return Document(
        key, title, text, {tag: rest[tag] for tag in rest if rest[tag] and not is_text[tag]}
    )


def _parts(body: str) -> tuple[dict[str, str], str]:
    """Split SGML into the contents of each outermost tag, and the text outside them all."""
    parts: dict[str, str] = {}
    bare, at, unclosed = [], 0, set()
    while opening := _OPENING.search(body, at):
        tag = opening[1].lower()
        bare.append(body[at : opening.start()])
        closing = None if tag in unclosed else _closing(tag).search(body, opening.end())
        if closing:
            parts[tag] = f"{parts.get(tag, '')}\n\n{body[opening.end() : closing.start()]}"
        else:
            unclosed.add(tag)
        at = (closing or opening).end()
    return parts, " ".join([*bare, body[at:]])


@lru_cache(1000)
def _closing(tag: str) -> re.Pattern[str]:
    return re.compile(f"</{re.escape(tag)}>", re.I)


def _words(markup: str) -> str:
    """Strip the tags. Entities that only TREC defines, such as &hyph;, become spaces."""
    words = _TAG.sub(" ", markup).strip()
    if "&" in words:
        words = _ENTITY.sub(" ", html.unescape(words))
    return "\n\n".join(paragraph.strip() for paragraph in _BLANK_LINES.split(words)).strip()
