"""XML that holds records: PubMed's, JATS articles, and any other list of like elements."""

from collections import Counter
from collections.abc import Iterator
from html.entities import html5
from itertools import chain
from typing import Any

from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.libraries import parsing
from dendrosearch.data.formats.markup import SAFE_XML
from dendrosearch.data.sources.records import NoText

_BLOCK_NAMES = ("p", "title", "label", "td", "th", "list-item", "AbstractText", "mixed-citation",
                "tex-math", "para", "div", "li", "br", "h1", "h2", "h3", "h4", "pre")  # fmt: skip
_BLOCKS = tuple(f"{{*}}{name}" for name in _BLOCK_NAMES)
_FEED_ITEMS = {"rss": "item", "RDF": "item", "feed": "entry"}
_FEED_BODY = "{http://purl.org/rss/1.0/modules/content/}encoded"
_PROSE = ("text", "body", "abstract", "title", "content")
_DEEPEST_LIST = 3
_EDGE = "\ue000"  # of a block


def xml_records(label: str, chunks: Iterator[bytes]) -> Iterator[Record]:
    """Give the records of an XML file, which is streamed and so may be of any size."""
    from lxml import etree

    head = next(chunks, b"").lstrip()
    with parsing("XML file"):
        root: Any = etree.fromstring(head, etree.XMLParser(recover=True, **SAFE_XML))
        name = "" if root is None else _name(root)
        if name == "PubmedArticleSet":
            tags, read = ["PubmedArticle", "PubmedBookArticle"], _pubmed
        elif name in ("article", "pmc-articleset") and root.find(".//{*}front") is not None:
            tags, read = ["{*}article"], _jats
        elif name and "opendocument" in root.tag:
            raise NoText(f"Cannot read {label}: it is flat OpenDocument; save it as .odt or .ods.")
        elif tags := _record_tags(root):
            read = _flattened
        else:
            raise NoText(f"Cannot read {label}: it is XML, but no list of records.")
        parser, number = etree.XMLPullParser(tag=tags, **SAFE_XML), 0
        for chunk in chain([head], filter(None, chunks), [b""]):
            parser.feed(chunk) if chunk else parser.close()
            for _, element in parser.read_events():
                if next(element.iterancestors(*tags), None) is None:
                    yield "record", (number := number + 1), read(element)
                    element.clear()


def _record_tags(root: Any) -> list[str]:
    """Find a feed's items, or else the highest element that comes several times and has parts."""
    if root is None:
        return []
    if (item := _FEED_ITEMS.get(_name(root))) and (
        found := root.find(f".//{{*}}{item}")
    ) is not None:
        return [found.tag]
    level = [root]
    for _ in range(_DEEPEST_LIST):
        children = (own for each in level for own in each.iterchildren("*"))
        level = [own for own in children if len(own) or len(own.attrib) > 1]
        repeated = [tag for tag, n in Counter(own.tag for own in level).most_common() if n > 1]
        with_parts = {own.tag for own in level if len(own)}
        if repeated:  # those with attributes alone, such as links, come last
            return [max(repeated, key=with_parts.__contains__)]
    return []


def _flattened(element: Any, /) -> dict[str, Any]:
    """Make a record of an element's attributes, and of the text of each part by its name."""
    values: dict[str, list[str]] = {key.rpartition("}")[2]: [own] for key, own in element.items()}
    for part in element.iterchildren("*"):
        for own in _leaves(part):
            if text := _text(own):
                name = "body" if own.tag == _FEED_BODY else _name(own)
                values.setdefault(own.get("name", name) if name == "field" else name, []).append(
                    text
                )
    return {name: own[0] if len(own) == 1 else own for name, own in values.items()}


def _leaves(part: Any) -> list[Any]:
    """List the elements that hold a part's text: itself, or those that it only groups."""
    inner = [own for own in part.iterchildren("*") if _name(own) not in ("style", "p")]
    is_group = inner and not (part.text or "").strip() and _name(part) not in _PROSE
    return [leaf for own in inner for leaf in _leaves(own)] if is_group else [part]


def _pubmed(article: Any, /) -> dict[str, Any]:
    names = (
        ", ".join(_all(author, "LastName", "ForeName", "CollectiveName"))
        for author in article.iterfind(".//AuthorList/Author")
        if author.getparent().get("Type") != "editors"
    )
    parts = (
        f"{own.get('Label')}: {_text(own)}" if own.get("Label") else _text(own)
        for own in article.iterfind(".//Abstract/AbstractText")
    )
    return {
        "pmid": article.findtext("*/PMID"),
        "title": _first(article, ".//ArticleTitle", ".//BookTitle", ".//VernacularTitle"),
        "abstract": "\n\n".join(parts),
        "authors": list(names),
        "year": _first(article, ".//PubDate/Year", ".//PubDate/MedlineDate"),
        "keywords": _all(article, ".//Keyword", ".//MeshHeading/DescriptorName"),
        "doi": _first(
            article, "*/ArticleIdList/ArticleId[@IdType='doi']", ".//ELocationID[@EIdType='doi']"
        ),
        "journal": _first(article, ".//Journal/Title"),
    }


def _jats(article: Any, /) -> dict[str, Any]:
    for element in article.iter("*") if article.tag != "article" else ():  # in a namespace
        element.tag = _name(element)
    about = article.find("front/article-meta")
    about = article if about is None else about
    people = about.iterfind(".//contrib[@contrib-type='author']")
    return {
        "pmid": _first(about, "article-id[@pub-id-type='pmid']"),
        "title": _first(about, ".//article-title"),
        "text": "\n\n".join([*_all(about, "abstract"), *_all(article, "body", "floats-group")]),
        "authors": [
            ", ".join(_all(own, ".//surname", ".//given-names", "collab")) for own in people
        ],
        "year": _first(about, "pub-date/year"),
        "keywords": _all(about, ".//kwd"),
        "doi": _first(about, "article-id[@pub-id-type='doi']"),
        "journal": _first(article, "front//journal-title"),
    }


def _first(element: Any, *paths: str) -> str:
    found = (_text(own) for path in paths for own in element.iterfind(path))
    return next(filter(None, found), "")


def _all(element: Any, *paths: str) -> list[str]:
    return [text for path in paths for own in element.iterfind(path) if (text := _text(own))]


def _text(element: Any) -> str:
    """Give an element's words in paragraphs. Without a DTD, entities are taken as HTML's."""
    from lxml import etree

    if len(element) == 0:
        return " ".join((element.text or "").split())
    for entity in list(element.iter(etree.Entity)):
        entity.tail = html5.get(entity.text[1:], " ") + (entity.tail or "")
    etree.strip_elements(element, etree.Entity, with_tail=False)
    for block in element.iter(*_BLOCKS):
        block.text, block.tail = _EDGE + (block.text or ""), _EDGE + (block.tail or "")
    for mark in element.iter("xref"):
        mark.tail = " " + (mark.tail or "")
    text = etree.tostring(element, method="text", encoding=str, with_tail=False)
    return "\n\n".join(filter(None, map(str.strip, text.replace("\n", " ").split(_EDGE))))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
