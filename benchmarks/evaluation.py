"""How long optimal search, a whole evaluation and the thesis's tables take."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster

from benchmarks import datasets
from benchmarks.measuring import Figure, built, process_seconds, seconds, speedup
from dendrosearch.eval.measures.e_measure import best_node
from dendrosearch.retrieval.clusters.strategies import e_measure


def cut_at_every_height(linkage, relevant):
    """The thesis's way, with each cut shared by all the topics."""
    best = np.ones(len(relevant))
    for height in np.unique(linkage[:, 2]):
        clusters = fcluster(linkage, height, "distance")
        sizes = np.bincount(clusters)
        for at, own in enumerate(relevant):
            found = np.bincount(clusters[own], minlength=len(sizes))
            best[at] = e_measure(found, sizes, len(own), 1)[sizes > 1].min(initial=best[at])
    return best


def synthetic_topics(papers, count):
    """The start of a paper's title, to which it and 19 others of its category are relevant."""
    rng, by_category = np.random.default_rng(0), defaultdict(list)
    for paper in papers:
        by_category[paper["label"]].append(paper["id"])
    topics, qrels = {}, {}
    for at in rng.choice(len(papers), count, replace=False):
        paper, others = papers[at], rng.choice(by_category[papers[at]["label"]], 19).tolist()
        topics[paper["id"]] = " ".join(paper["title"].split()[:5])
        qrels[paper["id"]] = dict.fromkeys([paper["id"], *others], 1)
    return topics, qrels


def optimal_search(collection, qrels):
    snapshot = collection._snapshot
    tree = snapshot.tree(None).tree
    relevant = list(map(snapshot.index.find_documents, qrels.values()))
    return seconds(lambda: [best_node(tree, own, len(own)) for own in relevant]), relevant


def figures() -> Iterator[Figure]:
    papers, times = datasets.arxiv(), []
    with built(papers[:2000]) as collection:
        ours, relevant = optimal_search(collection, synthetic_topics(papers[:2000], 50)[1])
        theirs = seconds(lambda: cut_at_every_height(collection.linkage()[1], relevant), 1)
        yield speedup("optimal search over cuts, 2,000 documents", ours, theirs, 2)
    for some in (papers[: len(papers) // 10], papers):
        topics, qrels = synthetic_topics(some, 1000)
        with built(some) as collection:
            times.append(optimal_search(collection, qrels)[0])
            whole = seconds(
                lambda topics=topics, qrels=qrels: collection.evaluate(topics, qrels), 1
            )
    yield Figure("optimal search, 1,000 topics on arXiv, s", times[1], at_most=5)
    yield Figure("its growth at ten times the documents", times[1] / times[0], at_most=10)
    yield Figure("the whole evaluation of those topics, s", whole)

    for name, flags in [("tables 5.3 to 5.8", ["--tables-only"]), ("with the curves", [])]:
        with tempfile.TemporaryDirectory() as output:
            command = "-m", "dendrosearch", "reproduce", "search", datasets.DATA, "-o", output
            elapsed = process_seconds(sys.executable, *command, *flags, repeats=1)
        yield Figure(f"{name}, s", elapsed, at_most=120 if flags else None)
