import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from dendrosearch.clustering import DhillonCoClust, SHCoClust, SimAHC
from dendrosearch.clustering.flat import PARTITIONERS
from tests.corpus import make_records

TEXTS, TOPICS = zip(*((own["text"], own["topic"]) for own in make_records()))


@pytest.mark.parametrize("kind", [SimAHC, SHCoClust, DhillonCoClust])
def test_a_grid_search_finds_the_number_of_topics(kind):
    pipeline, name = make_pipeline(TfidfVectorizer(stop_words="english"), kind()), kind.__name__
    grid, folds = {f"{name.lower()}__n_clusters": [2, 4]}, KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=folds).fit(
        TEXTS, TOPICS
    )
    assert list(search.best_params_.values()) == [4] and search.best_score_ > 0.6
    assert (search.predict(TEXTS) == search.best_estimator_[-1].labels_).all()


def test_new_points_and_new_similarities_are_assigned():
    points, blobs = make_blobs(200, centers=[[5, 5], [10, 10], [15, 15]], random_state=0)
    model = SimAHC(3, kernel="gaussian").fit(points[:150])
    assert adjusted_rand_score(model.predict(points[150:]), blobs[150:]) == 1
    similar = np.exp(-((points[:, None] - points[:150]) ** 2).sum(axis=2) / 9)
    model = SimAHC(3, kernel="precomputed").fit(similar[:150])
    assert adjusted_rand_score(model.predict(similar[150:]), blobs[150:]) == 1


def test_bisecting_can_split_the_loosest_cluster_and_not_the_largest():
    kinds = np.repeat([0, 1, 2], [12, 3, 3])
    cosines = (
        np.array([[0.9, 0, 0], [0, 0.9, 0.5], [0, 0.5, 0.9]])[kinds][:, kinds] + np.eye(18) / 10
    )
    worst, largest = (
        PARTITIONERS[name](cosines, 3, np.random.default_rng(0))
        for name in ("bisecting-worst", "bisecting")
    )
    assert adjusted_rand_score(worst, kinds) == 1 > adjusted_rand_score(largest, kinds)
