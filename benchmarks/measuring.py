"""Timing, peak memory, and figures that know their targets."""

import multiprocessing
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dendrosearch import Collection


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self) -> bool:
        return (self.at_least or -1e9) <= self.value <= (self.at_most or 1e9)

    def __str__(self) -> str:
        target = (
            f">= {self.at_least}" if self.at_least else f"<= {self.at_most}" if self.at_most else ""
        )
        verdict = "" if self.is_met else "MISSED "
        return f"  {self.name:<52}{self.value:>8.3g}  {target:<9}{verdict}{self.detail}"


def speedup(name: str, ours: float, theirs: float, at_least: float | None = None) -> Figure:
    return Figure(name, theirs / ours, f"{duration(ours)} against {duration(theirs)}", at_least)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1e3:.3g} ms"


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of a few runs, which also leaves out any compiling."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def process_seconds(*command: object, repeats: int = 3) -> float:
    words = list(map(str, command))
    return seconds(lambda: subprocess.run(words, check=True, capture_output=True), repeats)


def left_out(merits: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Take each collection's values under the weights that have most merit on all the others.

    Both arrays are by weights and then by collection.
    """
    chosen = (merits.sum(axis=1, keepdims=True) - merits).argmax(axis=0)
    return values[chosen, np.arange(len(chosen))]


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int  # of the whole process, imports and input included


def peak_bytes(process: int | str = "self") -> int:
    """Unlike ru_maxrss, this does not inherit the parent's peak."""
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[1])


def in_new_process(timer: Callable[..., float], *arguments: object) -> Cost:
    """The seconds that `timer` returns, and the peak of the process that ran it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return Cost(pool.submit(timer, *arguments).result(), pool.submit(peak_bytes).result())


def cost_of(function: Callable, argument: object, repeats: int = 3) -> Cost:
    """The best time of a few calls, and the peak of one."""
    work = partial(function, argument)
    once = in_new_process(seconds, work, 1)
    return (
        once if repeats == 1 else Cost(in_new_process(seconds, work, repeats)[0], once.peak_bytes)
    )


@contextmanager
def built(sources: object, **options: object) -> Iterator[Collection]:
    with tempfile.TemporaryDirectory() as folder:
        yield Collection.build(sources, folder, **options)


def tfidf(sources: object) -> object:
    with built(sources, cluster=False) as collection:
        return collection.term_matrix().matrix
