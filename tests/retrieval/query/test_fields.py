"""Numbers and dates compare by value, in the spellings that people use."""

import tracemalloc
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch import DendrosearchError
from dendrosearch.data.dates import read_date
from dendrosearch.data.numbers import read_number


@pytest.fixture
def column(build):
    def column(name, values):
        return build([{"id": at, "text": f"word w{at}", name: v} for at, v in enumerate(values)])

    return column


def found(collection, query, **options):
    return "".join(sorted(hit.id for hit in collection.search(query, **options).hits))


@pytest.mark.parametrize(
    "values",
    [
        ["3,25", "48,5", "1200,75"],
        ["3.25", "48.5", "1,200.75"],
        ["3,25 €", "48,50 €", "1.200,75 €"],
        ["$3.25", "$48.50", "$1,200.75"],
        ["−3,25", "48,5", "1 200,75"],
        ["(30)", "48.5", "1'200.75"],
        [3.25, 48.5, 1.20075e3],
    ],
    ids=lambda values: str(values[-1]),
)
def test_numbers_compare_by_value(column, values):
    collection = column("price", [*values, "n/a"])
    assert collection.info()["field_types"]["price"] == "number"
    assert found(collection, "price:>=13") == "12"
    assert found(collection, "price:48.5") == found(collection, "price:48,5") == "1"
    assert found(collection, "price:{48.5 TO 1200.75]") == "2"
    assert found(collection, "", filters={"price": [48.5, "n/a"]}) == "13"


@pytest.mark.parametrize(
    "values",
    [
        ["2023-03-30", "2023-03-31T23:59:59.5+02:00", "2025-01-02 10:00"],
        ["2023-03-30 10:00:00 UTC", "20230331T100000Z", "2025/01/02 9:00:00 AM GMT+1"],
        ["30. März 2023", "31 de marzo de 2023", "2025 Nov-Dec"],
        [20230330, 20230331, 20250102],
        [1680134400, 1680300000, 1735812000],
        [1680134400000, 1680300000000, 1735812000000],
        ["3/30/2023 9:00 AM", "3/31/2023 11:30 PM", "1/2/2025"],
        ["30-MAR-2023 15:01:01.79", "Fri, 31 Mar 2023 10:00:00 -0400 (EDT)", "January 2025"],
    ],
    ids=lambda values: str(values[1]),
)
def test_dates_compare_by_value(column, values):
    collection = column("made", values)
    assert collection.info()["date_fields"] == ["made", "added"]
    for day in ("2023-03-31", "20230331", "31.3.2023", '"31 March 2023"'):
        assert found(collection, f"made:{day}") == "1"
    assert found(collection, "made:2023") == found(collection, "made:<=2023-03") == "01"
    assert found(collection, "made:>2023-03-31") == found(collection, "made:>1700000000") == "2"
    assert collection.explore(since=20230331).path[0].new == 2


def test_a_date_covers_its_whole_year_or_month(column):
    years = column("year", [2024, "2025.0", 2025])
    assert found(years, "year:2025") == "12"
    assert years.explore(since="2025-01-01").path[0].new == 2
    assert column("published", ["2025-05", "2025-06"]).explore(since="2025-06-15").path[0].new == 1


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("yearly_salary", [25000, 45000], "number"),
        ("response_time", [1200, 1800], "number"),
        ("user_id", [1680134400, 1735812000], "number"),
        ("version", ["1.2.10", "2.3.12"], "text"),
        ("version", ["3.1", "3.10"], "text"),
        ("pub_date", [45000, 45100], "date"),
    ],
)
def test_numbers_that_look_like_dates_are_told_apart(column, name, values, kind):
    assert column(name, values).info()["field_types"][name] == kind


def test_values_that_cannot_be_read_are_named(column):
    assert "such as '1.2k'" in column("views", [5, 900, "1.2k"]).search("views:>10").note


@pytest.mark.parametrize(
    "query",
    [
        "[2024 to 2025-02]",
        "[ 1 May 2024 TO 2025 ]",
        '>"1 March 2024"',
        ">= 2024",
        '["1 May 2024" TO *]',
    ],
)
def test_a_range_may_have_spaces_and_quotes(column, query):
    assert found(column("date", ["2023-01-05", "2025-01-05"]), f"date:{query}") == "1"


def test_codes_are_not_numbers(column):
    codes = column("code", ["007", "7", "1234567890123456789", "1234567890123456788"])
    assert [found(codes, f"code:{code}") for code in ("7", "1234567890123456789")] == ["1", "2"]


def test_an_ambiguous_spelling_is_named_when_it_matters(column):
    prices = column("price", ["1,200", "950"])
    answer = prices.search("price:>1000")
    assert answer.total == 1 and "1,200 is ambiguous: it was read as 1200" in answer.note
    assert prices.search("price:>1").note is None
    days = column("date", ["1/2/2020", "3/4/2021"])
    assert found(days, "date:2020") == "0"
    with pytest.raises(DendrosearchError, match="day or the month"):
        days.search("date:2020-01")


def test_a_bound_of_another_type_is_named(column):
    with pytest.raises(DendrosearchError, match="holds numbers, and 'cheap' is not one"):
        column("price", [1, 2]).search("price:>cheap")
    assert "letter by letter" in column("size", ["9 kg", "12 kg"]).search("size:>10").note


def test_info_names_each_type(build, cli):
    records = [
        {
            "text": "word",
            "n": at,
            "day": date(2020, 1, 1 + at),
            "kind": "ab"[at % 2],
            "who": f"x{at}",
        }
        for at in range(8)
    ]
    printed = cli("info", build(records)._snapshot.folder.path).stdout
    assert "day (date), kind (category), n (number)" in printed and "who (text)" in printed


def test_a_long_bound_takes_little_memory(column):
    collection = column("url", [f"http://x.org/{at}" for at in range(2000)])
    collection.search("url:>a")
    tracemalloc.start()
    assert collection.search("url:>" + "a" * 19_000).total == 2000
    assert tracemalloc.get_traced_memory()[1] < 10_000_000
    tracemalloc.stop()


def test_the_fields_that_most_documents_have_are_the_facets(build):
    records = [
        {
            "text": f"word w{at}",
            "zone": "xy"[at % 2],
            "seen": f"{2020 + at % 3}-05-{1 + at % 28:02}",
        }
        | (dict.fromkeys("abcd", "pq"[at % 2]) if at < 8 else {})
        for at in range(60)
    ]
    collection = build([*records, {"text": "word"}])
    facets = collection.search("word", facets=True).facets
    assert [facet.field for facet in facets] == ["seen", "zone", "a", "b"]
    assert [(each.value, each.count) for each in facets[0].values] == [
        (year, collection.search("word", filters={"seen": year}).total)
        for year in ("2022", "2021", "2020")
    ]


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_with_cents_has_one_reading(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert set(read_number(text)) == {cents / 100, None}


@given(st.datetimes(datetime(1980, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC)))
def test_a_moment_lies_in_each_spelling_of_its_date(moment):
    forms = ["%Y", "%Y-%m", "%Y%m%d", "%d.%m.%Y", "%b %Y", "%A, %B %d, %Y at %I:%M %p", "%d-%b-%y"]
    for text in [*map(moment.strftime, forms), moment.isoformat(), str(int(moment.timestamp()))]:
        start, end = read_date(text.lower())[1]
        assert start <= int(f"{moment:%Y%m%d%H%M%S}") < end, text
