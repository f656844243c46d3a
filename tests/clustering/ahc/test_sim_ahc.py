import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.utils.estimator_checks import check_estimator

from dendrosearch.clustering import SimAHC, neighbor_graph
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.ahc.sim_ahc import sim_ahc
from dendrosearch.clustering.options import TreeOptions
from tests.clustering.helpers import assert_same_tree, random_documents, scipy_linkage

X = random_documents(90)
COSINES = cosine_similarity(X)
RELATED = X.toarray() + 0.01  # without the ties among pairs that share nothing
SIGNED = np.random.default_rng(0).normal(size=(60, 4))
REDUCIBLE = ["single", "complete", "average", "mcquitty"]


def tree_of(X, **options):
    return SimAHC(1, **options).fit(X).linkage_matrix_


@pytest.mark.parametrize("linkage", REDUCIBLE)
def test_on_neighbours_it_is_scipy_on_the_same_similarities(linkage):
    graph = neighbor_graph(X, 6).toarray()
    kept = np.maximum(graph, graph.T) if linkage == "single" else (graph + graph.T) / 2
    assert_same_tree(tree_of(X, linkage=linkage, n_neighbors=6), scipy_linkage(kept, linkage))


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize(
    ("data", "kernel", "similarities"),
    [
        (sparse.csr_matrix(RELATED), "linear", cosine_similarity(RELATED)),
        (X.toarray(), "gaussian", rbf_kernel(X)),
        (X, "gaussian", rbf_kernel(X)),
        (RELATED @ RELATED.T, "precomputed", cosine_similarity(RELATED)),
        (SIGNED + 1e6, "gaussian", rbf_kernel(SIGNED)),
    ],
    ids=["cosine", "dense gaussian", "sparse gaussian", "gram matrix", "far from the origin"],
)
def test_with_every_pair_it_is_scipy(linkage, data, kernel, similarities):
    found = tree_of(data, linkage=linkage, kernel=kernel, n_neighbors=None)
    assert_same_tree(found, scipy_linkage(similarities, linkage), atol=1e-8)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_the_sparse_engine_on_a_complete_graph_is_scipy_too(linkage):
    similarities = rbf_kernel(SIGNED)
    found = tree_of(
        sparse.csr_matrix(similarities), linkage=linkage, kernel="precomputed", n_neighbors=None
    )
    assert_same_tree(found, scipy_linkage(similarities, linkage), atol=1e-9)


def test_every_pair_across_several_blocks():
    data = np.random.default_rng(0).random((4200, 3))
    expected = hierarchy.linkage(data, "average", "cosine")[:, 2] * 2
    np.testing.assert_allclose(tree_of(data, n_neighbors=None)[:, 2], expected, atol=1e-9)


@pytest.mark.parametrize("percentile", [10, 50, 90, 99.9, 100])
@pytest.mark.parametrize("form", ["vectors", "gaussian", "dense matrix", "sparse matrix", "signed"])
def test_percentiles_and_thresholds(form, percentile):
    signed = cosine_similarity(SIGNED)
    data, kernel, similarities = {
        "vectors": (X, "linear", COSINES),
        "gaussian": (SIGNED, "gaussian", rbf_kernel(SIGNED)),
        "dense matrix": (COSINES, "precomputed", COSINES),
        "sparse matrix": (sparse.csr_matrix(COSINES), "precomputed", COSINES),
        "signed": (SIGNED, "linear", (signed - signed.min()) / (1 - signed.min())),
    }[form]
    cutoff = max(0, np.percentile(squareform(similarities, checks=False), percentile) - 1e-12)
    expected = scipy_linkage(np.where(similarities >= cutoff, similarities, 0), "average")
    assert_same_tree(tree_of(data, kernel=kernel, percentile=percentile), expected)
    assert_same_tree(tree_of(data, kernel=kernel, threshold=cutoff), expected)


def test_negative_similarities_are_rescaled():
    cosines = cosine_similarity(SIGNED)
    rescaled = (cosines - cosines.min()) / (1 - cosines.min())
    assert_same_tree(
        tree_of(SIGNED, n_neighbors=None, linkage="ward"), scipy_linkage(rescaled, "ward")
    )
    graph = neighbor_graph(SIGNED, 5)
    graph.data = (graph.data + 1) / 2
    expected = scipy_linkage((graph + graph.T).toarray() / 2, "average")
    assert_same_tree(tree_of(SIGNED, n_neighbors=5), expected)


@pytest.mark.parametrize("data", [COSINES, sparse.csr_matrix(COSINES), neighbor_graph(X, 6)])
def test_precomputed_similarities_give_the_tree_of_their_vectors(data):
    assert_same_tree(tree_of(data, kernel="precomputed", n_neighbors=6), tree_of(X, n_neighbors=6))


def test_identical_rows_count_as_one_neighbour_but_weigh_as_many():
    rows = np.append(np.arange(90), [3] * 40 + [7] * 2)
    graph = neighbor_graph(X, 6).toarray()
    kept = ((graph + graph.T) / 2 + np.eye(90))[rows][:, rows]
    assert_same_tree(tree_of(X[rows], n_neighbors=6), scipy_linkage(kept, "average"))


@pytest.mark.parametrize("n_neighbors", [30, None])
@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_empty_rows_join_last(linkage, kernel, n_neighbors):
    data = np.array([[0, 0], [1, 0], [0, 0], [0.6, 0.8], [0.8, 0.6]])
    tree = sim_ahc(data, TreeOptions(linkage, kernel, n_neighbors=n_neighbors)).tree
    assert tree.order[-2:].tolist() == [0, 2]
    assert tree.is_join.tolist() == [False] * 7 + [True] * 2
    assert np.isfinite(tree.heights).all()


@pytest.mark.parametrize(
    "options", [{}, {"n_neighbors": None}, {"threshold": 0.5}, {"percentile": 50}]
)
@pytest.mark.parametrize("data", [[[1.0]], [[0.0], [0.0]], [[1.0], [1.0]], [[1.0, 0], [0, 1.0]]])
def test_the_smallest_inputs(data, options):
    model = SimAHC(len(data), **options).fit(data)
    assert model.linkage_matrix_.shape == (len(data) - 1, 4)
    assert sorted(model.labels_) == list(range(len(data)))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_shuffling_rows_changes_nothing_even_with_ties(linkage):
    data = sparse.csr_matrix(np.unique(random_documents(200, width=20).toarray() > 0, axis=0))
    order = np.random.default_rng(0).permutation(data.shape[0])
    plain, shuffled = (
        squareform(hierarchy.cophenet(tree_of(rows, linkage=linkage, n_neighbors=4)))
        for rows in (data, data[order])
    )
    np.testing.assert_array_equal(shuffled, plain[order][:, order])


def test_a_huge_star_is_absorbed_in_order_of_similarity():
    n = 100_000  # quadratic merging would take minutes
    weights = np.random.default_rng(0).uniform(0.1, 1, n - 1)
    spokes = sparse.csr_matrix((weights, (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    heights = tree_of(spokes + spokes.T, kernel="precomputed", n_neighbors=None)[:, 2]
    np.testing.assert_allclose(1 - heights / 2, np.sort(weights)[::-1] / np.arange(1, n), rtol=1e-6)


def test_the_callers_matrix_is_left_alone():
    for data, kernel in [
        (X.copy(), "linear"),
        (SIGNED.copy(), "linear"),
        (4 * COSINES, "precomputed"),
    ]:
        before = data.copy()
        SimAHC(kernel=kernel).fit(data)
        assert abs(data - before).max() == 0


@pytest.mark.parametrize(
    "options",
    [{"n_neighbors": None}, {"percentile": 10}, {"threshold": 0.01}, {"n_neighbors": 10**6}],
)
def test_what_cannot_fit_in_memory_is_refused_with_its_size(options):
    data = np.random.default_rng(0).random((1_000_000, 2))
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB.*--neighbors"):
        SimAHC(**options).fit(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"linkage": "mean"}, "choose from single"),
        ({"kernel": "precomputed"}, "square"),
        ({"threshold": 2}, "from 0 to 1"),
        ({"threshold": 0.1, "percentile": 5}, "not both"),
        ({"kernel": "gaussian", "gamma": -1}, "positive"),
        ({"n_clusters": 0}, "from 1"),
        ({"n_clusters": 91}, "90 items into 91"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SimAHC(**options).fit(X)


def test_distances_are_not_taken_for_similarities():
    with pytest.raises(ValueError, match="not one of similarities"):
        SimAHC(kernel="precomputed").fit(np.array([[0, 3.0], [3.0, 0]]))


def test_scikit_learn_conventions():
    assert len(check_estimator(SimAHC(), on_skip=None)) > 40


def test_nor_are_distances_that_are_all_below_one():
    points = np.random.default_rng(0).random((30, 5))
    distances = np.abs(points[:, None] - points).mean(axis=2)
    with pytest.raises(ValueError, match="as distances do"):
        SimAHC(kernel="precomputed").fit(distances)


def test_the_usual_gamma_suits_large_values_too():
    points, classes = make_blobs(300, 8, centers=4, random_state=0)
    found = SimAHC(4, kernel="gaussian", linkage="ward").fit_predict(100 * points)
    assert adjusted_rand_score(classes, found) > 0.95
