import pickle

import pandas as pd
import pyterrier as pt
import pytest

from dendrosearch.base.errors import InputError
from dendrosearch.integrations.pyterrier import Reranker, Retriever
from tests.corpus import make_records

QUERIES = pd.DataFrame({"qid": ["1", "2", "3"], "query": ["otters burrow", "pawn", "zebra"]})


def test_the_retriever_gives_the_collections_ranking(collection):
    retriever = pickle.loads(pickle.dumps(Retriever(collection, 5, "bm25", text=True, k1=0.9)))
    hits = retriever(QUERIES.assign(asker="me"))
    first = hits[hits.qid == "1"]
    assert list(zip(first.docno, first.score)) == collection.rank(
        "otters burrow", 5, "bm25", k1=0.9
    )
    assert first["rank"].tolist() == [0, 1, 2, 3, 4] and set(hits.qid) == {"1", "2"}
    assert first.text.iloc[0] == collection.document(first.docno.iloc[0]).text
    assert set(hits.asker) == {"me"}
    assert (
        retriever(QUERIES[:0]).empty and (retriever >> Reranker(collection)).search("zebra").empty
    )


def test_a_grid_scan_tunes_bm25(collection):
    retriever = Retriever(collection, ranker="bm25")
    qrels = pd.DataFrame({"qid": "1", "docno": [f"river-{n}" for n in range(9)], "label": 1})
    scan = pt.GridScan(retriever, {retriever: {"k1": [0, 2]}}, QUERIES[:1], qrels, ["map"])
    assert scan["map"].nunique() == 2


def test_an_experiment_has_the_figures_of_eval(collection):
    subjects = {"1": "river otters", "2": "chess openings"}
    rows = [(q, r["id"], 1) for q in subjects for r in make_records() if r["topic"] == subjects[q]]
    qrels = pd.DataFrame(rows[::2], columns=["qid", "docno", "label"])
    table = pt.Experiment([Retriever(collection)], QUERIES[:2], qrels, ["map"])
    ours = collection.evaluate(QUERIES[:2], qrels).summary["systems"]["default"]["AP"]["mean"]
    assert table["map"][0] == pytest.approx(ours)


def test_the_reranker_lifts_a_hit_among_its_neighbours_and_keeps_the_rest(collection):
    ids = [*(f"river-{n}" for n in range(6)), "chess-1", "unknown", "river-9"]
    run = pd.DataFrame({"qid": "1", "query": "x", "docno": ids, "score": range(-1, -10, -1)})
    ranked = Reranker(collection)(run.assign(extra=ids))
    assert ranked.docno.tolist()[-2:] == ["chess-1", "unknown"]
    assert ranked.extra.tolist() == ranked.docno.tolist() and ranked["rank"].tolist() == [*range(9)]
    with pytest.raises(InputError, match="none of these hits"):
        collection.rerank({"unknown": 1})
    with pytest.raises(InputError, match="finite"):
        collection.rerank({"river-1": float("nan")})
