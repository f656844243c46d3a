"""`index --replace` and `add` lose nothing by mistake."""

import pytest

from dendrosearch import Collection
from dendrosearch.base.errors import RefusedError
from dendrosearch.collection.write.guards import id_clashes
from tests.corpus import make_records
from tests.data.sources.test_sources import write
from tests.store.test_transactions import files_in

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
    rewritten = [record | {"text": f"new words {record['id']}"} for record in numbered(RECORDS)]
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


def with_ids(records, form, first):
    return [record | {"id": form.format(at)} for at, record in enumerate(records, first)]


@pytest.mark.parametrize(
    ("form", "first"), [("{}", 2), ("{}", 1001), ("2024-{:03}", 1), ("{}.0", 1), ("x{}y", 77)]
)
def test_ids_of_any_form_can_clash(build, jsonl, form, first):
    a, b = with_ids(RECORDS[:10], form, first), with_ids(RECORDS[10:18], form, first)
    collection = build(jsonl(a, "a.jsonl"))
    for attempt in (collection.add, lambda path: build([path.with_name("a.jsonl"), path])):
        with pytest.raises(RefusedError, match="--prefix"):
            attempt(jsonl(b))


def test_records_clash_only_if_they_count_their_rows(build):
    for form in ("{}", "2024-{:03}"):
        collection = build(with_ids(RECORDS[:10], form, 101))
        with pytest.raises(RefusedError, match="--prefix"):
            collection.add(with_ids(RECORDS[10:], form, 101))
    for ids in ([f"doc-{at}" for at in range(10)], [at * at for at in range(10)]):
        old, new = (
            [record | {"id": key} for key, record in zip(ids, half)]
            for half in (RECORDS[:10], RECORDS[10:])
        )
        assert build(old).add(new).updated == 10


def test_one_row_clashes_only_if_its_id_starts_a_count(build, jsonl):
    collection = build(jsonl(numbered(RECORDS[:10])))
    with pytest.raises(RefusedError, match="--prefix"):
        collection.add(jsonl(numbered(RECORDS[-1:]), "b.jsonl"))
    assert collection.add(jsonl([RECORDS[-1] | {"id": 7}], "b.jsonl")).updated == 1


def test_a_clash_is_found_without_its_first_id_and_from_a_sample(build, jsonl, monkeypatch):
    records, compared, is_related = make_records(150), [], id_clashes._is_related
    collection = build(jsonl(numbered(records[:300])), cluster=False)
    collection.remove("1")
    monkeypatch.setattr(
        id_clashes, "_is_related", lambda *pair: compared.append(pair) or is_related(*pair)
    )
    with pytest.raises(RefusedError, match="--prefix"):
        collection.add(jsonl(numbered(records[300:]), "b.jsonl"))
    assert len(compared) <= id_clashes.SAMPLE


def test_corrections_are_no_clash(build, jsonl):
    short = [{"id": 21, "text": "Helo world"}, {"id": 22, "text": "Teh end"}]
    collection = build(jsonl(old := numbered(RECORDS) + short))
    typos = [short[0] | {"text": "Hello world"}, short[1] | {"text": "The end"}]
    same_titles = [record | {"text": f"Written anew, {record['id']}."} for record in old[:8]]
    assert collection.add(jsonl(typos, "typos.jsonl")).updated == 2
    assert collection.add(jsonl(same_titles, "anew.jsonl")).updated == 8


def test_a_renamed_export_may_rewrite_a_few_documents(build, jsonl, tmp_path):
    (tmp_path / "s").mkdir()
    collection = build((first := jsonl(numbered(RECORDS[:10]), "s/1.jsonl")).parent)
    first.unlink()
    jsonl(numbered(RECORDS[10:13] + RECORDS[3:10]), "s/2.jsonl")
    assert collection.sync().updated == 3
