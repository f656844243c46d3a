"""Topics over time and against a field, and the subjects that rise and fade."""

import json
import random

import numpy as np
import pytest

from benchmarks.topics import texts_only
from benchmarks.trends import SINCE, f1, grouped, trials
from dendrosearch import DendrosearchError
from dendrosearch.topics.trends.periods import Periods
from tests.corpus import make_records, topic_of
from tests.topics.test_map import COMETS, about, top_of


def dated(records, *dates):
    rng = random.Random(0)
    return [record | {"date": rng.choice(dates)} for record in records]


@pytest.fixture
def stream(build):
    """Otters stop in May, and comets come by `add` in June."""
    records = make_records(110)
    otters = [record for record in records if "otters" in record["topic"]]
    others = [record for record in records if record not in otters]
    collection = build(
        dated(otters, "2026-04-09", "2026-05-20")
        + dated(others, "2026-04-01", "2026-05-02", "2026-06-03")
    )
    collection.add(dated(about(f"{COMETS} sunlight", 25, "comet"), "2026-06-11"))
    return collection


def test_an_added_subject_rises_by_itself_and_one_that_stopped_fades(stream):
    trends = stream.trends(since="2026-06-01")
    rising, fading = trends.rising[0], trends.fading[0]
    assert f1(rising.doc_ids, {f"comet-{at}" for at in range(25)}) > 0.9
    assert set(rising.terms) & set(COMETS.split()) and rising.new == len(rising.doc_ids)
    assert {topic_of(key) for key in fading.doc_ids} >= {
        "river otters"
    } and fading.share_since < 0.05
    assert stream.explore(rising.topic_id).path[-1].label == rising.topic_label


def test_the_series_add_up_and_agree_with_the_explorer(stream):
    trends = stream.trends(since="2026-06")
    assert np.sum([topic.counts for topic in trends.topics], axis=0).tolist() == trends.totals
    assert np.sum([topic.shares for topic in trends.topics], axis=0) == pytest.approx(1)
    shown = stream.explore(since="2026-06").path[0].children
    assert [(own.id, own.label, own.new) for own in trends.topics] == [
        (own.id, own.label, own.new) for own in shown
    ]


def test_the_command_finds_a_date_by_itself(cli, stream):
    folder = stream._snapshot.folder.path
    assert json.loads(cli("trends", folder, "--json").stdout)["since"].startswith("2026-06")
    printed = cli("trends", folder, "--since", "2026-06-01", "--query", "-otters winter").stdout
    assert "Rising: nothing beyond chance" in printed and "▁" not in printed.split("Rising")[0]


def test_many_copies_are_no_rising_subject(build):
    copies = [{"id": at, "text": "oven crust flour"} for at in range(40)]
    collection = build(dated(make_records(60), "2025", "2025", "2026") + dated(copies, "2026"))
    assert collection.trends(since="2026").rising == []


def test_texts_that_keep_coming_are_not_fading(build):
    again = [record | {"id": f"{record['id']}-again"} for record in make_records(60)]
    new = dated(again + about(COMETS, 40, "comet"), "2026")
    trends = build(dated(make_records(60), "2025") + new).trends()
    assert (len(trends.rising), trends.fading) == (1, [])


def test_documents_of_one_date_have_no_trends(collection):
    trends = collection.trends()
    assert (trends.rising, trends.fading) == ([], []) and "nothing to compare" in trends.note
    with pytest.raises(DendrosearchError, match="A date is written"):
        collection.trends(since="soon")


@pytest.mark.parametrize(
    ("moments", "length", "starts"),
    [
        ([19990101000000, 20010101000000], "year", ["1999", "2001"]),
        ([19700101000000] + [20260301000000, 20260401000000] * 30, "month", ["2026-03", "2026-04"]),
        (
            [20260101000000, 20260201000000, 20260401000000],
            "month",
            ["2026-01", "2026-02", "2026-04"],
        ),
        (
            [20260105101500, 20260105101507],
            "second",
            ["2026-01-05T10:15:00", "2026-01-05T10:15:07"],
        ),
        (
            [20260100000000 + day * 10**6 for day in range(6, 25)],
            "week",
            ["2026-01-05", "2026-01-12", "2026-01-19"],
        ),
    ],
)
def test_periods_suit_the_dates(moments, length, starts):
    assert Periods.of(np.array(moments, float))[:2] == (length, starts)


def test_held_back_requests_rise_and_ordinary_ones_do_not(real_data, tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.trends.TRIALS", 4)
    requests = real_data.clinc()
    subjects = list(grouped(requests, lambda own: [own["intent"]]).values())
    for collection, true in trials(requests, subjects, tmp_path, random.Random(0)):
        rising = collection.trends(since=SINCE).rising
        assert max(f1(own.doc_ids, true) for own in rising[:5]) > 0.5 if true else not rising


@pytest.fixture
def shop(build):
    products = ["Lamp", ["Lamp", "Big desk"], "Chair", None]
    return build(
        [
            record | {"product": products[at % 4], "price": at * 1.5, "day": f"202{at % 3}-05-17"}
            for at, record in enumerate(make_records(40))
        ]
    )


@pytest.mark.parametrize("field", ["product", "price", "day", "topic"])
def test_each_count_against_a_field_is_what_its_query_finds(shop, field):
    counts = shop.crosstab(field)
    assert [(row.id, row.size) for row in counts.rows] == [
        (own.id, 40) for own in shop.overview().topics
    ]
    assert 2 < len(counts.columns) <= 10
    for row in counts.rows:
        assert sum(row.counts) == 40 + 10 * (field == "product")
        for column, count in zip(counts.columns, row.counts):
            if column.value != "(none)":
                assert shop.explore(row.id, column.query).path[-1].matches == count


def test_serial_numbers_date_nothing_and_one_day_is_one_column(build):
    records = make_records(5)
    collection = build(
        [own | {"order_no": 15 * 10**8 + at * 10**7} for at, own in enumerate(records)]
    )
    assert collection.trends().date_field == "added"
    assert [own.total for own in collection.crosstab("added").columns if own.query] == [20]


def test_a_table_against_a_field_is_printed_drawn_and_saved(cli, shop, tmp_path):
    folder = shop._snapshot.folder.path
    assert "Big desk" in cli("crosstab", folder, "Product").stdout.splitlines()[0]
    for name in ("heat.svg", "table.csv"):
        cli("crosstab", folder, "product", "-o", tmp_path / name)
        assert "Big desk" in (tmp_path / name).read_text()
    assert "choose from" in cli("crosstab", folder, "colour").stderr


def test_a_subset_has_its_own_overview(shop):
    chairs = {hit.id for hit in shop.search("product:chair", 99).hits}
    stored, fresh = (
        shop.overview(filters={"product": "chair"}),
        shop.overview(2, query="product:chair"),
    )
    assert set(stored.clusters()) == set(fresh.clusters()) == chairs
    assert all(top_of(shop, own.doc_ids[0]).id == own.id for own in stored.topics)
    assert [shop.explore(own.id).path[-1].size for own in fresh.topics] == [
        own.size for own in fresh.topics
    ]
    assert len(list(stored.table().rows)) == len(chairs)
    with pytest.raises(DendrosearchError, match="Did you mean sourdough"):
        shop.overview(query="sourdogh")


def test_subjects_that_keep_coming_by_add_do_not_fade(real_data, build):
    """Old documents' lists lack many added ones, which made sets of them seem to have stopped."""
    by_intent = grouped(real_data.clinc(), lambda own: [own["intent"]])
    for seed in range(4):
        rng = random.Random(seed)
        new, *others = (by_intent[key] for key in rng.sample(sorted(by_intent), 41))
        usual = rng.sample(usual := [own for group in others for own in group], len(usual))
        collection = build(dated(texts_only(usual[1000:]), "2025"))
        collection.add(dated(texts_only(usual[:1000] + new), "2026"))
        assert collection.trends(since="2026").fading == []


def test_a_blank_date_among_others_is_left_out_and_is_not_today(build):
    blanks = [own | {"date": ""} for own in about(COMETS, 25, "comet")]
    trends = build(dated(make_records(60), "2024", "2025") + blanks).trends(since="2025")
    assert (trends.rising, trends.periods) == ([], ["2024", "2025"])
    assert trends.new + trends.old == len(make_records(60)) and "25 documents" in trends.note


def test_a_subject_that_came_by_add_is_told_how_to_get_a_topic(stream):
    assert "`cluster`" in stream.trends(since="2026-06").note
    stream.cluster()
    assert stream.trends(since="2026-06").note is None
