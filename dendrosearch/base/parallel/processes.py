"""Other processes of this machine, for parallel work that holds the GIL, as parsers do."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Self

from dendrosearch.base.errors import DendrosearchError
from dendrosearch.base.parallel.children import Logged, end_with, logging_for_parent
from dendrosearch.base.parallel.threads import Item, Result, in_order, thread_count
from dendrosearch.base.progress import log

_MOST_PROCESSES = 8  # each takes about 100 MB


class Processes:
    """A pool of processes that starts on first use."""

    def __init__(self) -> None:
        is_barred = multiprocessing.current_process().daemon  # from having children
        self.count = 1 if is_barred else min(thread_count(), _MOST_PROCESSES)
        self._pool: Any = None
        self._told: set[tuple[int, str]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Map `work` over the items in order. What it logs is logged here, each note once."""
        # Unlike the standard library's pool, this one never runs `__main__` again.
        from loky import BrokenProcessPool, ProcessPoolExecutor

        self._pool = self._pool or ProcessPoolExecutor(
            self.count, initializer=end_with, initargs=[os.getpid()]
        )
        try:
            for result, notes in in_order(self._pool, self.count, partial(_with_log, work), items):
                for note in notes:
                    if note not in self._told:
                        self._told.add(note)
                        log.log(*note)
                yield result
        except BrokenProcessPool:
            raise DendrosearchError(
                "A helper process crashed or ran out of memory; NUMBA_NUM_THREADS=1 starts none."
            ) from None


def _with_log(work: Callable[[Item], Result], item: Item) -> tuple[Result, Logged]:
    with logging_for_parent() as logged:
        return work(item), logged
