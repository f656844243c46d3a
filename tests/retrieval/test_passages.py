"""Ranking long documents by their passages, listing those, and splitting into them."""

import random
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch import Collection
from dendrosearch.web import create_app
from tests.corpus import make_records, topic_of

RECORDS = make_records(60)
PROSE = [record["text"].replace("oven", "övén") for record in RECORDS]
NEEDLE = "The zebra met a quokka by the lighthouse."


def book(seed, pages=40, **inserted):
    rng = random.Random(seed)
    bodies = (" ".join(rng.sample(PROSE, 8)) + inserted.get(f"p{n}", "") for n in range(pages))
    return "\f".join(f"Field Notes {n + 1}\n{body}" for n, body in enumerate(bodies))


def manual(sections=RECORDS[::4]):
    return "\n\n".join(f"## {own['id']}\n\n{own['text']} {own['text']}" for own in sections)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    contents = "\n".join(["Contents", *(f"Zebra and quokka . . . . {n}" for n in range(5))])
    records = [
        {"id": "together", "text": f"{contents}\f{book(1, p30=f' {NEEDLE}')}"}
        | {"url": "https://example.org/notes.pdf", "shelf": "top"},
        {
            "id": "apart",
            "text": book(2, **{f"p{n}": " Zebra." if n % 2 else " Quokka." for n in range(9)}),
        },
        {"id": "short", "title": "Stripes", "text": " ".join(["A zebra.", *PROSE[:6]])},
        *RECORDS[::10],
    ]
    return Collection.build(records, tmp_path_factory.mktemp("shelf") / "shelf")


def test_words_in_one_passage_beat_more_of_them_far_apart(shelf):
    hits = shelf.search("zebra quokka").hits
    assert hits[0].id == "together" and "met a quokka" in hits[0].snippet
    [best] = hits[0].passages
    assert NEEDLE in best.text and (best.page, best.link[-8:]) == (32, "#page=32")


def test_offsets_are_into_the_text(shelf):
    for hit in shelf.search("övén zebra").hits:
        text = shelf.document(hit.id).text
        assert 0 < len(hit.passages) <= 3
        assert all(text[own.start : own.end] == own.text for own in hit.passages)
        assert {hit.snippet[a:b].lower() for a, b in hit.highlights} <= {"övén", "oven", "zebra"}


@given(st.integers(0, 10**6), st.integers(2, 12))
def test_phrases_are_found_as_a_plain_scan_finds_them(shelf, seed, length):
    texts = {
        key: re.findall(r"\w+", shelf.document(key).text.lower()) for key in ("together", "apart")
    }
    start = random.Random(seed).randrange(len(texts["apart"]) - length)
    run = " ".join(texts["apart"][start : start + length])
    hits = {hit.id: hit for hit in shelf.search(f'"{run}"').hits if hit.id in texts}
    assert hits.keys() == {
        key for key, words in texts.items() if f" {run} " in f" {' '.join(words)} "
    }
    assert run in " ".join(re.findall(r"\w+", hits["apart"].passages[0].text.lower()))


def test_programs_get_passages_of_any_documents(shelf, cli):
    found = shelf.passages("zebra -(quokka?", 20)
    assert NEEDLE in found[0].text and found[0].fields["shelf"] == "top"
    assert [own.score for own in found] == sorted((own.score for own in found), reverse=True)
    assert [[own.id for own in found].count(key) for key in ("apart", "together")] == [9, 1]
    assert shelf.passages("zebra -(quokka?", 3, offset=2) == found[2:5]

    client = create_app(folder := shelf._snapshot.folder.path).test_client()
    posted = client.post("/api/passages", json={"q": "zebra", "filters": {"shelf": "top"}}).json
    assert posted == client.get("/api/passages?q=zebra&filter=shelf:top").json
    assert [own["page"] for own in posted["passages"]] == [32]
    for wrong in ({"query": "zebra"}, {"q": 1}, {"k": 10**6}, {"filters": 3}, [1]):
        assert client.post("/api/passages", json=wrong).status_code == 400
    assert "together · page 32" in cli("passages", folder, "lighthouse").stdout


def test_the_page_opens_at_the_passage_and_steps_on(shelf):
    client = create_app(shelf._snapshot.folder.path).test_client()

    def page(address):
        return BeautifulSoup(client.get(address).text, "html.parser")

    opened = page(page("/?q=zebra+quokka").select_one(".hit h3 a")["href"])
    assert opened.select_one("#match").find_parent("div")["data-page"] == "32"
    assert opened.select_one(".actions a")["href"].endswith("#page=32")
    assert not opened.select('[data-page="1"]')
    assert page(opened.select_one('[data-key="p"]')["href"]).select('[data-page="1"] #match')

    shown, address = [], "/document?id=together"
    while address:
        shown += [own.text for own in page(address).select(".text > div")]
        address = (page(address).select_one("[rel=next]") or {}).get("href")
    assert " ".join(shown).split() == shelf.document("together").text.split()


def test_a_hit_has_its_heading_and_the_page_an_outline(build, tmp_path):
    (tmp_path / "a.md").write_text(f"{manual()}\n\n## Wildlife\n\n{NEEDLE}")
    collection = build(tmp_path / "a.md")
    assert collection.search("quokka").hits[0].passages[0].heading == "Wildlife"
    assert "--split" in collection.info()["note"]
    text = create_app(collection._snapshot.folder.path).test_client().get("/document?id=a.md").text
    assert BeautifulSoup(text, "html.parser").select(".outline a")[-1].text == "Wildlife"


def test_passages_outlast_changes(build):
    collection = build([{"id": n, "text": book(n, 5, p3=f" Mark{n}x.")} for n in range(4)])
    collection.remove("1")
    collection.add([{"id": "0", "text": book(9, 5, p1=" Mark0x.")}])
    pages = [collection.search(f"mark{n}x").hits[0].passages[0].page for n in (0, 2, 3)]
    assert pages == [2, 4, 4]


@pytest.mark.parametrize("unit", ["passages", "pages", "sections"])
def test_split_parts_are_clustered_and_follow_their_file(build, tmp_path, unit):
    (source := tmp_path / "in").mkdir()
    (source / "a.md").write_text(manual())
    (source / "b.txt").write_text("A short note.")
    collection = build(source, split=unit)
    assert len(collection) == 61 and collection.search("parent:a.md").total == 60
    for topic in collection.overview(4).topics:
        titles = [collection.document(key).title for key in topic.doc_ids if key != "b.txt"]
        assert len(set(map(topic_of, titles))) == 1

    (source / "a.md").write_text(manual(RECORDS[12::4]))
    assert collection.sync().documents == 58
    (source / "a.md").write_text(manual(RECORDS[40::4]))
    assert collection.add(source / "a.md").documents == 51 and not collection.sync()
    assert collection.add([{"id": "c", "text": book(1, 6), "page": "mine"}]).added == 6
    fields = collection.document("c:3").fields
    assert (fields["parent"], fields["page"], fields["own_page"]) == ("c", 3, "mine")


def test_split_contents_do_not_win(build, shelf):
    records = [{"id": "a", "text": shelf.document("together").text}]
    [first, *_] = build(records, split="pages").search("zebra quokka").hits
    assert (first.id, first.passages[0].page) == ("a:32", 32)
