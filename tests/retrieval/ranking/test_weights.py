import json
from dataclasses import asdict

import numpy as np
import pytest

from dendrosearch import DendrosearchError
from dendrosearch.retrieval.ranking.rankers import _add_own
from dendrosearch.retrieval.ranking.weights import DEFAULT_WEIGHTS, RankingWeights


@pytest.mark.parametrize("power", [1, 2.5, 4])
def test_a_documents_own_score_blends_at_any_sharpness(power):
    lifts, own = np.random.default_rng(0).random((2, 50), np.float32)
    expected = own.max() * (lifts + (own / own.max()) ** power) ** (1 / power)
    _add_own(lifts, own, own, own.max(), np.float32(power))
    np.testing.assert_allclose(lifts, expected, rtol=1e-5)


def test_an_evaluation_varies_and_reports_the_weights(real_data, tmp_path, cli):
    documents, topics, qrels = real_data.judged("MED")
    cli("index", documents, "-o", tmp_path)
    command = "eval", tmp_path, "--topics", topics, "--qrels", qrels, "--json"
    changes = "--weight", "neighbors=0", "--weight", "cluster=0"
    usual, plain = (json.loads(cli(*command, *own).stdout) for own in ((), changes))
    assert usual["settings"]["weights"].items() > asdict(DEFAULT_WEIGHTS).items()
    assert plain["settings"]["weights"]["neighbors"] == 0
    first, second = (own["systems"] for own in (usual, plain))
    assert first["default"]["AP"]["mean"] > second["default"]["AP"]["mean"] + 0.05
    assert first["bm25"] == second["bm25"]


@pytest.mark.parametrize("weights", [{"luck": 1}, {"b": 2}, {"title": 1.5}, {"k1": "high"}])
def test_a_wrong_weight_is_named(weights):
    with pytest.raises(DendrosearchError, match=f"weight '?{next(iter(weights))}"):
        RankingWeights.changed(weights)
