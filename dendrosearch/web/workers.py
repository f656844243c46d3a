"""Serving from several processes, because much of a page's time is spent holding the GIL."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from dendrosearch.base.parallel.children import end_with
from dendrosearch.base.parallel.threads import thread_count
from dendrosearch.base.progress import log

MOST_BY_DEFAULT = 4
_SECONDS_BETWEEN_ROUNDS = 0.5


def run_workers(
    count: int | None, serve: Callable[[], None], keep_up: Callable[[], object]
) -> None:
    """Have `count` processes `serve` until Ctrl-C, sharing what was opened and loaded before.

    This one only replaces any that dies. It starts no thread that lasts, so it can fork safely, and
    it must `keep_up` with the collection so as not to hold deleted files.
    """
    count = count or min(MOST_BY_DEFAULT, thread_count())
    if count == 1 or sys.platform != "linux":  # elsewhere forking is missing or unsafe
        serve()
        return
    parent, workers = os.getpid(), set[int]()
    with suppress(KeyboardInterrupt):
        while True:
            while len(workers) < count:
                workers.add(os.fork() or _work(serve, parent))
            time.sleep(_SECONDS_BETWEEN_ROUNDS)
            for worker in [each for each in workers if os.waitpid(each, os.WNOHANG)[0]]:
                log.warning("A worker process ended; starting another.")
                workers.remove(worker)
            keep_up()
    for worker in workers:
        os.kill(worker, signal.SIGKILL)


def _work(serve: Callable[[], None], parent: int) -> int:
    try:
        end_with(parent)
        serve()
    except Exception:
        log.exception("A worker process failed.")
    finally:
        os._exit(1)
