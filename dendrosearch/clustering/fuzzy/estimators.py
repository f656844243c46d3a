"""FT-Sim and fuzzy c-means as scikit-learn estimators."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import check_count
from dendrosearch.base.options import completed, defaults, picked
from dendrosearch.clustering.fuzzy.c_means import c_means, memberships_in
from dendrosearch.clustering.fuzzy.triadic import Sentences, ft_sim
from dendrosearch.clustering.graph.points import squared_norms
from dendrosearch.clustering.options import DEFAULT_NEIGHBORS, FTSimOptions

_USUAL = defaults(FTSimOptions)


@dataclass(eq=False, repr=False)
class FTSim(BaseEstimator):  # type: ignore[misc]
    """The fuzzy triadic similarities of documents, of their sentences and of their words.

    Parameters
    ----------
    iterations : int
    n_neighbors : int or None
        The entries to keep for each document in the end. None keeps all.
    top : int or None
        The entries to keep in every other row. None keeps all, which suits only small inputs.
    splits : int
        Divide the sentences into this many parts, which run side by side.
    split : {"c-means", "random"}
    idf : bool
        Whether common sentences and words are lesser members. The paper has False.

    Attributes
    ----------
    document_similarity_, sentence_similarity_, word_similarity_ : SciPy CSR matrices
        Symmetric, from 0 to 1, and with a unit diagonal. A pair is there if either row kept it.
    """

    iterations: int = _USUAL["iterations"]
    _: KW_ONLY
    n_neighbors: int | None = DEFAULT_NEIGHBORS
    top: int | None = _USUAL["top"]
    splits: int = _USUAL["splits"]
    split: str = _USUAL["split"]
    idf: bool = _USUAL["idf"]

    def fit(self, X: Any, words: Any) -> Self:
        """Fit to X, the counts of sentences in documents, and of `words` in sentences."""
        top, neighbors = (2**31 if each is None else each for each in (self.top, self.n_neighbors))
        check_count("number of neighbours", neighbors)
        options = completed(FTSimOptions, picked(FTSimOptions, self.get_params()) | {"top": top})
        triad = ft_sim(Sentences(X, words), options, neighbors)
        symmetric = (matrix.maximum(matrix.T).tocsr() for matrix in triad)
        self.document_similarity_, self.sentence_similarity_, self.word_similarity_ = symmetric
        return self


@dataclass(eq=False, repr=False)
class FuzzyCMeans(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Soft clusters: each row belongs to every one, by degrees that sum to 1.

    Parameters
    ----------
    n_clusters : int
    fuzziness : float, optional
        Bezdek's m, above 1. By default the usual 2, or as much less as keeps the clusters apart:
        at 2, every text belongs to all clusters equally.
    random_state : int

    Attributes
    ----------
    memberships_ : array of shape (n_samples, n_clusters)
    labels_ : array of shape (n_samples,)
    cluster_centers_ : array of shape (n_clusters, n_features)
    fuzziness_ : float
    """

    n_clusters: int = 2
    _: KW_ONLY
    fuzziness: float | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: object = None) -> Self:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        found = c_means(X, self.n_clusters, self.fuzziness, self.random_state)
        self.memberships_, self.cluster_centers_, self.fuzziness_ = found
        self.labels_ = self.memberships_.argmax(axis=1)
        return self

    def memberships(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return memberships_in(self.cluster_centers_, X, self.fuzziness_, squared_norms(X))

    def predict(self, X: Any) -> Any:
        return self.memberships(X).argmax(axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
