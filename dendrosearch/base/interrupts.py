"""Raising KeyboardInterrupt for Ctrl-C only where that is safe.

Python raises KeyboardInterrupt in whatever code runs next. As a kernel returns, that is Numba's
own, which then crashes. In an import or a destructor, the exception can be lost.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from traceback import walk_stack
from types import FrameType
from typing import NoReturn

_CALLED_FROM_C = (
    "numba.core.serialize", "namedtuple_", "llvmlite", "importlib._bootstrap", "weakref",
)  # fmt: skip


@contextmanager
def careful_interrupts() -> Iterator[None]:
    """Put off Ctrl-C while fragile code runs, unless the program has a handler of its own."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler):
        yield
        return
    # A module that is being imported may have called us, and that is no reason to wait.
    outer = {id(frame) for frame, _ in walk_stack(sys._getframe()) if _is_fragile(frame)}
    signal.signal(signal.SIGINT, handler := partial(_interrupt, outer))
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is handler:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(outer: set[int], number: int, frame: FrameType | None) -> None:
    """Raise now or, as a debugger would step out, once the fragile code has returned."""
    fragile = [each for each, _ in walk_stack(frame) if _is_fragile(each) and id(each) not in outer]
    if not (fragile and (caller := fragile[-1].f_back)):
        raise KeyboardInterrupt
    caller.f_trace, caller.f_trace_opcodes = _raise, True
    sys.settrace(lambda *_: None)


def _raise(*_: object) -> NoReturn:
    raise KeyboardInterrupt  # which also ends the tracing


def _is_fragile(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module.startswith(_CALLED_FROM_C) or frame.f_code.co_name == "__del__"
