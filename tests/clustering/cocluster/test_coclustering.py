import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import check_estimator

from dendrosearch.base.blocks import Blocks
from dendrosearch.clustering import DhillonCoClust, SHCoClust
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.cocluster.spectral import embed
from tests.clustering.helpers import assert_same_tree, random_documents, scipy_linkage


def planted(n_rows=150, n_columns=90, noise=0.02):
    rng = np.random.default_rng(0)
    rows, columns = np.arange(n_rows) % 3, np.arange(n_columns) % 3
    chances = np.where(rows[:, None] == columns, 0.4, noise)
    return (rng.random(chances.shape) < chances) * rng.uniform(0.5, 1, chances.shape), rows, columns


def published_embedding(A, n_components):
    d1, d2 = A.sum(axis=1, keepdims=True) ** -0.5, A.sum(axis=0)[:, None] ** -0.5
    U, _, Vt = np.linalg.svd(d1 * A * d2.T, full_matrices=False)
    return normalize(
        np.vstack([d1 * U[:, 1 : n_components + 1], d2 * Vt.T[:, 1 : n_components + 1]])
    )


@pytest.mark.parametrize("shape", [(40, 90), (150, 30), (300, 500), (500, 300)])
def test_the_embedding_is_the_published_one_up_to_signs(shape):
    A = planted(*shape)[0]
    found, expected = embed(Blocks.of(sparse.csr_matrix(A)), 6).joined(), published_embedding(A, 6)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_with_every_pair_it_is_scipy_on_the_embedding(linkage):
    A = planted(60, 45)[0]
    cosines = published_embedding(A, 5) @ published_embedding(A, 5).T
    expected = scipy_linkage((cosines - cosines.min()) / (1 - cosines.min()), linkage)
    model = SHCoClust(n_components=5, linkage=linkage, n_neighbors=None).fit(A)
    assert_same_tree(model.co_linkage_matrix_, expected)
    among_rows = squareform(hierarchy.cophenet(expected))[:60, :60]
    np.testing.assert_allclose(
        squareform(hierarchy.cophenet(model.linkage_matrix_)), among_rows, atol=1e-6
    )


@pytest.mark.parametrize(
    "model",
    [
        SHCoClust(3),
        SHCoClust(3, n_components=2, cut="plain"),
        SHCoClust(3, n_components=2, kernel="gaussian", percentile=70, cut="branches"),
        DhillonCoClust(3),
    ],
    ids=repr,
)
def test_planted_blocks_are_found_with_their_columns(model):
    A, rows, columns = planted()
    model.fit(sparse.csr_matrix(A))
    found = np.append(model.row_labels_, model.column_labels_)
    assert adjusted_rand_score(np.append(rows, columns), found) > 0.9
    assert model.get_submatrix(0, A).mean() > 2 * A.mean()


def test_small_parts_and_empty_lines_take_nothing_from_the_rest():
    A = planted()[0]
    islands = [np.array([[1.0, 2], [2, 1]]) * (i + 1) for i in range(20)]
    whole = sparse.block_diag([A, *islands, np.ones((1, 3)), np.zeros((2, 2))], "csr")
    heights, alone = (
        squareform(hierarchy.cophenet(SHCoClust(n_components=4).fit(X).linkage_matrix_))
        for X in (whole, A)
    )
    np.testing.assert_allclose(heights[:150, :150], alone, atol=1e-5)
    assert (heights[:150, 150:] == 2).all()
    assert heights[150, 151] < heights[150, 152] == 2
    assert DhillonCoClust(3).fit(whole).row_labels_[-2:].tolist() == [-1, -1]


def test_shuffling_rows_changes_nothing():
    A = random_documents(400)
    order = np.random.default_rng(0).permutation(400)
    plain, shuffled = (
        squareform(hierarchy.cophenet(SHCoClust().fit(X).linkage_matrix_)) for X in (A, A[order])
    )
    np.testing.assert_array_equal(shuffled, plain[order][:, order])


@pytest.mark.parametrize("A", [[[1.0]], [[0.0], [0.0]], [[1.0, 2], [2, 4]], [[1.0, 0], [0, 1]]])
def test_the_smallest_inputs(A):
    model = SHCoClust(len(A)).fit(A)
    assert sorted(model.labels_) == list(range(len(A)))
    assert np.isfinite(model.co_linkage_matrix_).all()


@pytest.mark.parametrize(
    ("model", "A", "message"),
    [
        (SHCoClust(), [[1, -1], [1, 1]], "Negative"),
        (SHCoClust(n_components=0), np.ones((2, 2)), "from 1"),
        (SHCoClust(kernel="precomputed"), np.ones((2, 2)), "cannot be precomputed"),
        (DhillonCoClust(3), np.ones((2, 2)), "Cannot make 3"),
    ],
)
def test_bad_requests_are_named(model, A, message):
    with pytest.raises(ValueError, match=message):
        model.fit(A)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("model", [SHCoClust(), DhillonCoClust()], ids=repr)
def test_scikit_learn_conventions(model):
    excused = {"check_clustering": "it feeds negative values whatever the tags say"}
    assert len(check_estimator(model, on_skip=None, expected_failed_checks=excused)) > 40
