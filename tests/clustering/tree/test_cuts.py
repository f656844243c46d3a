import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from dendrosearch.base.arrays import Rows
from dendrosearch.clustering import SimAHC
from dendrosearch.clustering.ahc.sim_ahc import sim_ahc
from dendrosearch.clustering.options import CUTS, TreeOptions
from dendrosearch.clustering.tree.cuts import cut_tree
from tests.clustering.helpers import partition, random_documents


def topics(n_each, noise, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(3), n_each)
    chances = np.where(truth[:, None] == np.arange(120) % 3, 0.2, noise)
    return (rng.random(chances.shape) < chances) * rng.uniform(0.5, 1, chances.shape), truth


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("linkage", ["average", "complete", "centroid"])
def test_every_k_gives_exactly_k_clusters(linkage, cut):
    rows = random_documents(40, width=12).toarray() > 0  # with ties and identical rows
    X = np.vstack([rows, rows[:5], np.zeros((2, 12))])
    tree, graph = sim_ahc(X, TreeOptions(linkage, n_neighbors=3))
    vectors = sparse.csr_matrix(normalize(X))
    for k in range(1, 48):
        sizes = np.bincount(cut_tree(tree, k, cut, Rows.of(graph.joined()), vectors).clusters)
        assert len(sizes) == k
        assert sizes.all()
        assert (np.diff(sizes) <= 0).all()


def test_the_plain_cut_is_scipys():
    model = SimAHC(7, cut="plain").fit(random_documents(100))
    assert partition(model.labels_) == partition(
        hierarchy.fcluster(model.linkage_matrix_, 7, "maxclust")
    )


@pytest.mark.parametrize("n_neighbors", [30, None])
def test_outliers_use_up_only_the_plain_cut(n_neighbors):
    X, truth = topics(50, noise=0.01)
    X = sparse.csr_matrix(np.vstack([X, np.zeros((2, 120))]))
    scores = {
        cut: adjusted_rand_score(
            truth, SimAHC(3, cut=cut, n_neighbors=n_neighbors).fit_predict(X)[:-2]
        )
        for cut in CUTS
    }
    assert scores["plain"] == 0
    assert min(scores["branches"], scores["refined"]) > 0.95


def test_refining_mends_early_mistakes():
    X, truth = topics(200, noise=0.05)
    branches, refined = (
        adjusted_rand_score(truth, SimAHC(3, cut=cut).fit_predict(X))
        for cut in ("branches", "refined")
    )
    assert refined > branches + 0.05


def test_identical_rows_stay_together():
    X, _ = topics(30, noise=0.01)
    labels = SimAHC(8).fit_predict(np.vstack([X, np.tile(X[0], (5000, 1))]))
    assert set(labels[90:]) == {labels[0]}
