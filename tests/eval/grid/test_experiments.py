import json
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from dendrosearch import DendrosearchError, thesis
from dendrosearch.clustering.methods import METHODS
from dendrosearch.thesis import samples
from tests.corpus import make_records

GRID = {
    "methods": ["sim-ahc", "shcoclust"],
    "linkages": ["ward", "average"],
    "dense": True,
    "n_neighbors": 5,
}


@pytest.fixture
def steps(monkeypatch, collection, tmp_path):
    """How often each step of a build has run."""
    collection.experiment(tmp_path / "warm-up", **GRID)
    counts = Counter()
    for kind, name in product(METHODS.values(), ("embed", "compare", "merge")):

        def counting(*arguments, name=name, step=getattr(kind, name)):  # noqa: B008
            if name == "merge" and counts["merge"] == counts["stop at"] > 0:
                raise KeyboardInterrupt
            counts[name] += 1
            return step(*arguments)

        monkeypatch.setattr(kind, name, counting)
    return counts


def test_a_cell_is_the_tree_that_cluster_builds(build, tmp_path, topics, qrels):
    collection = build(make_records())
    for cell in collection.experiment(
        tmp_path / "grid", topics=topics, qrels=qrels, labels="topic", **GRID
    ):
        kept = {"dense": True} if cell["kept"] == "dense" else {"n_neighbors": 5}
        collection.cluster(method=cell["method"], linkage=cell["linkage"], **kept)
        summary = collection.evaluate(topics, qrels, labels="topic").summary
        assert (cell["E1"], cell["ARI"]) == (
            summary["optimal_e"]["1"],
            summary["agreement"][1]["ARI"],
        )
        assert (
            cell["seconds"] > cell["merging_seconds"] > 0
            and cell["peak_bytes"] > 8 * cell["kept_pairs"] > 0
        )
        assert ("cophenetic" in cell) == (cell["kept"] == "k5")


def test_shared_steps_run_once(collection, tmp_path, steps):
    assert len(collection.experiment(tmp_path / "grid", **GRID)) == 8
    assert steps == {"embed": 2, "compare": 4, "merge": 8}


def test_an_interrupted_grid_resumes(collection, tmp_path, steps):
    steps["stop at"] = 3
    with pytest.raises(KeyboardInterrupt):
        collection.experiment(tmp_path / "grid", **GRID)
    next((tmp_path / "grid" / "trees").iterdir()).write_bytes(b"cut short")
    steps.clear()
    resumed = collection.experiment(tmp_path / "grid", **GRID)
    assert steps["merge"] == 6
    assert collection.experiment(tmp_path / "grid", **GRID).rows == resumed.rows
    assert steps["merge"] == 6


def test_another_collections_trees_are_not_reused(collection, build, tmp_path):
    collection.experiment(tmp_path / "grid", linkages="ward")
    assert build(make_records(seed=1)).experiment(tmp_path / "grid", linkages="ward").notes == []


def test_the_command_writes_its_reports(cli, folder, files, tmp_path):
    grid = "--method", "sim-ahc,dhillon", "--linkage", "single", "--percentile", "50,90"
    result = cli("experiment", folder, "-o", tmp_path / "out", *files, "--labels", "topic", *grid)
    assert "p90" in result.stdout
    assert {path.suffix for path in (tmp_path / "out").glob("report.*")} == {
        ".html",
        ".json",
        ".csv",
        ".tex",
    }
    assert len(json.loads((tmp_path / "out" / "report.json").read_text())["rows"]) == 3
    assert (
        "no linkage 'x'" in cli("experiment", folder, "-o", tmp_path, "--linkage", "ward,x").stderr
    )


@pytest.mark.parametrize("linkage", ["single", "average", "ward"])
def test_the_thesis_preset_gives_scipys_tree(real_data, build, linkage):
    collection = build(real_data.judged("MED").source, preset="thesis", cluster=False)
    collection.cluster(linkage=linkage)
    points = collection.term_matrix().matrix.toarray().astype(float)
    expected = hierarchy.linkage(
        pdist(points, "euclidean" if linkage == "ward" else "sqeuclidean"), linkage
    )
    heights = [hierarchy.cophenet(own) for own in (collection.linkage()[1], expected)]
    np.testing.assert_allclose(*heights, atol=1e-5)


def test_chapter_5_comes_near_the_published_figures(real_data, tmp_path):
    report = thesis.reproduce_search(real_data.DATA / "med", tmp_path, curves=False)
    assert len(report) == 5 * 14 * 3 and sum("left out" in note for note in report.notes) == 2
    linear = [row for row in report if row["similarity"] == "linear"]
    assert (
        max(abs(row["value"] - row["published"]) for row in linear if row["table"] != "5.8") < 0.11
    )
    assert all(
        row["value"] < -2 for row in linear if row["table"] == "5.8" and row["linkage"] == "ward"
    )


def test_chapters_3_and_4_on_small_samples(real_data, tmp_path, monkeypatch):
    for name in ("med", "cisi", "cran"):
        (tmp_path / name).symlink_to(real_data.DATA / name)
    for name in ("SMART", "S0", "S1"):
        monkeypatch.setitem(samples.SAMPLES, name, samples.Sample("SMART", 60))
    report = thesis.reproduce_clustering(tmp_path, tmp_path / "out")
    assert [(row["dataset"], row["row"]) for row in report][:4] == [
        ("SMART", "dense"), ("SMART", "sparse"), ("S0", "sparse"), ("S0", "Dhillon"),
    ]  # fmt: skip
    assert min(row["ARI"] for row in report) > 0.5
    assert "0.939" in report.to_html()


@pytest.mark.parametrize("reproduce", [thesis.reproduce_search, thesis.reproduce_clustering])
def test_a_folder_without_the_data_is_named(reproduce, tmp_path):
    with pytest.raises(DendrosearchError, match=r"has none of the .*MED\.ALL"):
        reproduce(tmp_path, tmp_path / "out")


def test_a_grid_searches_each_tree_and_leaves_out_what_cannot_be_built(
    collection, report, tmp_path, topics, qrels
):
    grid = collection.experiment(
        tmp_path, topics=topics, qrels=qrels, linkages=["average", "ward"],
        methods=["sim-ahc", "shcoclust"], similarities=["linear", "ft-sim"],
    )  # fmt: skip
    assert len(grid) == 6
    assert "shcoclust with ft-sim" in grid.notes[0] and "--dense" in grid.notes[1]
    systems = report.summary["systems"]
    assert grid[0]["AP"] == pytest.approx(systems["default"]["AP"]["mean"])
    for strategy in ("optimal", "top-down", "bottom-up"):
        assert grid[0][strategy] == pytest.approx(systems[f"{strategy}:default"]["E1"]["mean"])
