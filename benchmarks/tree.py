"""From the TF-IDF matrix of 20 Newsgroups to its graph and its tree."""

from collections.abc import Iterator

from benchmarks import datasets
from benchmarks.measuring import Figure, cost_of, seconds, speedup, tfidf


def our_tree(X, linkage="average", n_neighbors=30):
    from dendrosearch.clustering import SimAHC

    return SimAHC(20, linkage=linkage, n_neighbors=n_neighbors).fit(X)


def fastcluster_tree(X, linkage="average"):
    import fastcluster
    import numpy as np
    from scipy.spatial.distance import squareform
    from sklearn.metrics.pairwise import cosine_distances

    distances = squareform(cosine_distances(X), checks=False).astype(np.float64)
    if linkage in ("centroid", "median", "ward"):
        np.sqrt(distances, out=distances)
    method = "weighted" if linkage == "mcquitty" else linkage
    return fastcluster.linkage(distances, method, preserve_input=False)


def figures() -> Iterator[Figure]:
    from sparse_dot_topn import sp_matmul_topn

    from dendrosearch.base.parallel.threads import thread_count
    from dendrosearch.clustering import neighbor_graph

    X = tfidf(datasets.newsgroups())
    our_tree(X[:100])  # so that the compiler's memory is not counted
    ours, theirs = cost_of(our_tree, X, repeats=5), cost_of(fastcluster_tree, X)
    yield speedup("tree: speed over cosine matrix + fastcluster", ours.seconds, theirs.seconds, 14)
    sizes = f"{ours.peak_bytes / 1e6:,.0f} MB against {theirs.peak_bytes / 1e6:,.0f} MB"
    yield Figure(
        "tree: share of their memory", ours.peak_bytes / theirs.peak_bytes, sizes, at_most=0.1
    )

    transposed = X.T.tocsr()
    peer = seconds(lambda: sp_matmul_topn(X, transposed, 31, n_threads=thread_count()))
    yield speedup(
        "graph: speed over sparse_dot_topn", seconds(lambda: neighbor_graph(X, 30)), peer, 3
    )
