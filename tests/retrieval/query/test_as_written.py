"""Phrases, compounds, identifiers and stop words mean what they say."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch import Collection

TEXTS = {
    "few": "We study few-shot learning at length, with many other words to make the text long.",
    "spaced": "Only a few shot scenes were kept.",
    "shots": "Shot after shot after shot.",
    "broken": "My card is not working today.",
    "fine": "Card works fine, works and works.",
    "a": "Carrots have vitamin A and some other good things.",
    "c": "Vitamin C is a vitamin.",
    "who": "The Who played loud.",
    "whom": "Who is the drummer?",
    "off": "Some off-policy methods are stable.",
    "on": "A policy is a policy, off and on.",
    "part": "Order the part KX-4471-B from the usual supplier in town.",
    "scattered": "KX 4471 KX, b 4471 b.",
    "either": "Bring tea and/or coffee.",
    "3d": "3D segmentation",
    "flat": "Plain segmentation at -40 degrees",
    "star": "We run A* search on large road networks in cities.",
    "search": "Search, search and search.",
    "code": "Call getUserName on an HTTPServer, or on ResNet50, parseJSONToXML or getURLById.",
    "user": "One user of the program, among many other things that it has.",
    "cited": "As John Smith¹ showed.",
}


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    records = [{"id": key, "text": text} for key, text in TEXTS.items()]
    return Collection.build(records, tmp_path_factory.mktemp("texts"))


def matches(collection, query, **options):
    return [hit.id for hit in collection.search(query, 1000, **options).hits if not hit.related]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"few-shot"', "few spaced"),
        ('"few shot"', "spaced few"),
        ("few-shot", "few spaced shots"),
        ("shot -few-shot", "shots"),
        ('"not working"', "broken"),
        ("not working", "broken fine"),
        ('"vitamin A"', "a"),
        ("vitamin A", "a c"),
        ('"The Who"', "who"),
        ("The Who", "who"),
        ("the who id:*", "who"),
        ('what is "few-shot"', "few spaced"),
        ('policy -"off-policy"', "on"),
        ("KX-4471-B", "part scattered"),
        ("and/or", "either"),
        ("segmentation -3D", "flat"),
        ("-40", "flat"),
        ("A* search", "star search"),
        ("*mentation -*lain", "3d"),
        ("dr*er", "whom"),
        ("json AND url", "code"),
        ("user", "user code"),
        ('"user"', "user"),
        ("call -user", "code"),
        ("server AND resnet", "code"),
        ('"John Smith"', "cited"),
    ],
)
def test_words_count_as_written(texts, query, expected):
    assert matches(texts, query) == expected.split()


def test_every_ranker_searches_stop_words_and_parts(texts):
    for ranker in ("bm25", "cosine"):
        assert matches(texts, "The Who", ranker=ranker) == ["who"]
        assert matches(texts, "server", ranker=ranker) == ["code"]


def test_stop_words_that_are_in_no_phrase_are_found_one_by_one(texts):
    assert sorted(matches(texts, "whom who not")) == ["broken", "who", "whom"]


def test_a_title_of_stop_words_comes_first(build):
    records = [{"id": 0, "text": "The Who, The Who, The Who"}]
    records += [{"id": 1, "title": "The Who", "text": "A rock band with a long history. " * 9}]
    assert matches(build(records), "The Who") == ["1", "0"]


def test_a_compound_with_a_wildcard_comes_first(build):
    assert matches(build(texts=["shot, shot, few", "a long few-shot text"]), "few-sho*") == [
        "1",
        "0",
    ]


def test_an_odd_capital_does_not_make_a_word_an_identifier(build):
    collection = build(texts=["ReSearch", *["research"] * 5, "search"])
    assert matches(collection, "search") == ["6"]


def test_parts_follow_changes(build):
    collection = build(texts=["plain words", "getUserName"])
    collection.add([{"id": "new", "text": "setUserAge"}])
    collection.remove("1")
    assert matches(collection, "user") == ["new"]


@pytest.mark.parametrize(
    ("query", "in_title", "in_text"),
    [
        ("car", ["Cars", "car"], ["car"]),
        ('"not working"', [], ["not", "working"]),
        ("*former", [], ["informer"]),
        ("user", [], ["userName"]),
    ],
)
def test_every_match_is_highlighted_and_nothing_else(build, query, in_title, in_text):
    title, text = (
        "Cars, é a car",
        "A scary é car is not working, it works; informer informs userName",
    )
    collection = build([{"id": 0, "title": title, "text": text}])
    [hit], context = collection.search(query).hits, collection.context("0", query=query)
    for found, shown in ((hit, hit.snippet), (context, text)):
        assert [title[start:end] for start, end in found.title_highlights] == in_title
        assert [shown[start:end] for start, end in found.highlights] == in_text


WORDS = ["ant", "bee", "3d", "the", "of", "not", "a"]
FIELDS = ("title", "text")


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """A collection of several segments with deletions, and its live records."""
    rng = random.Random(0)

    def text(most):
        words = rng.choices(WORDS, k=rng.randint(0, most))
        return "".join(
            rng.choice([str, str.upper])(w) + rng.choice([" ", " ", "-", ". "]) for w in words
        )

    records = [
        {
            "id": str(at % 150),
            "title": text(3),
            "text": text(12),
            "cents": rng.randrange(-900, 300_000),
        }
        | {"day": f"{rng.randint(2019, 2021)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"}
        for at in range(170)
    ]
    for record in records:
        record["price"] = f"{record['cents'] / 100:,.2f}".translate(str.maketrans(".,", ",."))
        record["made"] = "{2}.{1}.{0} 9:30".format(*record["day"].split("-"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dendrosearch.collection.write.segments.SEGMENT_CHARACTERS", 5000)
        collection = Collection.build(records, tmp_path_factory.mktemp("scanned"))
    return collection, list({record["id"]: record for record in records}.values())


@st.composite
def phrases(draw):
    field, slop = draw(st.sampled_from(["", *FIELDS])), draw(st.integers(1, 3))
    words = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3))
    pattern = re.compile(r"\b" + rf"\W+(\w+\W+){{0,{slop - 1}}}".join(words) + r"\b", re.I)
    text = f'{field}{":" * bool(field)}"{draw(st.sampled_from(" -")).join(words)}"~{slop}'
    return text, lambda record: any(
        pattern.search(record[own]) for own in ([field] if field else FIELDS)
    )


@st.composite
def ranges(draw):
    sign = draw(st.sampled_from([">", ">=", "<", "<=", ""]))
    holds = {">": [1], ">=": [0, 1], "<": [-1], "<=": [-1, 0], "": [0]}[sign]
    if draw(st.booleans()):
        bound = draw(st.integers(-10, 3000))
        return f"price:{sign}{bound}", lambda record: order(record["cents"], 100 * bound) in holds
    day = f"{draw(st.dates()).replace(2020):%Y-%m-%d}"[: draw(st.sampled_from([4, 7, 10]))]
    return f"made:{sign}{day}", lambda record: order(record["day"][: len(day)], day) in holds


def order(a, b):
    return (a > b) - (a < b)


def excluding(pair):
    (text, holds), word = pair
    has = re.compile(rf"\b{word}\b", re.I).search
    return (
        f"({text} -{word})",
        lambda record: holds(record) and not has("{title} {text}".format(**record)),
    )


def combining(parts):
    (left, first), operator, (right, second) = parts
    logic = {
        "AND": lambda a, b: a and b,
        "OR": lambda a, b: a or b,
        "AND NOT": lambda a, b: a and not b,
    }
    return f"({left} {operator} {right})", lambda record: logic[operator](
        first(record), second(record)
    )


QUERIES = st.recursive(
    phrases() | ranges(),
    lambda inner: (
        st.tuples(inner, st.sampled_from(["AND", "OR", "AND NOT"]), inner).map(combining)
        | st.tuples(inner, st.sampled_from(WORDS)).map(excluding)
    ),
    max_leaves=3,
)


@given(st.lists(QUERIES, min_size=5, max_size=5))
def test_matches_are_those_of_a_plain_scan(scanned, queries):
    collection, records = scanned
    for text, holds in queries:
        expected = sorted(record["id"] for record in records if holds(record))
        assert sorted(result.id for result in collection.results(text)) == expected, text
