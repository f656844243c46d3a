"""Serving from several processes, because much of a page's time is spent holding the GIL."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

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
    lifeline, held = os.pipe()
    workers: set[int] = set()
    with suppress(KeyboardInterrupt):
        while True:
            while len(workers) < count:
                workers.add(os.fork() or _work(serve, lifeline, held))
            time.sleep(_SECONDS_BETWEEN_ROUNDS)
            for worker in [each for each in workers if os.waitpid(each, os.WNOHANG)[0]]:
                log.warning("A worker process ended; starting another.")
                workers.remove(worker)
            keep_up()
    os.close(held)


def _work(serve: Callable[[], None], lifeline: int, held: int) -> int:
    """It ends when the first process does, however that ends: its death closes their pipe."""
    try:
        os.close(held)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=_serve_and_exit, args=[serve], daemon=True).start()
        os.read(lifeline, 1)
    finally:
        os._exit(0)


def _serve_and_exit(serve: Callable[[], None]) -> None:
    try:
        serve()
    except Exception:
        log.exception("A worker process failed.")
    finally:
        os._exit(1)
