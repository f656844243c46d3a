"""The libraries that only some formats need."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from dendrosearch.base.errors import DendrosearchError, InputError, extra_needed
from dendrosearch.data.sources.limits import BadRecord


def library(module: str, needed_for: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"Reading {needed_for} {extra_needed('formats')}") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn any failure of a parser into a BadRecord, since none lists its ways of failing."""
    try:
        yield
    except DendrosearchError:
        raise
    except Exception as error:
        if "password" in str(error).lower():
            raise BadRecord("it is protected by a password") from error
        raise BadRecord(f"it is not a readable {kind} ({str(error).rstrip('.'):.200})") from error
