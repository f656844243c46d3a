"""Word, PowerPoint, OpenDocument, EPUB and RTF files.

All but RTF are zips of XML. Elements are matched by their local names, which strict OOXML shares.
"""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from dendrosearch.data.formats.libraries import library, parsing
from dendrosearch.data.formats.markup import declared_text, html_paragraphs, parse_xml
from dendrosearch.data.formats.whole_file import Paragraph, WholeFile, laid_out
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.limits import MAX_DOCUMENT
from dendrosearch.data.sources.text import decode, whole

_WORD_EXTRAS = re.compile(
    r"word/(footnotes|endnotes|comments|header|footer|diagrams/data|charts/chart)\d*\.xml"
)
_SLIDE_EXTRAS = re.compile(r"(notesSlide|diagrams/data|charts/chart)\d*\.xml")
_SPACING = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "s": " ", "line-break": "\n"}
# As HTML, one of these would never end.
_EMPTY_ELEMENT = re.compile(r"<(title|script|style)\b[^<>]*/>")
_OPENING_PARAGRAPHS, _LONGEST_TITLE = 5, 150


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.names = archive, archive.namelist()

    def xml(self, name: str) -> Any:
        """Parse a part of the package. One that is missing counts as empty."""
        return parse_xml(self.archive.read(name) if name in self.names else b"<none/>")

    def related(self, name: str) -> dict[str, str]:
        """Map the ids by which a part refers to others to their names."""
        folder, own = posixpath.split(name)
        links = self.xml(posixpath.join(folder, "_rels", f"{own}.rels"))
        paths = {link.get("Id"): posixpath.join(folder, link.get("Target", "")) for link in links}
        return {key: posixpath.normpath(path).lstrip("/") for key, path in paths.items()}


def _about(root: Any) -> tuple[str, str]:
    """Find the title and the author, which all these formats keep in Dublin Core."""
    return (root.findtext(".//{*}title") or "").strip(), root.findtext(".//{*}creator") or ""


def _packaged(kind: str, read: Callable[[_Package], WholeFile]) -> Callable[[File], WholeFile]:
    def reader(file: File) -> WholeFile:
        with file.open_seekable() as stream, parsing(kind):
            return read(_Package(file.as_zip(stream)))

    return reader


def _word(package: _Package) -> WholeFile:
    levels = {}
    for style in package.xml("word/styles.xml").iter("{*}style"):
        # An id is in the author's language, but a name is not.
        name = _value(style.find("{*}name"), "val").lower()
        if heading := re.fullmatch(r"title|heading (\d)", name):
            levels[_value(style, "styleId")] = int(heading[1] or 1)
    main = next(name for name in package.names if re.fullmatch(r"word/document\d*\.xml", name))
    paragraphs = [
        Paragraph(text, levels.get(_value(p.find("{*}pPr/{*}pStyle"), "val"), 0))
        for name in [main, *filter(_WORD_EXTRAS.fullmatch, package.names)]
        for p, text in _ooxml_paragraphs(package.xml(name))
    ]
    return _titled(paragraphs, *_about(package.xml("docProps/core.xml")))


def _slides(package: _Package) -> WholeFile:
    parts, paragraphs = package.related(deck := "ppt/presentation.xml"), []
    for slide in package.xml(deck).iter("{*}sldId"):
        name = parts[next(value for key, value in slide.items() if key.endswith("}id"))]
        paragraphs.append(Paragraph("", starts_page=True))
        for part in (name, *filter(_SLIDE_EXTRAS.search, package.related(name).values())):
            for p, text in _ooxml_paragraphs(package.xml(part)):
                role = _value(p.getparent().getparent().find("{*}nvSpPr/{*}nvPr/{*}ph"), "type")
                if role != "sldNum":
                    paragraphs.append(Paragraph(text, int(role in ("title", "ctrTitle"))))
    return _titled(paragraphs, *_about(package.xml("docProps/core.xml")))


def _ooxml_paragraphs(root: Any) -> Iterator[tuple[Any, str]]:
    """Pair each paragraph with its text. One in a text box follows the one that holds the box."""
    from lxml.etree import strip_elements

    # These hold a second copy for old versions, text that has moved, and the positions of tabs.
    strip_elements(root, "{*}Fallback", "{*}moveFrom", "{*}tabs", "{*}tabLst")
    for p in reversed(paragraphs := list(root.iter("{*}p"))):
        pieces = list(p.iter("{*}t", "{*}tab", "{*}br", "{*}cr", "{*}noBreakHyphen"))
        p.text = "".join(_SPACING.get(own.tag.rpartition("}")[2], own.text or "") for own in pieces)
        for piece in pieces:
            piece.tag = "read"
    return ((p, p.text) for p in paragraphs if p.text.strip())


def _open_document(file: File) -> WholeFile:
    """Read an OpenDocument file: a zip, or in the flat kinds one XML file with the same parts."""
    with file.open_seekable() as stream, parsing("OpenDocument file"):
        if file.suffix in (".fodt", ".fodp"):
            root = parse_xml(whole([stream.read(MAX_DOCUMENT + 1)], b""))
            about = root.find("{*}meta")
            return _open_text(root.find("{*}body"), root if about is None else about)
        package = _Package(file.as_zip(stream))
        return _open_text(package.xml("content.xml"), package.xml("meta.xml"))


def _open_text(root: Any, about: Any) -> WholeFile:
    from lxml.etree import strip_elements

    paragraphs = []
    strip_elements(
        root, "{*}tracked-changes", "{*}note-citation", "{*}binary-data", with_tail=False
    )
    for space in root.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = _SPACING[space.tag.rpartition("}")[2]]
    for element in reversed(list(root.iter("{*}p", "{*}h", "{*}page"))):  # a note before its holder
        kind, text = element.tag.rpartition("}")[2], "".join(element.itertext())
        is_title = (
            _value(element, "style-name") == "Title"
            or _value(element.getparent().getparent(), "class") == "title"
        )
        level = int(_value(element, "outline-level") or 1) if kind == "h" else int(is_title)
        paragraphs.append(Paragraph(text * (kind != "page"), level, kind == "page"))
        element.clear(keep_tail=True)
    return _titled(paragraphs[::-1], *_about(about))


def _epub(package: _Package) -> WholeFile:
    name = package.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    book, folder, paragraphs = package.xml(name), posixpath.dirname(name), list[Paragraph]()
    files = {item.get("id"): unquote(item.get("href")) for item in book.iter("{*}item")}
    for entry in book.iter("{*}itemref"):
        path = posixpath.normpath(posixpath.join(folder, files[entry.get("idref")]))
        source = _EMPTY_ELEMENT.sub("", declared_text(package.archive.read(path)))
        paragraphs += html_paragraphs(source)[1]
    return laid_out(paragraphs, *_about(book))


def _rtf(file: File) -> WholeFile:
    striprtf = library("striprtf.striprtf", file.label)
    with file.open() as stream, parsing("RTF file"):
        text = striprtf.rtf_to_text(decode(stream.read()), errors="replace")
    text = text.encode("utf-16", "surrogatepass").decode(
        "utf-16", "replace"
    )  # emoji come in halves
    return _titled(list(map(Paragraph, text.split("\n"))), "", "")


def _titled(paragraphs: list[Paragraph], title: str, author: str) -> WholeFile:
    """Lay out a file under its opening heading, since a template may have left its `title`."""
    opening = [each for each in paragraphs[:50] if each.text.strip()][:_OPENING_PARAGRAPHS]
    heading = next((each.text for each in opening if each.level), "")
    line = next((each.text for each in opening[:1] if len(each.text) < _LONGEST_TITLE), "")
    return laid_out(paragraphs, heading or title or line, author)


def _value(element: Any, name: str) -> str:
    """Get an attribute, in whichever namespace it is."""
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")


READERS = {
    "word": _packaged("Word file", _word),
    "slides": _packaged("PowerPoint file", _slides),
    "opendocument": _open_document,
    "epub": _packaged("EPUB file", _epub),
    "rtf": _rtf,
}
