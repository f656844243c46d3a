"""Office files, PDFs and mail give all the words that a reader sees, and say where they are."""

import json
from email.message import EmailMessage

import docx
import fpdf
import pytest

from tests.data.formats.test_formats import as_archive, as_excel, as_pdf, as_word, read_file, saved

POLISH, JAPANESE = "Zażółć gęślą jaźń", "これは短い文書です"


def outline(document):
    """The first word of each page, and each heading's level and the text at its start."""
    held, text = json.loads(document.outline), document.text
    headings = [(level, text[at : at + len(name)]) for at, level, name in held["headings"]]
    return [text[at:].split()[0] for at in held["pages"]], headings


def test_all_of_a_word_file(tmp_path):
    document = docx.Document()
    document.styles["Title"].style_id = "Titel"
    document.add_paragraph("Draft")
    document.add_paragraph("A report", "Title")
    document.add_heading("Methods", 2)
    document.add_comment(document.add_paragraph().add_run("Counted."), "By whom?")
    document.sections[0].header.paragraphs[0].text = "Confidential"
    [read] = read_file(tmp_path, "a.docx", saved(document.save))
    assert read.title == "A report"
    assert {"Counted.", "By whom?", "Confidential"} <= set(read.text.split("\n\n"))
    assert outline(read) == ([], [(1, "A report"), (2, "Methods")])


def test_slides_in_their_order_with_their_notes(tmp_path):
    def slide(title):
        role = '<nvSpPr><nvPr><ph type="title"/></nvPr></nvSpPr>'
        return f"<sld><sp>{role}<txBody><p><t>{title}</t></p></txBody></sp></sld>"

    parts = {
        "ppt/presentation.xml": '<a xmlns:r="r"><sldId r:id="b"/><sldId r:id="a"/></a>',
        "ppt/_rels/presentation.xml.rels":
            '<a><b Id="a" Target="1.xml"/><b Id="b" Target="2.xml"/></a>',
        "ppt/_rels/2.xml.rels": '<a><b Id="a" Target="notesSlides/notesSlide1.xml"/></a>',
        "ppt/notesSlides/notesSlide1.xml": "<a><sp><txBody><p><t>Smile</t></p></txBody></sp></a>",
        "ppt/1.xml": slide("Costs"),
        "ppt/2.xml": slide("Plan"),
    }  # fmt: skip
    [read] = read_file(tmp_path, "a.pptx", as_archive("a.zip", parts))
    assert (read.title, read.text) == ("Plan", "Plan\n\nSmile\n\nCosts")
    assert outline(read) == (["Plan", "Costs"], [(1, "Plan"), (1, "Costs")])


def pdf_of(*pages, title=""):
    pdf = fpdf.FPDF()
    pdf.set_title(title)
    for lines in pages:
        pdf.add_page()
        for size, line in lines:
            pdf.set_font("helvetica", size=size)
            pdf.cell(text=line, new_x="LMARGIN", new_y="NEXT")
    return bytes(pdf.output())


@pytest.mark.parametrize("title", ["", "Microsoft Word - draft3.doc", "Document1", "Slide 1"])
def test_a_pdf_without_a_true_title_takes_its_first_heading(tmp_path, title):
    first = [(9, "Volume 12"), (18, "How bones"), (18, "grow"), (10, "They do.")]
    [read] = read_file(tmp_path, "a.pdf", pdf_of(first, [(10, "Second")], title=title))
    assert (read.title, outline(read)[0]) == ("How bones grow", ["Volume", "Second"])


@pytest.mark.parametrize("query", ["approved", "state", "collection", "Müller"])
def test_words_that_a_pdf_breaks_are_found(tmp_path, build, query):
    lines = ["It is a state-", "approved col-", "lection by M¨uller."]
    (tmp_path / "a.pdf").write_bytes(pdf_of([(10, line) for line in lines], title="Notes"))
    assert build(tmp_path / "a.pdf").search(query).total == 1


def mail(**body):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@b.org", "Hello"
    message.set_content(body.pop("text"), **body)
    return message


@pytest.mark.parametrize(
    ("text", "charset", "cte"),
    [
        (JAPANESE, "iso-2022-jp", "7bit"),
        (POLISH, "iso-8859-2", "8bit"),
        (POLISH, "iso-8859-2", "quoted-printable"),
        (POLISH, "utf-8", "base64"),
    ],
)
def test_a_mails_declared_charset_wins(tmp_path, text, charset, cte):
    content = mail(text=text, charset=charset, cte=cte).as_bytes()
    folded = content.replace(b"text/plain; ", b"\n text/plain;\n\t")
    assert read_file(tmp_path, "a.eml", folded)[0].text.strip() == text


def test_an_mbox_that_starts_with_a_blank_line(tmp_path):
    message = b"From a@b.org Mon Jan  1 10:00:00 2001\n" + mail(text="Hi").as_bytes() + b"\n"
    assert len(read_file(tmp_path, "inbox", b"\n" + message * 2)) == 2


def test_a_mail_has_the_words_of_its_attachments(tmp_path, caplog):
    message = mail(text="")
    message.add_alternative("<p>The body</p>", subtype="html")
    message.add_attachment("Plain notes", filename="a.txt")
    for name, content in {
        "a.pdf": as_pdf(),
        "b.docx": as_word(),
        "c.pdf": b"?",
        "d.png": b"?",
    }.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    [read] = read_file(tmp_path, "a.eml", message.as_bytes())
    assert all(
        words in read.text for words in ("The body", "Plain notes", "second page", "in a table")
    )
    assert ["c.pdf" in each for each in caplog.messages] == [True]


def test_an_attachment_beside_the_html_body_gives_all_its_cells(tmp_path):
    message = mail(text="Plain")
    message.add_alternative("<p>Rich</p>", subtype="html")
    book = as_excel([["text", "ward"], ["note", "Radiology"]])
    message.get_payload()[1].add_related(book, "application", "octet-stream", filename="a.xlsx")
    [read] = read_file(tmp_path, "a.eml", message.as_bytes())
    assert {"Plain", "Rich", "Radiology"} & set(read.text.split()) == {"Plain", "Radiology"}


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.eml", "Content-Type: text/plain; charset=gb2312\n\n"),
        ("a.html", "<meta charset=gb2312>"),
    ],
)
def test_a_declared_charset_means_its_superset(tmp_path, name, start):
    assert read_file(tmp_path, name, f"{start}朱镕基".encode("gbk"))[0].text == "朱镕基"


def test_an_accent_typed_as_an_apostrophe(tmp_path):
    [read] = read_file(tmp_path, "a.pdf", pdf_of([(10, "don´t, it´s a caf´e")]))
    assert read.text == "don't, it's a café"


def test_an_emoji_in_rtf(tmp_path):
    assert read_file(tmp_path, "a.rtf", r"{\rtf1 Hi \u-10179?\u-8704?}")[0].text == "Hi 😀"


def test_flat_open_document(tmp_path):
    content = (
        '<document><styles><s a="" b=""/></styles><body><text><p>Hi</p></text></body></document>'
    )
    assert [each.text for each in read_file(tmp_path, "a.fodt", content)] == ["Hi"]
