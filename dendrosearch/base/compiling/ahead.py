"""Compiling kernels ahead of their use, on every core.

Numba compiles one function at a time, so other processes help. They start from the end of the list
while the caller goes on from its start, and a lock for each form keeps two from doing the same.
"""

import atexit
import gc
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.errors import NumbaError

from dendrosearch.base.compiling.cache import is_cached, writable_folder
from dendrosearch.base.compiling.forms import FIRST, Form, listed
from dendrosearch.base.parallel.children import end_with
from dendrosearch.base.parallel.threads import thread_count
from dendrosearch.base.progress import log, stage

_MOST_HELPERS = 7
_HELPER = "import sys; from dendrosearch.base.compiling.ahead import helper; helper(*sys.argv[1:])"

used: list[Form] = []  # by this process, in order
_claimed: set[Form] = set()


@contextmanager
def turn_of(form: Form) -> Iterator[None]:
    """Wait until a form is in the cache, or else is this process's to compile."""
    used.append(form)
    if form in _claimed or _is_done(form):
        yield
        return
    _announce()
    if not (folder := writable_folder()):
        yield
        return
    is_first = form in _forms([FIRST])
    if is_first:
        _start_helpers((FIRST,))
    others = _forms([FIRST] * is_first)
    with ExitStack() as stack:
        while True:
            try:
                stack.enter_context(_claim(form, folder, waits=False))
                break
            except TimeoutError:  # another process is at it, so do something else meanwhile
                if not any(map(_try_compiling, others)):
                    stack.enter_context(_claim(form, folder, waits=True))
                    break
        yield
    if is_first:
        _report(sum(map(_is_done, _forms([FIRST]))) * 5 // len(listed([FIRST])))


def compile_all(groups: tuple[str, ...]) -> int:
    """Make sure that some groups of forms are compiled, and count those that were not."""
    if not (missing := [form for form in _forms(groups) if not _is_done(form)]):
        return 0
    if writable_folder():
        _start_helpers(groups)
    with stage("Compiling kernels", len(missing)) as advance:
        left = len(missing)
        for form in missing:
            if _try_compiling(form):
                now = sum(not _is_done(own) for own in missing)
                advance(left - now)
                left = now
        for form in (own for own in missing if not _is_done(own)):  # a helper is still at it
            form.entry.compile(form.types)
        advance(left)
    return len(missing)


def helper(parent: str, *groups: str) -> None:
    end_with(int(parent))
    gc.set_threshold(200_000)
    for form in reversed(list(_forms(groups))):
        _try_compiling(form)


def _forms(groups: Iterable[str]) -> Iterator[Form]:
    for stored in listed(groups):
        with suppress(ImportError, AttributeError):  # the list is older than the source
            form = Form.from_json(stored)
            if form.entry:
                yield form


def _is_done(form: Form) -> bool:
    return is_cached(form.entry.cache_file(form.types))


def _try_compiling(form: Form) -> bool:
    """Compile a form, unless it is done or another process is at it."""
    if (folder := writable_folder()) and not _is_done(form):
        with suppress(TimeoutError, NumbaError, TypeError), _claim(form, folder, waits=False):
            form.entry.compile(form.types)
            return True
    return False


@contextmanager
def _claim(form: Form, folder: Path, waits: bool) -> Iterator[None]:
    from filelock import FileLock  # which imports asyncio

    with FileLock(folder / f"{form.entry.cache_file(form.types)}.lock", blocking=waits):
        _claimed.add(form)
        try:
            yield
        finally:
            _claimed.remove(form)


@cache
def _start_helpers(groups: tuple[str, ...]) -> None:
    command = [sys.executable, "-P", "-c", _HELPER, str(os.getpid()), *groups]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(own or "." for own in sys.path)}
    silent: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    for _ in range(min(thread_count() - 1, _MOST_HELPERS)):
        with suppress(OSError):
            process = subprocess.Popen(command, env=variables, **silent)
            atexit.register(process.wait)
            atexit.register(process.kill)


@cache
def _announce() -> None:
    log.warning("Compiling kernels on their first use; later runs load them from a cache.")


@cache
def _report(fifths: int) -> None:
    if 0 < fifths < 5:
        log.info("Compiled %d%% of the kernels for indexing and searching.", 20 * fifths)
