"""How long work tells its caller what is going on, without knowing who listens.

Stages go to the reporter that the caller installed, if any. Notes go to the package's logger.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Value = TypeVar("Value")
Advance = Callable[[int], None]
Reporter = Callable[[str, int | None], AbstractContextManager[Advance]]

log = logging.getLogger("dendrosearch")
_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


def stage(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Enter a stage of work. Call the value it gives with each number of steps finished."""
    reporter = _reporter.get()
    return reporter(description, total) if reporter else nullcontext(lambda steps: None)


def reporting_to(reporter: Reporter | None) -> AbstractContextManager[None]:
    return set_to(_reporter, reporter)


@contextmanager
def set_to(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
