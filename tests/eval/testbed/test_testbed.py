"""Files that fit together in awkward ways, and files that do not."""

import pandas as pd
import pytest

from dendrosearch import DendrosearchError
from dendrosearch.data.testsets.judgments import read_judgments
from dendrosearch.data.testsets.topics import read_topics


def systems(report):
    return report.summary["systems"]


@pytest.mark.parametrize(
    ("name", "n_topics", "n_relevant", "least_map"),
    [
        ("MED", 30, 696, 0.5),
        ("CISI", 76, 3114, 0.2),
        ("CACM", 52, 796, 0.3),
        ("Cranfield", 225, 1612, 0.3),
        ("SciFact", 300, 339, 0.6),
    ],
)
def test_every_collection_evaluates_as_published(real, name, n_topics, n_relevant, least_map):
    collection, topics, qrels = real(name)
    report = collection.evaluate(topics, qrels)
    counts = report.summary["counts"]
    assert (counts["topics"], counts["relevant"]) == (n_topics, n_relevant)
    assert counts["relevant_not_in_collection"] == 0
    assert systems(report)["bm25"]["AP"]["mean"] > least_map


def test_another_collections_judgments_are_refused_although_the_ids_fit(real):
    with pytest.raises(DendrosearchError, match="no better than chance"):
        real("CISI")[0].evaluate(*real("MED")[1:])


def test_part_of_the_topics_that_judgments_number_by_position_is_ambiguous(real):
    collection, topics, qrels = real("Cranfield")
    some = dict(list(read_topics(topics).items())[:40])
    with pytest.raises(DendrosearchError, match="--topic-numbers position"):
        collection.evaluate(some, qrels)
    report = collection.evaluate(some, qrels, topic_numbers="position")
    assert systems(report)["bm25"]["AP"]["mean"] > 0.25


def test_topics_and_runs_are_matched_by_position_if_the_judgments_do_so(
    collection, report, topics, qrels
):
    gapped = dict(zip(["001", "4", "8", "9"], topics.values()))
    by_id, by_position = (
        {key: dict(collection.rank(words, 1000)) for key, words in own.items()}
        for own in (gapped, topics)
    )
    renumbered = collection.evaluate(gapped, qrels, runs={"a": by_id, "b": by_position})
    assert any("by their position" in note for note in renumbered.notes)
    for name in ("default", "a", "b"):
        assert systems(renumbered)[name]["AP"] == pytest.approx(systems(report)["default"]["AP"])
    partial = collection.evaluate(gapped, qrels, runs={"a": {"4": by_id["4"] | {"stranger": 0}}})
    assert systems(partial)["a"]["AP"]["mean"] > 0.1
    assert any("1 document that the collection lacks: 'stranger'" in note for note in partial.notes)


def test_a_run_whose_topics_are_off_by_one_is_refused(real):
    collection, topics, qrels = real("MED")
    run = {int(key) - 1: dict(collection.rank(words)) for key, words in read_topics(topics).items()}
    with pytest.raises(DendrosearchError, match=r"'mine' finds .* no better than chance"):
        collection.evaluate(topics, qrels, runs={"mine": run})


def test_cleverdons_codes_fall(collection, topics, qrels):
    codes = {t: dict(zip(own, [1, 2, 3, 4, -1] * 4)) for t, own in qrels.items()}
    gains = {t: dict(zip(own, [4, 3, 2, 1, 0] * 4)) for t, own in qrels.items()}
    ndcg = [
        systems(collection.evaluate(topics, judgments, **options))["bm25"]["nDCG@10"]
        for judgments, options in [(codes, {}), (gains, {}), (codes, {"grades": "rising"})]
    ]
    assert ndcg[0] == ndcg[1] != ndcg[2]


def test_what_is_left_out_is_counted_and_a_topic_without_hits_is_a_miss(collection, topics, qrels):
    topics = topics | {"4": "zzz", "5": "unjudged", "6": "bread"}
    qrels = qrels | {"1": qrels["1"] | {"gone": 1}, "6": {"solar-1": 0}, "7": {"solar-1": 1}}
    report = collection.evaluate(topics, qrels)
    assert report.summary["counts"].items() >= {
        "topics": 4, "relevant": 81, "topics_without_judgments": 1, "topics_without_relevant": 1,
        "judged_topics_not_given": 1, "relevant_not_in_collection": 1,
    }.items()  # fmt: skip
    assert sum(note.startswith(("Left out", "Counted")) for note in report.notes) == 4
    missed = {(r["name"], r["measure"]): r["value"] for r in report if r["qid"] == "4"}
    assert (missed["optimal:default", "E1"], missed["top-10:bm25", "E1"], missed["bm25", "AP"]) == (
        1,
        1,
        0,
    )
    assert collection.evaluate(topics, qrels, drop_missing=True).summary["counts"]["relevant"] == 80


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t, q: (t, {f"x{key}": own for key, own in q.items()}), "almost none of the topics"),
        (lambda t, q: (t, {key: {"FT-1": 1} for key in q}), "'FT-1'.*almost none of them"),
        (lambda t, q: (t, {key: dict.fromkeys(own, 0) for key, own in q.items()}), "No judgment"),
        (lambda t, q: (None, q), "need their topics"),
        (lambda t, q: (t, None), "need judgments"),
        (lambda t, q: (None, None), "--labels"),
        (lambda t, q: (t, pd.DataFrame({"a": [1]})), "expected the fields"),
    ],
)
def test_what_does_not_fit_is_refused(collection, topics, qrels, change, message):
    with pytest.raises(DendrosearchError, match=message):
        collection.evaluate(*change(topics, qrels))


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"9": {"solar-1": 1}}, "none of the judged topics"),
        ({"1": {"x": 1}}, "almost none of them"),
    ],
)
def test_a_foreign_run_is_refused(collection, topics, qrels, run, message):
    with pytest.raises(DendrosearchError, match=message):
        collection.evaluate(topics, qrels, runs={"mine": run})


def test_dataframes_go_in_and_come_out(collection, report, topics, qrels):
    frames = (
        pd.DataFrame({"qid": map(int, topics), "query": topics.values()}),
        pd.DataFrame(
            [(t, k, 1) for t, own in qrels.items() for k in own], columns=["qid", "docno", "label"]
        ),
    )
    rows = pd.DataFrame(collection.evaluate(*frames))
    assert list(rows) == ["name", "qid", "measure", "value"]
    assert rows.to_dict("records") == report.rows
    assert read_judgments(frames[1]) == qrels


def test_a_run_behind_the_strategies_gives_what_its_ranker_does(collection, topics, qrels):
    run = {key: dict(collection.rank(words, 1000, "bm25")) for key, words in topics.items()}
    negative = {t: {key: score - 100 for key, score in hits.items()} for t, hits in run.items()}
    report = collection.evaluate(
        topics, qrels, rankers="bm25", runs={"bm25": run, "logs": negative}
    )
    for strategy in ("optimal", "top-down", "bottom-up"):
        own = systems(report)[f"{strategy}:bm25"]["E1"]["mean"]
        assert systems(report)[f"{strategy}:bm25.run"]["E1"]["mean"] == pytest.approx(own)
        assert systems(report)[f"{strategy}:logs"]["E1"]["mean"] < own + 0.1
    assert ["logs" in note for note in report.notes if "ranks" in note] == [True]


def test_a_run_that_has_ranks_for_scores_is_told_so(real):
    collection, topics, qrels = real("MED")
    ranked = {key: collection.rank(words, 1000) for key, words in read_topics(topics).items()}
    run = {key: {doc: at for at, (doc, _) in enumerate(hits)} for key, hits in ranked.items()}
    with pytest.raises(DendrosearchError, match="as if its scores were ranks"):
        collection.evaluate(topics, qrels, runs={"mine": run})


def test_by_ranks_a_runs_scale_is_no_matter(collection, topics, qrels):
    runs = {
        f"plus{shift}": {
            key: {doc: score + shift for doc, score in collection.rank(words, 100)}
            for key, words in topics.items()
        }
        for shift in (0, -100)
    }
    systems = collection.evaluate(topics, qrels, runs=runs, by_ranks=True).summary["systems"]
    assert systems["optimal:plus0"] == systems["optimal:plus-100"]


def test_a_run_that_numbers_its_topics_otherwise_is_matched_by_their_order(real):
    collection, topics, qrels = real("Cranfield")
    runs = {"mine": {key: dict(collection.rank(own)) for key, own in read_topics(topics).items()}}
    report = collection.evaluate(qrels=qrels, runs=runs)
    assert systems(report)["mine"]["AP"]["mean"] > 0.25
    assert any("by their order" in note for note in report.notes)
    with pytest.raises(DendrosearchError, match="--topics"):
        collection.evaluate(qrels=qrels, runs=runs, topic_numbers="position")


def test_a_tree_is_judged_by_the_topics_that_have_documents_to_hold_together(
    collection, topics, qrels
):
    lone = {f"9{n}": {key: 1} for n, key in enumerate(list(qrels["1"])[:9])}
    report = collection.evaluate(topics | dict.fromkeys(lone, topics["1"]), qrels | lone)
    assert f"Yes: on the {len(qrels)} topics with two or more" in report.findings[0]
    assert "have one relevant document" in report.findings[-1]
