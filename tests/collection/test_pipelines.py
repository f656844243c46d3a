import json
import pickle

import pandas as pd
import pytest

from dendrosearch import Collection
from dendrosearch.base.errors import CollectionError, InputError, RefusedError
from dendrosearch.web import create_app
from tests.corpus import make_records


def test_sync_matches_a_dataframe_or_records(build):
    frame = pd.DataFrame(make_records(5)).rename(columns={"id": "key"})
    collection = build(frame, id_field="key")
    generation = collection._snapshot.manifest.generation
    assert not collection.sync(frame) and not collection.add(frame[:2])
    assert collection._snapshot.manifest.generation == generation
    frame.loc[3, "text"] = "Now about zebras."
    rows = [*frame[2:].to_dict("records"), {"key": "new", "text": "A quagga."}]
    counted = collection.sync(rows, id_field="key", dry_run=True)
    assert "new" not in collection and counted == collection.sync(iter(rows), id_field="key")
    assert (counted.added, counted.updated, counted.removed) == (1, 1, 2)
    assert {own.id: own.text for own in collection} == {row["key"]: row["text"] for row in rows}


def test_a_sync_of_records_guards_against_loss(build, jsonl):
    collection, records = build(make_records(5)), make_records(5)
    without_ids = [{"text": own["text"], "title": own["title"]} for own in records]
    for wrong in ([], records[:3], without_ids):
        with pytest.raises(RefusedError):
            collection.sync(wrong)
    assert collection.sync([*records[1:], 5], skip_bad=True).removed == 0
    for arguments, options in (([jsonl(records)], {}), ([], {"id_field": "key"})):
        with pytest.raises(InputError, match="records"):
            collection.sync(*arguments, **options)
    assert collection.sync(records[:3], force=True).documents == 3


@pytest.mark.parametrize("is_file", [False, True])
def test_a_sync_of_other_rows_with_the_same_numbers_is_refused(build, jsonl, is_file):
    rows = [own | {"id": number} for number, own in enumerate(make_records(5))]
    collection = build(jsonl(rows) if is_file else rows)
    others = [{"id": number, "text": f"Invoice {number} is overdue."} for number in range(20)]
    with pytest.raises(RefusedError, match="overwrite different documents"):
        collection.sync(others)
    assert collection.sync(others, force=True).updated == 20


def test_an_object_whose_keys_are_data_makes_no_fields(build):
    rows = [
        own | {"votes": {f"user{at}": 1}, "shop": {"city": "Lyon"}}
        for at, own in enumerate(make_records())
    ]
    fields = build(rows).info()["fields"]
    assert "shop_city" in fields and [name for name in fields if "votes" in name] == ["votes"]


def test_a_sync_of_records_leaves_other_sources_alone(build, jsonl):
    records = make_records(5)
    collection = build(jsonl(records[:10]))
    collection.add(records[10:])
    assert collection.sync(records[11:]).to_dict()["documents"] == 19
    assert collection.sync(records[2:10] + records[11:]).removed == 2


def test_a_collection_is_iterated_pickled_and_closed(folder, build):
    with Collection.open(folder, stop_labels=["otters"]) as collection:
        assert [own.id for own in collection] == sorted(own["id"] for own in make_records())
        assert build(collection).document("river-1").fields == {"topic": "river otters"}
        pickled, answer = pickle.dumps(collection), collection.search("fish")
    assert len(pickled) < 500 and pickle.loads(pickled).search("fish") == answer
    with pytest.raises(CollectionError, match="closed"):
        collection.search("fish")
    collection.close()


def test_with_json_a_failure_is_json(cli, folder, tmp_path):
    for code, words in [
        (1, ["similar", folder, "nothing"]),
        (2, ["search", folder, "x", "--wrong"]),
        (3, ["info", tmp_path]),
    ]:
        failed = cli(*words, "--json")
        assert json.loads(failed.stdout)["exit_code"] == failed.exit_code == code
        assert json.loads(failed.stdout)["error"] in failed.stderr and not cli(*words).stdout


def test_the_openapi_file_has_operation_ids_and_its_prefix(folder):
    client = create_app(folder).test_client()
    described = client.get("/api/openapi.json", base_url="http://localhost/docs/").json
    assert described["servers"] == [{"url": "/docs"}]
    ids = [
        own["operationId"]
        for path in described["paths"].values()
        for own in filter(None, map(path.get, ["get", "post"]))
    ]
    assert len(set(ids)) == len(ids) and {"get_search", "post_passages"} <= set(ids)
