"""The clusters that are best together."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage

from dendrosearch.clustering.tree.tree import tree_from_linkage
from dendrosearch.retrieval.clusters.chances import Evidence, from_scores
from dendrosearch.retrieval.clusters.several import MOST_CLUSTERS, together
from dendrosearch.retrieval.options import STRATEGIES, request
from dendrosearch.retrieval.ranking.weights import DEFAULT_WEIGHTS
from tests.corpus import topic_of


@given(st.integers(0, 10**6), st.sampled_from([0.5, 1, 2]), st.sampled_from([1, 2]))
def test_no_other_disjoint_nodes_have_a_lower_expected_e(seed, beta, min_size):
    rng, n = np.random.default_rng(seed), 8
    tree = tree_from_linkage(linkage(rng.random((n, 2)), "average"), np.arange(n), n)
    chances = rng.random(n) ** 3
    evidence = Evidence(np.arange(n, dtype=np.int32), chances, 2 * chances.sum())
    nodes, options = np.arange(2 * n - 1), request(beta=beta, min_size=min_size)

    def merit(chosen):
        members = np.concatenate([tree.leaves(node) for node in chosen])
        is_disjoint = len(set(members)) == len(members)
        return is_disjoint * chances[members].sum() / (beta**2 * evidence.total + len(members))

    fit = nodes[tree.sizes >= min_size]
    every = (own for count in range(MOST_CLUSTERS) for own in combinations(fit, count + 1))
    chosen = together(tree, nodes, tree.root, evidence, options)
    assert len(chosen) <= MOST_CLUSTERS
    assert merit(chosen) == pytest.approx(max(map(merit, every)))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_query_on_two_subjects_gets_clusters_of_both(collection, strategy):
    answer = collection.search("otters riverbank burrow chess pawn gambit", strategy=strategy)
    members = [key for cluster in answer.clusters for key in cluster.doc_ids]
    assert len(members) == len(set(members))
    assert set(map(topic_of, members)) == {"river otters", "chess openings"}
    assert len({cluster.label for cluster in answer.clusters}) == len(answer.clusters)
    for cluster in answer.clusters:
        assert cluster.terms
        assert {own.id for own in collection.members(cluster.id)} == set(cluster.doc_ids)


def test_the_sizes_bound_every_cluster(collection):
    clusters = collection.search("otters chess flour", min_size=3, max_size=5).clusters
    assert len(clusters) > 1 and all(3 <= cluster.size <= 5 for cluster in clusters)


def test_unlikely_members_come_last(collection):
    best = collection.search("otters", min_size=50).best
    likely = best.doc_ids[: -len(best.unlikely_ids)]
    assert best.doc_ids == likely + best.unlikely_ids
    assert set(map(topic_of, likely)) == {"river otters"}


def test_a_hit_that_is_far_ahead_by_its_words_makes_the_others_less_likely():
    documents, scores = np.arange(40), np.linspace(1, 0.5, 40)
    close, far = (
        from_scores(documents, scores, np.append(lead, scores[1:]), np.zeros(40), DEFAULT_WEIGHTS)
        for lead in (1, 2)
    )
    assert far.total < 0.9 * close.total
