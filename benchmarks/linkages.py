"""Each linkage on 20 Newsgroups, over the cosine matrix plus fastcluster; and SHCoClust."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from benchmarks import datasets
from benchmarks.measuring import Figure, cost_of, seconds, speedup, tfidf
from benchmarks.tree import fastcluster_tree, our_tree
from dendrosearch.clustering import SHCoClust
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.cocluster.coclustering import USUAL_COMPONENTS


def co_cluster(X):
    return SHCoClust(20).fit(X)


def scipy_co_cluster(X):
    d1, d2 = (np.asarray(X.sum(axis)).reshape(-1, 1) ** -0.5 for axis in (1, 0))
    U, _, Vt = svds(
        sparse.diags(d1.ravel()) @ X @ sparse.diags(d2.ravel()), USUAL_COMPONENTS + 1, rng=0
    )
    return fastcluster_tree(np.vstack([d1 * U, d2 * Vt.T])[:, :-1])


def figures() -> Iterator[Figure]:
    X = tfidf(datasets.newsgroups())
    for linkage in LINKAGES:
        peer = seconds(lambda linkage=linkage: fastcluster_tree(X, linkage), 1)
        for name, n_neighbors, floor in [("30 neighbours", 30, 5), ("every pair", None, 1)]:
            ours = seconds(lambda linkage=linkage, n=n_neighbors: our_tree(X, linkage, n), 2)
            yield speedup(f"{linkage}, {name}", ours, peer, floor)

    posts = datasets.newsgroups()
    X = tfidf([posts[i] for i in np.random.default_rng(0).choice(len(posts), 5000, replace=False)])
    X = X[X.getnnz(axis=1) > 0]  # the peer cannot take an empty row
    ours, peer = seconds(lambda: co_cluster(X)), seconds(lambda: scipy_co_cluster(X), 1)
    yield speedup("SHCoClust on 5,000 posts, over svds + fastcluster", ours, peer, 2)
    cost = cost_of(co_cluster, tfidf(datasets.ARXIV), repeats=1)
    yield Figure(
        "SHCoClust on arXiv: peak GB", cost.peak_bytes / 1e9, f"in {cost.seconds:.0f} s", at_most=4
    )
