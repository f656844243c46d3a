"""PDF and Word files."""

from threading import Lock

from dendrosearch.base.progress import log
from dendrosearch.data.files import File
from dendrosearch.data.formats.extras import library, parsing
from dendrosearch.data.formats.markup import Page
from dendrosearch.data.text import whole_text

_PDFIUM = Lock()  # it crashes if two threads call it, even for different files


def read_pdf(file: File) -> Page:
    pdfium = library("pypdfium2", file.label)
    with (
        file.open_seekable() as stream,
        parsing("PDF file"),
        _PDFIUM,
        pdfium.PdfDocument(stream) as pdf,  # closing it closes its pages
    ):
        text = whole_text(page.get_textpage().get_text_bounded() + "\n\n" for page in pdf)
        about = pdf.get_metadata_dict()
    # PDFium puts one of these in place of a hyphen at the end of a line.
    text = text.replace("\r\n", "\n").replace("\x02", "").replace("\ufffe", "").strip()
    if not text:
        log.warning("%s has no text to search; it may be a scan.", file.label)
    return _page(about["Title"], text, about["Author"])


def read_word(file: File) -> Page:
    docx = library("docx", file.label)
    with file.open_seekable() as stream, parsing("Word file"):
        document = docx.Document(stream)
        # Those in tables and text boxes too, of which Word keeps a second copy for old versions.
        paragraphs = document.element.body.xpath(
            ".//w:p[not(ancestor::*[local-name()='Fallback'])]"
        )
        lines = (
            "".join(run.text for run in p.xpath("./w:r | ./*/w:r | ./*/*/w:r")) for p in paragraphs
        )
        text = whole_text(f"{line}\n\n" for line in lines if line)
        headings = (
            p.text for p in paragraphs[:5] if (p.style or "").startswith(("Title", "Heading"))
        )
        about = document.core_properties
        return _page(next(headings, "") or about.title, text.strip(), about.author)


def _page(title: str, text: str, author: str) -> Page:
    return Page(title, text, {"author": author} if author else {})
