import re
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from bs4 import BeautifulSoup

from dendrosearch.web import create_app
from tests.corpus import COMMON


@pytest.fixture
def client(folder):
    return create_app(folder).test_client()


def page(client, url):
    return BeautifulSoup(client.get(url).text, "html.parser")


def test_the_api_gives_what_python_gives(client, collection):
    assert client.get("/api/search?q=oven").json == collection.search("oven").to_dict()


def test_from_a_search_to_a_group_to_a_document(client, collection):
    group = collection.search(COMMON).groups[0]
    link = page(client, f"/?q={COMMON}").select("nav a")[1]
    assert group.label in link.text
    hits = page(client, link["href"]).select("article")
    assert len(hits) == len(group.doc_ids)
    assert hits[0].mark.text in COMMON
    assert collection.document(group.doc_ids[0]).text in page(client, hits[0].a["href"]).text


def test_users_text_stays_text(build):
    markup = '"><script>alert(1)</script>'
    folder = build(
        [{"id": markup, "title": markup, "text": markup, markup: markup}]
    )._snapshot.folder
    client = create_app(folder).test_client()
    results = page(client, f"/?q={markup}")
    for soup in (results, page(client, results.select_one("article a")["href"])):
        assert soup.script is None
        assert markup in soup.text


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("/api/search?q=a&k=0", 400),
        ("/api/search?k=x", 400),
        ("/api/none", 404),
        ("/document?id=x", 404),
    ],
)
def test_errors(client, url, status):
    response = client.get(url)
    assert (response.status_code, response.is_json) == (status, url.startswith("/api"))


def test_the_server_answers_this_machine_only(folder):
    command = [sys.executable, "-m", "dendrosearch", "serve", folder, "--port", "0"]
    opener = build_opener(ProxyHandler({}))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
            assert b"<mark>oven" in opener.open(f"{url}?q=oven").read()
            with pytest.raises(HTTPError, match="400"):
                opener.open(Request(url, headers={"Host": "other.example"}))
        finally:
            server.kill()
