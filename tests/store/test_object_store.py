"""Collections and sources in S3, which moto plays."""

import io
import json
import os
import pickle
import stat
import zipfile
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from dendrosearch import Collection
from dendrosearch.base.errors import (
    BusyError,
    CollectionError,
    InputError,
    RefusedError,
    StoreError,
)
from dendrosearch.store.addresses import Address
from dendrosearch.store.folder import folder_at
from dendrosearch.store.writing import updating
from dendrosearch.web import create_app, reloading
from tests.corpus import make_records

NEW = [{"id": "new", "text": "zebra crossings"}]


@pytest.fixture
def docs(s3, bucket, folder):
    """The test corpus, uploaded as any other tool would."""
    s3.put(f"{folder}/", f"{bucket}/docs/", recursive=True)
    return f"{bucket}/docs"


@pytest.fixture
def on_host(monkeypatch, tmp_path):
    """Go on with the cache of another host."""
    return lambda name: monkeypatch.setenv("DENDROSEARCH_CACHE", str(tmp_path / name))


def objects(s3, docs):
    return {f"s3://{key}".removeprefix(f"{docs}/") for key in s3.find(docs)}


def assert_tidy(s3, docs):
    listed = json.loads(s3.cat(f"{docs}/manifest.json"))["files"]
    assert objects(s3, docs) - {"dendrosearch.lock"} == {"manifest.json", *listed}
    assert Collection.verify(docs).files == len(listed)


def test_commands_write_to_an_address_and_read_it(cli, s3, bucket, jsonl, collection, on_host):
    docs, source = f"{bucket}/docs", jsonl(make_records())
    assert cli("index", source, "-o", docs).stdout == f"Indexed 120 documents in {docs}.\n"
    assert "pass --replace" in cli("index", source, "-o", docs).stderr
    assert_tidy(s3, docs)
    on_host("reader")
    found = json.loads(cli("search", docs, "river otters", "--json").stdout)["hits"]
    assert [hit["id"] for hit in found] == [
        hit.id for hit in collection.search("river otters").hits
    ]
    opened = pickle.loads(pickle.dumps(Collection.open(Path(docs))))
    assert opened.rank("otters", ranker="whoosh") == collection.rank("otters", ranker="whoosh")
    assert stat.S_IMODE(folder_at(docs).cache.parent.stat().st_mode) == 0o700
    assert os.environ["AWS_SECRET_ACCESS_KEY"].encode() not in s3.cat(f"{docs}/manifest.json")


def test_a_reader_fetches_only_what_changed(s3, docs, on_host, monkeypatch):
    on_host("reader")
    reader, cache = Collection.open(docs), folder_at(docs).cache
    assert reader.latest() is reader
    on_host("writer")
    Collection.open(docs).add(NEW)
    assert_tidy(s3, docs)
    kept = {path: path.stat().st_ino for path in cache.glob("arrays/segment-*")}
    assert "new" in reader.latest() and "new" not in reader and reader.search("otters").total
    assert kept and all(path.stat().st_ino == inode for path, inode in kept.items())
    packs = {name for name in objects(s3, docs) if name.endswith(".pack")}
    assert {f"arrays/{path.name}" for path in cache.glob("*/*")} == packs


def test_a_damaged_copy_is_fetched_again_and_a_damaged_object_is_named(s3, docs):
    Collection.open(docs).close()
    [copy] = folder_at(docs).cache.glob("arrays/catalog-*")
    copy.write_bytes(bytes(copy.stat().st_size))
    assert len(Collection.open(docs)) == 120
    s3.pipe(key := f"{docs}/arrays/{copy.name}", bytes(copy.stat().st_size))
    with pytest.raises(CollectionError, match=f"{key} does not match its checksum"):
        Collection.verify(docs)
    s3.rm(key)
    copy.unlink()
    with pytest.raises(CollectionError, match=f"{key} is missing"):
        Collection.open(docs)


@pytest.mark.parametrize("is_first_build", [True, False])
def test_of_two_writers_the_later_is_refused(s3, bucket, docs, on_host, is_first_build):
    docs = f"{bucket}/other" if is_first_build else docs

    def write(records):
        return (
            Collection.build(records, docs)
            if is_first_build
            else Collection.open(docs).add(records)
        )

    def overtaken():
        yield {"id": "late", "text": "too slow"}
        on_host("second")
        write(NEW)

    with pytest.raises(BusyError, match="Another process changed"):
        write(overtaken())
    assert "new" in Collection.open(docs) and "late" not in Collection.open(docs)
    assert_tidy(s3, docs)


def test_a_writer_that_starts_during_anothers_commit_cannot_overwrite_it(s3, docs, monkeypatch):
    """Their tables of contents have different names, so only the manifest's version tells."""
    s3.pipe(f"{docs}/whoosh/_MAIN_2.toc", b"the other writer's")
    theirs, write_if = s3.cat(f"{docs}/manifest.json") + b"\n", Address.write_if

    def overtaken(*arguments):
        s3.pipe(f"{docs}/manifest.json", theirs)
        return write_if(*arguments)

    monkeypatch.setattr(Address, "write_if", overtaken)
    with pytest.raises(BusyError, match="same moment"), updating(folder_at(docs)) as transaction:
        previous = transaction.previous
        transaction.publish(previous.contents, list(previous.files), previous.switch)
    assert s3.cat(f"{docs}/manifest.json") == theirs and transaction.generation == 3
    assert "whoosh/_MAIN_2.toc" in objects(s3, docs)


def test_a_failed_change_leaves_nothing_and_the_next_clears_what_a_kill_left(s3, docs, monkeypatch):
    before = objects(s3, docs)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("dendrosearch.collection.write.apply_change.updated_map", lambda *_: 1 / 0)
        Collection.open(docs).add(NEW)
    assert objects(s3, docs) == before
    s3.pipe({f"{docs}/arrays/scratch-{'0' * 16}.tmp": b"", f"{docs}/whoosh/_MAIN_2.toc": b""})
    Collection.open(docs).add(NEW)
    assert_tidy(s3, docs)


def test_a_writer_whose_answer_was_lost_keeps_what_the_next_built_on(docs, on_host, monkeypatch):
    write_if = Address.write_if

    def sent_twice(address, *arguments):
        if address.url.endswith("manifest.json"):
            monkeypatch.setattr(Address, "write_if", write_if)
            write_if(address, *arguments)
            on_host("second")
            Collection.open(docs).add([{"id": "next", "text": "pelicans"}])
        return write_if(address, *arguments)

    monkeypatch.setattr(Address, "write_if", sent_twice)
    with pytest.raises(BusyError, match="may not have been made"):
        Collection.open(docs).add(NEW)
    assert Collection.verify(docs) and len(Collection.open(docs)) == 122


def test_a_build_that_cannot_be_read_back_says_that_it_was_written(bucket, monkeypatch):
    def fail(*_):
        raise StoreError("The store failed.")

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="was written, but"):
        patch.setattr("dendrosearch.collection.write.build.Snapshot", fail)
        Collection.build(NEW, f"{bucket}/docs")
    assert "new" in Collection.open(f"{bucket}/docs")


def test_a_conditional_write_knows_its_own_retry(bucket):
    address = Address(f"{bucket}/key")
    assert address.write_if(b"one", None) and address.write_if(b"one", None)
    version = Address(bucket).listing()["key"].version
    assert not address.write_if(b"two", None) and address.write_if(b"two", version)
    assert address.write_if(b"two", version) and not address.write_if(b"three", version)


def test_edits_are_shown_but_refused(s3, bucket, build, tmp_path):
    local = build(make_records())
    local.rename_topic(topic := local.overview().topics[0].id, "Ours")
    s3.put(f"{tmp_path}/built-0/", f"{bucket}/docs/", recursive=True)
    stored = Collection.open(f"{bucket}/docs")
    assert stored.overview().topics[0].label == "Ours"
    for change in (lambda: stored.hide_topic(topic), lambda: stored.review("new")):
        with pytest.raises(CollectionError, match="cannot take edits or reviews"):
            change()


def test_a_store_without_conditional_replacement_takes_only_a_first_build():
    built = Collection.build(NEW, f"memory://{os.getpid()}/docs")
    with pytest.raises(CollectionError, match="cannot take a change yet"):
        built.remove("new")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("s3://key:sec/ret@bucket/docs", "Give the s3 address alone"),
        ("s3://bucket/docs?token=secret", "Give the s3 address alone"),
        ("https://example.org/docs", "not a path, or an address like"),
        ("nosuch://bucket/docs", "Protocol not known"),
        ("{}/used", "not empty and is not a collection"),
        ("s3://no-such-bucket/docs", "bucket does not exist"),
    ],
)
def test_an_address_that_will_not_do_is_refused(s3, bucket, address, message):
    s3.pipe(f"{bucket}/used/theirs.txt", b"")
    with pytest.raises((InputError, CollectionError), match=message) as refusal:
        Collection.build(NEW, address.format(bucket))
    assert "secret" not in str(refusal.value)


def test_sources_in_a_store_are_read_as_a_folder_is(s3, bucket, build, tmp_path):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
        zipped.writestr("inner.md", "# Chess\nOpenings")
    parquet.write_table(pyarrow.table({"text": ["bread", "yeast"]}), table := io.BytesIO())
    files = {
        "a.txt": b"otters", "a/é [1].csv": b"title,text\n" + b"One,river\n" * 6,
        "b.zip": archive.getvalue(), "year=1987/part-0.parquet": table.getvalue(),
        "_SUCCESS": b"", ".hidden/c.txt": b"no",
    }  # fmt: skip
    for name, content in files.items():
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "in" / name).write_bytes(content)
        s3.pipe_file(f"{bucket}/in/{name}", content)
    found, expected = build(f"{bucket}/in/"), build(tmp_path / "in")
    assert [own[:5] for own in found] == [own[:5] for own in expected] and len(found) == 10
    assert not (tmp_path / "built-0").stat().st_mode & 0o077  # as private as the bucket
    s3.pipe({f"{bucket}/in/new{n}.txt": b"zebras" for n in range(3)})
    assert found.sync().added == 3 and found.add(f"{bucket}/in/a.txt").unchanged == 1
    s3.pipe_file(f"{bucket}/in/a/é [1].csv", b"title,text\n")
    with pytest.raises(RefusedError, match="has none of its documents left"):
        found.sync()
    with pytest.raises(InputError, match="no such file or folder"):
        build(f"{bucket}/absent")


def test_a_store_that_fails_is_no_bad_record(s3, bucket, build, monkeypatch):
    def fail(*_):
        raise OSError("Slow down")

    s3.pipe({f"{bucket}/in/a.txt": b"otters", f"{bucket}/in/b.pdf": b"%PDF"})
    monkeypatch.setattr("s3fs.S3File._fetch_range", fail)
    with pytest.raises(StoreError, match="Slow down"):
        build(f"{bucket}/in", skip_bad=True)


def test_a_servers_processes_follow_the_store_together(docs, on_host, monkeypatch):
    def finds(app):
        return app.test_client().get("/api/search?q=zebra").json["total"]

    monkeypatch.setattr(reloading, "_PATIENCE", 60)
    monkeypatch.setattr(reloading, "SECONDS_BETWEEN_LOOKS", 999)
    first, second = create_app(docs, allow_edits=True), create_app(docs)
    on_host("writer")
    Collection.open(docs).add(NEW)
    assert not finds(first) and not first.config["ALLOW_EDITS"]
    with monkeypatch.context() as later:
        later.setattr(reloading, "SECONDS_BETWEEN_LOOKS", 0)
        assert finds(first)
    assert finds(second)


def test_an_export_to_an_address_is_refused(cli, docs, bucket):
    refusal = cli("export", docs, "-o", f"{bucket}/topics.csv").stderr
    assert f"Cannot write {bucket}/topics.csv: save it as a local file" in refusal


def test_a_server_on_a_network_folder_reads_copies(build, tmp_path, monkeypatch):
    build(make_records())
    monkeypatch.setattr(reloading, "_NETWORK_SYSTEMS", reloading.re.compile(".*"))
    app = create_app(tmp_path / "built-0", allow_edits=True)
    for pack in tmp_path.glob("built-0/arrays/*"):
        os.truncate(pack, 0)  # reading a map of it would now kill the process
    assert app.test_client().get("/api/search?q=otters").json["total"] and app.config["ALLOW_EDITS"]
