"""The workers that run a build block by block: this machine's threads, or Spark's executors.

Algorithms call `distribute`, and do not know which. So work must be a pure function that can be
pickled, and nobody may change its results in place.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from operator import call
from typing import Any

from dendrosearch.base.parallel.threads import Item, Result, in_parallel
from dendrosearch.base.progress import Advance, set_to, stage


class Workers:
    """The default workers, which are this machine's threads. Spark overrides everything here."""

    share_memory = True
    driver_budget = math.inf  # the bytes of graph that may be merged in the calling process
    small_job = 0.0  # the bytes of work that one worker does sooner than all can pass it around

    def map(
        self, work: Callable[[Item], Result], items: list[Item], advance: Advance | None
    ) -> list[Result]:
        results = []
        for result in in_parallel(work, items) if len(items) > 1 else map(work, items):
            results.append(result)
            if advance:
                advance(1)
        return results


_THREADS = Workers()
_workers: ContextVar[Workers] = ContextVar("workers", default=_THREADS)
current_workers = _workers.get


def working_with(workers: Workers) -> AbstractContextManager[None]:
    return set_to(_workers, workers)


def distribute(
    work: Callable[[Item], Result], items: Iterable[Item], description: str = ""
) -> list[Result]:
    """Map `work` over the items on the current workers. A description shows its progress."""
    listed = list(items)
    shown = stage(description, len(listed)) if description else nullcontext()
    with shown as advance:
        return current_workers().map(work, listed, advance)


def delegate(work: Callable[[], Result]) -> Result:
    """Run work that cannot be split on one worker, which spares a cluster's driver."""
    return distribute(lambda _: work(), [None])[0]


def delegate_if_small(work: Callable[[], Result], size: float, description: str = "") -> Result:
    """Run work that takes so many bytes on one worker if they are few, and otherwise from here."""
    result: Result = side_by_side_if_small([work], size, description)[0]
    return result


def side_by_side_if_small(
    tasks: list[Callable[[], Any]], size: float, description: str
) -> list[Any]:
    """Give each task to a worker if each takes few bytes, or else run them in turn from here."""
    if not 0 < size < current_workers().small_job:
        return [task() for task in tasks]
    return distribute(call, tasks, description)


def in_groups(
    items: Iterable[Item], size_of: Callable[[Item], int], size: int
) -> Iterator[list[Item]]:
    """Split a stream into runs that just reach a size, and what is left."""
    group, total = [], 0
    for item in items:
        group.append(item)
        total += size_of(item)
        if total >= size:
            yield group
            group, total = [], 0
    if group:
        yield group
