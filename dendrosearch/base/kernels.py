"""Compiled kernels. Each is serial and releases the GIL, so that threads can run many."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use and keep the machine code on disk."""
    return cast(Function, Kernel(function))


class Kernel:
    """A kernel. Numba takes a third of a second to import, so that waits for the first call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.function, self.name = function, f"{function.__module__}:{function.__qualname__}"

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.entry(*arguments, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (self.name,)

    @cached_property
    def entry(self) -> Any:
        """What Python calls."""
        from dendrosearch.base.compiling.dispatchers import Entry

        return Entry(self.function, self.name)

    @cached_property
    def _numba_type_(self) -> Any:
        """What another kernel calls. Numba looks for an attribute of this name."""
        from dendrosearch.base.compiling.dispatchers import Callee

        self._callee = Callee(self.function)  # which its type holds only weakly
        return self._callee._numba_type_
