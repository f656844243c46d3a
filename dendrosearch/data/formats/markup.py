"""HTML and Markdown, as their words and their links."""

import codecs
import html
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from threading import get_ident
from typing import Any
from urllib.parse import unquote, urlsplit

from dendrosearch.data.formats.whole_file import Paragraph, WholeFile, laid_out, with_outline
from dendrosearch.data.passages.outline import Outline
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
_LEVELS = "\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5\ufdd6"  # which Unicode keeps for a program's own use
_OPENINGS = _BREAKS | {f"h{level}": f"\ue001{mark}" for level, mark in enumerate(_LEVELS, 1)}

_INLINE = r"a|span|b|i|em|strong|su[bp]|inf|italic|bold|(?:jats|mml):[\w-]+"
_SURE_TAG = re.compile(rf"</(p|div|li|td|h[1-6]|body|{_INLINE})>|<br ?/?>|<a\s+href=", re.I)
_ESCAPED_TAG = re.compile(
    rf"</?(?:p|div|li|ul|td|tr|h[1-6]|br|img|font|{_INLINE})(?:[\s/][^<>]*)?>", re.I
)
# A "<" that opens no tag, as in "age<sixty and BMI>30". Few tags start with a bare attribute.
_LESS_THAN = re.compile(
    r"<(?![/!?]|[\w:-]+(?:\s*/?>|\s+[\w:-]+\s*=)|(?:t[dhr]|table|div|hr|img|input|script)\s)", re.I
)
_JATS_BLOCK = re.compile(r"(</?)jats:(?:p|title|sec|list-item)(?=[\s>])")
# Programs declare a charset and write its superset, so browsers read that. By Python's names.
_SUPERSETS = {
    "ascii": "utf-8", "iso8859-1": "cp1252", "iso8859-9": "cp1254", "tis-620": "cp874",
    "gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs", "shift_jis": "cp932",
    "euc_kr": "cp949",
}  # fmt: skip
_CHARSET = re.compile(rb"""<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)""", re.I)
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_UNDERLINED = re.compile(
    r"(?:\.\. .*\n|[-=*#~]*[ \t]*\n){0,10}(?P<title>.{0,4}\w.{0,120})\n([-=*#~])\2{2,}[ \t]*\n"
)
_RULE = re.compile(r"\n(([-=*#~^])\2{2,})[ \t]*(?=\n)")
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_ENTITY = re.compile(r"&#0*[xX]?0*([0-8]|1?[bcefBCEF]|1\d);")


def without_markup(text: str) -> str:
    """Give a cell's words. Text that only mentions a tag is left as it is."""
    if "<" in text and _SURE_TAG.search(text):
        return read_html(_JATS_BLOCK.sub(r"\1p", _LESS_THAN.sub("&lt;", text))).text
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
    """Decode a web page by the charset that it declares."""
    found = _CHARSET.search(content, 0, 4096)
    declared = found[1].decode().lower() if found else None
    return decode_as(content, None if declared == "utf-16" else declared)  # it was read as ASCII


def decode_as(content: bytes, charset: str | None) -> str:
    """Decode bytes as a browser would, given the charset that a page or a message declares."""
    try:
        name = codecs.lookup(charset or "utf-8").name
    except (LookupError, ValueError):
        name = "utf-8"
    return decode(content, _SUPERSETS.get(name, name))


def parse_xml(content: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(content, etree.XMLParser(huge_tree=True, **SAFE_XML))


def read_html(source: str, name: str = "") -> WholeFile:
    """Give a page's title, words and links. Links become ids, relative to its own `name`."""
    title, paragraphs, fields = html_paragraphs(source, name)
    return laid_out(paragraphs)._replace(title=title, fields=fields)


def html_paragraphs(source: str, name: str = "") -> tuple[str, list[Paragraph], dict[str, Any]]:
    from lxml import etree

    source = _CONTROL_ENTITY.sub(" ", _CONTROL.sub(" ", source))
    root: Any = etree.fromstring(source.encode(errors="replace") or b" ", _html_parser(get_ident()))
    if root is None:
        return "", [], {}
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
            (_OPENINGS if event == "start" else _BREAKS).get(element.tag, ""),
            words.replace("\n", "\ue000") if depth_in_pre else words,
        ]
    paragraphs = []
    for each in " ".join("".join(pieces).split()).split("\ue001"):
        level = _LEVELS.find(each[:1] or " ") + 1
        paragraphs.append(Paragraph(_joined("\n", each[bool(level) :].split("\ue000")), level))
    return title, paragraphs, fields


@lru_cache(64)
def _html_parser(thread: int) -> Any:
    """Keep a parser for each thread, since making one takes as long as parsing a short page."""
    from lxml.etree import HTMLParser

    return HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)


def _first_words(elements: Iterable[Any]) -> str:
    return next((" ".join("".join(each.itertext()).split()) for each in elements), "")


def _joined(joint: str, pieces: Iterable[str]) -> str:
    return joint.join(filter(None, map(str.strip, pieces)))


def read_plain(text: str) -> WholeFile:
    """Read plain text, whose headings are underlined. One that it starts with is its title."""
    title, levels, headings = _UNDERLINED.match(text), dict[str, int](), []
    for rule in _RULE.finditer(text):
        start = text.rfind("\n", 0, rule.start()) + 1
        line, is_first = text[start : rule.start()].strip(), text[start - 2 : start] in ("", "\n\n")
        if is_first and abs(len(line) - len(rule[1])) <= 2 and any(map(str.isalpha, line)):
            headings.append([start, levels.setdefault(rule[2], len(levels) + 1), line[:200]])
    pages = Outline.of("", text).pages if headings else []
    return with_outline(text, pages, headings, "", "")._replace(
        title=title["title"] if title else ""
    )


def read_markdown(source: str, name: str) -> WholeFile:
    """Read Markdown as the page that it renders to, with its YAML front matter as fields."""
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
    return page._replace(title=str(own.pop("title", "") or page.title), fields=own | page.fields)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table", "strikethrough"])


def _target(name: str, href: str) -> str:
    """Give the id that a link points to, or its address if it is on another site."""
    try:
        parts = urlsplit(href.strip())
    except ValueError:
        return ""
    if parts.scheme or parts.netloc:
        return parts._replace(fragment="").geturl() if parts.scheme in ("http", "https") else ""
    path = unquote(parts.path) + "index.html" * parts.path.endswith("/")
    return path and posixpath.normpath(posixpath.join(posixpath.dirname(name), path)).lstrip("/")
