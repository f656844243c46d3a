"""A build in a process of its own, with the time and the memory of each stage."""

import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from threading import Thread
from typing import NamedTuple

import psutil

from dendrosearch import Collection
from dendrosearch.base.progress import reporting_to


class Run(NamedTuple):
    seconds: float  # of the whole process
    stages: Counter  # the seconds of each
    peak_bytes: int  # resident, in all its processes together
    own_bytes: Counter  # by stage: the most that the Python process held, less mapped files


def index(source, folder, **options):
    Collection.build(source, folder, replace=True, force=True, **options)


def cluster(folder, name, **options):
    Collection.open(folder).cluster(name, **options)


def staged(work, *arguments, **options) -> Run:
    start = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        measured = pool.submit(_watched, work, arguments, options).result()
    return Run(time.perf_counter() - start, *measured)


def _watched(work, arguments, options):
    stages, own_bytes, process = Counter(), Counter(), psutil.Process()
    peak, current = 0, "Between stages"

    def watch():
        nonlocal peak
        while True:
            with suppress(psutil.Error):
                own = process.memory_info()
                others = sum(each.memory_info().rss for each in process.children(recursive=True))
                peak = max(peak, own.rss + others)
                own_bytes[current] = max(own_bytes[current], own.rss - own.shared)
            time.sleep(0.1)

    @contextmanager
    def timing(description, total):
        nonlocal current
        current, start = description, time.perf_counter()
        yield lambda steps: None
        stages[description] += time.perf_counter() - start
        current = "Between stages"

    Thread(target=watch, daemon=True).start()
    with reporting_to(timing):
        work(*arguments, **options)
    return stages, peak, own_bytes.copy()
