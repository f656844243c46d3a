"""The time and the peak memory of a feature through each interface, and of its baseline."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import quote_plus

from benchmarks.features import baselines
from benchmarks.features.catalogue import FEATURES, Feature
from benchmarks.features.inputs import QUERIES, Inputs
from benchmarks.measuring import Cost, in_new_process, peak_bytes, seconds
from benchmarks.serving import get, served, server_process
from dendrosearch import Collection

REPEATS, LONG_SECONDS = 2, 3

# A process starts with its parent's peak, so a small one starts it and reports on it.
_WATCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""
_BASELINE = """
import pathlib, sys
from benchmarks.features import baselines
name, query, *paths = sys.argv[1:]
getattr(baselines, name)(*map(pathlib.Path, paths))(query)
"""


def of_process(*words, **variables) -> Cost:
    command = [sys.executable, "-S", "-c", _WATCHER, sys.executable, *map(str, words)]
    ended = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert ended.returncode == 0, ended.stderr
    return Cost(*map(float, ended.stdout.split()))


def in_python(feature: Feature, inputs: Inputs) -> Cost | None:
    if feature.python:
        _prepare(feature, inputs)
        return in_new_process(_called, FEATURES.index(feature), inputs)
    return None


def on_command_line(feature: Feature, inputs: Inputs) -> Cost | None:
    def run():
        folder, query = str(inputs.copy(feature.collection)), _queries(feature.query, inputs)[0]
        words = (re.sub("^DIR", folder, word) for word in _words(feature.command, inputs))
        return of_process("-m", "dendrosearch", *(query if w == "QUERY" else w for w in words))

    return _best(run, inputs) if feature.command else None


def over_http(feature: Feature, inputs: Inputs) -> Cost | None:
    """Without a query it is one visit that is timed, after the warm-up of a new server."""
    if not feature.address:
        return None
    with served(inputs[feature.collection], "--workers", 1) as server:
        queries = map(quote_plus, _queries(feature.query, inputs))
        addresses = [server + feature.address.replace("QUERY", query) for query in queries]
        taken = seconds(lambda: list(map(get, addresses)), 3 if feature.query else 1)
        return Cost(taken / len(addresses), peak_bytes(server_process().pid))


@cache
def of_baseline(baseline: str, template: str, inputs: Inputs, as_process: bool) -> Cost:
    (name, *paths), queries = _words(baseline, inputs), _queries(template, inputs)

    def run():
        if name == "tantivy_change":
            shutil.rmtree(copy := inputs.place / "changed", ignore_errors=True)
            paths[0] = shutil.copytree(inputs["tantivy"], copy)
        if as_process:
            return of_process("-c", _BASELINE, name, queries[0], *paths)
        return in_new_process(_baseline_called, name, paths, queries, inputs)

    return _best(run, inputs) if as_process else run()


def _baseline_called(name, paths, queries, inputs) -> float:
    work = getattr(baselines, name)(*map(Path, paths))
    cost = _best(lambda: Cost(seconds(lambda: list(map(work, queries)), 1), 0), inputs)
    return cost.seconds / len(queries)


def _called(number: int, inputs: Inputs) -> float:
    feature = FEATURES[number]
    queries, kept = _queries(feature.query, inputs), Collection.open(inputs[feature.collection])

    def run():
        own = kept if feature.query else Collection.open(inputs.copy(feature.collection))
        return Cost(seconds(lambda: [feature.python(own, each, inputs) for each in queries], 1), 0)

    return _best(run, inputs).seconds / len(queries)


def _best(run, inputs: Inputs) -> Cost:
    """Of a few runs. A long one is enough at the large size: the small has compiled its kernels."""
    costs = [run()]
    while len(costs) < REPEATS and (inputs.fraction > 1 or min(costs).seconds < LONG_SECONDS):
        costs.append(run())
    return min(costs)


def _prepare(feature: Feature, inputs: Inputs) -> None:
    """Make its files here, so that they count towards neither the time nor the memory."""
    _words(f"{feature.command} <{feature.collection}> <cases.json>", inputs)


def _queries(template: str, inputs: Inputs) -> list[str]:
    cases = inputs.cases()[: QUERIES if template else 1]
    return [(template or "{id}").format(**case) for case in cases]


def _words(template: str, inputs: Inputs) -> list[str]:
    return [str(inputs[word[1:-1]]) if word[0] == "<" else word for word in template.split()]
