"""Queries on the arXiv abstracts: random titles, and runs of two or three of their words."""

import random
import re
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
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


def whoosh_top_ten(index):
    searcher = index.searcher()
    parser = qparser.MultifieldParser(["title", "text"], index.schema, group=qparser.OrGroup)
    return lambda query: [hit["id"] for hit in searcher.search(parser.parse(query), limit=10)]


def figures() -> Iterator[Figure]:
    records = datasets.arxiv()
    queries, bm25s = make_queries(records), bm25s_ranker(records)
    with built(datasets.ARXIV) as collection, tempfile.TemporaryDirectory() as folder:
        whoosh = whoosh_top_ten(whoosh_index(records, folder))

        def search(query):
            return collection.search(query).to_dict()

        contests = {
            "BM25 over bm25s": (
                lambda q: collection.rank(q, 10, "bm25"),
                lambda q: bm25s(q, 10),
                2,
            ),
            "whole search over Whoosh's top ten": (search, whoosh, 10),
        }
        for name, (ours, theirs, floor) in contests.items():
            times = {
                kind: (each(ours, texts, 5), each(theirs, texts, 2))
                for kind, texts in queries.items()
            }
            yield speedup(name, *np.mean(list(times.values()), axis=0), floor)
            for kind, pair in times.items():
                yield speedup(f"  {kind} alone", *pair)
        phrases = [f'"{text}"' for text in queries["short"]]
        yield speedup(
            "whole phrase search over Whoosh's top ten",
            each(search, phrases),
            each(whoosh, phrases, 1),
            1,
        )
        command = [sys.executable, "-m", "dendrosearch", "search", collection._snapshot.folder.path]
        yield Figure(
            "`search` as a process: seconds",
            process_seconds(*command, queries["short"][0]),
            at_most=1.1,
        )
