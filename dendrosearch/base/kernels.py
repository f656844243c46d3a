"""Compiled kernels. Each is serial and releases the GIL, so that threads can run many."""

from collections.abc import Callable
from threading import Lock
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from dendrosearch.base.kernel_cache import KernelCache
from dendrosearch.base.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use and keep the machine code on disk."""
    # No kernel is passed as a value, so the wrapper for that would only be more to compile.
    jit = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    compiled = jit(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """A listener that explains the pause, once, when one of our kernels is not in the cache."""

    _once = Lock()

    def on_start(self, compilation: Any) -> None:
        module = str(compilation.data["dispatcher"].py_func.__module__)
        if module.startswith("dendrosearch.") and self._once.acquire(blocking=False):
            log.warning("Compiling kernels on their first use; later runs load them from a cache.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
