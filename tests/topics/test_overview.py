"""Named trees, their cuts, and the forms in which they are exported."""

import csv
import io
import json

import dendropy
import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from dendrosearch import Collection, DendrosearchError
from dendrosearch.export.formats import as_newick
from tests.corpus import TOPICS, make_records, topic_of

AWKWARD_IDS = ["=1+1", "a (b):c;", "it's", "under_score", 'q"uote,', "-5", "é [x]"]


@pytest.fixture
def own(build):
    return build(make_records())._snapshot.folder.path


@pytest.mark.parametrize(
    "options",
    [
        "--linkage ward --neighbors 10",
        "--linkage mcquitty --dense --similarity gaussian --gamma 1",
        "--threshold 0.1",
        "--percentile 70",
        "--method shcoclust",
        "--method shcoclust --components 3 --dense",
        "--method dhillon -k 4 --components 3",
    ],
)
def test_each_kind_of_tree_is_stored_cut_and_searched(cli, own, collection, options):
    assert cli("cluster", own, "--name", "other", *options.split()).exit_code == 0
    topics = json.loads(cli("overview", own, "-k", 4, "--tree", "other", "--json").stdout)["topics"]
    assert {topic["label"] for topic in topics} == set(TOPICS)
    for topic in topics:
        assert [topic_of(key) for key in topic["doc_ids"]] == [topic["label"]] * topic["size"]
    best = json.loads(cli("search", own, "chess pawn", "--tree", "other", "--json").stdout)["best"]
    assert {topic_of(key) for key in best["doc_ids"]} == {"chess openings"}
    assert best["size"] >= 5
    assert Collection.open(own).search("pawn") == collection.search("pawn")  # the default is kept


def test_a_co_clusters_terms_are_its_term_leaves(own):
    collection = Collection.open(own)
    collection.cluster("co", method="shcoclust")
    stored, index = collection._snapshot.tree("co"), collection._snapshot.index
    for topic in collection.overview(8, tree="co", cut="plain").topics:
        leaves = index.catalog.terms.take(stored.term_leaves(stored.node(topic.id)))
        assert not leaves or set(index.analyzer.terms(" ".join(topic.terms))) <= set(leaves)
    assert len(stored.term_leaves(stored.tree.root)) > 40


def test_a_flat_clustering_is_shown_as_it_is(own):
    collection = Collection.open(own)
    collection.cluster("flat", method="dhillon", n_clusters=4, n_components=3)
    assert [topic.size for topic in collection.overview(tree="flat").topics] == [30] * 4
    assert collection.search("gambit", tree="flat").best.size == 30
    with pytest.raises(DendrosearchError, match="no other cut"):
        collection.overview(7, tree="flat")


def test_clustering_writes_where_the_collection_was_opened(own, monkeypatch, caplog):
    monkeypatch.chdir(own.parent)
    collection = Collection.open(own.name)
    monkeypatch.chdir(own)
    collection.cluster("mine")
    assert "mine" in Collection.open(own).info()["trees"]
    Collection.build(make_records(), own, replace=True)
    assert "other trees went with it: mine" in caplog.text


def test_clustering_later_gives_the_tree_that_indexing_would(build, collection):
    later = build(make_records(), cluster=False)
    later.cluster()
    assert later.search("oven") == collection.search("oven")


def test_the_thesis_preset_is_inherited(build, real_data):
    collection = build(real_data.judged("MED").source, preset="thesis")
    collection.cluster("ward", linkage="ward")
    assert [tree["n_neighbors"] for tree in collection.info()["trees"].values()] == [None, None]
    assert len(collection.term_matrix().terms) == pytest.approx(651, rel=0.05)  # the thesis's count


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cluster --dense --neighbors 5", "only one of"),
        ("cluster --linkage mean", "choose from single"),
        ("cluster --name ../x", "name is up to"),
        ("cluster --method dhillon", "needs a number"),
        ("cluster --gamma 1", "Only the Gaussian"),
        ("overview --tree gone", "choose from default"),
        ("overview -k 0", "from 1"),
        ("export --format csv -k 121", "120 items into 121"),
        ("plot -o x.doc", "choose from .png"),
    ],
)
def test_mistakes_change_nothing(cli, own, words, message):
    before = (own / "manifest.json").read_text()
    command, *options = words.split()
    result = cli(command, own, *options)
    assert result.exit_code == 1
    assert message in result.stderr
    assert (own / "manifest.json").read_text() == before


def test_overview_prints_labels_sizes_and_documents(cli, folder, collection):
    printed = cli("overview", folder, "-k", 4).stdout
    for topic in collection.overview(4).topics:
        assert f"{topic.label} (30)" in printed
        assert collection.document(topic.doc_ids[0]).title in printed


@pytest.fixture
def awkward(build):
    return build([record | {"id": key} for record, key in zip(make_records(2), AWKWARD_IDS)])


def test_csv_keeps_ids_as_text(cli, awkward):
    printed = cli("export", awkward._snapshot.folder.path, "--format", "csv", "-k", 3).stdout
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert sorted(row["document"] for row in rows) == sorted(["'=1+1", *AWKWARD_IDS[1:]])
    assert len({(row["cluster"], row["label"]) for row in rows}) == 3


def test_newick_parses_to_the_same_tree(cli, awkward):
    def export(*options):
        printed = cli(
            "export", awkward._snapshot.folder.path, "--format", "newick", *options
        ).stdout
        return dendropy.Tree.get(data=printed, schema="newick")

    tree = export()
    leaves, linkage = awkward.linkage()
    taxa, between = (
        list(map(tree.taxon_namespace.get_taxon, leaves)),
        tree.phylogenetic_distance_matrix(),
    )
    distances = [[between(a, b) / 2 for a in taxa] for b in taxa]
    np.testing.assert_allclose(distances, squareform(hierarchy.cophenet(linkage)), atol=1e-7)
    assert len(export("-k", 3).leaf_nodes()) == 3


def test_newick_of_a_very_deep_tree():
    n = 20_000
    chain = np.array([[n + i - 1 if i else 0, i + 1, i, i + 2] for i in range(n - 1)], float)
    assert as_newick(list(map(str, range(n))), chain).startswith("(" * (n - 1) + "0:0,1:0)")


@pytest.mark.parametrize("kind", ["dendrogram", "matrix"])
def test_plots_show_every_label(cli, folder, tmp_path, kind):
    assert cli("plot", folder, "-k", 4, "--kind", kind, "-o", tmp_path / "plot.svg").exit_code == 0
    assert all(label in (tmp_path / "plot.svg").read_text() for label in TOPICS)


@pytest.mark.parametrize("method", ["sim-ahc", "shcoclust"])
@pytest.mark.parametrize(
    "texts", [["alone"], ["one thing", "", "other matter"], ["same text"] * 30]
)
def test_tiny_collections_have_topics(build, texts, method):
    collection = build(texts=texts, cluster=False)
    collection.cluster(method=method)
    for k in (None, 1, len(texts)):
        overview = collection.overview(k)
        assert sum(topic.size for topic in overview.topics) == len(texts)
        assert overview.plot_dendrogram().axes
    with pytest.raises(DendrosearchError, match="Cannot cut"):
        collection.overview(len(texts) + 1)
