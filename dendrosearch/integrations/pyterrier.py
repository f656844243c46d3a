"""A retriever and a re-ranker for PyTerrier's pipelines and experiments."""

from collections.abc import Iterable
from typing import Any, Unpack

import pandas as pd
import pyterrier as pt

from dendrosearch.collection.collection import Collection
from dendrosearch.retrieval.options import RankOptions


class Retriever(pt.Transformer):  # type: ignore[misc]
    """Ranks a collection for each query, read as plain words. `text` adds each hit's own."""

    def __init__(
        self,
        collection: Collection,
        num_results: int = 1000,
        ranker: str = "default",
        *,
        text: bool = False,
        **options: Unpack[RankOptions],
    ) -> None:
        self.collection, self.num_results, self.ranker = collection, num_results, ranker
        self.text, self.options = text, options

    def __repr__(self) -> str:
        return f"dendrosearch({self.ranker})"

    def get_parameter(self, name: str) -> Any:
        is_option = name in RankOptions.__annotations__
        return self.options.get(name) if is_option else super().get_parameter(name)

    def set_parameter(self, name: str, value: Any) -> None:
        """Let `pt.GridSearch` tune the options too."""
        if name in RankOptions.__annotations__:
            self.options[name] = value  # type: ignore[literal-required]
        else:
            super().set_parameter(name, value)

    def transform(self, queries: pd.DataFrame) -> pd.DataFrame:
        pt.validate.columns(queries, includes=["qid", "query"], context=self)
        is_run = "docno" in queries  # whose other columns may be those of its old hits
        topics = queries[pt.model.query_columns(queries)] if is_run else queries
        topics = topics.drop_duplicates("qid")
        rank, count = self.collection.rank, self.num_results
        lists = (rank(words, count, self.ranker, **self.options) for words in topics["query"])
        hits = _as_frame(topics["qid"], lists)
        if self.text:
            documents = list(map(self.collection.document, hits["docno"]))
            hits["title"] = [own.title for own in documents]
            hits["text"] = [own.text for own in documents]
        return topics.merge(hits, on="qid", suffixes=("_of_query", ""))


class Reranker(pt.Transformer):  # type: ignore[misc]
    """Orders any run's hits anew, by their neighbours and clusters in a collection."""

    def __init__(self, collection: Collection, tree: str | None = None) -> None:
        self.collection, self.tree = collection, tree

    def __repr__(self) -> str:
        return "dendrosearch(rerank)"

    def transform(self, run: pd.DataFrame) -> pd.DataFrame:
        pt.validate.result_frame(run, extra_columns=["score"], context=self)
        run = run.astype({"docno": str})
        topics = dict(iter(run.groupby("qid", sort=False)))
        pairs = (zip(own["docno"], own["score"]) for own in topics.values())
        hits = _as_frame(topics, (self.collection.rerank(own, tree=self.tree) for own in pairs))
        others = run.drop(columns=["score", "rank"], errors="ignore")
        return hits.merge(others, on=["qid", "docno"])


def _as_frame(topics: Iterable[Any], lists: Iterable[list[tuple[str, float]]]) -> pd.DataFrame:
    rows = [
        (topic, key, score, rank)
        for topic, hits in zip(topics, lists)
        for rank, (key, score) in enumerate(hits, pt.model.FIRST_RANK)
    ]
    frame = pd.DataFrame(rows, columns=["qid", "docno", "score", "rank"])
    return frame.astype({"score": float, "rank": int})
