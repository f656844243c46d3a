import bz2
import gzip
import json
import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch import DendrosearchError
from dendrosearch.data.documents import Document
from dendrosearch.data.options import ReadOptions
from dendrosearch.data.sources.reader import SourceReader

LINES = '{"id": "a", "title": "Café", "text": "one", "year": 1}\n{"id": 2, "text": "two"}\n'
DOCUMENTS = [Document("a", "Café", "one", {"year": 1}), Document("2", "", "two", {})]
SMART = ".I 001\n.T\nHeat\n flow\n.A\nAuthor\n.W\nfirst part\n.W\nsecond part\n.I 2\n.W\nother\n"


def read(sources, **options):
    documents = SourceReader(ReadOptions(**options)).documents(sources)
    return [document._replace(source="") for document in documents]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", LINES.encode()),
        ("D.JSONL.GZ", gzip.compress(LINES.encode())),
        ("d.ndjson.bz2", bz2.compress(LINES.encode())),
        ("d.json.xz", lzma.compress(LINES.encode())),
        ("array.json", json.dumps(list(map(json.loads, LINES.splitlines())), indent=1).encode()),
        ("bom.jsonl", LINES.encode("utf-8-sig")),
        ("powershell.jsonl", LINES.replace("\n", "\r\n").encode("utf-16")),
        ("blank-lines.jsonl", ("\n" + LINES.replace("\n", " \n\n")).rstrip().encode()),
        ("capitals.jsonl", LINES.replace('"text"', '"Text"').replace('"id"', '"_id"').encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_json_lines_as_they_are_saved(tmp_path, name, content):
    assert read(write(tmp_path, {name: content}) / name) == DOCUMENTS


@pytest.mark.parametrize(
    "line", [b'{"id": "x", "text": "cut', b"[1]", b'{"text": "\xe9"}', b"[" * 9999]
)
def test_a_bad_line_is_named_or_skipped(tmp_path, caplog, line):
    path = (
        write(tmp_path, {"d.jsonl": LINES.encode().replace(b"\n", b"\n" + line + b"\n", 1)})
        / "d.jsonl"
    )
    with pytest.raises(DendrosearchError, match=r"d\.jsonl, line 2: .*--skip-bad"):
        read(path)
    assert read(path, skip_bad=True) == DOCUMENTS
    assert "Skipped 1 bad record" in caplog.text


def test_a_broken_array_is_named_with_its_line(tmp_path):
    with pytest.raises(DendrosearchError, match=r"d\.json: .*not a valid JSON array at line 3"):
        read(write(tmp_path, {"d.json": '[\n{"text": "a"},\n{text: 1}]'}) / "d.json")


def test_a_truncated_archive_is_named(tmp_path):
    write(tmp_path, {"d.jsonl.gz": gzip.compress(LINES.encode())[:-12]})
    with pytest.raises(DendrosearchError, match=r"Cannot read .*d\.jsonl\.gz"):
        read(tmp_path / "d.jsonl.gz")


def test_columns_are_found_by_name_or_asked_for():
    record = {"Doc ID": 7, "summary": "words", "abs": "http://a", "story": "tale"}
    assert read([record]) == [Document("7", "", "words", {"abs": "http://a", "story": "tale"})]
    assert read([record], text_field="story")[0].text == "tale"
    with pytest.raises(DendrosearchError, match="no column 'tale'; it has 'Doc ID'"):
        read([record], text_field="tale")
    with pytest.raises(DendrosearchError, match="'key', 'story' with --text-field"):
        read([{"key": 1, "story": "tale"}])


def test_a_record_without_an_id_is_named_by_its_place(jsonl):
    documents = read(jsonl([{"text": "a"}, {"id": None, "text": None}]))
    assert [(d.id, d.text) for d in documents] == [
        ("documents.jsonl:1", "a"),
        ("documents.jsonl:2", ""),
    ]


def test_a_data_frame_with_gaps():
    frame = pd.DataFrame({"id": [1.0, 2.0], "text": ["one", np.nan], "year": [np.nan, 1999]})
    assert read(frame) == [
        Document("1", "", "one", {"year": None}),
        Document("2", "", "", {"year": 1999}),
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \r\n", "\r"])
def test_smart_markers_append(tmp_path, line_end):
    first, second = read(write(tmp_path, {"A.ALL": SMART.replace("\n", line_end)}) / "A.ALL")
    assert (first.id, first.title, first.fields) == ("1", "Heat flow", {"author": ["Author"]})
    assert first.text.split() == ["first", "part", "second", "part"]
    assert (second.id, second.text) == ("2", "other")


def test_smart_files_that_share_numbers_lose_no_document(tmp_path):
    documents = read(write(tmp_path, {"A.ALL": SMART, "B.ALL": SMART}))
    assert [d.id for d in documents] == ["A.ALL:1", "A.ALL:2", "B.ALL:1", "B.ALL:2"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Выдры живут у реки и ловят рыбу каждое утро.", "cp1251"),
        ("Выдры живут у реки и ловят рыбу каждое утро.", "koi8-r"),
        ("这是一个关于搜索引擎的文档，内容很简单。", "gbk"),
        ("これは日本語で書かれた短い文書です。", "shift_jis"),
        ("naïve ± 5 µm", "cp1252"),
    ],
)
@pytest.mark.parametrize(
    ("name", "form"),
    [("a.txt", "{}"), ("a.csv", "id,text\n1,{}"), ("a.eml", "From: a\nSubject: b\n\n{}")],
)
def test_older_encodings_are_recognised(tmp_path, text, encoding, name, form):
    (tmp_path / name).write_bytes(form.format(text).encode(encoding))
    [document] = SourceReader(ReadOptions()).documents(tmp_path / name)
    assert document.text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_text_files_in_the_usual_encodings(tmp_path, encoding):
    write(tmp_path, {"note.txt": "“Café” – £5\r\n".encode(encoding)})
    assert read(tmp_path) == [Document("note.txt", "", "“Café” – £5\n", {})]


def test_a_folder_gives_its_text_and_nothing_else(tmp_path, caplog, build):
    files = {"a/1": "one", "b/1": "two", "b/x.png": "image", "blob": b"\0\1\2", ".git/HEAD": "ref"}
    root = write(tmp_path / "root", files)
    (root / "a" / "loop").symlink_to(root)
    (root / "secret").symlink_to(write(tmp_path, {"key": "private"}) / "key")
    build(texts=["words"])._snapshot.folder.path.rename(root / "collection")
    assert sorted(read(root)) == [
        Document("a/1", "", "one", {"folder": "a"}),
        Document("b/1", "", "two", {"folder": "b"}),
    ]
    assert "Passed over 6 items" in caplog.text


def test_a_stray_nul_does_not_make_a_text_binary(tmp_path):
    assert len(read(write(tmp_path, {"note": "a line from a fixed-width export\0"}))) == 1


def test_the_same_name_in_two_sources_gives_two_ids(tmp_path):
    write(tmp_path, {"a/readme": "one", "b/readme": "two"})
    assert [d.id for d in read([tmp_path / "a", tmp_path / "b"])] == ["a/readme", "b/readme"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "text", "title", "x"]), inner)
    ),
    max_leaves=6,
)


@given(
    content=st.binary() | JSON.map(lambda value: json.dumps(value).encode()),
    name=st.sampled_from(["a.jsonl", "a.jsonl.xz", "a.txt", "a.txt.gz"]),
)
def test_any_file_gives_documents_or_our_own_error(tmp_path_factory, content, name):
    try:
        documents = read(write(tmp_path_factory.mktemp("any"), {name: content}) / name)
    except DendrosearchError as error:
        assert name in str(error)
    else:
        assert all(d.id and isinstance(d.title + d.text, str) for d in documents)


def test_mail_headers_become_fields(tmp_path):
    plain = "From: a@b.org\nArticle-I.D.: 5\nSubject: Re: two\n lines\n\nThe café.\n"
    mime = (
        "From: a@b.org\nSubject: =?utf-8?q?Re=3A_two_lines?=\n"
        'Content-Type: multipart/alternative; boundary="x"\n\n'
        "--x\nContent-Type: text/plain; charset=iso-8859-1\n"
        "Content-Transfer-Encoding: quoted-printable\n\nThe caf=E9.\n\n"
        "--x\nContent-Type: text/html\n\n<p>Markup</p>\n--x--\n"
    )
    *mails, note = read(write(tmp_path, {"1": plain, "2": mime, "3": "Note: no mail\n\nText"}))
    assert [(mail.title, mail.text, mail.fields["from"]) for mail in mails] == [
        ("Re: two lines", "The café.\n", "a@b.org")
    ] * 2
    assert note.text.startswith("Note")


def test_in_smart_citations_the_later_paper_links_to_the_earlier(tmp_path):
    text = ".I 1\n.B\nMay, 1970\n.X\n2\t5\t1\n1\t5\t1\n3\t6\t1\n"
    text += ".I 2\n.B\nJune, 1960\n.X\n1\t5\t2\n.I 3\n.W\nx\n"
    assert [d.fields["links"] for d in read(write(tmp_path, {"a": text}))] == [["2"], [], []]
    counts = text.replace("\t6\t", "\t1\t")  # here the middle column is no type
    assert not any("links" in d.fields for d in read(write(tmp_path, {"a": counts})))


def test_each_message_of_an_mbox_is_a_document(tmp_path):
    message = (
        "From a@b.org Mon Jan  1 10:00:00 2001\nFrom: a@b.org\nSubject: =?é?q?x?=\n\nFrom here\n\n"
    )
    documents = read(write(tmp_path, {"inbox": message * 2}))
    assert [(d.id, d.text.strip()) for d in documents] == [
        ("inbox:1", "From here"),
        ("inbox:2", "From here"),
    ]


@pytest.mark.parametrize("empty", [None, "", float("nan")])
def test_an_empty_text_column_does_not_hide_a_full_one(empty):
    assert read([{"id": 1, "text": empty, "abstract": "café".encode()}])[0].text == "café"


def test_topics_and_judgments_beside_the_documents_are_passed_over(tmp_path, caplog):
    files = {"A.ALL": SMART, "A.QRY": SMART, "A.REL": "1 0 1 1", "queries.jsonl": LINES}
    assert [document.id for document in read(write(tmp_path, files))] == ["1", "2"]
    assert "A.QRY, A.REL, queries.jsonl" in caplog.text


def test_ids_that_are_not_unicode_stay_distinct():
    first, second = read([{"id": key, "text": "x"} for key in ("\udcb0", "\udcb1")])
    assert first.id.encode() != second.id.encode()


@pytest.mark.parametrize(
    ("start", "title"),
    [
        ("Otters\n======\n", "Otters"),
        (".. _label:\n\n------\nOtters\n------\n", "Otters"),
        ("Otters swim.\n\nFur\n---\n", ""),
    ],
)
def test_an_underlined_first_line_is_a_texts_title(tmp_path, start, title):
    assert read(write(tmp_path, {"a.rst": f"{start}\nThey fish."}))[0].title == title


def test_a_table_in_a_folder_that_lacks_the_named_column_is_a_bad_file(tmp_path):
    write(tmp_path, {"a.csv": "id,notes\n1,met at the fair\n", "b.csv": "id,text\n2,other\n"})
    with pytest.raises(DendrosearchError, match=r"b\.csv has no column 'notes'.*--skip-bad"):
        read(tmp_path, text_field="notes")
    assert [each.id for each in read(tmp_path, text_field="notes", skip_bad=True)] == ["1"]


def test_other_processes_read_a_folder_as_this_one_does(tmp_path, monkeypatch, caplog):
    files = {f"{at:02}.html": f"<title>{at}</title><p>page {at}</p>" for at in range(30)}
    files |= {"10.jsonl.gz": gzip.compress(LINES.encode()), "20.jsonl": LINES + "{\n"}
    write(tmp_path, files | {"25.csv": "a,b\n1,2\n", "26.png": "picture", "27.all": SMART})
    alone, notes = read(tmp_path, skip_bad=True), caplog.messages
    caplog.clear()
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    monkeypatch.setattr("dendrosearch.data.sources.reader._SECONDS_ALONE", 0)
    monkeypatch.setattr("dendrosearch.data.sources.reader._BYTES_PER_SHARE", 10_000)
    monkeypatch.setattr("dendrosearch.data.formats.markup.read_html", None)  # not for this process
    assert read(tmp_path, skip_bad=True) == alone
    assert caplog.messages == notes
    with pytest.raises(DendrosearchError, match=r"20\.jsonl, line 3"):
        read(tmp_path)
