"""Compiled kernels, and the threads that run them.

Every kernel is serial and releases the GIL; parallel work is kernels on ordinary threads. So
Numba's own threading layers, one of which aborts under concurrent callers, never start.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from threading import Lock
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from dendrosearch.base.progress import log, set_to

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")


def kernel(function: Function) -> Function:
    """Compile `function` on first use and keep the machine code on disk."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


_is_serial: ContextVar[bool] = ContextVar("is_serial", default=False)


def thread_count() -> int:
    """Every available core, unless NUMBA_NUM_THREADS says otherwise."""
    return 1 if _is_serial.get() else int(numba.config.NUMBA_NUM_THREADS)


def on_one_thread() -> AbstractContextManager[None]:
    """For work that was given one core of a machine, as a cluster's task is."""
    return set_to(_is_serial, True)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on every core. Takes items only as threads free up, so a stream stays one."""
    if (threads := thread_count()) == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            while len(pending) > threads + 1 or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel of this package is not in the cache."""

    _once = Lock()

    def on_start(self, compilation: Any) -> None:
        module = str(compilation.data["dispatcher"].py_func.__module__)
        if module.startswith("dendrosearch.") and self._once.acquire(blocking=False):
            log.warning("Compiling kernels on their first use; later runs load them from a cache.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
