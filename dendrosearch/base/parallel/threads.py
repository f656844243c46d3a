"""Parallel work on this machine: kernels on ordinary threads.

So Numba's own threading layers, one of which aborts under concurrent callers, never start.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from dendrosearch.base.progress import set_to

Item = TypeVar("Item")
Result = TypeVar("Result")
_SWITCH_SECONDS = 3e-4
_is_serial: ContextVar[bool] = ContextVar("is_serial", default=False)


def thread_count() -> int:
    """Count the threads to use: one for each core, unless NUMBA_NUM_THREADS says otherwise."""
    if _is_serial.get():
        return 1
    if (wanted := os.environ.get("NUMBA_NUM_THREADS", "").strip()).isdigit():
        return max(1, int(wanted))
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def on_one_thread() -> AbstractContextManager[None]:
    """Run everything serially, for work that has only one core, as a Spark task does."""
    return set_to(_is_serial, True)


@contextmanager
def switching_often() -> Iterator[None]:
    """Let a thread that returns from a kernel soon have the GIL back from one that is parsing."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield
    finally:
        if usual > 2 * _SWITCH_SECONDS:  # or else another build has set it, and will undo that
            sys.setswitchinterval(usual)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map `work` over the items on every core, taking them only as threads free up."""
    if (threads := thread_count()) == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from in_order(pool, threads, work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(
    pool: Executor, size: int, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        while len(pending) > size + 1 or (pending and pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
