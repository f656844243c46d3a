"""Taking documents away with their topics, as files and as DataFrames."""

import csv
import io
from functools import partial

import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from dendrosearch.web import create_app
from tests.corpus import make_records
from tests.web.conftest import MARKUP

FORMULA = '=HYPERLINK("x")'
READERS = {
    "csv": pd.read_csv,
    "xlsx": partial(pd.read_excel, engine="openpyxl"),
    "parquet": pd.read_parquet,
}


@pytest.fixture
def own(build):
    records = [
        record | {"Stars": at % 5, "tags": ["a", "b"], "mixed": [7, "x\x07", {"a": 1}][at % 3]}
        for at, record in enumerate(make_records(40))
    ]
    collection = build(records)
    collection.rename_topic(collection.context("river-0").path[1].id, FORMULA)
    return collection


def test_a_collections_frame_has_the_text_the_fields_and_every_level(own):
    frame, records = own.to_frame().set_index("id"), make_records(40)
    assert list(frame["text"][[each["id"] for each in records]]) == [
        each["text"] for each in records
    ]
    assert frame["fields.topic"]["river-0"] == "river otters" and frame["Stars"].sum() == 320
    for key, row in frame.iterrows():
        path = own.context(key).path
        assert (row["topic"], row["topic_2"], row["topic_2_id"]) == (
            path[1].label,
            path[2].label,
            path[2].id,
        )


@pytest.mark.parametrize("form", READERS)
def test_files_from_the_command_and_the_page_hold_the_same(cli, own, tmp_path, form):
    folder, path = own._snapshot.folder.path, tmp_path / f"topics.{form}"
    assert cli("export", folder, "-o", path).exit_code == 0
    exported = READERS[form](path).rename(columns={"document": "id", "label": "topic"})
    sent = create_app(folder).test_client().get(f"/api/download/cluster?format={form}").data
    expected = own.to_frame().set_index("id")
    for frame in (exported, READERS[form](io.BytesIO(sent))):
        frame = frame.set_index("id").sort_index()
        assert frame["topic"]["river-0"] == "'" * (form == "csv") + FORMULA
        for column in ("title", "text", "Stars", "topic_id", "topic_2", "fields.topic"):
            assert list(frame[column]) == list(expected[column])


def test_excel_gets_no_formula_and_says_what_it_cuts(build, tmp_path, caplog):
    collection = build([{"id": 10**17, "title": FORMULA, "text": "oven " * 7000, FORMULA: 10**17}])
    collection.table().save(tmp_path / "one.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "one.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells} == {"s"} and cells[-1].value == str(10**17)
    assert "cut 1 text short" in caplog.text


def test_numbers_from_a_csv_file_are_numbers_again(build, tmp_path):
    rows = ["1;oven flour;48,5;007", "2;oven crust;1.200,25;008", "3;rye crust;;009"]
    (tmp_path / "shop.csv").write_text("\n".join(["id;text;Price;code", *rows]))
    collection = build(tmp_path / "shop.csv")
    frame = collection.to_frame()
    assert (frame["Price"].sum(), list(frame["code"])) == (1248.75, ["007", "008", "009"])
    assert '"48,5"' in "".join(collection.table().csv_lines())


def test_an_export_can_be_imported_with_its_names(cli, own, tmp_path):
    folder = own._snapshot.folder.path
    own.rename_topic(own.context("chess-0").path[1].id, "Games")
    cli("export", folder, "-o", tmp_path / "topics.csv")
    assert (
        cli("cluster", folder, "--name", "back", "--from", tmp_path / "topics.csv").exit_code == 0
    )
    assert "Games (40)" in cli("overview", folder, "--tree", "back").stdout


def test_a_binary_format_needs_a_file(cli, folder):
    assert "name one with -o" in cli("export", folder, "--format", "xlsx").stderr
    assert "choose from csv" in cli("export", folder, "-o", "topics.doc").stderr


def test_a_search_prints_csv(cli, own):
    printed = cli("search", own._snapshot.folder.path, "otters", "-k", 3, "--csv").stdout
    rows, answer = list(csv.DictReader(io.StringIO(printed))), own.search("otters", 3)
    assert (
        [row["id"] for row in rows]
        == list(answer.to_frame()["id"])
        == [hit.id for hit in answer.hits]
    )
    assert all(row["text"] == own.document(row["id"]).text and row["Stars"] for row in rows)


def test_answers_and_overviews_draw_themselves_as_text(own):
    own.rename_topic(FORMULA, MARKUP)
    overview = own.overview()
    assert list(overview.to_frame()["size"]) == [40] * 4
    for drawn in (overview._repr_html_(), own.search(f"oven {MARKUP}")._repr_html_()):
        page = BeautifulSoup(drawn, "html.parser")
        assert MARKUP in page.text and len(page.select("tr")) > 4 and not page.select("img, script")


def test_an_excel_file_has_a_filter_and_no_cell_of_text_is_an_error(build, tmp_path):
    build(texts=["#N/A", "=1+1", "plain words"]).table().save(tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert sheet.auto_filter.ref == sheet.dimensions
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


def test_rows_come_out_in_the_order_of_their_numbers(build):
    table = build([{"text": own["text"]} for own in make_records(5)]).overview().table().to_frame()
    assert list(table["document"]) == [f"input:{at + 1}" for at in range(len(table))]
