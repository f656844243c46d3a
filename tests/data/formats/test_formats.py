"""Each format gives the same documents as a clean file, or an error that names the cause."""

import csv
import gzip
import io
import json
import sys
import tarfile
import zipfile
from datetime import datetime

import docx
import fpdf
import ir_datasets
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch import Collection, DendrosearchError
from dendrosearch.cli import commands
from dendrosearch.data.documents import Document
from dendrosearch.data.passages.outline import Outline
from dendrosearch.data.sources import limits
from tests.data.sources.test_sources import read, write

ROWS = [
    ["id", "title", "text", "year"],
    ["a", "Café", 'One, "two";\nthree', "1999"],
    ["b", "", "four", "2001"],
]
TABLE = [
    Document("a", "Café", 'One, "two";\nthree', {"year": "1999"}),
    Document("b", "", "four", {"year": "2001"}),
]
TREC = (
    "<DOC>\n<DOCNO> AP-1 </DOCNO>\n<DATE>880212</DATE>\n<HEAD>Heat\nflow</HEAD>\n"
    "<TEXT>\n<P>R&amp;D</P>\n</TEXT><TEXT>more</TEXT>\n</DOC>\n"
    "<DOC><DOCNO>2</DOCNO>\nbare words\n</DOC>\n"
)
HTML = (
    "<!doctype html><title>A  page</title><style>p {color: red}</style>"
    "<nav><a href='../'>Home</a></nav>"
    "<h1>Top</h1><p class=lead>Caf&eacute; <b>bo</b>ld<br>next<!-- no --><script>var x</script></p>"
    "<a href='b%20c.html#part'>see</a> <a href='mailto:a@b.c'>mail</a>"
)


def as_csv(rows=ROWS, **dialect):
    table = io.StringIO()
    csv.writer(table, **dialect).writerows(rows)
    return table.getvalue()


def saved(save):
    content = io.BytesIO()
    save(content)
    return content.getvalue()


def as_excel(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        for row in rows:
            book.worksheets[-1].append(row)
        book.create_sheet()
    return saved(book.save)


def as_pdf():
    pdf = fpdf.FPDF()
    pdf.set_title("A report")
    pdf.set_font("helvetica")
    for words in ("Café first", "second page"):
        pdf.add_page()
        pdf.cell(text=words)
    return bytes(pdf.output())


def as_word():
    document = docx.Document()
    document.add_heading("A report")
    document.add_paragraph("Café ").add_run("first").bold = True
    document.add_table(1, 1).cell(0, 0).text = "in a table"
    return saved(document.save)


def as_archive(name, members):
    def save(content):
        if name.endswith(".zip"):
            with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
                for path, member in members.items():
                    archive.writestr(path, member)
            return
        with tarfile.open(fileobj=content, mode="w" if name.endswith("tar") else "w:gz") as archive:
            for path, member in members.items():
                (info := tarfile.TarInfo(path)).size = len(member)
                archive.addfile(info, io.BytesIO(member))

    return saved(save)


def read_file(folder, name, content, **options):
    return read(write(folder, {name: content}) / name, **options)


TABLES = {
    "plain.csv": as_csv(),
    "fenced.csv": f"```csv\n{as_csv()}```\n".encode(),
    "semicolons.csv": ("sep=;\r\n" + as_csv(delimiter=";")).encode("windows-1252"),
    "bom.CSV": as_csv(quoting=csv.QUOTE_ALL).replace("text", "Text").encode("utf-8-sig"),
    "unicode.txt": as_csv(delimiter="\t").encode("utf-16"),
    "title-row.csv": as_csv([["My export", "", "", ""], [], ROWS[0], ROWS[1], [""] * 4, ROWS[2]]),
    "joined.tsv.gz": gzip.compress(as_csv([*ROWS[:2], ROWS[0], ROWS[2]], delimiter="\t").encode()),
    "book.xlsx": as_excel([["Notes on the export"]], [["My export"], [], *ROWS]),
    "table.parquet": saved(pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet),
    "no-suffix": json.dumps([dict(zip(ROWS[0], row)) for row in ROWS[1:]]),
}  # fmt: skip


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_they_are_saved(tmp_path, name):
    assert read_file(tmp_path, name, TABLES[name]) == TABLE


def test_large_files_are_the_same_across_the_pieces_they_are_read_in(tmp_path, monkeypatch):
    rows = [
        ["id", "text"],
        *([str(at), f"é {'word ' * at}\nend"] for at in range(400)),
        ["big", "x" * 200_000],
    ]
    expected = [Document(key, "", text, {}) for key, text in rows[1:]]
    for module in ("sources.files", "sources.text", "formats.json_records"):
        monkeypatch.setattr(f"dendrosearch.data.{module}.BUFFER_BYTES", 1000)
    assert read_file(tmp_path, "a.csv", as_csv(rows)) == expected
    records = [{"id": key, "text": text} for key, text in rows[1:]]
    assert read_file(tmp_path, "a.json", json.dumps(records * 5)) == expected * 5
    trec = "".join(
        f"<DOC>\n<DOCNO>{key}</DOCNO>\n<TEXT>{text}</TEXT>\n</DOC>\n" for key, text in rows[1:]
    )
    assert read_file(tmp_path, "a.sgml", trec) == expected


def test_a_table_without_a_header_loses_no_row(tmp_path):
    documents = read_file(tmp_path, "a.tsv", '7\t"Quoted" at first\n8\tand "then\n')
    assert documents == [
        Document("a.tsv:1", "", '"Quoted" at first', {"column1": "7"}),
        Document("a.tsv:2", "", 'and "then', {"column1": "8"}),
    ]
    assert read(tmp_path / "a.tsv", id_field="column1")[0].id == "7"
    assert [d.text for d in read_file(tmp_path, "b.csv", "text\none, two\nthree\n")] == [
        "one, two",
        "three",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "key,story\n1,a long tale\n2,another one\n", "'key', 'story' with --text-field"),
        ("a.csv", "name,review\nAnn,it is a fine thing to have\n", "'review'.* with --text-field"),
        ("a.csv", "编号,内容\n1,信息检索系统\n2,索引擎的检查\n", "'内容' with --text-field"),
        ("a.csv", "1,2\n3,4\n", "no column of text"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "line 3: it has 3 cells"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "line 2 does not end well"),
        ("a.json", '[{"text": "a"}] [', "more after the end"),
        ("a.xlsx", "text", "not a readable Excel"),
        ("a.xls", "text", "not a readable Excel"),
        ("a.doc", "text", r"save it as \.docx"),
        ("a.pdf", "%PDF-1.4 cut", "not a readable PDF"),
        ("a.zip", "text", "not a zip file"),
        ("a.trec", TREC[:-8], "cut short"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, message):
    with pytest.raises(DendrosearchError, match=message) as raised:
        read_file(tmp_path, name, content)
    assert name in str(raised.value)


def test_a_bad_row_harms_no_other(tmp_path):
    content = 'id,text\n1,café\n2,"Hi" he said\n3,naïve'
    documents = read_file(tmp_path, "a.csv", content, skip_bad=True)
    assert [d.text for d in documents] == ["café", "naïve"]


def test_a_cell_that_is_a_usual_name_is_no_header(tmp_path):
    content = "1,news,a first long remark\n2,article,a second long remark\n3,news,a third one"
    assert len(read_file(tmp_path, "a.csv", content)) == 3


def test_trec_documents_among_their_topics_and_judgments(tmp_path, caplog):
    others = {"t.51": "<top>\n<num> 51", "judged": "51 0 AP-1 1\n" * 3, "qrels/test.tsv": "a\tb"}
    assert read(write(tmp_path, {"AP88.gz": gzip.compress(TREC.encode()), **others})) == [
        Document("AP-1", "Heat flow", "R&D\n\nmore", {"date": "880212"}),
        Document("2", "", "bare words", {}),
    ]
    assert "judged, qrels/test.tsv, t.51" in caplog.text


def test_html_and_markdown_give_words_and_links(tmp_path):
    markdown = (
        "---\ntitle: Notes\ntags: [a, b]\n---\n# Top\n\nSome *words* and [a link](../d/a.html).\n"
    )
    latin = "<meta charset=iso-8859-2><p>Łódź".encode("iso-8859-2")
    found = sorted(read(write(tmp_path, {"d/a.html": HTML, "e/n.md": markdown, "p.htm": latin})))
    assert [Outline.of(own.outline).heading_at(0) for own in found] == ["Top", "Top", None]
    assert [own._replace(outline="") for own in found] == [
        Document(
            "d/a.html",
            "A page",
            "Top\n\nCafé bold\nnext\n\nsee mail",
            {"links": ["index.html", "d/b c.html"], "folder": "d"},
        ),
        Document(
            "e/n.md",
            "Notes",
            "Top\n\nSome words and a link.",
            {"tags": ["a", "b"], "links": ["d/a.html"], "folder": "e"},
        ),
        Document("p.htm", "", "Łódź", {}),
    ]


def test_links_feed_the_link_rankers(tmp_path, build):
    pages = {f"{name}.md": f"A page on otters. [More](hub.md) {name}" for name in ("a", "b", "hub")}
    assert build(write(tmp_path / "site", pages)).rank("otters", 1, "authorities")[0][0] == "hub.md"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<p>One</p><p>two &amp; <i>three</i></p>", "One\n\ntwo & three"),
        ("ACME &lt;ACM> and AT&T", "ACME <ACM> and AT&T"),
        ("<b>Risk:</b> age<sixty and dose low; BMI>30", "Risk: age<sixty and dose low; BMI>30"),
        ("CO<sub>2</sub>", "CO2"),
        ("<jats:p>One</jats:p><jats:p>CO<inf>2</inf></jats:p>", "One\n\nCO2"),
        ("if a<b, use <vector>", "if a<b, use <vector>"),
    ],
)
def test_markup_in_a_cell_is_no_text(cell, text):
    assert read([{"text": cell}])[0].text == text


def test_mail_that_is_only_html(tmp_path):
    message = "From: a@b.org\nDate: 5 Apr 1993 10:00 +0200\nContent-Type: text/html\n\n<p>Hi</p>"
    [mail] = read_file(tmp_path, "a.eml", message)
    assert (mail.text, mail.fields["date"]) == ("Hi", "1993-04-05T10:00:00+02:00")


def test_pdf_and_word(tmp_path):
    word, pdf = read(write(tmp_path, {"a.docx": as_word(), "a.pdf": as_pdf()}))
    assert (pdf.title, pdf.text) == ("A report", "Café first\n\nsecond page")
    assert (word.title, word.text) == ("A report", "A report\n\nCafé first\n\nin a table")


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("pypdfium2", "a.pdf"),
        ("python_calamine", "a.ods"),
        ("striprtf.striprtf", "a.rtf"),
        ("bibtexparser", "a.bib"),
        ("openpyxl", "a.xlsx"),
        ("pyarrow.parquet", "a.parquet"),
    ],
)
def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch, module, name):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DendrosearchError, match=r'pip install "\.\[formats\]"'):
        read(write(tmp_path, {name: "x"}), skip_bad=True)


MEMBERS = {
    "d/a.txt": b"one",
    "d/b.pdf": as_pdf(),
    "e/c.csv": as_csv().encode(),
    "d/._a.txt": b"x",
    "f.png": b"",
}


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz", "a.tgz"])
def test_an_archive_is_read_as_its_folder_is(tmp_path, name):
    unpacked = sorted(read(write(tmp_path / "unpacked", MEMBERS)))
    assert sorted(read_file(tmp_path / "packed", name, as_archive(name, MEMBERS))) == unpacked
    assert f"{name}/d/a.txt" in [document.id for document in read(tmp_path / "packed")]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({"include": "*.TXT"}, ["d/a.txt"]),
        ({"include": ["**/*.pdf", "e"]}, ["a", "b", "d/b.pdf"]),
        ({"exclude": ["e/", "d/*.pdf"]}, ["d/a.txt"]),
        ({"include": "d/*", "exclude": "a.*"}, ["d/b.pdf"]),
    ],
)
def test_globs(tmp_path, options, ids):
    write(tmp_path, {"a.zip": as_archive("a.zip", MEMBERS)})
    for source in (write(tmp_path / "folder", MEMBERS), tmp_path / "a.zip"):
        assert sorted(document.id for document in read(source, **options)) == ids


@pytest.mark.parametrize("content", [as_csv(), TABLES["no-suffix"], TREC])
def test_standard_input(tmp_path, content):
    result = CliRunner().invoke(
        commands, ["-q", "index", "-", "-o", str(tmp_path / "c"), "--json"], input=content
    )
    assert json.loads(result.stdout)["documents"] == 2
    assert Collection.open(tmp_path / "c").info()["sources"] == []


def test_an_ir_datasets_id(tmp_path):
    write(tmp_path, {"docs.tsv": "d1\tone\nd2\ttwo\n"})
    ir_datasets.registry.register(
        tmp_path.name, ir_datasets.create_dataset(str(tmp_path / "docs.tsv"))
    )
    assert read(f"irds:{tmp_path.name}") == [
        Document("d1", "", "one", {}),
        Document("d2", "", "two", {}),
    ]
    with pytest.raises(DendrosearchError, match="irds:no-such-set"):
        read("irds:no-such-set")


@pytest.mark.parametrize(
    "dates",
    [
        ["2020-05-17", "2021-02-03T10:00"], ["5/17/2020", "2/3/2021"], ["17.05.2020", "3.2.2021"],
        ["17/05/20", "03/02/21"], ["May 17, 2020", "3 Feb 2021"], ["2020/5/17", "2021/2/3"],
        [datetime(2020, 5, 17), datetime(2021, 2, 3)],
    ],
)  # fmt: skip
def test_dates_in_any_form_filter_by_range(tmp_path, build, dates):
    rows = [["id", "text", "When"], ["a", "word", dates[0]], ["b", "word", dates[1]]]
    collection = build(write(tmp_path / "in", {"a.xlsx": as_excel(rows)}))
    assert [hit.id for hit in collection.search("when:[2021-02 TO 2021-02]").hits] == ["b"]
    assert collection.info()["date_fields"] == ["when", "added"]


def test_dates_that_could_be_read_two_ways_are_refused(build):
    with pytest.raises(DendrosearchError, match="day or the month comes first in 1/2/2020"):
        build([{"text": "word", "date": "1/2/2020"}]).search("date:>2020-01")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b"x" * 3_000_000, "longer than the limit"),
        ("a.json", b'[{"text": "' + b"x" * 3_000_000, "longer than"),
        ("a.csv", b"text\n" + b"x" * 3_000_000, "longer than the limit"),
        ("a.txt", b"word\n" * 600_000, "longer than the limit"),
        ("a.trec", b"<DOC>\n" + b"word\n" * 600_000, "longer than the limit"),
        ("a.jsonl.gz", gzip.compress(b" " * 100 + b"\n" * 9_000_000), "expands to more than 100"),
        ("a.zip", as_archive("a.zip", {"a.txt": b"x" * 9_000_000}), "expands to more than 100"),
        ("a.docx", as_archive("a.zip", {"a.xml": b"x" * 9_000_000}), "expands to more than 100"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(tmp_path, monkeypatch, name, content, message):
    for module in list(sys.modules.values()):
        if module.__name__.startswith("dendrosearch.data") and hasattr(module, "MAX_DOCUMENT"):
            monkeypatch.setattr(module, "MAX_DOCUMENT", 100_000)
    monkeypatch.setattr(limits, "FREE_EXPANSION", 0)
    with pytest.raises(DendrosearchError, match=message):
        read_file(tmp_path, name, content)


SAMPLES = {
    **TABLES,
    **{name: as_archive(name, MEMBERS) for name in ("a.zip", "a.tar", "a.tgz")},
    "a.trec": TREC,
    "a.html": HTML,
    "a.md": "---\na: [1]\n---\n# b [c](d)",
    "a.pdf": as_pdf(),
    "a.docx": as_word(),
    "a.mbox": "From a Mon 10:00\nFrom: a\nDate: 5 Apr 93\nSubject: b\nContent-Type: text/html\n\nc",
    "a.all": ".I 1\n.W\nb\n.X\n1 5 1\n",
}


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_a_damaged_file_gives_documents_or_our_own_error(tmp_path_factory, name, data):
    content = SAMPLES[name] if isinstance(SAMPLES[name], bytes) else SAMPLES[name].encode()
    at, length = (
        data.draw(st.integers(0, len(content))),
        data.draw(st.sampled_from([0, 1, 4, 10**6])),
    )
    patch = data.draw(
        st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b"<", b"&#0;", b"\r", b"\xff" * 4])
    )
    try:
        documents = read_file(
            tmp_path_factory.getbasetemp(), name, content[:at] + patch + content[at + length :]
        )
    except DendrosearchError as error:
        assert name in str(error)
    else:
        assert all(each.id and isinstance(each.title + each.text, str) for each in documents)
