import datetime
import random
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy

from dendrosearch import Collection, DendrosearchError
from dendrosearch.data.testsets.topics import read_topics
from tests.corpus import COMMON, make_records


def answers(collection, queries):
    leaves, linkage = collection.linkage()
    return leaves, linkage.tolist(), [collection.search(query, 50) for query in queries]


def test_order_threads_and_segments_change_no_answer(build, monkeypatch, real_data):
    records = real_data.records(real_data.judged("CACM").source)  # short, with ties and copies
    queries = list(read_topics(real_data.judged("CACM").topics).values())[:12]
    expected = answers(build(records), queries)
    random.Random(0).shuffle(records)
    monkeypatch.setattr("dendrosearch.collection.write.segments.SEGMENT_CHARACTERS", 150_000)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "5")
    other = build(records)
    assert other.info()["segments"] > 5
    assert answers(other, queries) == expected


def test_a_replaced_record_leaves_no_trace(build, collection, monkeypatch, caplog):
    monkeypatch.setattr("dendrosearch.collection.write.segments.SEGMENT_CHARACTERS", 2000)
    stale = [{"id": "solar-3", "text": "zeppelin in winter"}, {"id": "chess-0", "text": "oven"}]
    other = build(stale + make_records())
    assert "2 records had an id that comes again, such as 'solar-3'" in caplog.text
    assert answers(other, [COMMON, "oven", "zeppelin"]) == answers(
        collection, [COMMON, "oven", "zeppelin"]
    )
    with pytest.raises(DendrosearchError, match="'solar-3'"):
        build(stale + make_records(), unique_ids=True)


def test_ids_are_strings(build):
    collection = build([{"id": key, "text": f"word {key!r}"} for key in (1, "1", "001")])
    assert collection.linkage()[0] == ["001", "1"]


def test_documents_are_kept_whole(build):
    fields = {"tags": ["é", None], "when": datetime.date(2020, 1, 2), "count": np.int64(3)}
    document = build([{"id": "a", "title": "T", "text": " x\0\ny ", **fields}]).document("a")
    assert document[:4] == (
        "a",
        "T",
        " x\0\ny ",
        {"tags": ["é", None], "when": "2020-01-02", "count": 3},
    )


@pytest.mark.parametrize("texts", [["alone"], ["alone here", "alone there"]])
def test_tiny_collections_answer(build, texts):
    answer = build(texts=texts).search("alone")
    assert len(answer.hits) == answer.best.size == len(texts)


def test_documents_without_words_are_kept(build):
    collection = build(
        texts=["", "the of and", "!!!", "\ud800", "x" * 100_000, "heat flow", "heat"]
    )
    assert len(collection) == 7
    assert hierarchy.is_valid_linkage(collection.linkage()[1])
    assert collection.search("heat").best.doc_ids == ["6", "5"]


@pytest.mark.parametrize(
    ("texts", "message"), [([], "no documents"), (["", "the"], "searchable text")]
)
def test_nothing_to_index_writes_nothing(build, tmp_path, texts, message):
    with pytest.raises(DendrosearchError, match=message):
        build(texts=texts)
    assert list(tmp_path.iterdir()) == []


def test_without_a_tree_there_are_still_hits_and_groups(build):
    collection = build(make_records(), cluster=False)
    answer = collection.search(COMMON)
    assert answer.hits and answer.groups and answer.best is None
    with pytest.raises(DendrosearchError, match="no tree"):
        collection.linkage()


def test_a_copied_folder_opens(folder, collection, tmp_path):
    assert Collection.open(shutil.copytree(folder, tmp_path / "copy")).search(
        "oven"
    ) == collection.search("oven")


@settings(max_examples=40)
@given(st.lists(st.text() | st.text("ab -.\n"), max_size=12))
def test_any_texts_build_and_are_found(tmp_path_factory, texts):
    records = [
        {"id": i, "title": text, "text": f"{text} word {text}"}
        for i, text in enumerate([*texts, ""])
    ]
    answer = Collection.build(records, tmp_path_factory.mktemp("any")).search("word", 20)
    assert answer.total == sum(1 + hit.copies for hit in answer.hits) == len(records)


def test_a_preset_that_cannot_be_approximate_is_refused_before_reading(tmp_path):
    records = iter(make_records())
    with pytest.raises(DendrosearchError, match="can be approximate"):
        Collection.build(records, tmp_path / "built", preset="thesis", exact=False)
    assert next(records) == make_records()[0]
