"""HTML and Markdown, as their words and their links."""

import html
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from threading import get_ident
from typing import Any
from urllib.parse import unquote, urlsplit

from dendrosearch.data.formats.whole_file import WholeFile
from dendrosearch.data.sources.text import decode, whole

# No file may make the parser read another, or swell by its own entities.
SAFE_XML = {
    "resolve_entities": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}

_UNSEEN = ("head", "script", "style", "noscript", "template", "svg", "nav", "button", "select")
_LINES = ("br", "li", "tr", "dt", "dd", "div", "option")
_PARAGRAPHS = (
    "p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "table", "ul", "ol", "dl", "hr",
    "section", "article", "header", "footer", "aside", "main", "figure", "figcaption", "address",
)  # fmt: skip
_BREAKS = (
    dict.fromkeys(("td", "th"), " ")
    | dict.fromkeys(_LINES, "\ue000")
    | dict.fromkeys(_PARAGRAPHS, "\ue001")
)

_SURE_TAG = re.compile(
    r"</(p|div|a|li|td|h[1-6]|span|b|i|em|strong|body)>|<br ?/?>|<a\s+href=", re.I
)
_ESCAPED_TAG = re.compile(
    r"</?(?:p|div|a|li|ul|td|tr|h[1-6]|span|b|i|em|strong|br|img|font)(?:[\s/][^<>]*)?>", re.I
)
_CHARSET = re.compile(rb"""<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)""", re.I)
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_UNDERLINED = re.compile(
    r"(?:\.\. .*\n|[-=*#~]*[ \t]*\n){0,10}(?P<title>.{0,4}\w.{0,120})\n([-=*#~])\2{2,}[ \t]*\n"
)
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_ENTITY = re.compile(r"&#0*[xX]?0*([0-8]|1?[bcefBCEF]|1\d);")


def without_markup(text: str) -> str:
    """A cell's words. Text that only mentions a tag is left as it is."""
    if "<" in text and _SURE_TAG.search(text):
        return read_html(text).text
    if "&" not in text:
        return text
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    # A feed escapes its markup. Names in angle brackets, such as <ACM>, are words.
    return _ESCAPED_TAG.sub(" ", text) if "<" in text and _SURE_TAG.search(text) else text


def is_html(head: str) -> bool:
    return bool(re.match(r"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)", head))


def read_web_page(chunks: Iterable[bytes], name: str) -> WholeFile:
    return read_html(declared_text(whole(chunks, b"")), name)


def declared_text(content: bytes) -> str:
    """A web page's bytes as text. Browsers take Latin-1 to mean Windows' own, and so do we."""
    found = _CHARSET.search(content, 0, 4096)
    declared = found and found[1].decode().lower()
    return decode(content, {"iso-8859-1": "cp1252", "utf-16": None}.get(declared or "", declared))


def parse_xml(content: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(content, etree.XMLParser(huge_tree=True, **SAFE_XML))


def read_html(source: str, name: str = "") -> WholeFile:
    """Its `links` are ids, if the file's own is `name`."""
    from lxml import etree

    source = _CONTROL_ENTITY.sub(" ", _CONTROL.sub(" ", source))
    root: Any = etree.fromstring(source.encode(errors="replace") or b" ", _html_parser(get_ident()))
    if root is None:
        return WholeFile("", "", {})
    titles = (each for each in root.iter("title") if not list(each.iterancestors("svg")))
    title = _first_words(titles) or _first_words(root.iter("h1"))
    addresses = filter(None, (anchor.get("href") for anchor in root.iter("a")))
    links = dict.fromkeys(filter(None, (_target(name, href) for href in addresses)))
    fields: dict[str, Any] = {"links": list(links)} if links else {}
    for link in root.iter("link"):
        if link.get("rel") == "canonical" and link.get("href"):
            fields.setdefault("url", link.get("href"))

    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    pieces, depth_in_pre = [], 0
    for event, element in etree.iterwalk(root, ("start", "end")):
        depth_in_pre += (element.tag == "pre") * (1 if event == "start" else -1)
        words = (element.text if event == "start" else element.tail) or ""
        pieces += [
            _BREAKS.get(element.tag, ""),
            words.replace("\n", "\ue000") if depth_in_pre else words,
        ]
    paragraphs = " ".join("".join(pieces).split()).split("\ue001")
    text = _joined("\n\n", (_joined("\n", each.split("\ue000")) for each in paragraphs))
    return WholeFile(title, text, fields)


@lru_cache(64)
def _html_parser(thread: int) -> Any:
    """One for each thread, since making one takes as long as parsing a short page."""
    from lxml.etree import HTMLParser

    return HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)


def _first_words(elements: Iterable[Any]) -> str:
    return next((" ".join("".join(each.itertext()).split()) for each in elements), "")


def _joined(joint: str, pieces: Iterable[str]) -> str:
    return joint.join(filter(None, map(str.strip, pieces)))


def read_plain(text: str) -> WholeFile:
    """A heading that is underlined, as in reStructuredText, is the title."""
    heading = _UNDERLINED.match(text)
    return WholeFile(heading["title"] if heading else "", text, {})


def read_markdown(source: str, name: str) -> WholeFile:
    """YAML front matter becomes fields."""
    import yaml

    fields: Any = {}
    if front := _FRONT_MATTER.match(source):
        with suppress(yaml.YAMLError, ValueError, RecursionError):
            # Aliases can make a few lines into gigabytes.
            if not any(isinstance(token, yaml.AliasToken) for token in yaml.scan(front[1])):
                fields = yaml.safe_load(front[1])
    has_fields = front and fields and isinstance(fields, dict)
    body = source[front.end() :] if front and has_fields else source
    page = read_html(_markdown().render(body), name)
    own = {str(key): value for key, value in fields.items()} if has_fields else {}
    return WholeFile(str(own.pop("title", "") or page.title), page.text, own | page.fields)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table", "strikethrough"])


def _target(name: str, href: str) -> str:
    """The id that a link means, or for another site its address."""
    try:
        parts = urlsplit(href.strip())
    except ValueError:
        return ""
    if parts.scheme or parts.netloc:
        return parts._replace(fragment="").geturl() if parts.scheme in ("http", "https") else ""
    path = unquote(parts.path) + "index.html" * parts.path.endswith("/")
    return path and posixpath.normpath(posixpath.join(posixpath.dirname(name), path)).lstrip("/")
