"""The search page lists what it promises."""

import csv
import io
import re

import pytest
from bs4 import BeautifulSoup

from dendrosearch import Collection
from dendrosearch.web import create_app
from tests.corpus import make_records, topic_of


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Some documents are copies with another shelf, and some are only related to "otters"."""
    records = make_records(300)
    records += [record | {"id": f"{record['id']}-copy"} for record in records[::7]]
    for at, record in enumerate(records):
        record |= {"Shelf": "abc"[at % 3], "row": at % 2, "tags": ["x", "y"], "score": at}
        if at % 11 == 0:
            record |= {key: record[key].replace("otters", "") for key in ("title", "text")}
    folder = tmp_path_factory.mktemp("crowded")
    Collection.build(records, folder)
    return create_app(folder).test_client()


def page(client, address):
    response = client.get(address)
    assert response.status_code == 200
    return BeautifulSoup(response.text, "html.parser")


def number(text, noun=""):
    found = re.search(rf"([\d,]+) ?{noun}", text)
    return int(found[1].replace(",", "")) if found else 0


def listed(client, address):
    """Over all pages: the results, the related hits, and the copies that the results stand for."""
    counts, heading = [0, 0, 0], page(client, address).h1.text
    address += "&k=500"
    while address:
        soup = page(client, address)
        for footer in soup.select(".hit footer"):
            counts[is_related := "related" in footer.text] += 1
            counts[2] += number(footer.text, "identical") * (not is_related)
        address = (soup.select_one("[rel=next]") or {}).get("href")
    assert counts == [number(heading, noun) for noun in ("result", "related", "identical")]
    return counts


@pytest.mark.parametrize("query", ["q=otters", "q=winter+price+guide+friend", "filter=shelf:a"])
def test_groups_and_filters_combine_and_every_count_is_listed(crowded, query):
    def follow(link):
        results, related, _ = listed(crowded, link["href"])
        assert (results, related) == (number(link.span.text), number(link.i.text) if link.i else 0)
        return page(crowded, link["href"])

    assert listed(crowded, f"/?{query}")[2] > 0
    start = page(crowded, f"/?{query}")
    for link in start.select(".facets a")[:2]:
        assert listed(crowded, link["href"])[0] == number(link.span.text)
    group = start.select_one(".groups a")
    narrowed = follow(follow(group).select_one(".facets a"))
    assert narrowed.select_one(".groups [aria-current] strong").text == group.strong.text
    for link in narrowed.select(".groups a:not([aria-current])")[:3]:
        follow(link)
    assert "group=" in narrowed.select(".chip")[-1]["href"]


def test_related_hits_are_counted_apart(crowded):
    assert listed(crowded, "/?q=otters")[1] > 0


def test_a_download_is_whole_and_has_the_fields(crowded):
    query = "q=winter+price+guide+friend&relevant=removed&view=tree"
    answer = crowded.get("/api/search?q=winter+price+guide+friend").json
    response = crowded.get(page(crowded, f"/?{query}").select_one(".downloads a")["href"])
    assert response.is_streamed
    rows = list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))
    assert len({row["id"] for row in rows}) == answer["total"] + answer["related"] > 1000
    assert all(row["topic"] == topic_of(row["id"]) and row["tags"] == "x; y" for row in rows)
    assert {"Shelf", "score", "fields.score"} <= rows[0].keys()
    for address in ("results?q=oven&relevant=removed", "cluster"):
        assert crowded.get(f"/api/download/{address}").json[0]["fields"]["tags"] == ["x", "y"]


def test_a_filter_alone_is_grouped_by_an_even_sample(crowded):
    answer = crowded.get("/api/search?q=tags:x").json
    topics = [topic_of(key) for group in answer["groups"] for key in group["doc_ids"]]
    assert answer["sampled"] and all(45 <= topics.count(topic) <= 55 for topic in topics)


@pytest.mark.parametrize("strategy", ["optimal", "top-down", "bottom-up"])
def test_widening_grows_until_the_link_goes(build, strategy):
    islands = [
        f"{word} {word}s{at % 5} {word}x{at % 2}" for word in ("fir", "oak") for at in range(40)
    ]
    client = create_app(
        build(texts=[f"{t} n{at}" for at, t in enumerate(islands)])._snapshot.folder.path
    ).test_client()
    sizes, address = [], f"/?q=n1+n11&strategy={strategy}"
    while address and len(sizes) < 9:
        soup = page(client, address)
        sizes.append(number(soup.select_one("#best p").text))
        address = (soup.select_one("#widen") or {}).get("href")
    assert sizes == sorted(set(sizes)) and sizes[0] < sizes[-1] == 40


def test_a_parameter_that_has_no_effect_is_named(crowded):
    assert "use q" in crowded.get("/api/search?query=oil").json["error"]
    assert "use k" in crowded.get("/api/search?q=oil&limit=3").json["error"]
    for query in ("k=3&k=4", "like=river-1", "pagerank_weight=0.3"):
        assert crowded.get(f"/api/search?q=oven&{query}").status_code == 400
    assert "'limit'" in page(crowded, "/?q=oven&limit=3").select_one(".unused").text
