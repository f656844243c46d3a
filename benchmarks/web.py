"""The server on arXiv: its speed beside a flat Whoosh page, and its answers under load."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import numpy as np

from benchmarks import datasets, peers
from benchmarks.measuring import Figure, built, seconds, speedup
from benchmarks.search_speed import make_queries
from benchmarks.serving import get, running, served

CLIENTS = 16


def get_all(addresses, clients=CLIENTS):
    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(get, addresses))


def per_request(server, queries, clients, repeats):
    addresses = [f"{server}?{urlencode({'q': query})}" for query in queries]
    return seconds(lambda: get_all(addresses, clients), repeats) / len(addresses)


def descent(server):
    """The time of each page, on a first visit, from the root down through the largest topics."""
    times, cluster = [], ""
    while True:
        times.append(seconds(lambda cluster=cluster: get(f"{server}explore?cluster={cluster}"), 1))
        level = json.loads(get(f"{server}api/explore?cluster={cluster}"))
        if not level["path"][-1]["children"]:
            return times
        cluster = level["path"][-1]["children"][0]["id"]


def figures() -> Iterator[Figure]:
    records = datasets.arxiv()
    queries = make_queries(records)
    with built(datasets.ARXIV) as collection, tempfile.TemporaryDirectory() as index:
        folder = collection._snapshot.folder.path
        peers.whoosh_index(records, index)
        with served(folder) as ours, running(peers.__file__, "serve", index) as theirs:
            for clients in (1, CLIENTS):
                times = {
                    kind: (per_request(ours, own, clients, 5), per_request(theirs, own, clients, 2))
                    for kind, own in queries.items()
                }
                mean = np.mean(list(times.values()), axis=0)
                yield speedup(f"requests per second over Whoosh's, {clients} at once", *mean, 10)
                yield from (speedup(f"  {kind} alone", *pair) for kind, pair in times.items())
            yield Figure("slowest level of the explorer, ms", 1e3 * max(descent(ours)))

            paths = ("", "api/search", "api/explore", "api/suggest")
            addresses = [
                f"{ours}{p}?{urlencode({'q': q})}" for q in queries["short"] for p in paths
            ]
            alone, asked, differing = get_all(addresses, 1), 0, 0
            rebuild = "-m", "dendrosearch", "-q", "index", datasets.ARXIV, "-o", folder, "--replace"
            with subprocess.Popen([sys.executable, *rebuild], stdout=subprocess.DEVNULL) as writer:
                is_last = False
                while not is_last:
                    is_last = writer.poll() is not None
                    differing += sum(map(bytes.__ne__, get_all(addresses), alone))
                    asked += len(addresses)
            assert writer.returncode == 0
            yield Figure(
                "answers that differ during a rebuild", differing, f"of {asked:,}", at_most=0.5
            )

    with (
        built(sorted((datasets.DATA / "wiki").iterdir())) as wiki,
        served(wiki._snapshot.folder.path) as ours,
    ):
        yield Figure("slowest level of the explorer on Wikipedia, ms", 1e3 * max(descent(ours)))
