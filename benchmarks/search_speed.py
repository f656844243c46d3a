"""Queries on the arXiv abstracts: random titles, and runs of two or three of their words."""

import random
import re
import sys
import tempfile
from collections.abc import Iterator

from whoosh import qparser

from benchmarks import datasets
from benchmarks.measuring import Figure, built, process_seconds, seconds, speedup
from benchmarks.peers import bm25s_ranker, whoosh_index


def make_queries(records, count=40):
    rng = random.Random(0)
    titles = [
        re.sub(r"\W+", " ", record["title"]).lower() for record in rng.sample(records, 5 * count)
    ]
    runs = (
        re.search(rf"\b\w{{5,}}( \w{{5,}}){{{1 + i % 2}}}\s*$", title)
        for i, title in enumerate(titles)
    )
    return {"titles": titles[:count], "short": [run[0].strip() for run in runs if run][:count]}


def each(answer, queries, repeats=3):
    return seconds(lambda: list(map(answer, queries)), repeats) / len(queries)


def figures() -> Iterator[Figure]:
    records = datasets.arxiv()
    queries, bm25s = make_queries(records), bm25s_ranker(records)
    with built(datasets.ARXIV) as collection, tempfile.TemporaryDirectory() as folder:
        index = whoosh_index(records, folder)
        searcher = index.searcher()
        parser = qparser.MultifieldParser(["title", "text"], index.schema, group=qparser.OrGroup)

        def whoosh(query):
            return [hit["id"] for hit in searcher.search(parser.parse(query), limit=10)]

        def search(query):
            return collection.search(query).to_dict()

        for kind, texts in queries.items():
            ours = each(lambda words: collection.rank(words, 10, "bm25"), texts)
            yield speedup(
                f"BM25 over bm25s, {kind}", ours, each(lambda words: bm25s(words, 10), texts), 2
            )
            yield speedup(
                f"whole search over Whoosh's top ten, {kind}",
                each(search, texts),
                each(whoosh, texts, 1),
                10,
            )
        phrases = [f'"{text}"' for text in queries["short"]]
        yield speedup(
            "whole phrase search over Whoosh's top ten",
            each(search, phrases),
            each(whoosh, phrases, 1),
            1,
        )
        command = [sys.executable, "-m", "dendrosearch", "search", collection._snapshot.folder]
        yield Figure(
            "`search` as a process: seconds",
            process_seconds(*command, queries["short"][0]),
            at_most=1.1,
        )
