"""Reviews through the API and the pages' forms."""

import shutil

import pytest

from dendrosearch import Collection
from dendrosearch.web import create_app
from tests.web.conftest import MARKUP

START = {"action": "start", "name": "Games", "query": "otters"}


@pytest.fixture
def own(site_folder, tmp_path):
    return shutil.copytree(site_folder, tmp_path / "own")


def test_only_its_own_pages_write_and_only_if_allowed(own):
    reader, writer = (create_app(own, allow_edits=may).test_client() for may in (False, True))
    assert reader.post("/api/review", json=START).status_code == 403
    assert writer.post("/review", data=START, headers={"Origin": "null"}).status_code == 403
    assert writer.get("/review?name=Games").status_code == 404
    assert len(Collection.open(own).reviews()) == 1
    assert writer.post("/review", data=START).status_code == 303
    assert "read-only" in reader.get("/review?name=Games").text


def test_the_api_screens(own):
    client = create_app(own, allow_edits=True).test_client()

    def post(action, **more):
        return client.post("/api/review", json={"action": action, "name": "Games", **more})

    [first] = post("start", query="otters", irrelevant=["chess-1"]).json["next"]
    assert post("start").status_code == post("mark", id=first["id"]).status_code == 400
    marked = post("mark", id=first["id"], relevant=True).json
    assert marked == client.get("/api/review?name=Games").json and marked["found_at"] == [2]
    assert len(client.get("/api/review?name=Games&k=7").json["next"]) == 7
    download = client.get("/api/download/review?name=Games&format=qrels&only_relevant=true")
    assert download.text == f"Games 0 {first['id']} 1\n"
    assert post("undo").json["next"] == [first]
    assert post("delete").json == {"deleted": "Games"}
    assert [each["name"] for each in client.get("/api/reviews").json["reviews"]] == ["Pets"]


def test_names_and_documents_stay_text(hostile_folder, tmp_path):
    folder = shutil.copytree(hostile_folder, tmp_path / "own")
    review = Collection.open(folder).review(MARKUP, MARKUP)
    review.mark(review.next()[0].id, True)
    client = create_app(folder, allow_edits=True).test_client()
    for page in (client.get("/reviews"), client.get("/review", query_string={"name": MARKUP})):
        assert page.status_code == 200 and "<img src=x" not in page.text
