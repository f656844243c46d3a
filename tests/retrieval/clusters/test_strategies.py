import json
import random

import pytest

from dendrosearch import DendrosearchError
from dendrosearch.retrieval.options import STRATEGIES
from tests.corpus import make_records, topic_of

IDS = [record["id"] for record in make_records()]


def e_of(ids, relevant, beta):
    found = len(set(ids) & set(relevant))
    precision, recall = found / len(ids), found / len(relevant)
    return 1 - (1 + beta**2) * precision * recall / (beta**2 * precision + recall) if found else 1


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_with_marks_the_optimal_cluster_is_the_best_of_all_nodes(collection, beta):
    tree, leaves = collection._snapshot.tree(None).tree, collection.linkage()[0]
    nodes = [[leaves[leaf] for leaf in tree.leaves(node)] for node in range(120, 239)]
    for seed in range(20):
        rng = random.Random(seed)
        relevant = rng.sample(IDS[: rng.choice([30, 60, 120])], rng.randint(1, 25))
        best = collection.search("", relevant=relevant, beta=beta).best
        lowest = min(e_of(ids, relevant, beta) for ids in nodes)
        assert e_of(best.doc_ids, relevant, beta) == pytest.approx(lowest)
        assert best.doc_ids[0] in relevant


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_finds_the_topic_past_outliers(build, strategy):
    outliers = [
        {"id": f"odd-{n}", "text": text} for n, text in enumerate(["", "zebra", "winter zebra"])
    ]
    best = (
        build(make_records() + outliers).search("otters in a river burrow", strategy=strategy).best
    )
    assert {topic_of(key) for key in best.doc_ids} == {"river otters"}
    assert best.size >= 3


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_sizes_are_obeyed(collection, strategy):
    assert collection.search("chess openings", strategy=strategy, max_size=6).best.size <= 6
    assert collection.search("chess openings", strategy=strategy, min_size=40).best.size >= 40


def test_beta_trades_precision_for_recall(collection):
    small, large = (collection.search("gambit", beta=beta).best.size for beta in (0.1, 3))
    assert small < large


def test_bottom_up_starts_at_the_marked_document(collection):
    assert (
        "solar-3"
        in collection.search("gambit", strategy="bottom-up", relevant="solar-3").best.doc_ids
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_search_within_a_cluster(cli, folder, collection, strategy):
    cluster = collection.search("chess openings", min_size=30).best
    options = (
        "--within",
        cluster.id,
        "--strategy",
        strategy,
        "-k",
        100,
        "--min-size",
        50,
        "--relevant",
        "solar-1",
        "--json",
    )
    answer = json.loads(cli("search", folder, "winter", *options).stdout)
    assert {hit["id"] for hit in answer["hits"]} | set(answer["best"]["doc_ids"]) <= set(
        cluster.doc_ids
    )
    assert 0 < answer["total"] < collection.search("winter").total


def test_more_like_this(cli, folder):
    hits = json.loads(cli("similar", folder, "river-4", "--json").stdout)["hits"]
    assert {topic_of(hit["id"]) for hit in hits} == {"river otters"}
    assert "river-4" not in [hit["id"] for hit in hits]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relevant": ["nobody"]}, "no document with the id 'nobody'"),
        ({"strategy": "sideways"}, "choose from optimal"),
        ({"min_size": 9, "max_size": 3}, "least size"),
        ({"beta": float("nan")}, "beta"),
        ({"within": 5}, "no cluster"),
        ({"groups": 2}, "no option 'groups'"),
        ({"pagerank_weight": 0.5}, "Only the pagerank"),
    ],
)
def test_bad_options_are_named(collection, options, message):
    with pytest.raises(DendrosearchError, match=message):
        collection.search("oven", **options)
