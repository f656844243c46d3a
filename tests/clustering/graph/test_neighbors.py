import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from dendrosearch.clustering import SimAHC, neighbor_graph
from tests.clustering.helpers import random_documents

MATRICES = {
    "sparse": random_documents(150),
    "several blocks": random_documents(4500),
    "dense": random_documents(150).toarray(),
    "signed": np.random.default_rng(0).normal(size=(40, 5)),
    "signed sparse": sparse.csr_matrix(np.random.default_rng(0).normal(size=(40, 5))),
}


@pytest.mark.parametrize("k", [1, 7, 30])
@pytest.mark.parametrize("name", MATRICES)
def test_each_row_holds_its_best_cosines(name, k):
    X = MATRICES[name]
    cosines = cosine_similarity(X)
    np.fill_diagonal(cosines, -np.inf)
    graph = neighbor_graph(X, n_neighbors=k)
    entries = graph.tocoo()
    np.testing.assert_allclose(entries.data, cosines[entries.row, entries.col], atol=1e-6)
    best = np.sort(np.partition(cosines, -k)[:, -k:])
    for row in range(X.shape[0]):
        expected = best[row] if "signed" in name else best[row][best[row] > 0]
        found = graph.data[graph.indptr[row] : graph.indptr[row + 1]]
        np.testing.assert_allclose(np.sort(found), expected, atol=1e-6)


def test_empty_and_unrelated_rows_have_no_neighbours():
    graph = neighbor_graph([[1, 0], [0, 0], [2, 0], [0, 3]])
    assert sorted(graph.todok().items()) == [((0, 2), 1), ((2, 0), 1)]
    assert neighbor_graph(sparse.csr_matrix((3, 2))).nnz == 0


def test_ties_do_not_depend_on_the_order_of_rows():
    X = np.unique(random_documents(200, width=20).toarray() > 0, axis=0)
    order = np.random.default_rng(0).permutation(len(X))
    graph = neighbor_graph(sparse.csr_matrix(X), 5)
    assert (neighbor_graph(sparse.csr_matrix(X[order]), 5) != graph[order][:, order]).nnz == 0


@pytest.mark.parametrize(
    ("X", "k", "message"),
    [([[np.nan]], 1, "NaN"), ([1, 2], 1, "shape"), ([[1]], 0, "from 1"), ([[1]], 1.5, "whole")],
)
def test_bad_input_is_named(X, k, message):
    with pytest.raises(ValueError, match=message):
        neighbor_graph(X, k)


def test_the_default_path_holds_no_square_or_dense_matrix():
    n = 20_000
    X = sparse.random(n, n, 20 / n, "csr", rng=np.random.default_rng(0))
    SimAHC().fit(X[:100])
    tracemalloc.start()
    SimAHC().fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 2  # half a byte for each pair
