import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch.indexer.analyzer import Analyzer
from dendrosearch.retrieval.scoring import K1, B, best_first
from tests.corpus import make_records


def test_bm25_follows_its_formula(collection):
    documents = {r["id"]: Analyzer().terms(f"{r['title']} {r['text']}") for r in make_records()}
    mean_length = np.mean(list(map(len, documents.values())))
    expected = dict.fromkeys(documents, 0.0)
    for term in ["oven", "winter", "winter"]:
        holders = sum(term in terms for terms in documents.values())
        idf = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
        for key, terms in documents.items():
            count = terms.count(term)
            expected[key] += idf * count / (count + K1 * (1 - B + B * len(terms) / mean_length))
    found = dict(collection.rank("ovens in winter, winter unheard", 1000, "bm25"))
    assert found == pytest.approx(
        {key: score for key, score in expected.items() if score}, rel=1e-5
    )


@given(st.integers(1, 3000), st.integers(1, 400), st.sampled_from([2, 50, 10**6]), st.floats(0, 1))
def test_best_first_is_a_stable_sort(n, count, levels, share):
    rng = np.random.default_rng(n)
    scores = (rng.integers(0, levels, n) * (rng.random(n) < share)).astype(np.float32)
    expected = [i for i in np.argsort(-scores, kind="stable")[:count] if scores[i] > 0]
    assert best_first(scores, count).tolist() == expected


def test_the_top_ten_are_the_start_of_the_top_thousand(collection):
    assert collection.rank("winter fish", 10) == collection.rank("winter fish", 1000)[:10]
