"""`index --replace` and `add` lose nothing by mistake."""

import pytest

from dendrosearch import Collection
from dendrosearch.base.errors import RefusedError
from tests.corpus import make_records
from tests.data.test_sources import write
from tests.test_store import files_in

RECORDS = make_records(5)


def numbered(records, prefix=""):
    return [record | {"id": f"{prefix}{at}"} for at, record in enumerate(records, 1)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("export.jsonl", '{"message": "Rate limit exceeded"}'),
        (
            "export.csv",
            "<html>\n<body>The service is not available right now, sorry</body>\n</html>",
        ),
    ],
)
def test_a_broken_export_does_not_replace_a_collection(cli, jsonl, tmp_path, name, content):
    Collection.build(jsonl(RECORDS), folder := tmp_path / "c")
    before, broken = files_in(folder), write(tmp_path, {name: content}) / name
    result = cli("index", broken, "-o", folder, "--replace")
    assert (result.exit_code, files_in(folder)) == (5, before) and "--force" in result.stderr
    assert cli("index", broken, "-o", folder, "--replace", "--force").exit_code == 0


def test_a_rebuild_may_change_ids_texts_and_a_few_documents(jsonl, tmp_path):
    rewritten = [record | {"text": "new words"} for record in numbered(RECORDS)]
    for at, records in enumerate([RECORDS, numbered(RECORDS), rewritten, rewritten[3:]]):
        built = Collection.build(jsonl(records, f"{at}.jsonl"), tmp_path / "c", replace=True)
    assert len(built) == 17
    with pytest.raises(RefusedError, match="the text of 17"):
        Collection.build([r | {"text": ""} for r in rewritten], tmp_path / "c", replace=True)


@pytest.mark.parametrize("is_file", [True, False])
@pytest.mark.parametrize("how", ["records", "once", "followed"])
def test_a_rebuild_names_what_was_added_and_would_go(jsonl, tmp_path, is_file, how):
    source, extra = jsonl(RECORDS) if is_file else RECORDS, [{"id": "mine", "text": "by hand"}]
    added = extra if how == "records" else jsonl(extra, "extra.jsonl")
    Collection.build(source, folder := tmp_path / "c").add(added, follow=how == "followed")
    with pytest.raises(RefusedError, match="1 document that `add` brought, such as 'mine'"):
        Collection.build(source, folder, replace=True)
    assert "mine" in Collection.build(RECORDS[1:] + extra, folder, replace=True)


@pytest.mark.parametrize("prefix", ["", "R0"])
def test_files_that_each_count_from_one_do_not_overwrite_each_other(cli, jsonl, tmp_path, prefix):
    (tmp_path / "in").mkdir()
    first = jsonl(numbered(RECORDS[:10], prefix), "in/a.jsonl")
    second, folder = jsonl(numbered(RECORDS[10:13], prefix), "b.jsonl"), tmp_path / "c"
    refused = [cli("index", first, second, "-o", folder)]
    cli("index", first.parent, "-o", folder)
    refused.append(cli("add", folder, second))
    inside = second.rename(first.with_name("b.jsonl"))
    refused.append(cli("sync", folder))
    assert [(each.exit_code, "--prefix" in each.stderr) for each in refused] == [(5, True)] * 3
    inside.rename(second)
    assert Collection.open(folder).add(second, prefix="b").added == 3
    assert (
        Collection.open(folder).add(jsonl(numbered(RECORDS[15:18], prefix)), force=True).updated
        == 3
    )


def test_add_still_updates(build, jsonl):
    collection = build(jsonl(numbered(RECORDS)))
    corrected = [record | {"text": f"{record['text']} Checked."} for record in numbered(RECORDS)]
    assert collection.add(jsonl(corrected, "v2.jsonl")).updated == 20
    assert collection.add([{"id": at, "text": "all new"} for at in (1, 2)]).updated == 2
    with pytest.raises(RefusedError, match="--prefix"):
        collection.add(numbered(make_records(5, seed=1)))
    with pytest.raises(RefusedError, match="the text of"):
        collection.add([record | {"text": ""} for record in corrected], prefix="")
