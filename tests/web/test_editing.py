"""Who may edit the map through the server."""

import shutil
from urllib.error import HTTPError
from urllib.request import Request

import pytest

from benchmarks.serving import get, served
from dendrosearch import Collection
from dendrosearch.web import create_app


@pytest.fixture
def own(site_folder, tmp_path):
    return shutil.copytree(site_folder, tmp_path / "own")


def renaming(folder):
    return {
        "action": "rename",
        "topic": Collection.open(folder).overview().topics[0].id,
        "name": "Mine",
    }


def test_an_app_is_read_only_unless_told(own):
    client = create_app(own).test_client()
    assert client.post("/api/edits", json=renaming(own)).status_code == 403
    assert client.post("/edits", data=renaming(own)).status_code == 403
    assert 'method="post"' not in client.get("/explore").text
    assert not (own / "edits.sqlite").exists()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 303),
        ({"Origin": "http://localhost"}, 303),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 303),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.example"}, 400),
    ],
)
def test_only_its_own_pages_and_programs_may_write(own, headers, status):
    client = create_app(own, allow_edits=True).test_client()
    assert client.post("/edits", data=renaming(own), headers=headers).status_code == status
    client.get("/edits", query_string=renaming(own))
    assert len(Collection.open(own).edits()) == (status == 303)


def test_the_api_edits_and_another_app_sees_it(own):
    writer, reader = create_app(own, allow_edits=True).test_client(), create_app(own).test_client()
    assert "Mine" not in reader.get("/").text
    edit = writer.post("/api/edits", json=renaming(own)).json
    assert "Mine" in reader.get("/").text and reader.get("/api/edits").json == {"edits": [edit]}
    assert writer.post("/api/edits", json={"action": "undo"}).json == edit
    assert "Mine" not in reader.get("/").text


@pytest.mark.parametrize(
    "changes",
    [
        {"action": "burn"},
        {"action": []},
        {"name": 7},
        {"nmae": "x"},
        {"topic": None},
        {"topic": {}},
    ],
)
def test_a_bad_edit_is_explained(own, changes):
    response = (
        create_app(own, allow_edits=True)
        .test_client()
        .post("/api/edits", json=renaming(own) | changes)
    )
    assert response.status_code in (400, 404) and response.json["error"]


@pytest.mark.parametrize(
    ("flags", "may_edit"),
    [
        ("", True),
        ("--read-only", False),
        ("--allow-host docs", False),
        ("--allow-host docs --allow-edits", True),
    ],
)
def test_the_server_edits_by_default_only_on_loopback_alone(own, flags, may_edit):
    with served(own, "--workers", 1, *flags.split()) as address:
        request = Request(f"{address}edits", b"action=undo")
        with pytest.raises(HTTPError) as refusal:
            get(request)
        assert refusal.value.code == (404 if may_edit else 403)  # there is nothing to undo
