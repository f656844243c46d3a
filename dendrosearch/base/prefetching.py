"""Asking the processor for memory before it is needed."""

from typing import Any

from dendrosearch.base.arrays import Array
from dendrosearch.base.kernels import kernel

_CACHE_LINE = 64


@kernel
def prefetch(array: Array, start: int, stop: int) -> None:
    """Hint that these items will soon be read. It has no other effect, even out of bounds."""
    step = _CACHE_LINE // array.itemsize
    while start < stop:
        prefetch_item(array, start)
        start += step
    prefetch_item(array, stop - 1)


class _PrefetchItem:
    """`prefetch_item(array, at)`, which only kernels can call."""

    @property
    def _numba_type_(self) -> Any:
        from dendrosearch.base.compiling.intrinsics import prefetch_type

        return prefetch_type()


prefetch_item: Any = _PrefetchItem()
