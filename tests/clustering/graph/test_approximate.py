import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from dendrosearch.base.blocks import Blocks
from dendrosearch.base.parallel.threads import on_one_thread
from dendrosearch.clustering import SimAHC, neighbor_graph
from dendrosearch.clustering.ahc.sim_ahc import compare
from dendrosearch.clustering.graph.neighbors import search
from dendrosearch.clustering.graph.neighbors.candidates import Effort, candidates, heaviest_first
from dendrosearch.clustering.options import TreeOptions
from tests.clustering.helpers import random_documents
from tests.corpus import make_records


def blobs(n, width=16):
    rng = np.random.default_rng(0)
    return rng.normal(size=(60, width))[rng.integers(0, 60, n)] + rng.normal(size=(n, width))


MATRICES = {"sparse": random_documents(6000, width=1000), "dense": blobs(6000)}


def recall(found, exact):
    return found.multiply(exact != 0).nnz / exact.nnz


@pytest.mark.parametrize("k", [5, 30])
@pytest.mark.parametrize("name", MATRICES)
def test_most_neighbours_are_found_with_true_cosines_and_the_sample_says_how_many(name, k):
    X = MATRICES[name]
    found, exact = neighbor_graph(X, k, exact=False), neighbor_graph(X, k, exact=True)
    assert 0.85 < recall(found, exact) < 1
    assert found.getnnz(axis=1).max() == k and not found.diagonal().any()
    unit, entries = sparse.csr_matrix(normalize(X)), found.tocoo()
    cosines = unit[entries.row].multiply(unit[entries.col]).sum(axis=1).A1
    np.testing.assert_allclose(entries.data, cosines, atol=1e-6)
    accuracy = compare(X, TreeOptions(n_neighbors=k, exact=False)).accuracy
    assert accuracy.recall == pytest.approx(recall(found, exact), abs=0.025)
    assert accuracy.mass == pytest.approx(found.sum() / exact.sum(), abs=0.005)


@pytest.mark.parametrize("name", MATRICES)
def test_neither_the_order_of_rows_nor_threads_change_them(name):
    X, order = MATRICES[name][:4500], np.random.default_rng(0).permutation(4500)
    with on_one_thread():
        shuffled = neighbor_graph(X[order], 10, exact=False)
    assert (shuffled != neighbor_graph(X, 10, exact=False)[order][:, order]).nnz == 0


@pytest.mark.parametrize("seed", range(4))
def test_with_reach_enough_candidates_are_the_highest_sums_but_for_the_known(seed):
    X = normalize(random_documents(300, seed)).astype(np.float32)
    known = sparse.random(300, 300, 0.05, "csr", rng=np.random.default_rng(seed))
    lists = Blocks.of(heaviest_first(X.T.tocsr()))
    offsets, found = candidates(np.arange(300), X, lists, known, Effort(1e6, 20))
    sums = (X @ X.T).toarray()
    is_skipped = (known + sparse.eye(300)).toarray() > 0
    for row, own in enumerate(np.split(found, offsets[1:-1])):
        assert len(set(own)) == len(own) >= 10 and not is_skipped[row, own].any()
        others = np.delete(np.where(is_skipped[row], 0, sums[row]), own)
        assert sums[row, own].min() > others.max() - 0.02  # weights are rounded to bytes


@pytest.mark.parametrize("as_sparse", [True, False])
@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize(
    "X",
    [np.eye(40), np.ones((40, 3)), np.tri(3), np.tri(33), normalize(blobs(50)), np.zeros((4, 2))],
    ids=["unrelated", "identical", "three", "just enough", "signed", "empty"],
)
def test_awkward_matrices_still_give_a_whole_tree(X, kernel, as_sparse):
    model = SimAHC(kernel=kernel, exact=False).fit(sparse.csr_matrix(X) if as_sparse else X)
    assert model.linkage_matrix_[-1, 3] == len(X) and np.isfinite(model.linkage_matrix_).all()


def test_gaussian_neighbours_of_unit_vectors_have_gaussian_similarities():
    X, options = normalize(blobs(300)), {"kernel": "gaussian", "gamma": 2.0, "n_neighbors": 5}
    found, exact = (
        compare(X, TreeOptions(exact=e, **options)).kept.joined() for e in (False, True)
    )
    assert recall(found, exact) > 0.9
    assert abs(found.multiply(exact != 0) - exact.multiply(found != 0)).max() < 1e-5


def test_a_graph_is_approximate_past_the_budget_if_that_is_quicker(monkeypatch):
    X = MATRICES["sparse"]
    monkeypatch.setattr(search, "WORK_BUDGET", 1e6)
    assert compare(X, TreeOptions()).accuracy is None
    monkeypatch.setattr(search.PostingsSearch, "work", 1)
    assert compare(X, TreeOptions()).accuracy.recall < 1
    assert compare(X, TreeOptions(exact=True)).accuracy is None


def test_info_records_the_sample_and_exact_undoes_it(cli, jsonl, tmp_path):
    folder = tmp_path / "built"
    cli("index", jsonl(make_records(100)), "-o", folder, "--approximate")
    cli("add", folder, jsonl([{"id": "new", "text": "otters and bread"}], "new.jsonl"))
    assert "approximate: a sample has a recall of" in cli("info", folder).stdout
    assert '"approximate": {"recall": ' in cli("info", folder, "--json").stdout
    cli("cluster", folder, "--exact")
    assert '"approximate": null' in cli("info", folder, "--json").stdout
    assert "nearest neighbours" in cli("cluster", folder, "--dense", "--approximate").stderr


def test_on_real_posts_nearly_all_of_the_similarity_is_kept(real_data, build):
    X = build(real_data.newsgroups(), cluster=False).term_matrix().matrix
    found, exact = neighbor_graph(X, exact=False), neighbor_graph(X, exact=True)
    assert recall(found, exact) > 0.88 and found.sum() / exact.sum() > 0.98
    assert found.nnz > 0.99 * exact.nnz
