import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

GEOMETRIC = ("centroid", "median", "ward")


def random_documents(n, seed=0, width=300):
    """Sparse rows with some common features and many rare ones, like text."""
    rng = np.random.default_rng(seed)
    is_held = rng.random((n, width)) < 0.6 / np.arange(1, width + 1) ** 0.6
    is_held[np.arange(n), rng.integers(0, 5, n)] = True
    return sparse.csr_matrix(is_held * rng.uniform(0.1, 1, (n, width)))


def scipy_linkage(similarities, linkage):
    distances = np.maximum(squareform(2 - 2 * similarities, checks=False), 0)
    distances = np.sqrt(distances) if linkage in GEOMETRIC else distances
    return hierarchy.linkage(distances, "weighted" if linkage == "mcquitty" else linkage)


def assert_same_tree(found, expected, atol=1e-6):
    assert len(found) < 2 or hierarchy.is_valid_linkage(found)
    np.testing.assert_allclose(hierarchy.cophenet(found), hierarchy.cophenet(expected), atol=atol)


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels)}
