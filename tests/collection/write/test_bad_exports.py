"""A nightly sync of an export that has gone wrong loses nothing."""

import json
import shutil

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


ERROR = [{"message": "Rate limit exceeded"}]


def without_ids(records):
    return [{"title": record["title"], "text": record["text"]} for record in records]


@pytest.fixture
def exits(cli, jsonl, tmp_path):
    """Index s/a.jsonl and s/b.jsonl. It returns a function that tries each way to follow them."""
    (source := tmp_path / "s").mkdir()

    def index(a, b, is_named=False):
        paths = [jsonl(a, "s/a.jsonl"), jsonl(b, "s/b.jsonl")]
        given = paths if is_named else [source]
        Collection.build(given, first := tmp_path / "c", cluster=False)
        second = shutil.copytree(first, tmp_path / "d")
        return lambda: {
            cli("sync", first, "--dry-run").exit_code,
            cli("sync", first).exit_code,
            cli("index", *given, "-o", second, "--replace").exit_code,
        }

    return index


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("rows", [RECORDS, without_ids(RECORDS)], ids=["ids", "no ids"])
@pytest.mark.parametrize("left", [ERROR, []], ids=["error", "empty"])
def test_a_file_that_is_still_there_does_not_lose_all(exits, jsonl, is_named, rows, left):
    follow = exits(rows[:14], rows[14:], is_named)
    jsonl(left, "s/b.jsonl")
    assert follow() == {5}


def test_a_file_may_be_edited_throughout_deleted_or_left_out(exits, cli, jsonl, tmp_path):
    follow = exits(RECORDS[:12], RECORDS[12:])
    path = jsonl([each | {"text": f"{each['text']} More."} for each in RECORDS[13:]], "s/b.jsonl")
    assert follow() == {0}
    rebuilt = cli("index", path.parent, "-o", tmp_path / "d", "--replace", "--exclude", "b.*")
    path.unlink()
    assert (rebuilt.exit_code, follow()) == (0, {0})


@pytest.mark.parametrize("first", [0, 14], ids=["all", "one file"])
def test_a_placeholder_is_no_text(exits, jsonl, first):
    follow = exits(RECORDS[:14], RECORDS[14:])
    rows = RECORDS[:first] + [record | {"text": "N/A"} for record in RECORDS[first:]]
    jsonl(rows[:14], "s/a.jsonl")
    jsonl(rows[14:], "s/b.jsonl")
    assert follow() == {5}


def test_a_text_that_many_documents_shared_may_change(exits, jsonl):
    follow = exits(RECORDS[:2], [record | {"text": "To come"} for record in RECORDS[2:]])
    jsonl([record | {"text": "Coming soon"} for record in RECORDS[2:]], "s/b.jsonl")
    assert follow() == {0}


def test_words_that_move_to_new_ids_are_not_lost(exits, jsonl, tmp_path):
    follow = exits(RECORDS[:1], without_ids(RECORDS[1:15]))
    (tmp_path / "s/b.jsonl").unlink()
    jsonl(without_ids(RECORDS[1:]), "s/c.jsonl")
    assert follow() == {0} and len(Collection.open(tmp_path / "c")) == 20


def test_words_do_not_survive_in_rows_that_overwrite_each_other(build, jsonl):
    collection = build(jsonl(RECORDS), id_field="id")
    jsonl([record | {"id": "same"} for record in RECORDS])
    with pytest.raises(RefusedError, match="19 of their 20"):
        collection.sync()
