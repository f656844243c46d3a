"""Whole commands beside the release's: the first ones, which compile, and later ones."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

from benchmarks import datasets
from benchmarks.measuring import Figure
from benchmarks.release import Version, slowdown, versions

QUERY = "lung tissue"


def first_run(version: Version, _: object) -> float:
    source = datasets.judged("MED").source
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        index = version.seconds("index", source, "-o", f"{cache}/med")
        return index + version.seconds("search", f"{cache}/med", QUERY)


def figures() -> Iterator[Figure]:
    with versions() as both:
        timers = [partial(first_run, each) for each in both]
        yield slowdown("the first `index` and `search` of MED", timers, [None], 2, 0.5)
        med = datasets.judged("MED").source
        for each in both:
            each.command("index", med, "-o", "med")
            each.command("index", datasets.ARXIV, "-o", "arxiv")
            each.command("index", datasets.WIKIPEDIA, "-o", "wikipedia")
        commands = {"index, MED": ("index", med, "-o", "med", "--replace"), "--help": ("--help",)}
        commands |= {
            f"search, {own}": ("search", own, QUERY) for own in ("med", "arxiv", "wikipedia")
        }
        commands |= {f"{own}, arxiv": (own, "arxiv") for own in ("info", "overview")}
        timers = [lambda words, each=each: each.seconds(*words) for each in both]
        for name, words in commands.items():
            yield slowdown(f"a later {name}", timers, [words], 9, 0.85)
