"""Tables as people save them: every row is kept, or the cause is named."""

import csv
import gzip

import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dendrosearch import DendrosearchError
from dendrosearch.data.clusterings import read_clustering
from dendrosearch.data.formats.delimited import find_dialect
from dendrosearch.data.testsets.judgments import read_judgments
from dendrosearch.data.testsets.topics import read_topics
from tests.data.formats.test_formats import as_csv, as_excel, read_file, saved
from tests.data.sources.test_sources import read, write

CELL = st.text(" ,;|\t\n\"\\'abé", max_size=12).map(lambda middle: f"a{middle}z")


@given(
    rows=st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_the_words_in_its_cells_do_not_choose_a_separator(
    tmp_path_factory, rows, separator, quoting
):
    # Lines that each have a row's tabs are rows, as in a plain TSV with stray quotes.
    assume(separator != "\t" or not any({"\t", "\n"} <= set(cell) for row in rows for cell in row))
    content = as_csv([["kind", "text", "note"], *rows], delimiter=separator, quoting=quoting)
    documents = read_file(tmp_path_factory.getbasetemp(), "a.csv", content)
    assert [(each.fields["kind"], each.text, each.fields["note"]) for each in documents] == rows


def test_usual_names_among_keywords_are_no_header(tmp_path):
    content = "Title,Abstract,Keywords\nBones,They grow,adult; Article; bone\n"
    assert [(d.title, d.text) for d in read_file(tmp_path, "a.csv", content)] == [
        ("Bones", "They grow")
    ]


def test_a_surveys_questions_are_its_header(tmp_path):
    content = (
        "Respondent,What should we improve?,Anything else?\nAnn,The queue,\nBo,Nothing,More tea\n"
    )
    assert [d.text for d in read_file(tmp_path, "a.csv", content)] == [
        "The queue",
        "Nothing\n\nMore tea",
    ]


@pytest.mark.parametrize(
    ("content", "message", "options", "texts"),
    [
        ("a,text;b\n1,x y;2\n", "--separator",
         {"separator": ";", "text_field": "a,text"}, ["1,x y"]),
        ("Ann,Too slow\nBo,Too dear\n", "--no-header", {"header": False}, ["Too slow", "Too dear"]),
        ("Who,Free remark\nBo,Too dear\n", "--header",
         {"header": True, "text_field": "Free remark"}, ["Too dear"]),
    ],
)  # fmt: skip
def test_an_ambiguous_table_names_the_option_that_settles_it(
    tmp_path, content, message, options, texts
):
    with pytest.raises(DendrosearchError, match=message):
        read_file(tmp_path, "a.csv", content)
    assert [d.text for d in read(tmp_path / "a.csv", **options)] == texts


@pytest.mark.parametrize(
    ("under", "kept"),
    [
        (",points,", []),
        (",,Open-Ended Response", []),
        ('Start,Your score,Why so?\n{"ImportId":"a"},{"ImportId":"b"},{"ImportId":"QID3"}', []),
        (",,No figures given", ["No figures given"]),
        ("NA,NA,None known", ["None known"]),
    ],
)
def test_more_headings_under_the_header_are_no_answers(tmp_path, under, kept):
    rows = "".join(f"2024-03-0{at},{at},The queue is long\n" for at in (1, 2, 3))
    documents = read_file(tmp_path, "a.csv", f"Date,Score,Text\n{under}\n{rows}")
    assert [each.text for each in documents] == [*kept, *["The queue is long"] * 3]


@pytest.mark.parametrize("last", ["3,cut sh", "3,a line\nbreak,2003"])
def test_a_short_row_is_a_bad_record(tmp_path, last):
    content = f"id,text,year\n1,one,2001\n2,two,2002\n4,four,2004\n{last}"
    with pytest.raises(DendrosearchError, match="line 5: it has 2 cells"):
        read_file(tmp_path, "a.csv", content)
    assert [d.id for d in read(tmp_path / "a.csv", skip_bad=True)] == ["1", "2", "4"]


@pytest.mark.parametrize("ids", [["11", "NA", "NA"], list("abc") * 100, ["7", "8", "7"]])
def test_a_column_that_is_only_named_as_an_id_costs_no_row(tmp_path, ids):
    content = as_csv([["PMID", "text"], *([key, f"row {at}"] for at, key in enumerate(ids))])
    assert len({d.id for d in read_file(tmp_path, "a.csv", content)}) == len(ids)
    assert [d.id for d in read(tmp_path / "a.csv", id_field="PMID")] == ids


@pytest.mark.parametrize(
    "header", ["Article Title,Abstract Note", "Title Primary,Abstract", "display_name,abstract"]
)
def test_the_names_that_exports_give_their_columns(tmp_path, header):
    [document] = read_file(tmp_path, "a.csv", f"{header}\nBones,They grow\n")
    assert (document.title, document.text) == ("Bones", "They grow")


def test_titles_alone_are_searched(tmp_path, build):
    table = "Title,Year\nHow the bones of birds grow,2001\nWhy otters hold their paws,2002\n"
    [hit] = build(write(tmp_path / "in", {"a.csv": table})).search("bones").hits
    assert hit.title == "How the bones of birds grow"


@pytest.mark.parametrize(("kinds", "title"), [(20, "Lamp 0"), (3, "")])
def test_what_a_description_is_of_is_its_title(tmp_path, kinds, title):
    rows = [[at, f"Lamp {at % kinds}", "It shines"] for at in range(20)]
    first, *_ = read_file(tmp_path, "a.csv", as_csv([["Price", "Product", "Description"], *rows]))
    assert (first.title, first.fields["Product"]) == (title, "Lamp 0")


def test_several_text_fields(tmp_path, cli):
    table = write(tmp_path, {"a.csv": "id,good,bad\n1,the tea,the queue\n"}) / "a.csv"
    cli("index", table, "-o", tmp_path / "c", "--text-field", "good", "--text-field", "bad")
    assert all("the tea" in cli("search", tmp_path / "c", word).stdout for word in ("tea", "queue"))


def test_a_workbook_with_a_code_book_totals_and_unsaved_formulas(tmp_path, caplog):
    caplog.set_level("INFO", "dendrosearch")
    rows = [["Item", "Text", "Cost"], ["a", "one", 1], ["b", "two", "=1+1"], ["Total", None, 3]]
    content = as_excel(rows, [["Column", "Type"], ["Item", "Text"], ["Cost", "Number"]])
    assert [d.text for d in read_file(tmp_path, "a.xlsx", content)] == ["one", "two"]
    for note in ("no saved value", "the totals", "these sheets"):
        assert note in caplog.text


def test_a_workbook_of_figures_is_one_document(tmp_path):
    [document] = read_file(tmp_path, "costs.xlsx", as_excel([["Tea", "Milk"], [1, 2], [3, 4]]))
    assert (document.title, document.text) == ("costs", "Sheet\n\nTea Milk\n1 2\n3 4")


def test_a_hidden_sheet_is_not_read(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Hidden")):
        sheet.append(["text"])
        sheet.append([sheet.title])
    book["Hidden"].sheet_state = "hidden"
    assert [d.text for d in read_file(tmp_path, "a.xlsx", saved(book.save))] == ["Sheet"]


def test_escaped_markup_in_a_cell_gives_its_words():
    [document] = read([{"text": 'See &lt;A HREF="http://a.org/b"&gt;the news&lt;/A&gt; now'}])
    assert document.text.split() == ["See", "the", "news", "now"]


@pytest.mark.parametrize("name", ["topics.tsv", "queries.dev.csv", "topics.txt"])
def test_topics_beside_a_corpus_are_not_indexed(tmp_path, name):
    files = {"corpus.jsonl": '{"id": "d", "text": "one"}', name: "1\twhat is one\n"}
    assert [d.id for d in read(write(tmp_path, files))] == ["d"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("part-00000-1.c000.json", '{"id": "a", "text": "say \\"hi\\", then"}\n'),
        ("part-00000-1.c000.csv.gz", gzip.compress(b'id,text\na,"say \\"hi\\", then"\n')),
        ("0.parquet", saved(pd.DataFrame({"id": ["a"], "text": ['say "hi", then']}).to_parquet)),
    ],
    ids=["json", "csv", "parquet"],
)
def test_a_folder_that_spark_or_pandas_wrote(tmp_path, name, content):
    files = {f"year=1987/place=New%20York/{name}": content, f"_temporary/0/{name}": content}
    [document] = read(write(tmp_path, files | {"_SUCCESS": "", f".{name}.crc": "x"}))
    assert (document.text, document.fields) == (
        'say "hi", then',
        {"year": "1987", "place": "New York"},
    )


def test_a_files_name_dates_the_records_that_have_no_date(tmp_path):
    lines = '{"text": "a"}\n{"text": "b", "published": "2020-01-01"}\n'
    documents = read_file(tmp_path, "2025-07-08.jsonl", lines)
    assert [d.fields for d in documents] == [{"date": "2025-07-08"}, {"published": "2020-01-01"}]


@pytest.mark.parametrize("save", ["to_csv", "to_excel", "to_parquet"])
def test_every_kind_of_table_is_read_as_pandas_saves_it(tmp_path, save):
    def file(**columns):
        path = tmp_path / f"a.{save.removeprefix('to_').replace('excel', 'xlsx')}"
        getattr(pd.DataFrame(columns), save)(path)
        return path

    given = read_clustering(file(id=["a", "b"], text=['one,\n"two"', "x"], cluster=[3, 4]))
    assert (given.ids, given.clusters) == (["a", "b"], ["3", "4"])
    assert read_topics(file(qid=[1], query=["heat,\nflow"])) == {"1": "heat, flow"}
    assert read_judgments(file(qid=[1], docno=["a"], label=[2])) == {"1": {"a": 2}}


def test_adding_an_empty_data_frame_changes_nothing(build):
    assert not build(texts=["one", "two"]).add(pd.DataFrame({"id": [], "text": []}))


@pytest.mark.parametrize("first", ["One,,,", "One,Words,n.d.,NA", ",Words,free,none", ",,2019,"])
def test_a_first_row_without_figures_is_kept(tmp_path, first):
    rows = "".join(f"T{at},Some words,202{at},10.1000/{at}\n" for at in range(4))
    assert len(read_file(tmp_path, "a.csv", f"title,abstract,year,doi\n{first}\n{rows}")) == 5


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ("Timestamp,How old are you?,Other comments", "2024/03/0{} 10:00:00 AM GMT,18-25,"),
        ("Do you eat here?,What should we improve? (optional)", "Most days,"),
        ("Timestamp,Name,What should we improve?", "2024/03/0{},Ann Lee{},"),
        ("ID,Start time,Email,Name,What should we improve?", "{},3/1/24 10:00,anonymous,,"),
        ("Timestamp,Please tell us what to improve.", "2024/03/0{},"),
        ("What should we improve?", ""),
        ('ResponseId,Q1,Q2\nResponse ID,Happy?,Why?\n{"ImportId":"a"},b,c', "R_{},Very much,"),
        ("Respondent ID,Happy?,Why?\n,Response,Open-Ended Response", "1{},Very,"),
    ],
)
def test_a_surveys_text_is_what_people_wrote(tmp_path, header, start):
    answers = ["The queue is far too long", "Nothing", "More tea"]
    rows = [start.replace("{}", str(at)) + answer for at, answer in enumerate(answers, 1)]
    assert [d.text for d in read_file(tmp_path, "a.csv", "\n".join([header, *rows]))] == answers


@pytest.mark.parametrize("header", [["Title", "Year"], ["Feedback", "Respondent"]])
@pytest.mark.parametrize("is_codebook", [False, True])
def test_a_side_sheet_does_not_displace_the_data(tmp_path, caplog, header, is_codebook):
    codebook = [["Column", "Description"], *([name, "What it holds"] for name in header)]
    side = codebook if is_codebook else [["Summary"], ["Exported on Monday"]]
    content = as_excel(side, [header, ["Bones grow", 2001], ["Otters swim", 2002]])
    documents = read_file(tmp_path, "a.xlsx", content)
    assert [d.title + d.text for d in documents] == ["Bones grow", "Otters swim"]
    assert "Passed over these sheets" in caplog.text


def test_sheets_that_each_count_from_one_lose_no_row(tmp_path):
    sheet = [["id", "text"], [1, "one"], [2, "two"]]
    assert len({d.id for d in read_file(tmp_path, "a.xlsx", as_excel(sheet, sheet))}) == 4


def test_a_part_whose_first_record_omits_its_text(tmp_path):
    write(tmp_path, {"part-0.json": '{"id": 1}\n{"id": 2, "text": "two"}\n'})
    assert [d.text for d in read(tmp_path)] == ["", "two"]


@pytest.mark.parametrize("orient", ["columns", "split", "records"])
def test_json_as_pandas_saves_it(tmp_path, orient):
    content = pd.DataFrame({"id": ["a", "b"], "text": ["one", "two"]}).to_json(orient=orient)
    documents = read_file(tmp_path, "a.json", content)
    assert [(d.id, d.text) for d in documents] == [("a", "one"), ("b", "two")]


@pytest.mark.parametrize("last", ['"cut', '"cut\nlater'])
def test_a_backslash_before_a_doubled_quote_is_no_escape(last):
    head = "id,text\n" + "1,plain\n" * 60 + '2,"two\nlines, \\""x\\"" y"\n' + f"3,{last}\n"
    assert find_dialect(head, ",;") == [(",", None)]


def test_sparks_only_escape_may_be_in_the_last_row(tmp_path):
    content = "id,text\n" + "".join(f"{n},plain\n" for n in range(60)) + 'x,"size 5\\""\n'
    assert read_file(tmp_path, "a.csv", content)[-1].text == 'size 5"'


def test_sparks_escapes_spare_other_backslashes(tmp_path):
    content = 'id,text\n1,"say \\"hi\\", a\\\\b"\n2,C:\\temp\n'
    assert [d.text for d in read_file(tmp_path, "a.csv", content)] == ['say "hi", a\\b', "C:\\temp"]


def test_quotes_far_down_a_plain_tsv_are_text(tmp_path, monkeypatch):
    monkeypatch.setattr("dendrosearch.data.sources.text.BUFFER_BYTES", 100)
    texts = [*["plain"] * 60, '"Opens', "between", 'ends"', '"Big" data', '"never closed', "last"]
    content = "id\ttext\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts))
    assert [d.text for d in read_file(tmp_path, "a.tsv", content)] == texts


def test_totals_may_start_in_any_column(tmp_path):
    content = "id,text,cost\n1,Total,7\n2,Total recall,8\n,Total,15\n"
    assert [d.id for d in read_file(tmp_path, "a.csv", content)] == ["1", "2"]


@pytest.mark.parametrize(
    ("name", "is_date"), [("candidate", False), ("sentiment", False), ("createdAt", True)]
)
def test_only_a_whole_word_names_a_date(tmp_path, name, is_date):
    [document] = read_file(tmp_path, "2025-07-08.csv", f"text,{name}\none,x\n")
    assert ("date" not in document.fields) == is_date


@pytest.mark.parametrize(
    "content",
    [
        "PMID,cluster\na b,1\nc d,2\n",
        "paper_id,title,cluster\na b,T,1\nc d,U,2\n",
        ",cluster\na b,1\nc d,2\n",
        "a b\t1\nc d\t2\n",
    ],
)
def test_a_clustering_takes_the_ids_that_a_table_of_documents_does(tmp_path, content):
    given = read_clustering(write(tmp_path, {"a.txt": content}) / "a.txt")
    assert (given.ids, given.clusters) == (["a b", "c d"], ["1", "2"])


def test_a_data_frames_index_holds_the_ids_of_its_clusters():
    assert read_clustering(pd.DataFrame({"cluster": [1, 2]}, ["a", "b"])).ids == ["a", "b"]


@pytest.mark.parametrize("line", ["1\tdoc {}\t1\n", "1\t0\tdoc {}\t1\n"])
def test_judged_ids_with_spaces(tmp_path, line):
    path = write(tmp_path, {"qrels": line.format(0) + line.format(1)}) / "qrels"
    assert read_judgments(path) == {"1": {"doc 0": 1, "doc 1": 1}}


def test_the_wordiest_column_is_the_text_if_its_name_ends_like_one(tmp_path):
    table = "Ticket #,Error Message,Customer Message\n7,None,My parcel has not come for a week\n"
    [document] = read_file(tmp_path, "a.csv", table)
    assert document.text == "My parcel has not come for a week"
