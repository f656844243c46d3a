"""A nightly sync of an export that has gone wrong loses nothing."""

import json

import pytest

from dendrosearch import Collection
from dendrosearch.base.errors import InputError, RefusedError
from tests.corpus import make_records

RECORDS = make_records(5)


@pytest.mark.parametrize("change", [{"text": None}, {"text": " "}], ids=str)
def test_an_export_without_its_text_is_refused(build, jsonl, change):
    collection = build(jsonl(RECORDS))
    jsonl([record | change for record in RECORDS])
    with pytest.raises(RefusedError, match="the text of 20 of their 20"):
        collection.sync()
    assert collection.document("solar-0").text
    assert collection.sync(force=True).updated == 20


def test_the_share_that_may_be_lost_can_be_set(jsonl, cli, tmp_path):
    Collection.build(jsonl(RECORDS), tmp_path / "c")
    jsonl(RECORDS[2:])
    assert cli("sync", tmp_path / "c", "--max-lost", 0.05).exit_code == 5
    assert "Gone: solar-1" in cli("-v", "sync", tmp_path / "c", "--max-lost", 0.1).stderr


def test_sync_minds_repeated_ids_as_the_build_did(build, jsonl, caplog):
    strict, lenient = build(jsonl(RECORDS), unique_ids=True), build(jsonl(RECORDS))
    jsonl([*RECORDS, RECORDS[0] | {"text": "another"}])
    with pytest.raises(InputError, match="comes again, such as 'solar-0'"):
        strict.sync()
    assert lenient.sync().updated == 1
    assert "comes again" in caplog.text


def test_a_skipped_line_keeps_its_document(build, jsonl):
    collection = build(path := jsonl(RECORDS))
    lines = [json.dumps(record) for record in RECORDS]
    path.write_text("\n".join([*lines[:-1], lines[-1][:-9]]))
    changes = collection.sync(skip_bad=True)
    assert (changes.removed, changes.skipped) == (0, 1)
    assert collection.sync(skip_bad=True, force=True).removed == 1


def test_a_record_needs_the_id_column_that_was_named(build, jsonl):
    collection = build(jsonl(RECORDS), id_field="id")
    jsonl([*RECORDS[:-1], RECORDS[-1] | {"id": None}])
    with pytest.raises(InputError, match="line 20: it has no id in 'id'"):
        collection.sync()


def test_a_bad_vector_can_be_skipped(build, jsonl):
    records = [record | {"v": [1, at]} for at, record in enumerate(RECORDS)]
    collection = build(jsonl(records), vector_field="v")
    assert "v" not in collection.document("solar-0").fields
    jsonl([records[0] | {"v": [1, None]}, records[1] | {"v": [5, 1]}, *records[2:]])
    changes = collection.sync(skip_bad=True)
    assert (changes.updated, changes.removed, changes.skipped) == (1, 0, 1)


@pytest.mark.parametrize("left", [[], [each | {"text": "-"} for each in RECORDS[14:]]])
def test_one_of_several_sources_does_not_lose_all(build, jsonl, left):
    collection = build([jsonl(RECORDS[:14], "a.jsonl"), jsonl(RECORDS[14:], "b.jsonl")])
    jsonl(left, "b.jsonl")
    with pytest.raises(RefusedError, match=r"b\.jsonl has none of its documents left"):
        collection.sync()
