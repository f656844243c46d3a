import numpy as np
import pytest
from scipy import sparse

from dendrosearch.base.blocks import Blocks
from dendrosearch.clustering.cocluster import lanczos
from dendrosearch.clustering.cocluster.bipartite import bipartite, connected_parts
from dendrosearch.clustering.cocluster.spectral import spectrum
from tests.clustering.helpers import random_documents


def true_values(A):
    scaled = A / np.sqrt(A.sum(axis=1, keepdims=True) * A.sum(axis=0))
    values = np.linalg.svd(scaled, compute_uv=False)[1:]
    return values[values > 1e-3]


@pytest.mark.parametrize("count", [1, 20, 48])
@pytest.mark.parametrize(
    "A",
    [
        random_documents(900, width=600),
        random_documents(30, width=2000),
        sparse.vstack([random_documents(4, width=5000)] * 80),
    ],
    ids=["usual", "wide", "of rank four"],
)
def test_singular_values_are_those_of_a_full_decomposition(A, count):
    weights = bipartite(A).weights()
    expected = true_values(weights.joined().toarray())[:count]
    np.testing.assert_allclose(spectrum(weights, count).values, expected, atol=1e-5)


def test_equal_values_are_found_beyond_the_width_of_a_block():
    star = bipartite(sparse.hstack([sparse.eye(400), np.ones((400, 1))])).weights()
    np.testing.assert_allclose(spectrum(star, 48).values, [0.5**0.5] * 48, atol=1e-5)


def test_passes_are_limited_and_that_is_said(monkeypatch, caplog):
    monkeypatch.setattr(lanczos, "MOST_PASSES", 8)
    weights = bipartite(random_documents(900, width=600)).weights()
    values = spectrum(weights, 6).values
    assert "after 8 passes" in caplog.text
    np.testing.assert_allclose(values, true_values(weights.joined().toarray())[:6], atol=0.05)


def test_parts_are_found_across_blocks():
    chain = sparse.diags([np.ones(300)] * 2, [0, 1], (300, 301))
    A = sparse.block_diag([np.ones((2, 2)), chain, np.zeros((1, 1)), np.ones((5, 1))], "csr")
    graph = bipartite(Blocks([A[:100], A[100:101], A[101:]]))
    found = [(sorted(part.rows), list(part.columns)) for part in connected_parts(graph)]
    assert found == [
        ([*range(2, 302)], [*range(2, 303)]),
        ([*range(303, 308)], [304]),
        ([0, 1], [0, 1]),
    ]
