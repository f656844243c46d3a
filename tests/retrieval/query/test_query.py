import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from whoosh.support.levenshtein import damerau_levenshtein

from dendrosearch import Collection, DendrosearchError
from dendrosearch.retrieval.query.vocabulary import spelt_like

RECORDS = [
    {
        "id": "a",
        "title": "Heat",
        "text": "the flow of heat in wings",
        "year": 1999,
        "tags": ["Air", "hot air"],
    },
    {
        "id": "b",
        "title": "Flow",
        "text": "heat flow and retrieval",
        "year": 2005,
        "When": "2020-05-17",
    },
    {
        "id": "c",
        "title": "Wings",
        "text": "heat alone can retrieve covid-19",
        "year": 10000,
        "tags": "airy",
    },
    {
        "id": "d",
        "title": "BANK WILL NOT CUT RATES",
        "text": "wings over the river",
        "When": "2021-01-01",
    },
    {
        "id": "e",
        "title": "Other",
        "year": "unknown",
        "text": "a bank of the river, 19 covid",
        "url": "http://x.org/a?b=[1]",
    },
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return Collection.build(RECORDS, tmp_path_factory.mktemp("small"))


def found(collection, query):
    answer = collection.search(query, 1000)
    matches = sorted(hit.id for hit in answer.hits if not hit.related)
    assert answer.total == len(matches) + sum(hit.copies for hit in answer.hits if not hit.related)
    return "".join(matches), "".join(hit.id for hit in answer.hits if hit.related)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"heat flow"', "b"),
        ("“heat flow”", "b"),
        ('"flow of heat"', "a"),
        ('"heat retrieval"~3', "bc"),
        ('"heat retrieval"~2', ""),
        ('"heat flow" river', ""),
        ("heat -flow", "c"),
        ("wings AND NOT NOT heat", "ac"),
        ("heat NOT NOT -flow", "c"),
        ("heat NOT flow", "c"),
        ("heat AND NOT (flow OR river)", "c"),
        ('heat -"heat flow"', "ac"),
        ("heat AND wings", "ac"),
        ("retrieval OR river", "bcde"),
        ("(flow river) AND wings", "ad"),
        ("heat AND wings OR bank", "acde"),
        ("(NOT heat)", "de"),
        ("heat AND the", "a"),
        ("covid-19 AND covid", "c"),
        ("title:heat", "a"),
        ("Title:(heat OR flow)", "ab"),
        ("text:wings", "ad"),
        ("heat -title:flow", "ac"),
        ("retrieva*", "b"),
        ("title:win*", "c"),
        ("covid-1*", "ce"),
        ("retreival~", "b"),
        ("rivrs~2", "de"),
        ("tags:air", "a"),
        ('tags:"hot air"', "a"),
        ("tags:air*", "ac"),
        ("wings -tags:*", "d"),
        ("year:1999 OR year:2005", "ab"),
        ("wings year:>=1999", "ac"),
        ("year:<2005", "a"),
        ("year:[2005 TO 10000]", "bc"),
        ("year:{1999 TO *]", "bc"),
        ("when:[2019 TO 2020]", "b"),
        ("when:>2020", "d"),
        ("url:http://x.org/a?b=[1]", "e"),
        ("id:c OR id:zz", "c"),
    ],
)
def test_operators_are_strict(small, query, expected):
    assert found(small, query) == (expected, "")


@pytest.mark.parametrize(
    "query",
    [
        "NOT NOT heat",
        "heat AND",
        '"heat',
        "heat title:",
        "heat^0",
        "* heat",
        "(heat",
        "heat) -",
        "note:heat",
        "heat and/or",
        "heat -5",
    ],
)
def test_what_is_no_syntax_is_plain_words(small, query):
    assert found(small, query)[0] == "abc"


def test_a_pasted_title_is_no_syntax(small):
    assert small.search("BANK WILL NOT CUT RATES").hits[0].id == "d"
    assert found(small, "BANK NOT CUT") == ("e", "")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("(" * 5000 + "heat AND flow", "nest"),
        ("heat AND " * 400, "operators"),
        ("he* " * 30, "prefixes"),
        ("heat " * 10**6, "characters"),
    ],
    ids=lambda value: value[:12],
)
def test_limits(small, query, message):
    with pytest.raises(DendrosearchError, match=f"at most.*{message}|{message}.*at most"):
        small.search(query)


def test_a_prefix_that_expands_too_far_is_refused(build):
    with pytest.raises(DendrosearchError, match="more than 5,000"):
        build(texts=[" ".join(f"w{number}" for number in range(6000))], cluster=False).search("w*")


@pytest.mark.parametrize(
    ("query", "suggestion"),
    [
        ("retreival of haet", "retrieval of heat"),
        ('title:wnigs "rivr"', 'title:wings "river"'),
        ("heat", None),
        ("haet -tag:air", "heat -tags:air"),
        ("zzzzzz tags:haet", None),
    ],
)
def test_did_you_mean(small, query, suggestion):
    assert small.search(query).suggestion == suggestion


@given(st.text("abω", min_size=1, max_size=5), st.integers(1, 2))
def test_edit_distances_are_whooshs(spellings, word, edits):
    expected = {
        w: d for w in spellings.words.tolist() if (d := damerau_levenshtein(w, word)) <= edits
    }
    near, distances = spelt_like(spellings.words, word, edits)
    assert dict(zip(spellings.words.take(near), distances)) == expected


@pytest.fixture(scope="module")
def spellings(tmp_path_factory):
    rng = random.Random(0)
    text = " ".join("".join(rng.choices("abω", k=rng.randint(1, 9))) for _ in range(400))
    collection = Collection.build([{"text": text}], tmp_path_factory.mktemp("words"), cluster=False)
    return collection._snapshot.index.parts[0].segment.lexicon


PIECES = [
    "heat",
    "flow",
    " ",
    " ",
    "AND",
    "OR",
    "NOT",
    "-",
    "(",
    ")",
    '"',
    "title:",
    "year:",
    "*",
    "~",
    "[1 TO 2]",
    ">",
    "é",
    "\0",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=30))
def test_any_syntax_gets_an_answer(small, queries):
    for query in queries:
        answer = small.search(query)
        assert answer.hits or answer.note
