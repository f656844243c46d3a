"""Serving from several processes, because much of a page's time is spent holding the GIL."""

import os
import signal
import sys
import threading

from dendrosearch.base.threads import thread_count

MOST_BY_DEFAULT = 4


def fork_workers(count: int | None) -> None:
    """Return in each of `count` processes, which share what was opened and loaded before.

    The copies end when the first does, however that ends: its death closes their pipe.
    """
    if sys.platform != "linux":  # elsewhere forking is missing or unsafe
        return
    lifeline, held = os.pipe()
    for _ in range((count or min(MOST_BY_DEFAULT, thread_count())) - 1):
        if os.fork() == 0:
            os.close(held)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            threading.Thread(target=_exit_at_end_of, args=[lifeline], daemon=True).start()
            return


def _exit_at_end_of(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(0)
