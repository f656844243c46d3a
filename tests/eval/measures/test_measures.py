"""Each measure against a slow or independent way of getting it."""

import ir_measures
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from dendrosearch.clustering.tree.tree import flat_tree, tree_from_linkage
from dendrosearch.data.testsets.judgments import read_judgments
from dendrosearch.data.testsets.runs import read_run
from dendrosearch.eval.measures import class_agreement as agreement
from dendrosearch.eval.measures.cluster_hypothesis import nmrd, overlap
from dendrosearch.eval.measures.e_measure import BETAS, best_cutoff, best_node
from dendrosearch.eval.measures.rankings import RANKING_MEASURES, RankingMeasures
from dendrosearch.eval.measures.significance import holm, paired_tests
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.retrieval.options import STRATEGIES


def values(report, name, measure):
    return {r["qid"]: r["value"] for r in report if (r["name"], r["measure"]) == (name, measure)}


def plain_e(retrieved, relevant, beta):
    found = len(set(retrieved) & set(relevant))
    if not found:
        return 1
    precision, recall = found / len(retrieved), found / len(relevant)
    return 1 - (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


def random_linkage(seed, n, method="average"):
    return hierarchy.linkage(np.random.default_rng(seed).random((n, 3)), method)


def as_tree(linkage):
    return tree_from_linkage(linkage, np.arange(len(linkage) + 1), len(linkage) + 1)


@given(st.integers(0, 10**6), st.integers(4, 40), st.integers(1, 3), st.integers(0, 2))
def test_the_best_node_is_the_best_of_every_cut(seed, n, min_size, absent):
    linkage, rng = random_linkage(seed, n), np.random.default_rng(seed)
    held = rng.choice(n, rng.integers(1, n), replace=False)
    relevant = [*held, *range(n, n + absent)]
    cuts = hierarchy.cut_tree(linkage).T
    clusters = [np.flatnonzero(cut == number) for cut in cuts for number in set(cut)]
    expected = [
        min(plain_e(own, relevant, beta) for own in clusters if len(own) >= min_size)
        for beta in BETAS
    ]
    assert best_node(as_tree(linkage), held, len(relevant), min_size).e == pytest.approx(expected)


def test_only_the_clusters_of_a_flat_clustering_count():
    tree = flat_tree(np.array([0, 0, 0, 0, 1, 1, -1]))
    result = best_node(tree, np.array([0, 1]), 2)
    assert (result.e[1], result.sizes[1]) == (pytest.approx(1 / 3), 4)
    assert best_node(tree, np.array([6]), 1).e.tolist() == [0, 0, 0]  # as a search would find it
    assert best_node(tree, np.array([6]), 1, clusters_only=True).e.tolist() == [1, 1, 1]


@given(st.lists(st.booleans(), max_size=20))
def test_the_best_cutoff_is_the_best_of_all(marks):
    relevant = [*np.flatnonzero(marks), 99]
    cutoffs = range(min(2, len(marks)), len(marks) + 1)
    expected = [min(plain_e(range(k), relevant, beta) for k in cutoffs) for beta in BETAS]
    assert best_cutoff(np.array(marks, bool), len(relevant), 2).e == pytest.approx(expected)


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_strategys_e_is_trec_evals_set_f_of_what_search_returns(
    collection, report, topics, qrels, strategy, beta
):
    answers = {
        key: collection.search(words, strategy=strategy, beta=beta) for key, words in topics.items()
    }
    run = {key: dict.fromkeys(answer.best.doc_ids, 1.0) for key, answer in answers.items()}
    metrics = ir_measures.iter_calc([ir_measures.SetF(beta=float(beta) ** 2)], qrels, run)
    expected = {metric.query_id: 1 - metric.value for metric in metrics}
    assert values(report, f"{strategy}:default", f"E{beta}") == pytest.approx(expected)


def test_the_flat_e_is_that_of_the_top_hits(collection, topics, qrels):
    report = collection.evaluate(topics, qrels, cutoff=7)
    tops = {key: dict(collection.rank(words, 7, "bm25")) for key, words in topics.items()}
    expected = {key: plain_e(top, qrels[key], 2) for key, top in tops.items()}
    assert values(report, "top-7:bm25", "E2") == pytest.approx(expected)


def test_reclustering_is_scipys_average_linkage_of_the_hits(collection, topics, qrels):
    report = collection.evaluate(topics, qrels, depth=25)
    matrix, ids, _ = collection.term_matrix()
    for key, words in topics.items():
        hits = [hit for hit, _ in collection.rank(words, 25)]
        distances = pdist(matrix[list(map(ids.index, hits))].toarray(), "cosine")
        _, nodes = hierarchy.to_tree(hierarchy.average(distances), rd=True)
        clusters = [[hits[at] for at in node.pre_order()] for node in nodes[len(hits) :]]
        expected = min(plain_e(own, qrels[key], 1) for own in clusters)
        assert values(report, "reclustered:default", "E1")[key] == pytest.approx(expected)


def test_chance_is_far_worse_than_the_tree(report):
    best, chance = (
        report.summary["systems"][f"{name}:default"]["E1"] for name in ("best-node", "random-tree")
    )
    assert best["mean"] <= 0.2 and chance["mean"] > 0.55


def test_ranking_measures_are_trec_evals(real_data):
    folder = real_data.DATA / "trec"
    expected = {
        row[0]: row[2] for row in map(str.split, (folder / "out.test").read_text().splitlines())
    }
    run = {key: [hit for hit, _ in hits] for key, hits in read_run(folder / "results.test").items()}
    for name in ("qrels.test", "qrels.test.with-comments"):
        topics = [
            JudgedTopic(
                key, "", grades, frozenset(k for k, grade in grades.items() if grade > 0), None
            )
            for key, grades in read_judgments(folder / name).items()
        ]
        measured = RankingMeasures(topics, RANKING_MEASURES).of(run)
        assert f"{measured['AP'].mean():.4f}" == expected["map"]
        assert f"{measured['P@10'].mean():.4f}" == expected["P_10"]
        found = measured["R@1000"] @ [len(topic.relevant) for topic in topics]
        assert round(found) == int(expected["num_rel_ret"])


def test_grades_are_gains_whatever_counts_as_relevant(collection, topics, qrels):
    graded = {t: {key: len(key) % 2 + int(key[-1]) % 3 for key in own} for t, own in qrels.items()}
    report = collection.evaluate(topics, graded, min_grade=2)
    run = {
        t: {key: -float(at) for at, (key, _) in enumerate(collection.rank(w, 1000))}
        for t, w in topics.items()
    }
    for name, measure in {"AP": ir_measures.AP(rel=2), "nDCG@10": ir_measures.nDCG @ 10}.items():
        expected = {m.query_id: m.value for m in ir_measures.iter_calc([measure], graded, run)}
        assert values(report, "default", name) == pytest.approx(expected)


def test_the_tests_of_the_hypothesis_match_a_dense_computation(collection, report, qrels):
    matrix, ids, _ = collection.term_matrix()
    cosines = (matrix @ matrix.T).toarray()
    np.fill_diagonal(cosines, -1)
    ranks = np.argsort(np.argsort(-cosines, kind="stable")) + 1
    for key, graded in qrels.items():
        own = np.isin(ids, list(graded))
        together, n = cosines[own][:, own], own.sum()
        gap = stats.ks_2samp(
            together[together >= 0], cosines[own][:, ~own].ravel(), "less", "asymp"
        ).statistic
        distances = ranks[own][:, own].astype(float)
        nearest = (distances <= 5).sum() / n / 5
        for via in range(n):
            distances = np.minimum(distances, distances[:, [via]] + distances[via])
        ideal = sum(1 / int(np.log2(i) + 1) for i in range(1, n))
        navigability = (1 / distances)[~np.eye(n, dtype=bool)].sum() / n / ideal
        measured = [values(report, "similarity", test)[key] for test in ("overlap", "NN@5", "nMRD")]
        assert measured == pytest.approx([1 - gap, nearest, navigability], abs=1e-3)
    assert report.summary["density"] == pytest.approx((matrix.toarray() > 0).mean())


def test_the_extremes_of_overlap_and_nmrd():
    low, high = np.array([0.0, 0.1]), np.array([0.5, 0.6])
    assert (overlap(high, low), overlap(low, high), overlap(low, low)) == (0, 1, 1)
    assert nmrd(np.zeros((3, 3))) == 0
    assert nmrd(np.array([[0, 1, 2], [2, 0, 1], [1, 2, 0.0]])) == 1


def test_duplicates_are_counted_and_can_be_left_out_of_the_neighbours(build):
    collection = build(
        texts=["red fox den"] * 3 + ["red fox cub", "red cub", "blue jay", "blue den"]
    )
    report = collection.evaluate({"1": "fox"}, {"1": {"0": 1, "1": 1, "2": 1}})
    counts, tests = report.summary["counts"], report.summary["systems"]["similarity"]
    assert (counts["duplicates"], counts["relevant_duplicated"]) == (2, 3)
    assert (tests["NN@5"]["mean"], tests["NN@5-distinct"]["mean"]) == (pytest.approx(0.4), 0)


def test_paired_tests_are_scipys():
    first, second = np.random.default_rng(0).random((2, 30))
    [test], expected = paired_tests([(first, second)]), stats.ttest_rel(first, second)
    assert (test.t, test.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert test.difference + test.margin == pytest.approx(expected.confidence_interval().high)
    same, shifted = paired_tests([(first, first), (first + 0.5, first)])
    assert (same.is_significant, shifted.is_significant) == (False, True)


def test_holms_correction():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@given(st.integers(0, 10**6), st.integers(3, 60), st.sampled_from(["single", "ward", "centroid"]))
def test_cophenetic_correlation_is_scipys(seed, n, method):
    first, second = random_linkage(seed, n), random_linkage(seed, n, method)
    expected = np.corrcoef(hierarchy.cophenet(first), hierarchy.cophenet(second))[0, 1]
    assert agreement.cophenetic_correlation(as_tree(first), as_tree(second)) == pytest.approx(
        expected
    )


def test_a_sampled_correlation_is_near_the_exact_one(monkeypatch):
    trees = [as_tree(random_linkage(0, 2000, method)) for method in ("average", "complete")]
    exact = agreement.cophenetic_correlation(*trees)
    monkeypatch.setattr(agreement, "MOST_PAIRS", 2000 * 500)
    assert 0 < abs(agreement.cophenetic_correlation(*trees) - exact) < 0.02
    assert agreement.cophenetic_correlation(trees[0], flat_tree(np.zeros(2000, int))) is None
