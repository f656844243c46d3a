"""What is not used as typed is named, with the form that works."""

import pytest

from dendrosearch import Collection, DendrosearchError

RECORDS = [
    {"id": at, "title": "Note:this AND that" * (at == 0), "text": f"heat flow {at} wing"}
    | {"author": f"Knuth, {'DE'[at % 2]}.", "category": ["cs.CV", "river otters"][at % 2]}
    | {"published": f"{1980 + at}-05-17"}
    for at in range(10)
]


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    return Collection.build(RECORDS, tmp_path_factory.mktemp("papers"))


@pytest.mark.parametrize(
    ("query", "better", "note"),
    [
        ("author:Knuth", "author:*Knuth*", "whole value"),
        ("authors:Knuth heat", "author:*Knuth* heat", "no field authors"),
        ("category: cs.CV", "category:cs.CV", "no space"),
        ("heat category=cs.CV", "heat category:cs.CV", "colon"),
        ("published > 1985", "published:>1985", "colon"),
        ("published:1985..1987", "published:[1985 TO 1987]", "whole value"),
        ("category:river otters heat", 'category:"river otters" heat', "whole value"),
        ("category:cs.VC", "category:cs.cv", "whole value"),
        ("published:1981,1983", "published:(1981 OR 1983)", "whole value"),
        ("year:1987", "published:1987", "no field year"),
        ("colour:wing", "wing", "the fields are text, title, id, author"),
        ('"heat flow', '"heat flow"', "not closed"),
        ("'heat flow'", '"heat flow"', "double quotes"),
        ("+heat flow", '"heat" flow', "no operator"),
        ("heat && flow", "heat AND flow", "no operator"),
        ('"heat wing" or "heat flow"', '"heat wing" OR "heat flow"', "capitals"),
        ("heat NEAR/3 wing", '"heat wing"~3', "phrase"),
        ("he?t", "he*t", "no wildcard"),
        ("heat^2 flow", "heat flow", "weight"),
        ("heat AND", "heat", "each side"),
    ],
)
def test_the_form_that_works_is_offered(papers, query, better, note):
    answer = papers.search(query)
    assert answer.suggestion == better and note in answer.note
    mended = papers.search(better)
    assert mended.total and (mended.note, mended.suggestion) == (None, None)


@pytest.mark.parametrize(
    "query",
    ["heat and flow", 'heat "a +b or c:d"  OR wing', "heat http://x.org/a?b=c",
     "heat at 10:30", "heat: a study", "std::heat", "“heat flow”", 'a 5" wing',
     "published:>1985 category:cs.CV"],
)  # fmt: skip
def test_what_works_gets_no_note(papers, query):
    answer = papers.search(query)
    assert answer.total and answer.note is None


@pytest.mark.parametrize(
    ("query", "options", "note"),
    [
        ("heat -40", {}, "NOT excludes a number"),
        ("title:[a TO b] heat", {}, "plain words"),
        ("Note:this AND that", {}, "a document's title"),
        ("heat", {"seed": 3}, "seed was not used"),
        ("heat", {"min_size": 50}, "No cluster of these hits has 50"),
    ],
)
def test_what_was_not_followed_is_said(papers, query, options, note):
    assert note in papers.search(query, **options).note


def test_a_slip_that_some_documents_share_is_corrected(build):
    texts = [f"language model reinforcement learning {at}" for at in range(120)]
    collection = build(texts=texts + [f"langauge {at}" for at in range(5)], cluster=False)
    assert collection.search("langauge model").suggestion == "language model"
    assert collection.search("reinforcment lerning").suggestion == "reinforcement learning"
    assert collection.search("languages modelled").suggestion is None


def test_options_are_honoured_or_refused(papers):
    assert papers.rank("heat", 4, offset=3) == papers.rank("heat", 7)[3:]
    with pytest.raises(DendrosearchError, match="no option 'strategy'"):
        papers.rank("heat", strategy="top-down")
    with pytest.raises(DendrosearchError, match="no option 'grouping'"):
        papers.explore(grouping="k-means")
    either = papers.search("heat", filters={"published": ["1981", "1983"]})
    assert sorted(hit.id for hit in either.hits) == ["1", "3"]


@pytest.mark.parametrize("query", ['"Rating (1-5)":<=2', "rating:<=2"])
def test_a_heading_is_turned_into_its_fields_name(build, query):
    collection = build([{"text": "fine", "Rating (1-5)": n} for n in range(1, 6)])
    assert collection.search(query).suggestion == "rating_1_5_:<=2"
