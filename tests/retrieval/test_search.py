import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import COMMON, TOPICS, make_records, topic_of
from tests.data.sources.test_sources import write


def test_the_best_cluster_is_on_the_querys_topic(collection):
    best = collection.search("sourdough with yeast and flour").best
    assert {topic_of(key) for key in best.doc_ids} == {"sourdough bread"}
    assert best.size == len(best.doc_ids) > 5
    assert set(best.terms[:4]) <= {"sourdough", "bread", *TOPICS["sourdough bread"].split()}


def test_groups_divide_the_hits_by_topic_and_name_them(collection):
    answer = collection.search(COMMON, k=200)
    assert sorted(key for g in answer.groups for key in g.doc_ids) == sorted(
        h.id for h in answer.hits
    )
    for group in answer.groups:
        [topic] = {topic_of(key) for key in group.doc_ids}
        assert group.label in (topic, *TOPICS[topic].split())
        inside = [key for child in group.children for key in child.doc_ids]
        assert sorted(inside) in ([], sorted(group.doc_ids))
    labels = [group.label for group in answer.groups]
    assert set(TOPICS) <= set(labels)
    assert len(set(labels)) == len(labels)


def test_a_snippet_shows_a_match_far_into_the_text(build):
    [hit] = (
        build(texts=["filler " * 20_000 + "the\nNeedles\x1b here " + "padding " * 99])
        .search("needle")
        .hits
    )
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["Needles"]
    assert "Needles here padding" in hit.snippet
    assert len(hit.snippet) < 400


def test_identical_hits_show_once_but_all_rank(build):
    collection = build(texts=["same old story"] * 5000 + ["a story of its own", "unrelated"])
    answer = collection.search("story")
    assert sorted(hit.copies for hit in answer.hits) == [0, 4999]
    assert answer.total == len(collection.rank("story", 10_000)) == 5001
    answer = collection.search("same old")
    assert answer.best.size >= 5000
    assert not answer.hits[0].related


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("cafe", "un café"),
        ("run", "running late"),
        ("检索", "信息检索系统"),
        ("C++", "written in C++."),
        ("C#", "C#, mostly"),
        ("don't", "I don’t"),
        ("passed", "\x1b[32mpassed\x1b[0m"),
        ("covid-19", "COVID-19 cases"),
        ("http://example.org/a?b", "see http://example.org/a?b"),
    ],
)
def test_awkward_words_are_found(build, query, text):
    assert [hit.id for hit in build(texts=["C programs", text]).search(query).hits] == ["1"]


@pytest.mark.parametrize(
    ("query", "reason"), [("", "no words"), ("whom", "No document"), ("qqqq", "No document")]
)
def test_no_hits_come_with_the_reason(collection, query, reason):
    answer = collection.search(query)
    assert (answer.total, answer.hits, answer.best, answer.groups) == (0, [], None, [])
    assert reason in answer.note


@given(st.lists(st.text(max_size=4) | st.sampled_from(["oven", "pawn ", " fish"])).map("".join))
def test_any_query_gives_json(collection, query):
    answer = collection.search(query).to_dict()
    assert json.loads(json.dumps(answer, allow_nan=False)) == answer


def test_threads_get_the_answers_that_one_gets(collection):
    queries = [*COMMON.split(), *TOPICS] * 10
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(collection.search, queries)) == list(map(collection.search, queries))


def test_a_files_name_finds_it(build, tmp_path):
    files = {f"notes/{each['id']}.txt": each["text"] for each in make_records(5)}
    collection = build(write(tmp_path / "in", files | {"notes/old/Tax_Return.txt": "roof oven"}))
    for query in ("tax", "tax return", "notes/old/Tax_Return.txt", "path:old"):
        answer = collection.search(query)
        assert (answer.hits[0].id, answer.suggestion) == ("notes/old/Tax_Return.txt", None)
    assert collection.search("tax bill").hits == collection.search("txt").hits == []


def test_a_hit_that_is_like_no_other_document_is_its_own_best_cluster(build):
    collection = build(texts=[*(record["text"] for record in make_records()), "zanzibar"])
    chain = [[0, 1, 1, 2], *([at + 1, 120 + at, 1 + at, at + 2] for at in range(1, 120))]
    collection.import_tree({"leaves": list(range(121)), "linkage": chain})
    assert collection.search("zanzibar").best.doc_ids == ["120"]
    assert collection.search("zanzibar", min_size=50).best.size == 121


@pytest.mark.parametrize("place", [0, 7, 63, 64, 65, 127, 500, 970, 999])
def test_a_snippet_of_a_long_text_is_around_its_match(build, place):
    words = [f"é{at}" for at in range(1000)]
    hit = build(texts=["first one", " ".join(words), "last one"]).search(words[place]).hits[0]
    first = min(max(0, place - 8), 1000 - 32)
    expected = ["…"] * (first > 0) + words[first : first + 32] + ["…"] * (first < 1000 - 32)
    assert hit.snippet.split() == expected
    assert [hit.snippet[start:end] for start, end in hit.highlights] == [words[place]]


def test_a_spreadsheets_counts_of_days_are_dates(build):
    records = [{"id": day, "text": "otters", "date": day} for day in (45658, 45808, 45809)]
    assert [hit.id for hit in build(records).search("date:>=2025-06").hits] == ["45809"]
    votes = build([{"id": "a", "text": "otters", "candidate_votes": 15000}])
    assert votes.search("candidate_votes:>2000").total == 1
