"""Ranking and topics on real text that a fresh clone has: the standard library's docstrings.

A docstring's package is its label. The texts differ between Pythons, so each figure is held
against a peer's on the same ones.
"""

import random
from collections import Counter

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.preprocessing import normalize

from dendrosearch import Collection
from dendrosearch.data.demo import standard_library_records


@pytest.fixture(scope="module")
def docstrings(tmp_path_factory):
    """Those of the larger packages, without the titles that would give the package away."""
    records = [
        {"id": own["id"], "text": own["text"], "package": own["module"].partition(".")[0]}
        for own in standard_library_records()
    ]
    sizes = Counter(own["package"] for own in records)
    records = [own for own in records if sizes[own["package"]] >= 60]
    return records, Collection.build(records, tmp_path_factory.mktemp("docstrings") / "c")


def test_the_default_ranker_beats_bm25(docstrings):
    records, collection = docstrings

    def average_precision(asked, ranker):
        relevant = {own["id"] for own in records if own["package"] == asked["package"]}
        ranked = collection.rank(" ".join(asked["text"].split()[:12]), 1000, ranker)
        is_hit = np.array([key in relevant for key, _ in ranked])
        return (is_hit.cumsum() / np.arange(1, len(is_hit) + 1))[is_hit].sum() / len(relevant)

    queries = random.Random(0).sample(records, 100)
    ours, plain = (
        np.mean([average_precision(own, ranker) for own in queries])
        for ranker in ("default", "bm25")
    )
    assert ours > 1.5 * plain


def test_the_topics_match_the_packages_better_than_k_means_does(docstrings):
    records, collection = docstrings
    packages = [own["package"] for own in records]
    k, weighting = len(set(packages)), TfidfVectorizer(stop_words="english", sublinear_tf=True)
    vectors = weighting.fit_transform(own["text"] for own in records)
    points = normalize(TruncatedSVD(100, random_state=0).fit_transform(vectors))
    theirs = nmi(packages, KMeans(k, random_state=0).fit_predict(points))
    topics = collection.overview(k).clusters()
    ours = nmi(packages, [topics[own["id"]] for own in records])
    assert ours > 1.1 * theirs
