"""The clustering methods as scikit-learn estimators."""

from dataclasses import fields
from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from dendrosearch.base.arrays import Rows
from dendrosearch.clustering.cuts import check_cut, cut_tree
from dendrosearch.clustering.options import DEFAULT_NEIGHBORS, TreeOptions
from dendrosearch.clustering.sim_ahc import sim_ahc


class SimAHC(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Agglomerative clustering on a sparse graph of similarities.

    Parameters
    ----------
    n_clusters : int
        The number of clusters in `labels_`. The whole tree is always built.
    linkage : {"single", "complete", "average", "mcquitty", "centroid", "median", "ward"}
    kernel : {"linear", "gaussian", "precomputed"}
        "linear" is the cosine. With "precomputed", X is a square matrix of similarities; if it is
        sparse, only its stored entries are edges.
    gamma : float, optional
        Of the Gaussian kernel; by default 1 / n_features.
    n_neighbors : int or None
        Keep each row's nearest neighbours. None keeps every pair, which gives the classic tree.
    threshold, percentile : float, optional
        Instead keep the similarities from this value up, or from this percentile of all pairs.
    cut : {"refined", "branches", "plain"}
        How `labels_` come from the tree. "plain" undoes the last merges. "branches" does not spend
        clusters on outliers. "refined" also moves each row to where its neighbours are.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Clusters are numbered from the largest.
    linkage_matrix_ : array of shape (n_samples - 1, 4)
        The tree in SciPy's format.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        linkage: str = "average",
        kernel: str = "linear",
        gamma: float | None = None,
        n_neighbors: int | None = DEFAULT_NEIGHBORS,
        threshold: float | None = None,
        percentile: float | None = None,
        cut: str = "refined",
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.kernel = kernel
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.threshold = threshold
        self.percentile = percentile
        self.cut = cut

    def fit(self, X: Any, y: object = None) -> Self:
        X = validate_data(self, X, accept_sparse="csr")
        options = TreeOptions(
            **{field.name: getattr(self, field.name) for field in fields(TreeOptions)}
        )
        check_cut(self.n_clusters, self.cut, X.shape[0])
        tree, graph = sim_ahc(X, options)
        if graph is None:
            graph = sim_ahc(X, TreeOptions(kernel=self.kernel, gamma=self.gamma)).graph
        self.linkage_matrix_ = tree.linkage_matrix()
        self.labels_ = cut_tree(tree, Rows.of(graph), self.n_clusters, self.cut)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
