import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from dendrosearch.base.errors import InputError
from dendrosearch.clustering import FTSim, FuzzyCMeans, SimAHC
from tests.corpus import make_records, topic_of


def counts(seed, shape=(7, 9, 6)):
    rng = np.random.default_rng(seed)
    return [rng.integers(1, 4, size) * (rng.random(size) < 0.35) for size in (shape[:2], shape[1:])]


def overlaps(sets, likeness):
    """Equations 8 to 10 of the paper, term by term."""
    sums = np.zeros((len(sets), len(sets)))
    for l, m, i, j in itertools.product(*[range(len(sets))] * 2, *[range(len(likeness))] * 2):
        sums[l, m] += min(sets[l, i], sets[m, j]) * likeness[i, j]
    return sums


def unit(sums):
    scaled = sums / np.sqrt(np.outer(sums.diagonal(), sums.diagonal())).clip(1e-30)
    np.fill_diagonal(scaled, 1)
    return scaled.clip(max=1)


def least_above_zero(matrices):
    least = np.where(np.array(matrices) > 0, matrices, np.inf).min(axis=0)
    return np.where(np.isinf(least), 0, least)


def literal(held, words, iterations, parts):
    held, words = (each / each.max(axis=1, keepdims=True).clip(1) for each in (held, words))
    D, S = np.eye(len(held)), [np.eye(len(part)) for part in parts]
    W = [np.eye(words.shape[1]) for _ in parts]
    for _ in range(iterations):
        new = [
            (
                unit(overlaps(held[:, part], S[h])),
                unit(np.minimum(overlaps(held[:, part].T, D), overlaps(words[part], W[h]))),
                unit(overlaps(words[part].T, S[h])),
            )
            for h, part in enumerate(parts)
        ]
        documents, S, W = zip(*new)
        D = least_above_zero(documents)
    sentences = np.zeros((len(words), len(words)))
    for part, own in zip(parts, S):
        sentences[np.ix_(part, part)] = own
    return D, sentences, least_above_zero(W)


def matrices(model):
    return model.document_similarity_, model.sentence_similarity_, model.word_similarity_


@pytest.mark.parametrize("splits", [1, 2, 3])
@pytest.mark.parametrize("iterations", [1, 2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_all_three_matrices_are_those_of_the_equations(seed, iterations, splits):
    held, words = counts(seed)
    options = {"n_neighbors": None, "top": None, "idf": False, "splits": splits, "split": "random"}
    model = FTSim(iterations, **options).fit(held, words)
    shares = np.random.default_rng(0).permutation(len(words)) % splits
    parts = [np.flatnonzero(shares == part) for part in range(splits)]
    for found, expected in zip(matrices(model), literal(held, words, iterations, parts)):
        np.testing.assert_allclose(found.toarray(), expected, atol=1e-5)


def test_a_row_keeps_its_highest_entries():
    held, words = counts(0, (30, 40, 12))
    whole = FTSim(1, n_neighbors=None).fit(held, words).document_similarity_.toarray()
    kept = FTSim(1, n_neighbors=3).fit(held, words).document_similarity_
    assert kept.nnz <= 30 * 7
    np.testing.assert_allclose(np.sort(kept.toarray())[:, -4:], np.sort(whole)[:, -4:], atol=1e-6)


def test_iterating_links_documents_that_share_no_sentence():
    held, words = [[1, 0], [0, 1], [1, 1]], [[1, 1, 0], [0, 1, 1]]
    assert FTSim(1).fit(held, words).document_similarity_[0, 1] == 0
    assert FTSim(2).fit(held, words).document_similarity_[0, 1] > 0


@pytest.mark.parametrize(
    ("model", "held", "message"),
    [
        (FTSim(), [[1, 2, 3]], "words for 2"),
        (FTSim(), [[1, -1]], "Negative"),
        (FTSim(0), [[1, 1]], "iterations"),
        (FTSim(split="even"), [[1, 1]], "c-means, random"),
    ],
)
def test_bad_input_is_named(model, held, message):
    with pytest.raises(InputError, match=message):
        model.fit(held, np.eye(2))


def test_phrases_stop_at_punctuation_and_must_be_shared(build):
    texts = ["flow of heat. Wing tip", "heat, wing tip; flow heat", "heat wing", "flow alone"]
    phrases, words, _, terms = build(texts=texts).phrase_matrices([2, 3])
    found = {
        frozenset(np.array(terms)[words[column].indices]): phrases[:, column]
        .toarray()
        .ravel()
        .tolist()
        for column in range(phrases.shape[1])
    }
    assert found == {frozenset(pair): [1, 1, 0, 0] for pair in (["flow", "heat"], ["wing", "tip"])}


@pytest.mark.parametrize(
    "words",
    ["", "--splits 2 --split c-means", "--splits 2 --split random --no-idf --phrases 1", "--dense"],
)
def test_its_tree_holds_the_topics_and_is_searched_like_any(build, cli, tmp_path, words):
    collection = build(make_records())
    assert (
        cli("cluster", tmp_path / "built-0", "--similarity", "ft-sim", *words.split()).exit_code
        == 0
    )
    collection = collection.latest()
    clusters = collection.overview(4, cut="branches").clusters()
    assert adjusted_rand_score(list(map(topic_of, clusters)), list(clusters.values())) > 0.9
    assert set(map(topic_of, collection.search("otters fur").best.doc_ids)) == {"river otters"}
    before = collection.info()["trees"]
    collection.cluster()  # anew, in the way it was
    assert collection.info()["trees"] == before and before["default"]["iterations"] == 3


@pytest.mark.parametrize("texts", [["one"], ["red fox"] * 3, ["red", "fox", "red fox", "the"]])
@pytest.mark.parametrize(
    "options", [{}, {"splits": 5, "split": "c-means"}, {"phrases": 4}], ids=str
)
def test_tiny_collections_get_a_tree(build, texts, options):
    collection = build(texts=texts)
    collection.cluster(similarity="ft-sim", **options)
    assert len(collection.linkage()[1]) == len(texts) - 1


def test_its_options_need_it(build):
    with pytest.raises(InputError, match="Only ft-sim takes"):
        build(texts=["a text"]).cluster(iterations=2)
    with pytest.raises(InputError, match="Only sim-ahc takes"):
        build(texts=["a text"]).cluster(method="shcoclust", similarity="ft-sim")


def test_its_matrix_feeds_the_other_estimators(collection):
    phrases, words, ids, _ = collection.phrase_matrices()
    graph = FTSim().fit(phrases, words).document_similarity_
    labels = SimAHC(4, kernel="precomputed").fit_predict(graph)
    assert adjusted_rand_score(list(map(topic_of, ids)), labels) > 0.9


def test_c_means_ends_at_bezdeks_fixed_point():
    X = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0, 0], [5, 0], [0, 5]], 30, 0)
    model = FuzzyCMeans(3, fuzziness=2.5).fit(sparse.csr_matrix(X))
    distances = np.linalg.norm(X[:, None] - model.cluster_centers_, axis=2)
    expected = 1 / ((distances[:, :, None] / distances[:, None]) ** (2 / 1.5)).sum(axis=2)
    np.testing.assert_allclose(model.memberships_, expected, atol=1e-9)
    weights = expected**2.5
    np.testing.assert_allclose(
        model.cluster_centers_, (X.T @ weights / weights.sum(0)).T, atol=1e-2
    )


def test_by_default_texts_get_soft_but_distinct_memberships(real_data, build):
    X, ids, _ = build(real_data.classic3()[::3], cluster=False).term_matrix()
    model, usual = FuzzyCMeans(3).fit(X), FuzzyCMeans(3, fuzziness=2).fit(X)
    assert adjusted_rand_score([key.split("-")[0] for key in ids], model.labels_) > 0.85
    assert 0.6 < model.memberships_.max(axis=1).mean() < 0.98
    assert usual.memberships_.max() < 0.35


@pytest.mark.filterwarnings("ignore")
def test_c_means_is_a_scikit_learn_estimator():
    results = check_estimator(FuzzyCMeans(), on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


@pytest.mark.parametrize("splits", [{}, {"splits": 2, "split": "c-means"}])
def test_real_sentences_join_the_documents_that_share_one(build, splits):
    texts = [
        "Otters swim e.g. upriver. Pawns advance.",
        "Otters swim e.g. upriver. Dough rises.",
        "Otters advance upriver. Pawns swim. Ovens cool.",
        "Dough swims. Ovens cool.",
    ]
    collection = build(texts=texts)
    collection.cluster("real", similarity="ft-sim", sentences=True, **splits)
    assert sorted(collection.linkage("real")[1][:2, :2].tolist()) == [[0, 1], [2, 3]]
    assert [0, 2] in collection.linkage()[1][:, :2].tolist()
