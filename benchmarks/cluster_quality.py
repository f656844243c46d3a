"""How well the trees hold relevant documents together, and how well their cuts match labels."""

from collections.abc import Iterator

from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import normalize

from benchmarks import datasets
from benchmarks.measuring import Figure, built

E_FLOORS = {
    ("MED", "default"): 0.31,
    ("CISI", "default"): 0.63,
    ("CACM", "default"): 0.53,
    ("MED", "shcoclust"): 0.38,
}
NMI_FLOORS = {("20 Newsgroups", "default"): 0.56}


def agreement(measure, records, clusters):
    labelled = [record for record in records if record["label"]]
    return measure([r["label"] for r in labelled], [clusters[str(r["id"])] for r in labelled])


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
                value = collection.evaluate(*judged[1:], trees=tree).summary["optimal_e"]["1"]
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
            X, ids, _ = collection.term_matrix()
        lsa = normalize(TruncatedSVD(100, random_state=0).fit_transform(X))
        clusters = dict(zip(ids, KMeans(20, n_init=5, random_state=0).fit_predict(lsa)))
        yield Figure(
            f"NMI, {name} in 20, k-means on LSA",
            agreement(normalized_mutual_info_score, records, clusters),
        )
