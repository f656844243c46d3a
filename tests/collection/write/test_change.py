"""add, remove and sync."""

import gzip
import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from whoosh import index as whoosh

from benchmarks import datasets
from dendrosearch import Collection, DendrosearchError
from tests.corpus import COMMON, make_records, topic_of
from tests.data.sources.test_sources import write
from tests.store.test_transactions import files_in, strays_in

POOL = [
    *make_records(8),
    *({"id": f"x{at}", "text": text} for at, text in enumerate(["", "zebra", "zebra", "roof"])),
]
TREES = {
    "ward": {"linkage": "ward", "dense": True},
    "co": {"method": "shcoclust"},
    "flat": {"method": "dhillon", "n_clusters": 3},
}


def ids_in(collection, cluster, **options):
    return {mention.id for mention in collection.members(cluster, **options)}


def counts(changes):
    return changes.added, changes.updated, changes.removed


def node_ids(collection, tree):
    stored = collection._snapshot.tree(tree)
    return list(map(stored.node_id, range(len(stored.tree.sizes))))


@settings(max_examples=15)
@given(st.data())
def test_after_any_changes_the_index_is_a_fresh_builds_and_the_trees_are_whole(
    tmp_path_factory, data
):
    some = st.lists(
        st.sampled_from(POOL), min_size=1, max_size=12, unique_by=lambda record: record["id"]
    )
    held = {record["id"]: record for record in POOL[::2]}
    collection = Collection.build(held.values(), folder := tmp_path_factory.mktemp("changed"))
    for name, options in TREES.items():
        collection.cluster(name, **options)
    before = {
        key: ids_in(collection, key)
        for tree in ("default", "co")
        for key in node_ids(collection, tree)
    }
    untouched = set(held)
    for _ in range(3):
        records = data.draw(some)
        if data.draw(st.booleans()):
            records = [
                record | {"text": record["text"] + data.draw(st.sampled_from(["", " rye"]))}
                for record in records
            ]
            collection.add(records)
            untouched -= {record["id"] for record in records if record != held.get(record["id"])}
            held |= {record["id"]: record for record in records}
        elif gone := {record["id"] for record in records} & set(held) - {"solar-0"}:
            collection.remove(gone)
            untouched -= gone
            held = {key: record for key, record in held.items() if key not in gone}

    fresh = Collection.build(held.values(), tmp_path_factory.mktemp("fresh"), cluster=False)
    for words in (COMMON, "zebra rye roof"):
        assert collection.rank(words, 99, "bm25") == fresh.rank(words, 99, "bm25")
    assert collection.suggest("z") == fresh.suggest("z")
    with whoosh.open_dir(str(folder / "whoosh")).searcher() as searcher:
        assert sorted(fields["id"] for fields in searcher.all_stored_fields()) == sorted(held)
    for tree in ("default", *TREES):
        leaves, linkage = collection.linkage(tree)
        assert leaves == sorted(held) and (len(held) < 2 or hierarchy.is_valid_linkage(linkage))
        assert len(set(node_ids(collection, tree))) == 2 * len(held) - 1
        assert collection.overview(tree=tree).to_dict() and collection.explore(tree=tree).documents
        assert collection.search(COMMON, tree=tree, strategy="top-down").best.size
    assert len(held) < 2 or hierarchy.is_monotonic(collection.linkage()[1])
    for key, members in before.items():
        if members & untouched:
            assert ids_in(collection, key) & untouched == members & untouched
    assert not strays_in(folder)


def test_new_documents_take_their_place_beside_their_neighbours(build):
    records = make_records()
    collection = build([record for at, record in enumerate(records) if at % 3])
    collection.import_tree(
        {mention.id: topic_of(mention.id) for mention in collection.members()}, "flat"
    )
    topics = {
        tree: [topic.id for topic in collection.overview(4, tree=tree).topics]
        for tree in ("default", "flat")
    }
    novel = [
        {"id": f"kite-{at}", "text": f"kite string breeze tail winter {at}"} for at in range(9)
    ]
    assert counts(collection.add(records[::3] + novel)) == (49, 0, 0)
    for tree, branches in topics.items():
        members = [
            {key for key in ids_in(collection, branch, tree=tree) if "kite" not in key}
            for branch in branches
        ]
        assert [(len(own), len(set(map(topic_of, own)))) for own in members] == [(30, 1)] * 4
    assert set(collection.search("kite", min_size=9).best.doc_ids) == {
        record["id"] for record in novel
    }

    fresh = build(records + novel)
    for key, least in (("river-0", 10), ("river-1", 8)):  # a new document, and an old one
        near = [{each.id for each in own.context(key).neighbors} for own in (collection, fresh)]
        assert len(near[0] & near[1]) >= least
    assert collection.info()["trees"]["default"]["changed"] == {
        "added": 49,
        "updated": 0,
        "removed": 0,
    }
    collection.cluster()
    assert collection.search("oven") == fresh.search("oven")


def test_cluster_builds_a_tree_anew_in_the_way_it_was(build):
    collection, fresh = build(make_records()[9:]), build(make_records())
    for own in (collection, fresh):
        own.cluster("co", method="shcoclust", linkage="ward", percentile=50)
    collection.add(make_records()[:9])
    collection.cluster("co")
    assert collection.info()["trees"]["co"] == fresh.info()["trees"]["co"]


def test_adding_the_last_tenth_of_med_costs_little_quality(real_data, build):
    source, *judged = real_data.judged("MED")
    records = datasets.records(source)
    grown = build(records[:-103])
    grown.add(records[-103:])
    full, added = (
        own.evaluate(*judged).summary["optimal_e"]["1"] for own in (build(records), grown)
    )
    assert abs(added - full) < 0.05


def test_a_removed_document_leaves_everything(build):
    secret = {
        "title": "Secretive ovens",
        "text": "Secretive ovens bake. Secretive ovens hum.",
        "tag": "hush",
    }
    collection = build([*make_records(), *(secret | {"id": f"secret{at}"} for at in range(4))])
    collection.cluster("co", method="shcoclust")
    cluster = collection.search("secretive").best.id
    assert counts(collection.remove([f"secret{at}" for at in range(4)])) == (0, 0, 4)
    shown = [
        collection.suggest("sec"),
        collection.suggest("ove"),
        collection.search("secretiv").suggestion,
    ]
    for tree in ("default", "co"):
        shown += [
            collection.search("oven", 200, tree=tree, facets=True),
            collection.overview(tree=tree).topics,
        ]
        shown += [
            collection.explore(child.id) for child in collection.explore(tree=tree).path[0].children
        ]
    shown += [collection.context(f"sourdough-{at}", k=30) for at in range(30)]
    assert not any(word in repr(shown).lower() for word in ("secret", "ovens", "hush"))
    with pytest.raises(DendrosearchError, match="have been removed"):
        collection.explore(cluster)


def test_an_update_keeps_when_it_was_added_and_if_its_words_stay_its_place(build, monkeypatch):
    collection = build(make_records())
    old, place = collection.document("river-1"), collection.linkage()[1]
    monkeypatch.setattr(
        "dendrosearch.collection.write.recorded_sources.now", lambda: "2199-01-01T00:00:00Z"
    )
    assert counts(collection.add(old._asdict() | {"fields": 1})) == (0, 1, 0)
    np.testing.assert_array_equal(collection.linkage()[1], place)
    collection.add([{"text": "no id"}])
    collection.add([{"text": "nameless"}])
    assert collection.document("river-1").added == old.added
    assert collection.search("nameless").total == 1 and len(collection) == 122


def test_a_hundred_small_additions_leave_few_segments(build, tmp_path):
    records = make_records(55)
    collection = build(records[:20])
    for at in range(20, 220, 2):
        collection.add(records[at : at + 2])
    assert len(collection) == 220 and collection.info()["segments"] <= 6
    assert not strays_in(tmp_path / "built-0")


@pytest.fixture
def notes(tmp_path, cli):
    """A folder, and a function that runs a command on its collection and gives the counts."""
    source = write(tmp_path / "notes", {f"d/{at}.txt": f"note {at} on otters" for at in range(6)})
    cli("index", source, "-o", tmp_path / "c", "--exclude", "*.log")

    def run(command, *words):
        result = cli("-q", command, tmp_path / "c", *words, "--json")
        found = json.loads(result.stdout)
        return (
            tuple(map(found.get, ("added", "updated", "removed")))
            if "error" not in found
            else (result.exit_code, result.stderr)
        )

    return source, run


def test_sync_follows_the_sources_in_one_publish(notes, tmp_path):
    source, run = notes
    before = files_in(tmp_path / "c")
    (source / "d/0.txt").touch()
    assert run("sync") == (0, 0, 0)
    write(source, {"d/1.txt": "changed", "new.md": "new", "a.log": "left out"})
    (source / "d/2.txt").unlink()
    assert run("sync", "--dry-run") == (1, 1, 1)
    assert files_in(tmp_path / "c") == before
    assert run("sync") == (1, 1, 1)
    assert json.loads((tmp_path / "c/manifest.json").read_text())["generation"] == 2
    assert Collection.open(tmp_path / "c").document("d/1.txt").text == "changed"


def test_sync_refuses_to_lose_much(notes, tmp_path):
    source, run = notes
    dump = write(tmp_path, {"dump.jsonl": '{"id": 1, "text": "word"}'}) / "dump.jsonl"
    assert run("add", dump) == (1, 0, 0)
    dump.unlink()
    code, message = run("sync")
    assert code == 5 and "dump.jsonl is missing" in message
    assert (run("sync", "--force"), run("sync")) == ((0, 0, 1), (0, 0, 0))
    for at in range(4):
        (source / f"d/{at}.txt").unlink()
    assert run("sync")[0] == 5 and run("sync", "--force") == (0, 0, 4)
    assert run("remove", "d/4.txt", "d/5.txt")[0] == 5
    assert run("remove", "d/4.txt", "nobody")[0] == 1 and len(Collection.open(tmp_path / "c")) == 2


def test_sync_leaves_alone_what_came_by_hand_and_is_calm_about_repeated_ids(notes, tmp_path):
    _, run = notes
    lines = '{"id": 1, "text": "first"}\n{"id": 1, "text": "last"}'
    write(tmp_path, {"dump.jsonl": lines, "once.jsonl": '{"id": "d/1.txt", "text": "mine"}'})
    assert (run("add", tmp_path / "dump.jsonl"), run("add", tmp_path / "once.jsonl", "--once")) == (
        (1, 0, 0),
        (0, 1, 0),
    )
    (tmp_path / "once.jsonl").unlink()
    before = files_in(tmp_path / "c")
    assert run("sync") == (0, 0, 0) and files_in(tmp_path / "c") == before


def test_a_files_id_is_the_same_however_it_is_added_and_never_anothers(notes, tmp_path):
    source, run = notes
    write(source, {"d/1.txt": "changed"})
    assert run("add", source / "d/1.txt") == (0, 1, 0)
    other = write(tmp_path / "other", {"d/1.txt": "a namesake"})
    code, message = run("add", other)
    assert code == 1 and "--prefix" in message
    assert (run("add", other, "--prefix", "other"), run("sync")) == ((1, 0, 0), (0, 0, 0))
    assert Collection.open(tmp_path / "c").document("other/d/1.txt").source == "other/d/1.txt"


def test_add_reads_the_columns_that_the_build_did(build, jsonl):
    collection = build(
        jsonl([{"key": 1, "story": "one", "text": "no"}]), id_field="key", text_field="story"
    )
    collection.add([{"key": 2, "story": "two", "text": "no"}, {"id": 3, "text": "three"}])
    assert [collection.document(key).text for key in "123"] == ["one", "two", "three"]


def test_a_file_that_cannot_be_read_today_keeps_its_documents(notes):
    source, run = notes
    write(
        source,
        {
            "t.csv": "id,title,text\na,A,one two three four five\n",
            "z.txt.gz": gzip.compress(b"zip"),
        },
    )
    assert run("sync") == (2, 0, 0)
    write(
        source,
        {
            "t.csv": "id,title,story\na,A,one two three four five\n",
            "z.txt.gz": "cut",
            "~$a.docx": "lock",
        },
    )
    assert run("sync")[0] == 1 and run("sync", "--skip-bad") == (0, 0, 0)


def test_an_emptied_source_is_not_purged(notes, tmp_path):
    source, run = notes
    run("add", write(tmp_path / "more", {f"{at}.txt": "more" for at in range(9)}))
    shutil.rmtree(source / "d")
    assert "none of its documents left" in run("sync")[1]


def test_sync_keeps_what_was_added_below_a_recorded_folder_until_it_is_deleted(notes):
    source, run = notes
    write(source, {"x.json": '[{"id": "j", "text": "word"}]', "d/left.log": "out"})
    assert (run("add", source / "x.json"), run("add", source / "d"), run("sync")) == (
        (1, 0, 0),
        (0, 0, 0),
        (0, 0, 0),
    )
    (source / "x.json").unlink()
    assert run("sync") == (0, 0, 1)


def test_a_folder_above_a_source_replaces_it(tmp_path, build):
    collection = build(write(tmp_path / "years", {"1/a.txt": "old"}) / "1")
    write(
        tmp_path / "years",
        {f"{year}/d.jsonl": f'{{"id": "x", "text": "{year}"}}' for year in (2, 3)},
    )
    assert counts(collection.add(tmp_path / "years")) == (2, 0, 1)
    assert (collection.document("x").text, collection.linkage()[0]) == ("3", ["1/a.txt", "x"])
    assert not collection.sync()


def test_a_folder_that_would_not_give_a_replaced_sources_documents_is_refused(tmp_path, build):
    files = {"d.json": '[{"id": 1, "text": "one"}, {"id": 2, "text": "two"}]', "a.txt": "new"}
    collection = build(write(tmp_path / "data", files) / "d.json")
    with pytest.raises(DendrosearchError, match="not give all its documents"):
        collection.add(tmp_path / "data")


def test_namesakes_that_appear_in_two_sources_do_not_replace_each_other(notes, tmp_path):
    source, run = notes
    run("add", other := write(tmp_path / "other", {"o.txt": "other"}))
    for folder in (source, other):
        write(folder, {"README": folder.name})
    assert "Two sources now have 'README'" in run("sync")[1]
    assert (run("add", other, "--prefix", "o"), run("sync"), run("sync")) == (
        (2, 0, 1),
        (1, 0, 0),
        (0, 0, 0),
    )


def test_rows_that_come_again_under_new_numbers_are_told_of(build, jsonl, caplog):
    rows = [{"text": own["text"]} for own in make_records(10)]
    collection = build(jsonl(rows[:30], "june.jsonl"))
    collection.add(jsonl(rows[30:35], "week.jsonl"))
    assert "stored ones" not in caplog.text
    collection.add(jsonl(rows, "all.jsonl"))
    assert "35 of the new rows have the words of stored ones" in caplog.text
