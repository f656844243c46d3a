"""What the explorer and the document page show, without a browser."""

import pytest
from bs4 import BeautifulSoup

from dendrosearch.web import create_app
from dendrosearch.web.dendrogram import dendrogram
from tests.corpus import make_records


def page_of(collection, path, **parameters):
    client = create_app(collection._snapshot.folder.path).test_client()
    return BeautifulSoup(client.get(path, query_string=parameters).text, "html.parser")


def test_the_rows_of_a_dendrogram_add_up_around_any_cluster(collection):
    stored = collection._snapshot.tree(None)
    for node in range(stored.tree.n_leaves, stored.tree.root, 3):
        path = collection.explore(stored.node_id(node)).path
        fan, size = dendrogram(path), path[0].size
        while fan:
            assert sum(row.branch.size for row in fan.rows) == size
            opened = [(row.below, row.branch.size) for row in fan.rows if row.below]
            fan, size = opened[0] if opened else (None, 0)


def test_a_query_with_no_matches_finds_nothing_and_offers_a_word(collection):
    page = page_of(collection, "/explore", q="sourdogh")
    assert page.select_one("#documents h2").text == "Nothing found"
    assert (page.select(".hit"), page.select_one(".notice a").text) == ([], "sourdough")


@pytest.mark.parametrize(
    ("fields", "chosen"),
    [
        ({"due_date": 1, "published": 1}, "published"),
        ({"due_date": 1}, "added"),
        ({"closed_on": 1, "created_at": 1}, "created_at"),
        ({"date": 20, "reviewed": 1}, "reviewed"),
        ({"date": 20}, "added"),
    ],
)
def test_documents_are_dated_by_a_fitting_field_that_most_have(build, fields, chosen):
    records = [
        record | {name: "2020-05-17" for name, step in fields.items() if at % step == 0}
        for at, record in enumerate(make_records(10))
    ]
    options = page_of(build(records), "/explore").select(".since option")
    assert options[0].text == chosen
    assert {option.text for option in options} == {*fields, "added"}


def test_an_undated_document_is_new_by_when_it_was_added(build):
    dates = ["2001-01-01", "2001-01-02", "2019-05-05", None, "unknown"]
    collection = build([{"id": at, "text": "oven", "date": own} for at, own in enumerate(dates)])
    assert [collection.explore(since=year).path[0].new for year in ("2010", "2199")] == [3, 0]


def test_a_documents_links_lead_to_documents_and_its_source_is_no_picture(build):
    addresses = {"image": "https://example.org/a.png", "where": "https://example.org/a"}
    first = {"id": "a", "text": "oven", "links": ["b", "gone"], **addresses}
    page = page_of(build([first, {"id": "b", "text": "oven"}]), "/document", id="a")
    targets = {link.text: link["href"] for link in page.select(".fields a, .actions a")}
    assert targets["b"] == "/document?id=b" and "gone" not in targets
    assert targets["Open the source ↗"] == addresses["where"]
