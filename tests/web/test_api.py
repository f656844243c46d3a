import csv
import html
import io
import re
import shutil
from dataclasses import fields

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from dendrosearch import Collection
from dendrosearch.collection import trends
from dendrosearch.collection.crosstab import Crosstab
from dendrosearch.retrieval import answers
from dendrosearch.retrieval.options import GROUPINGS, RANKERS, STRATEGIES
from dendrosearch.retrieval.review.progress import Place, Progress
from dendrosearch.topics.edits.replay import Edit
from dendrosearch.web import create_app, params
from dendrosearch.web.api import description
from tests.corpus import COMMON
from tests.data.sources.test_sources import write
from tests.web.conftest import MARKUP, site_records

SPEC = description()
PARAMETERS = {
    path: {each["name"]: each["schema"] for each in item["get"].get("parameters", [])}
    for path, item in SPEC["paths"].items()
}


def checked(client, path, **parameters):
    """A response, which must be as the description says for its status."""
    response = client.get(path, query_string=parameters)
    assert response.status_code in (200, 400, 404, 410)
    own = SPEC["paths"][path]["get"]["responses"]["200"]
    described = own if response.status_code == 200 else SPEC["components"]["responses"]["Error"]
    schema = described["content"]["application/json"]["schema"]
    Draft202012Validator(schema | {"components": SPEC["components"]}).validate(response.json)
    return response


def test_the_description_is_valid_and_complete(client):
    validate(client.get("/api/openapi.json").json)
    routes = {rule.rule for rule in client.application.url_map.iter_rules()}
    assert {route for route in routes if route.startswith("/api/")} == set(SPEC["paths"])
    searching = PARAMETERS["/api/search"]
    for path, names in params.API_PARAMETERS.items():
        assert {"format", *PARAMETERS[path]} == {"format", *names}
    choices = [tuple(searching[name]["enum"]) for name in ("ranker", "strategy", "grouping")]
    assert choices == [RANKERS, STRATEGIES, GROUPINGS]
    assert searching["k"] == {"type": "integer", "minimum": 1, "maximum": 1000, "default": 10}
    elsewhere = {"Document": answers.Context, "Crosstab": Crosstab, "Edit": Edit} | {
        name: getattr(trends, name) for name in ("Trends", "TopicTrend", "Subject")
    }
    elsewhere |= {"Progress": Progress, "Place": Place}
    for name, schema in SPEC["components"]["schemas"].items():
        kind = elsewhere.get(name) or getattr(answers, name)
        assert (
            [field.name for field in fields(kind)]
            == schema["required"]
            == list(schema["properties"])
        )


@pytest.mark.parametrize("path", sorted(SPEC["paths"].keys() - {"/api/download/review"}))
def test_every_endpoint_answers_as_described(client, path):
    parameters = {"q": COMMON, "id": "river-1", "facets": "true", "since": "2024"}
    parameters["name"] = "Pets"
    own = {name: value for name, value in parameters.items() if name in PARAMETERS[path]}
    assert checked(client, path, **own).status_code == 200


VALUES = [
    "", "0", "1", "-1", "9" * 30, "nan", "1e9", "oven", "river-1", "topic:river otters", "a:", "co",
    "2024", "date", "id", "top-down", "hubs", "buckshot", "x-1.1", "\0", "²", '"(', MARKUP,
]  # fmt: skip


@pytest.mark.parametrize("path", ["/api/search", "/api/explore", "/api/document", "/api/suggest"])
@given(data=st.data())
def test_any_parameters_get_an_answer_or_a_named_error(client, path, data):
    chosen = data.draw(
        st.dictionaries(
            st.sampled_from(list(PARAMETERS[path])), st.sampled_from(VALUES), max_size=3
        )
    )
    checked(client, path, **{"q": "oven"} | chosen)
    page = {"/api/search": "/", "/api/suggest": "/"}.get(path, path.removeprefix("/api"))
    assert client.get(page, query_string={"q": "oven"} | chosen).status_code < 500


def test_the_api_gives_what_python_gives(client, site_folder):
    collection = Collection.open(site_folder)
    assert client.get("/api/search?q=oven").json == collection.search("oven").to_dict()
    assert client.get("/api/explore?tree=co").json == collection.explore(tree="co").to_dict()


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("search?q=a&k=0", 400, "from 1"),
        ("search?k=x", 400, "k must be a whole number"),
        ("search?k=1001", 400, "at most 1,000"),
        ("search?q=a&filter=colour:red", 400, "no field 'colour'"),
        ("search?q=a&since=yesterday", 400, "2024-05-17"),
        ("search?" + "relevant=a&" * 201, 400, "200 times"),
        ("search?q=" + "a" * 40_000, 414, "32,000"),
        ("search?like=x", 404, "no document"),
        ("search?q=oven&group=0", 410, "changed"),
        ("explore?cluster=00000000-5", 410, "another build"),
        ("explore?cluster=x", 404, "no cluster"),
        ("download/cluster?format=xls", 400, "no format"),
        ("none", 404, "not found"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_are_json_with_the_right_status(client, address, status, cause):
    response = client.get(f"/api/{address}")
    assert response.status_code == status and cause in response.json["error"]


def test_nothing_can_be_written(client):
    assert {
        getattr(client, verb)("/api/search").status_code for verb in ("post", "put", "delete")
    } == {405}


def test_only_the_given_host_names_are_answered(client, site_folder):
    def status(client, host):
        return client.get("/", headers={"Host": host}).status_code

    assert [status(client, host) for host in ("localhost:1", "[::1]:80", "other.example")] == [
        200,
        200,
        400,
    ]
    assert "Hobbies" not in client.get("/", headers={"Host": "other.example"}).text
    assert status(create_app(site_folder, ["Other.example"]).test_client(), "other.example") == 200


def test_downloads_hold_text_and_never_formulas(hostile_folder):
    client = create_app(hostile_folder).test_client()
    for address in ("results?q=alert&", "cluster?"):
        rows = list(
            csv.DictReader(
                io.StringIO(
                    client.get(f"/api/download/{address}format=csv").data.decode("utf-8-sig")
                )
            )
        )
        records = client.get(f"/api/download/{address}format=json").json
        assert [row["id"] for row in rows] == [record["id"] for record in records] and len(
            rows
        ) == 20
        assert {(row["title"], row["link"]) for row in rows} == {(f"'={MARKUP}", "")}


def test_a_rebuild_is_picked_up_and_old_links_say_so(tmp_path):
    folder = tmp_path / "c"
    Collection.build(site_records(), folder)
    client = create_app(folder).test_client()
    answer = client.get(f"/api/search?q={COMMON}").json
    old = [
        f"/explore?cluster={answer['best']['id']}",
        f"/?q={COMMON}&group={answer['groups'][0]['id']}",
    ]
    assert [client.get(address).status_code for address in old] == [200, 200]

    Collection.build(site_records(seed=1)[1:], folder, replace=True)
    assert client.get("/api/health").json["documents"] == 239
    for response in map(client.get, old):
        assert (
            response.status_code == 410
            and "out of date" in BeautifulSoup(response.text, "html.parser").h1.text
        )

    shutil.rmtree(folder)
    assert client.get("/api/health").json["status"] == "stale"
    assert client.get("/api/search?q=oven").json["hits"]
    Collection.build(site_records()[:7], folder, cluster=False)
    assert client.get("/api/health").json.items() >= {"status": "ok", "documents": 7}.items()
    assert [
        client.get(page).status_code
        for page in ("/", "/?q=roof", "/document?id=solar-1", "/explore")
    ] == [200, 200, 200, 400]


def test_links_stay_below_a_mount_point(client):
    page = client.get("/?q=oven", environ_overrides={"SCRIPT_NAME": "/find"}).text
    soup = BeautifulSoup(page, "html.parser")
    targets = [
        tag.get("href") or tag.get("src") or tag["action"]
        for tag in soup.select("[href], [src], form")
    ]
    assert all(target.startswith(("/find/", "#", "https://example.org/")) for target in targets)


def test_a_hit_opens_at_its_match_and_shows_its_file(tmp_path):
    text = "Notes\n=====\n" + "filler " * 100 + "otters <b>swim</b>\n\nfar" + " filler" * 100
    Collection.build(write(tmp_path / "in", {"a/b.txt": text}), tmp_path / "c")
    client = create_app(tmp_path / "c").test_client()
    page = client.get("/?q=otters").text
    assert '<span class="source">a/b.txt</span>' in page
    address = html.unescape(re.search(r'href="(/document[^"]*)#match"', page)[1])
    assert (
        '<mark id="match">otters</mark> &lt;b&gt;swim&lt;/b&gt;\n\nfar' in client.get(address).text
    )
