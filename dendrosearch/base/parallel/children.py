"""What every child process does: it ends with its parent, and hands over what it logs."""

import logging
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from threading import Thread

from dendrosearch.base.progress import log

Logged = list[tuple[int, str]]  # each message with its level


def end_with(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however that ends."""
    import psutil

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()


@contextmanager
def logging_for_parent() -> Iterator[Logged]:
    """Collect what is logged, for the parent. The list is filled when the block ends."""
    handler, logged = BufferingHandler(sys.maxsize), Logged()
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    try:
        yield logged
    finally:
        log.removeHandler(handler)
        logged += [(record.levelno, record.getMessage()) for record in handler.buffer]
