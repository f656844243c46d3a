"""Builds on real executors, against the same builds on this machine's threads."""

import json
import logging
import os
import pkgutil
import re
import signal
import stat
from datetime import date

import numpy as np
import psutil
import pytest
from whoosh import index as whoosh_index

from dendrosearch import Collection
from dendrosearch.base.errors import InputError, SparkError
from dendrosearch.base.hashing import mix
from dendrosearch.base.parallel.workers import Workers, distribute, working_with
from dendrosearch.clustering.ahc import rounds
from dendrosearch.clustering.cocluster.bipartite import bipartite, connected_parts
from dendrosearch.clustering.cocluster.spectral import spectrum
from dendrosearch.data.vectors import vector_of
from dendrosearch.distributed.session import on_spark
from dendrosearch.store.folder import Folder
from dendrosearch.store.writing import creating
from tests.clustering.helpers import assert_same_tree
from tests.corpus import make_records
from tests.indexer.semantic.test_embeddings import with_vectors


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr("dendrosearch.collection.write.spark.BYTES_PER_READER", 1)
    monkeypatch.setattr("dendrosearch.collection.write.spark.SEGMENT_CHARACTERS", 30_000)


@pytest.fixture
def workspace(spark, tmp_path):
    folder = Folder(tmp_path / "work")
    with creating(folder, replace=False) as own, on_spark(own, {"spark": spark}):
        yield own


def assert_same(found, expected, query="river otters", tree=None):
    (ids, linkage), (expected_ids, expected_linkage) = found.linkage(tree), expected.linkage(tree)
    assert ids == expected_ids
    assert_same_tree(linkage, expected_linkage)
    ranked = [dict(each.rank(query, 30, tree=tree)) for each in (found, expected)]
    assert ranked[0] == pytest.approx(ranked[1], rel=1e-5) and len(ranked[0]) == 30


def test_files_give_the_local_collection_and_leave_nothing_else(
    spark, build, jsonl, small_pieces, tmp_path, caplog
):
    caplog.set_level(logging.INFO, "dendrosearch")
    (tmp_path / "source").mkdir()
    for part in range(4):
        jsonl(make_records(100)[part::4], f"source/{part}.jsonl")
    jsonl(
        [{"id": "solar-0", "text": "the last one wins"}, [], {"id": "none", "text": "the"}],
        "source/5.jsonl",
    )
    (tmp_path / "source/note.txt").write_text("Otters eat sourdough bread.")
    (tmp_path / "source/smart.all").write_text(".I 1\n.W\nchess by the river\n")
    options = {"sources": tmp_path / "source", "skip_bad": True}
    found = build(spark=spark, driver_budget=0.05, **options)
    assert int(re.search(r"(\d+) rounds of merging", caplog.text)[1]) > 3
    assert caplog.text.count("Reading id from 'id', title") == 1 and "Skipped 1 bad" in caplog.text
    expected = build(**options)
    assert_same(found, expected)
    assert found.to_frame().equals(expected.to_frame())  # which holds every level of the map
    assert found.build_counts == expected.build_counts and found.info()["segments"] > 2
    assert found.info()["columns"] == expected.info()["columns"]
    assert found.document("solar-0")[:5] == expected.document("solar-0")[:5]

    folder = tmp_path / "built-0"
    listed = json.loads((folder / "manifest.json").read_text())["files"]
    assert {f"{path.parent.name}/{path.name}" for path in folder.glob("*/*")} == set(listed)
    assert whoosh_index.open_dir(folder / "whoosh").doc_count() == len(found) == 403
    assert not found.sync()


def test_a_dataframe_brings_its_session(spark, build):
    rows = [record | {"day": date(2024, 5, 1), "tags": ["a", "b"]} for record in make_records()]
    frame = spark.createDataFrame(rows).withColumnRenamed("text", "prose").repartition(7)
    found, expected = build(frame, text_field="prose"), build(rows)
    assert_same(found, expected)
    assert found.info()["segments"] == 1  # small partitions make no small segments
    assert found.document("chess-3")[:4] == expected.document("chess-3")[:4]
    assert found.search("otters tags:b day:2024-05-01").total == 30
    assert len(build(frame.select("title"), cluster=False)) == len(rows)  # made-up ids differ
    with pytest.raises(InputError, match=r"'prose'.*--text-field"):
        build(frame.select("id", "prose"))
    assert found.add(frame).unchanged == len(rows)
    assert found.add(frame.limit(2).withColumn("id", frame.title)).added > 0


def test_spark_ml_vectors_and_variants_are_read(spark, build):
    from pyspark.ml.linalg import Vectors

    vectors = [Vectors.dense(1.0, 0.0, 0.0), Vectors.sparse(3, [1], [2.0])]
    rows = [(f"d{n}", "otters", vectors[n], json.dumps({"size": n + 5})) for n in range(2)]
    frame = spark.createDataFrame(rows, ["id", "text", "v", "extra"])
    if has_variants := spark.version >= "4":
        frame = frame.selectExpr("id", "text", "v", "parse_json(extra) AS extra")
    found = build(frame, vector_field="v", cluster=False)
    assert [vector_of(own).tolist() for own in found] == [[1, 0, 0], [0, 1, 0]]
    if has_variants:
        assert [hit.id for hit in found.search("otters extra.size:6").hits] == ["d1"]
    assert found.add(frame).unchanged == 2


def test_a_store_is_all_that_executors_need(spark, build, s3, bucket, small_pieces):
    records = make_records(100)
    for part in range(2):
        s3.pipe(f"{bucket}/in/{part}.jsonl", "\n".join(map(json.dumps, records[part::2])).encode())
    options = {"exact": False, "driver_budget": 0.3}
    found = Collection.build(f"{bucket}/in", f"{bucket}/docs", spark=spark, **options)
    expected = build(f"{bucket}/in", exact=False)
    assert_same(found, expected)
    assert found.to_frame().equals(expected.to_frame())
    listed = json.loads(s3.cat(f"{bucket}/docs/manifest.json"))["files"]
    stored = {key.split("/", 2)[2] for key in s3.find(f"{bucket}/docs")}
    assert stored == {"manifest.json", *listed} and Collection.verify(f"{bucket}/docs").files


@pytest.mark.parametrize("cell", ['"a\n""b"""', '5" disk'])
def test_one_large_table_gives_what_one_reader_would(spark, build, tmp_path, monkeypatch, cell):
    """Its ids come again in later pieces. A stray quote may have it cut inside a cell."""
    monkeypatch.setattr("dendrosearch.data.sources.pieces.PIECE_BYTES", 20_000)
    rows = [f'{n % 1500},{cell if n == 700 else n},"river\notter {n}"' for n in range(2500)]
    (source := tmp_path / "big.csv").write_text("\n".join(["id,note,text", *rows]))
    found, expected = (build(source, spark=own, cluster=False) for own in (spark, None))
    assert [own[:5] for own in found] == [own[:5] for own in expected] and len(found) == 2500


@pytest.mark.parametrize(
    "options",
    [
        {"linkage": "single"},
        {"linkage": "ward", "n_neighbors": 10},
        {"linkage": "mcquitty", "exact": False},
        {"linkage": "complete", "threshold": 0.5},
        {"dense": True, "similarity": "gaussian"},
    ],
    ids=str,
)
def test_cluster_gives_the_local_tree(spark, build, options):
    records = make_records(80)
    found, expected = build(records), build(records)
    found.cluster(spark=spark, driver_budget=0.1, **options)
    expected.cluster(**options)
    assert_same(found, expected)
    assert (
        len({str(each.info()["trees"]["default"]["approximate"]) for each in (found, expected)})
        == 1
    )


def test_shcoclust_agrees_with_the_local_one(spark, build, real_data, workspace):
    source, *judged = real_data.judged("MED")
    islands = [
        {"id": f"x{n}", "text": f"zq{n % 3}a zq{n % 3}b zq{n % 3}{n % 2}"} for n in range(12)
    ]
    with working_with(Workers()):
        collection = build([*islands, source])
    collection.cluster("spark", method="shcoclust", exact=False, spark=spark)
    parts = connected_parts(bipartite(collection.term_matrix().matrix))
    values = spectrum(parts[0].weights(), 48).values
    with working_with(Workers()):
        collection.cluster("local", method="shcoclust", exact=False)
        np.testing.assert_allclose(values, spectrum(parts[0].weights(), 48).values, atol=1e-5)
        found, expected = (
            collection.evaluate(*judged, trees=[tree]).summary["optimal_e"]["1"]
            for tree in ("spark", "local")
        )
    assert len(parts) == 4 and found == pytest.approx(expected, abs=0.01) and found < 0.4


def test_a_bad_record_is_named_as_it_is_locally(spark, build, tmp_path):
    (tmp_path / "broken.jsonl").write_text('{"text": "fine"}\n{"text": \n')
    with pytest.raises(InputError, match=r"broken.jsonl, line 2.*--skip-bad"):
        build(tmp_path / "broken.jsonl", spark=spark)
    assert not (tmp_path / "built-0").exists()


def test_python_values_are_indexed_as_they_are_locally(spark, build):
    fields = {
        "tags": {"red", "blue"},
        "score": np.float32(0.1),
        "day": np.datetime64("2024-05-01", "ns"),
    }
    found = build([{"text": "otters"} | fields], spark=spark, cluster=False)
    assert found.search("otters tags:red score:0.1 day:>=2024-05").total == 1


def test_embeddings_are_made_and_blended_on_the_executors(spark, build):
    records = with_vectors(make_records(70))
    found, expected = (build(records, vector_field="v", spark=own) for own in (spark, None))
    assert_same(found, expected)


def test_a_pipe_is_read_by_the_driver(spark, build):
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as pipe:
        pipe.write('{"text": "otters"}\n{"text": "bread"}\n')
    with os.fdopen(reading):
        assert len(build(f"/dev/fd/{reading}", spark=spark, cluster=False)) == 2


def test_a_source_that_executors_lack_is_no_bad_record(spark, build, monkeypatch):
    from dendrosearch.data.sources.reader import FoundSource, SourceReader

    monkeypatch.setattr(
        SourceReader, "listed", lambda *_: [FoundSource("/unshared.txt", "a", True)]
    )
    with pytest.raises(SparkError, match=r"cannot see /unshared\.txt"):
        build(__file__, spark=spark, skip_bad=True)


def test_large_arrays_go_through_files_that_last_only_while_they_are_used(workspace):
    large = np.arange(100_000.0)
    results = distribute(lambda step: (os.getpid(), large[::step] * 2), [1, 2])
    again = distribute(lambda result: result[1].sum(), results)
    assert again == [2 * large.sum(), 2 * large[::2].sum()] and results[0][0] != os.getpid()
    assert len(list(workspace.folder.path.glob("arrays/*"))) == 2
    del results
    distribute(abs, [1])
    assert list(workspace.folder.path.glob("arrays/*")) == []


def test_the_group_may_write_only_during_a_job(spark, tmp_path):
    def modes(*paths):
        return [stat.S_IMODE(path.stat().st_mode) for path in paths]

    def work(_):
        os.umask(0o077)
        return np.zeros(10_000)

    (folder := tmp_path / "work").mkdir(0o750)
    with creating(Folder(folder), replace=False) as own:
        before = modes(folder / "arrays", folder / "whoosh")
        with on_spark(own, {"spark": spark}):
            distribute(work, [0])
            assert modes(folder / "arrays", *folder.glob("arrays/*")) == [0o2770, 0o640]
        assert modes(folder / "arrays", folder / "whoosh") == before


def test_kernels_travel_by_name_so_that_their_cache_serves(workspace):
    [is_own] = distribute(
        lambda kernel: kernel is pkgutil.resolve_name("dendrosearch.base.hashing:mix"), [mix]
    )
    assert is_own


def test_failures_on_executors_are_named(workspace, monkeypatch):
    with pytest.raises(SparkError, match="ZeroDivisionError: division by zero") as failure:
        distribute(lambda n: 1 / n, [0])
    assert len(str(failure.value)) < 200
    with pytest.raises(SparkError, match=r"No module named 'absent'.*PYSPARK_PYTHON"):
        distribute(__import__, ["absent"])
    (workspace.folder / "whoosh").rmdir()
    with pytest.raises(SparkError, match="every executor's user or group"):
        distribute(abs, [1])
    (workspace.folder / "whoosh").mkdir()
    monkeypatch.setattr("dendrosearch.distributed.executors.VERSION", "99")
    with pytest.raises(SparkError, match=r"has dendrosearch \S+, not 99"):
        distribute(abs, [1])


def test_a_master_is_refused_beside_a_running_session(spark, build):
    with pytest.raises(SparkError, match="pass its session"):
        build(texts=["a text"], spark="local")


def test_a_build_survives_the_loss_of_an_executor(spark, build, monkeypatch):
    """One is killed between two rounds, when half of the graph is its work."""
    killed = []

    def killing(level, linkage, merge=rounds._round):
        if len(level.names) < 250 and not killed:
            own = psutil.Process(spark.sparkContext._gateway.proc.pid).children()
            lines = {p: p.as_dict(["cmdline"], ad_value=[])["cmdline"] for p in own}
            killed.append(next(p for p in own if "ExecutorBackend" in " ".join(lines[p])))
            killed[0].kill()
        return merge(level, linkage)

    monkeypatch.setattr(rounds, "_round", killing)
    found = build(make_records(80), spark=spark, driver_budget=0.1)
    assert not killed[0].is_running()
    assert_same(found, build(make_records(80)))


def test_a_task_that_dies_with_its_executor_runs_again(workspace, tmp_path):
    def work(number):
        if number == 1 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            executor = next(each for each in psutil.Process().parents() if each.name() == "java")
            executor.kill()
            os.kill(os.getpid(), signal.SIGKILL)
        return np.full(10_000, number)

    assert [result.sum() for result in distribute(work, range(2))] == [0, 10_000]
    assert (tmp_path / "died").exists()
