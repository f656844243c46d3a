"""Refusing at once what would otherwise run out of memory after a long wait."""

import psutil

from dendrosearch.base.errors import InputError

BYTES_PER_EDGE = 72  # at the peak, while a graph becomes edge lists


class TooLargeError(InputError, MemoryError):
    """A request needs more memory than the machine has free."""


def require_memory_for_every_pair(size: int) -> None:
    require_memory(size * (size - 1) // 2, f"every pair of {size:,} items", bytes_each=8)


def has_memory(pairs: float, bytes_each: int = BYTES_PER_EDGE) -> bool:
    return bool(pairs * bytes_each <= psutil.virtual_memory().available)


def require_memory(pairs: float, what: str, bytes_each: int = BYTES_PER_EDGE) -> None:
    if not has_memory(pairs, bytes_each):
        needed, free = pairs * bytes_each, psutil.virtual_memory().available
        raise TooLargeError(
            f"Keeping {what} needs about {needed / 1e9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB is free; keep a few neighbours instead, "
            "with --neighbors 30 (n_neighbors=30)."
        )
