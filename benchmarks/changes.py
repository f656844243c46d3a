"""What adding documents costs, in time and in quality."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets
from benchmarks.measuring import Figure, built, process_seconds, seconds
from benchmarks.search_speed import each, make_queries
from dendrosearch import Collection

COMMAND = sys.executable, "-m", "dendrosearch"


def written(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def figures() -> Iterator[Figure]:
    source, *judged = datasets.judged("MED")
    abstracts = datasets.records(source)
    with built(abstracts) as whole, built(abstracts[:-103]) as grown:
        grown.add(abstracts[-103:])
        full, added = (own.evaluate(*judged).summary["optimal_e"]["1"] for own in (whole, grown))
    detail = f"{added:.3f} against {full:.3f}"
    yield Figure("optimal E lost by adding MED's last tenth", added - full, detail, at_most=0.05)

    papers = datasets.arxiv()
    queries = make_queries(papers)["short"]
    with tempfile.TemporaryDirectory() as place:
        folder, dump = Path(place, "c"), written(Path(place, "all.jsonl"), papers[:-1400])
        build = process_seconds(*COMMAND, "index", dump, "-o", folder, "--replace", repeats=2)
        batches = [papers[at:][:100] for at in range(-1400, -1000, 100)]
        files = (written(Path(place, f"{at}.jsonl"), batch) for at, batch in enumerate(batches))
        add = min(process_seconds(*COMMAND, "add", folder, file, repeats=1) for file in files)
        detail = f"{add:.2f} s against {build:.1f} s"
        yield Figure("adding 100 over a full build, as processes", add / build, detail, at_most=0.1)
        yield Figure("a sync that finds no change, s", process_seconds(*COMMAND, "sync", folder))

        collection = Collection.open(folder)
        before, files_before = each(collection.search, queries), len(list(folder.glob("*/*")))
        small = iter(range(-1000, 0, 10))
        yield Figure(
            "adding 10 in Python, s",
            seconds(lambda: collection.add(papers[next(small) :][:10]), 100),
        )
        slowdown = each(collection.search, queries) / before
        detail = f"{files_before} files became {len(list(folder.glob('*/*')))}"
        yield Figure("search time after 100 such additions", slowdown, detail, at_most=1.25)
