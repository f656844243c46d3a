"""How well the trees hold relevant documents together, and how well their cuts match labels."""

from collections.abc import Iterator

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import normalize

from benchmarks import datasets
from benchmarks.measuring import Figure, built
from dendrosearch.retrieval.strategies import e_measure

E_FLOORS = {
    ("MED", "default"): 0.31,
    ("CISI", "default"): 0.63,
    ("CACM", "default"): 0.53,
    ("MED", "shcoclust"): 0.38,
}
NMI_FLOORS = {("20 Newsgroups", "default"): 0.56}


def optimal_e(collection, tree_name, relevant):
    """The mean over topics of the best E of any node but a lone document, at beta = 1."""
    tree, ids = collection._snapshot.tree(tree_name).tree, collection.linkage()[0]
    return np.mean(
        [
            e_measure(tree.sums(np.isin(ids, list(wanted))), tree.sizes, len(wanted), 1)[
                len(ids) :
            ].min()
            for wanted in relevant.values()
        ]
    )


def agreement(measure, records, clusters):
    labelled = [record for record in records if record["label"]]
    return measure([r["label"] for r in labelled], [clusters[r["id"]] for r in labelled])


def by_cut(measure, records, collection, k, tree):
    """The figure of the default cut, and a note of the others'."""
    default, branches, plain = (
        agreement(measure, records, collection.overview(k, tree=tree, cut=cut).clusters())
        for cut in (None, "branches", "plain")
    )
    return default, f"branches {branches:.3f}, plain {plain:.3f}"


def figures() -> Iterator[Figure]:
    for name in datasets.JUDGED[:4]:
        judged = datasets.judged(name)
        with built(judged.source) as collection:
            for tree in ("default", collection.cluster("shcoclust", method="shcoclust")):
                value = optimal_e(collection, tree, judged.relevant)
                yield Figure(
                    f"optimal E, {name}, {tree}", value, at_most=E_FLOORS.get((name, tree))
                )

    records = datasets.classic3()
    with built(records) as collection:
        collection.cluster("shcoclust", method="shcoclust")
        collection.cluster("dhillon", method="dhillon", n_clusters=3)
        for tree, floor in [("default", 0.95), ("shcoclust", 0.85), ("dhillon", None)]:
            figure = by_cut(adjusted_rand_score, records, collection, 3, tree)
            yield Figure(f"ARI, MED + CISI + Cranfield in 3, {tree}", *figure, at_least=floor)

    labelled = {
        "20 Newsgroups": datasets.newsgroups,
        "Reuters": datasets.reuters,
        "arXiv": datasets.arxiv,
    }
    for name, read in labelled.items():
        records = read()
        with built(records) as collection:
            for tree in ("default", collection.cluster("shcoclust", method="shcoclust")):
                figure = by_cut(normalized_mutual_info_score, records, collection, 20, tree)
                yield Figure(
                    f"NMI, {name} in 20, {tree}", *figure, at_least=NMI_FLOORS.get((name, tree))
                )
            ids, X = collection.linkage()[0], collection.overview(1)._vectors
        lsa = normalize(TruncatedSVD(100, random_state=0).fit_transform(X))
        clusters = dict(zip(ids, KMeans(20, n_init=5, random_state=0).fit_predict(lsa)))
        yield Figure(
            f"NMI, {name} in 20, k-means on LSA",
            agreement(normalized_mutual_info_score, records, clusters),
        )
