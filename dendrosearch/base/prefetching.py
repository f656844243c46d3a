"""Asking the processor for memory before it is needed, which Numba has no word for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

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


@intrinsic  # type: ignore[untyped-decorator]
def prefetch_item(typing_context: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        items = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(items, [arguments[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, to keep, and as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.intp), emit
