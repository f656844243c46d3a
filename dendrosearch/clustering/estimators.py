"""The clustering methods as scikit-learn estimators."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, BiclusterMixin, ClusterMixin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted, validate_data

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.errors import check_choice
from dendrosearch.clustering.ahc.sim_ahc import sim_ahc
from dendrosearch.clustering.cocluster.coclustering import dhillon, shcoclust
from dendrosearch.clustering.graph.neighbors.search import neighbor_graph
from dendrosearch.clustering.options import DEFAULT_NEIGHBORS, KERNELS, TreeOptions
from dendrosearch.clustering.tree.cuts import check_cut, cut_tree
from dendrosearch.clustering.tree.tree import prune

VOTERS = 10


class _Clustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    kernel: str = "linear"
    labels_: Array
    _voters: Any

    def predict(self, X: Any) -> Array:
        """Give each row the cluster that its ten nearest fitted rows favour, or that of its equal.

        With the kernel "precomputed", X has each new row's similarities with the fitted ones.
        """
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        if self.kernel != "precomputed":
            return np.asarray(self._voters.predict(X))
        clusters = []
        for row in sparse.csr_matrix(X):
            nearest = np.argsort(-row.data, kind="stable")[:VOTERS]
            weights = 1 / np.maximum(1 - row.data[nearest], 1e-12)
            clusters.append(np.bincount(self.labels_[row.indices[nearest]], weights, 1).argmax())
        return np.array(clusters)

    def _remember(self, X: Any, metric: str = "cosine") -> Self:
        voters = KNeighborsClassifier(min(VOTERS, X.shape[0]), weights="distance", metric=metric)
        self._voters = None if self.kernel == "precomputed" else voters.fit(X, self.labels_)
        return self


@dataclass(eq=False, repr=False)
class SimAHC(_Clustering):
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
        The Gaussian kernel's coefficient; by default 1 / n_features, or 1 / the features' total
        variance if that is larger.
    n_neighbors : int or None
        Keep each row's nearest neighbours. None keeps every pair, which gives the classic tree.
    threshold, percentile : float, optional
        Instead keep the similarities from this value up, or from this percentile of all pairs.
    exact : bool, optional
        Whether the neighbours are exact or approximate. By default they are exact while that
        takes only seconds.
    cut : {"refined", "branches", "plain"}
        How `labels_` come from the tree. "plain" undoes the last merges. "branches" does not spend
        clusters on outliers. "refined" then moves each row to the cluster that suits it best.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Clusters are numbered from the largest.
    linkage_matrix_ : array of shape (n_samples - 1, 4)
        The tree in SciPy's format.
    """

    n_clusters: int = 2
    _: KW_ONLY
    linkage: str = "average"
    kernel: str = "linear"
    gamma: float | None = None
    n_neighbors: int | None = DEFAULT_NEIGHBORS
    threshold: float | None = None
    percentile: float | None = None
    exact: bool | None = None
    cut: str = "refined"

    def fit(self, X: Any, y: object = None) -> Self:
        X, options = _checked(self, X)
        tree, graph = sim_ahc(X, options)
        if graph is None and self.cut != "plain":
            graph = sim_ahc(X, TreeOptions(kernel=self.kernel, gamma=self.gamma)).graph
        # Sparse rows are documents, whose topics have centres. Dense data can have any shape.
        vectors = normalize(X) if self.kernel == "linear" and sparse.issparse(X) else None
        neighbors = None if graph is None else Rows.of(graph.joined())
        self.labels_ = cut_tree(tree, self.n_clusters, self.cut, neighbors, vectors).clusters
        self.linkage_matrix_ = tree.linkage_matrix()
        return self._remember(X, "euclidean" if self.kernel == "gaussian" else "cosine")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


class _CoClustering(BiclusterMixin, _Clustering):  # type: ignore[misc]
    n_clusters: int

    def _keep(self, X: Any, row_labels: Array, column_labels: Array) -> Self:
        self.labels_ = self.row_labels_ = row_labels
        self.column_labels_ = column_labels
        return self._remember(X)

    @property
    def rows_(self) -> Any:
        return self.row_labels_ == np.arange(self.n_clusters)[:, None]

    @property
    def columns_(self) -> Any:
        return self.column_labels_ == np.arange(self.n_clusters)[:, None]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


@dataclass(eq=False, repr=False)
class SHCoClust(_CoClustering):
    """Sim_AHC over the rows and columns of a non-negative matrix, in its spectral embedding.

    Parameters
    ----------
    n_components : int, optional
        The dimension of the embedding: the number of singular vector pairs after the first. By
        default 48, or less for a small matrix.
    n_clusters, linkage, kernel, gamma, n_neighbors, threshold, percentile, exact, cut
        As for `SimAHC`, but the kernel cannot be "precomputed".

    Attributes
    ----------
    labels_, row_labels_ : array of shape (n_samples,)
    column_labels_ : array of shape (n_features,)
        The cluster whose branch holds each column, or -1 for a column in none of them.
    linkage_matrix_ : array of shape (n_samples - 1, 4)
        The tree over the rows alone, in SciPy's format.
    co_linkage_matrix_ : array of shape (n_samples + n_features - 1, 4)
        The whole tree. Column j is leaf n_samples + j.
    """

    n_clusters: int = 2
    _: KW_ONLY
    n_components: int | None = None
    linkage: str = "average"
    kernel: str = "linear"
    gamma: float | None = None
    n_neighbors: int | None = DEFAULT_NEIGHBORS
    threshold: float | None = None
    percentile: float | None = None
    exact: bool | None = None
    cut: str = "refined"

    def fit(self, X: Any, y: object = None) -> Self:
        X, options = _checked(self, X)
        n_rows = X.shape[0]
        whole = shcoclust(X, self.n_components, options)
        tree, origins, _ = prune(whole, np.arange(n_rows))
        vectors = normalize(sparse.csr_matrix(X))
        graph = None if self.cut == "plain" else Rows.of(neighbor_graph(vectors, exact=self.exact))
        cut = cut_tree(tree, self.n_clusters, self.cut, graph, vectors)
        self.linkage_matrix_ = tree.linkage_matrix()
        self.co_linkage_matrix_ = whole.linkage_matrix()
        return self._keep(X, cut.clusters, whole.holders(origins[cut.nodes])[n_rows:])


@dataclass(eq=False, repr=False)
class DhillonCoClust(_CoClustering):
    """Dhillon's flat co-clustering: k-means in the embedding that `SHCoClust` uses.

    Parameters
    ----------
    n_clusters : int
    n_components : int, optional
        By default ceil(log2(n_clusters)), as Dhillon has it.
    random_state : int
        Seeds k-means.

    Attributes
    ----------
    labels_, row_labels_, column_labels_ : arrays
        -1 for an empty row or column.
    """

    n_clusters: int = 2
    _: KW_ONLY
    n_components: int | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: object = None) -> Self:
        X = validate_data(self, X, accept_sparse="csr")
        clusters = dhillon(X, self.n_clusters, self.n_components, self.random_state)
        return self._keep(X, *np.split(clusters, [X.shape[0]]))


def _checked(estimator: SimAHC | SHCoClust, X: Any) -> tuple[Any, TreeOptions]:
    X = validate_data(estimator, X, accept_sparse="csr")
    check_choice("kernel", estimator.kernel, KERNELS)
    check_cut(estimator.n_clusters, estimator.cut, X.shape[0])
    settings = {field.name: getattr(estimator, field.name) for field in fields(TreeOptions)}
    return X, TreeOptions(**settings)
