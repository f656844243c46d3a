import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from dendrosearch import DendrosearchError
from dendrosearch.base.selecting import best_first
from dendrosearch.indexer.analysis.analyzer import Analyzer
from tests.corpus import make_records, topic_of

K1, B = 1.5, 0.75


def test_bm25_follows_its_formula(collection):
    documents = {r["id"]: Analyzer().terms(f"{r['title']} {r['text']}") for r in make_records()}
    mean_length = np.mean(list(map(len, documents.values())))
    expected = dict.fromkeys(documents, 0.0)
    for term in ["oven", "winter", "winter"]:
        holders = sum(term in terms for terms in documents.values())
        idf = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
        for key, terms in documents.items():
            count = terms.count(term)
            expected[key] += idf * count / (count + K1 * (1 - B + B * len(terms) / mean_length))
    found = dict(collection.rank("ovens in winter, winter unheard", 1000, "bm25"))
    assert found == pytest.approx(
        {key: score for key, score in expected.items() if score}, rel=1e-5
    )


@given(st.integers(1, 3000), st.integers(1, 400), st.sampled_from([2, 50, 10**6]), st.floats(0, 1))
def test_best_first_is_a_stable_sort(n, count, levels, share):
    rng = np.random.default_rng(n)
    scores = (rng.integers(0, levels, n) * (rng.random(n) < share)).astype(np.float32)
    expected = [i for i in np.argsort(-scores, kind="stable")[:count] if scores[i] > 0]
    assert best_first(scores, count).tolist() == expected


def test_the_top_ten_are_the_start_of_the_top_thousand(collection):
    assert collection.rank("winter fish", 10) == collection.rank("winter fish", 1000)[:10]


def test_cosine_is_that_of_tf_idf_vectors(collection):
    records = make_records()
    vectorizer = TfidfVectorizer(analyzer=Analyzer().terms, sublinear_tf=True)
    vectors = vectorizer.fit_transform(f"{r['title']} {r['text']}" for r in records)
    cosines = (vectors @ vectorizer.transform(["oven oven winter"]).T).toarray().ravel()
    expected = {record["id"]: cosine for record, cosine in zip(records, cosines) if cosine}
    assert dict(collection.rank("oven oven winter", 1000, "cosine")) == pytest.approx(
        expected, rel=1e-5
    )


def test_related_hits_are_marked_and_not_counted(collection):
    answer, matches = collection.search("yeast", 40), dict(collection.rank("yeast", 1000, "bm25"))
    assert answer.total == len(matches) < 30
    assert all(hit.related == (hit.id not in matches) for hit in answer.hits)
    assert {topic_of(hit.id) for hit in answer.hits[:30]} == {"sourdough bread"}


def test_an_exact_title_comes_first(build):
    lone = {"id": "lone", "title": "The yeast oven", "text": "an unrelated remark " * 30}
    collection = build([*make_records(), lone])
    assert collection.rank("yeast oven", 1, "bm25")[0][0] != "lone"
    assert collection.search("The Yeast Oven").hits[0].id == "lone"


def test_words_side_by_side_count_for_more(build):
    collection = build(texts=["flow near blue heat", "blue heat flow", "other"], cluster=False)
    assert [key for key, _ in collection.rank("heat flow")] == ["1", "0"]


def test_the_default_ranker_beats_bm25_on_judged_topics(build, real_data):
    source, topics, qrels = real_data.judged("MED")
    systems = build(source).evaluate(topics, qrels).summary["systems"]
    assert systems["default"]["AP"]["mean"] > 1.1 * systems["bm25"]["AP"]["mean"]


LINKS = {
    "hub": ["star", "minor", "gone", "hub"],
    "fan": ["star"],
    "minor": ["star", "star"],
    "star": "aside",
    "aside": [],
}


@pytest.fixture
def linked(build):
    text = {"fan": "topic topic", "aside": "nothing"}
    return build(
        [
            {"id": key, "text": text.get(key, "topic and filler"), "Links": to}
            for key, to in LINKS.items()
        ]
    )


def test_pagerank_is_the_stationary_distribution(linked):
    ids, links = linked.linkage()[0], linked._snapshot.index.catalog.links
    assert linked.info()["links"] == 5
    steps = np.zeros((5, 5))
    steps[links.sources, links.targets] = 1
    steps[ids.index("aside")] = 1
    walk = 0.85 * steps / steps.sum(axis=1, keepdims=True) + 0.15 / 5
    np.testing.assert_allclose(links.pagerank @ walk, links.pagerank, atol=1e-7)
    assert links.pagerank.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({"ranker": "pagerank", "pagerank_weight": 0}, "fan"),
        ({"ranker": "pagerank", "pagerank_weight": 1}, "star"),
        ({"ranker": "authorities"}, "star"),
        ({"ranker": "hubs"}, "hub"),
    ],
)
def test_link_rankers(linked, collection, options, first):
    assert linked.rank("topic", **options)[0][0] == first
    assert first not in [hit.id for hit in linked.search(f"topic -id:{first}", **options).hits]
    with pytest.raises(DendrosearchError, match="'links' field"):
        collection.rank("oven", **options)
