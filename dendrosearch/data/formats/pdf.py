"""PDF files."""

import ctypes
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice
from threading import Lock
from typing import Any

from dendrosearch.base.progress import log
from dendrosearch.data.formats.libraries import library, parsing
from dendrosearch.data.formats.whole_file import WholeFile, with_outline
from dendrosearch.data.sources.files import File
from dendrosearch.data.sources.limits import check_size

_PDFIUM = Lock()  # it crashes if two threads call it, even for different files

# PDFium puts one of these instead of a hyphen at the end of a line.
_BROKEN = re.compile("[\x02\ufffe](\\w*)")
_ACCENTS = dict(zip("¨´`ˆ˜ˇ˘˚¸˝", "\u0308\u0301\u0300\u0302\u0303\u030c\u0306\u030a\u0327\u030b"))
_ACCENT = re.compile(r"(?:[¨´ˆ˜ˇ˘˚¸˝]|`(?<=\w`))(?P<space> ?)(?P<letter>[^\W\d_]?)")
_APOSTROPHE = re.compile(r"[´`](?<=\w.)(?=(?:[tsdm]|ll|re|ve)\b)", re.I)  # as typed in "don´t"
_NO_TITLE = re.compile(
    r"microsoft \w+ - .*|.*\.[a-z]{3,4}|untitled.*|powerpoint presentation|\W*"
    r"|(do[ck]ument[oe]?|slide|folie|diapositiv[ae]|presentation|book|sheet) ?\d*",
    re.I,
)
_NUMBER = re.compile("[0-9]{1,5}")
_TITLE_LINES, _LONGEST_TITLE = 12, 200


def read_pdf(file: File) -> WholeFile:
    pdfium = library("pypdfium2", file.label)
    with (
        file.open_seekable() as stream,
        parsing("PDF file"),
        _PDFIUM,
        pdfium.PdfDocument(stream) as pdf,  # closing it closes its pages
    ):
        title, author = map(pdf.get_metadata_value, ("Title", "Author"))
        texts, size, title = [], 0, "" if _NO_TITLE.fullmatch(title.strip()) else title
        has_form = pdf.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM
        if has_form:
            pdf.init_forms()
        for page in pdf:
            characters = page.get_textpage()
            texts.append(characters.get_text_bounded().replace("\r\n", "\n").strip())
            if texts[-1] and not title and size == 0:
                title = _largest_line(characters, pdfium.raw)
            if has_form:
                texts[-1] = "\n".join([texts[-1], *_filled_in(pdf, page, pdfium.raw)]).strip()
            check_size(size := size + len(texts[-1]), "it")
        marks = [(own.get_dest(), own.level + 1, own.get_title()) for own in pdf.get_toc()]
        chapters = [(target.get_index(), *rest) for target, *rest in marks if target]
    if not size:
        log.warning("%s has no text to search; it may be a scan.", file.label)
    title, *texts = _mended([title, *_without_page_numbers(texts)])
    starts = list(accumulate((len(text) + 2 * bool(text) for text in texts[:-1]), initial=0))
    headings = [
        [starts[page] + _line_of(name, texts[page]), level, name]
        for page, level, name in chapters
        if page is not None and page < len(texts)
    ]
    return with_outline("\n\n".join(filter(None, texts)), starts, headings, title, author)


def _without_page_numbers(pages: list[str]) -> list[str]:
    """Drop the lone numbers that count the pages, which would break a phrase that runs over."""
    edges = [(page.partition("\n")[0], page.rpartition("\n")[2]) for page in pages]
    shifts = Counter(
        int(line) - at
        for at, lines in enumerate(edges)
        for line in set(lines)
        if _NUMBER.fullmatch(line)
    )
    shift, count = next(iter(shifts.most_common(1)), (0, 0))
    if count < max(2, len(pages) / 2):
        return pages
    numbers = (f"\n{at + shift}\n" for at in range(len(pages)))
    return [
        (own.removesuffix(number) if own.endswith(number) else own.removeprefix(number)).strip()
        for own, number in zip(map("\n{}\n".format, pages), numbers)
    ]


def _line_of(heading: str, page: str) -> int:
    """Find where a heading starts. One on a line of its own is likelier than a mention of it."""
    words = r"\W*".join(re.findall(r"\w+", heading)[:12])
    lines = (rf"(?mi)^(?:\w*[\d.]+ |\w )?{words}\W*$", rf"(?mi)^.{{0,15}}{words}")
    return next((found.start() for own in lines if (found := re.search(own, page))), 0)


def _largest_line(characters: Any, raw: Any) -> str:
    """Guess a page's title: its first line in the largest type, and those that carry it on."""
    text = characters.get_text_range(0, min(2000, characters.count_chars()))
    lines = list(islice(re.finditer(r"[^\W_][^\r\n]{2,}", text), _TITLE_LINES))
    sizes = [round(_type_size(characters, line.start(), raw)) for line in lines]
    if not sizes:
        return ""
    first = last = sizes.index(max(sizes))
    while min(sizes) < sizes[first] and last + 1 < len(sizes) and sizes[last + 1] == sizes[first]:
        last += 1
    return " ".join(line[0] for line in lines[first : last + 1])[:_LONGEST_TITLE]


def _type_size(characters: Any, at: int, raw: Any) -> float:
    """Measure a character as it is drawn. Many programs set all type in one size, and scale it."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(characters.raw, at, matrix)
    return float(raw.FPDFText_GetFontSize(characters.raw, at) * abs(matrix.d))


def _filled_in(pdf: Any, page: Any, raw: Any) -> Iterator[str]:
    """Give the values of a form's fields, which are no part of a page's text."""
    typed = raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, number)
        if raw.FPDFAnnot_GetFormFieldType(pdf.formenv, field) in typed:
            size = raw.FPDFAnnot_GetFormFieldValue(pdf.formenv, field, None, 0)
            value = (ctypes.c_ushort * (size // 2))()
            raw.FPDFAnnot_GetFormFieldValue(pdf.formenv, field, value, size)
            yield bytes(value).decode("utf-16-le", "replace").rstrip("\0")
        raw.FPDFPage_CloseAnnot(field)


def _mended(texts: list[str]) -> list[str]:
    """Put accents on their letters, and join broken words as the rest of the file writes them."""
    texts = [text if text.isascii() and "`" not in text else _with_accents(text) for text in texts]
    if not any("\x02" in text or "\ufffe" in text for text in texts):
        return texts
    words = set(re.findall(r"[\w\x02\ufffe]+", " ".join(texts).lower()))

    def joined(broken: re.Match[str]) -> str:
        start = re.split(r"\W", broken.string[max(0, broken.start() - 40) : broken.start()])[-1]
        first, second = start.lower(), broken[1].lower()
        if first + second in words:
            return broken[1]
        is_compound = not broken[1].islower() or (first in words and second in words)
        # If in doubt, a soft hyphen: the index then knows both the word and its two parts.
        return ("-" if is_compound else "\u00ad") + broken[1]

    return [_BROKEN.sub(joined, text) for text in texts]


def _with_accents(text: str) -> str:
    """Join each loose accent to the next letter, as TeX means it, or else to the last one."""

    def placed(found: re.Match[str]) -> str:
        mark, letter = _ACCENTS[found[0][0]], found["letter"].replace("ı", "i")
        if letter and len(unicodedata.normalize("NFC", letter + mark)) == 1:
            return letter + mark
        before = found.string[max(0, found.start() - 1) : found.start()]
        fits = before and len(unicodedata.normalize("NFC", before + mark)) == 1
        return mark + found[0][1:] if fits else found[0]

    if "ł" not in text:  # Polish has words that end in ś
        text = _APOSTROPHE.sub("'", text)
    mended, count = _ACCENT.subn(placed, text)
    return unicodedata.normalize("NFC", mended) if count else text
