"""Searches beside those of the first release, which is taken from this clone's history."""

import compileall
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.measuring import Figure, duration, seconds
from benchmarks.search_speed import make_queries

RELEASE = "c1a3853"
ROOT = Path(__file__).parents[1]

# Each runs in a process of either version, so it uses only what both have.
_SEARCHER = """
import json, sys, time
from dendrosearch import Collection
collection = Collection.open(sys.argv[1])
for line in sys.stdin:
    start = time.perf_counter()
    collection.search(json.loads(line)).to_dict()
    print(time.perf_counter() - start, flush=True)
"""
_JUDGE = """
import sys
from dendrosearch import Collection
source, topics, qrels, folder = sys.argv[1:]
report = Collection.build(source, folder).evaluate(topics, qrels)
print(report.summary["systems"]["default"]["AP"]["mean"])
"""


class Version:
    def __init__(self, source: Path, work: Path) -> None:
        work.mkdir()
        self.work, self.source = work, source

    @property
    def _options(self) -> dict:
        variables = os.environ | {"PYTHONPATH": str(self.source)}
        return {"cwd": self.work, "env": variables, "text": True}

    def start(self, *arguments: object) -> subprocess.Popen:
        command = [sys.executable, "-m", "dendrosearch", "-q", *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, **self._options)

    def run(self, *arguments: object) -> str:
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, **self._options).stdout

    def command(self, *arguments: object) -> str:
        return self.run("-m", "dendrosearch", "-q", *arguments)

    def seconds(self, *arguments: object) -> float:
        return seconds(lambda: self.command(*arguments), 1)

    @contextmanager
    def timer(self, script: str, *arguments: str):
        """The script answers each line of JSON with the seconds that its work took."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [sys.executable, "-c", script, *arguments]
        with subprocess.Popen(command, **pipes, **self._options) as process:

            def timer(query: str) -> float:
                print(json.dumps(query), file=process.stdin, flush=True)
                return float(process.stdout.readline())

            yield timer


@contextmanager
def versions() -> Iterator[tuple[Version, Version]]:
    """This one and the release."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "dendrosearch"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as name, tarfile.open(fileobj=BytesIO(archive)) as files:
        folder = Path(name)
        files.extractall(folder / "source", filter="data")
        for package in (ROOT, folder / "source"):  # as pip does, whatever the environment says
            compileall.compile_dir(package / "dendrosearch", quiet=1)
        yield Version(ROOT, folder / "ours"), Version(folder / "source", folder / "theirs")


def slowdown(name: str, timers: list, inputs: list, repeats: int, at_most: float) -> Figure:
    """The versions take turns, so that whatever else the machine does falls on both alike."""
    times = [[[timer(each) for timer in timers] for _ in range(repeats)] for each in inputs]
    ours, theirs = np.min(times, axis=1).mean(axis=0)
    return Figure(
        name, ours / theirs, f"{duration(ours)} against {duration(theirs)}", None, at_most
    )


def kinds_of_query(records: list[dict]) -> dict[str, list[str]]:
    queries = make_queries(records)
    titles = [record["title"] for record in random.Random(1).sample(records, 80)]
    return queries | {
        "titles with their hyphens": [title.lower() for title in titles[:40]],
        "runs with their stop words": [
            " ".join(t.split()[1 : 3 + i % 2]) for i, t in enumerate(titles[40:])
        ],
        "phrases": [f'"{text}"' for text in queries["short"]],
    }


def figures() -> Iterator[Figure]:
    with versions() as both, ExitStack() as stack:
        for name in datasets.JUDGED:
            ours, theirs = (
                float(each.run("-c", _JUDGE, *datasets.judged(name), name)) for each in both
            )
            yield Figure(
                f"fall in MAP, {name}",
                theirs - ours,
                f"{ours:.4f} against {theirs:.4f}",
                None,
                0.003,
            )
        for each in both:
            each.command("index", datasets.ARXIV, "-o", "arxiv")
        timers = [stack.enter_context(each.timer(_SEARCHER, "arxiv")) for each in both]
        for kind, queries in kinds_of_query(datasets.arxiv()).items():
            yield slowdown(f"a whole search's time, {kind}", timers, queries, 9, 1 / 1.5)
        for each in both:
            each.command("index", datasets.WIKIPEDIA, "-o", "wikipedia")
        for name, at_most in (("arxiv", 1.15), ("wikipedia", 1.3)):
            timers = [partial(each.seconds, "search", name) for each in both]
            queries = ["image segmentation", "history of the river"]
            yield slowdown(f"the `search` command's time, {name}", timers, queries, 12, at_most)
