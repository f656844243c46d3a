"""Numba's dispatchers, changed to do no more work than a kernel needs.

Numba optimises every function and turns it into machine code, and does so again inside each
caller. Here that happens once, for a kernel that Python calls, which halves the time to compile.
It takes Numba's private names, so setup.cfg bounds its version.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from dendrosearch.base.compiling import ahead
from dendrosearch.base.compiling.cache import KernelCache
from dendrosearch.base.compiling.forms import Form

# No kernel is passed as a value, so the wrapper for that would only be more to compile.
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_WRAPPER = "_ZN7cpython"  # starts the name of the function that unpacks Python's arguments


class Entry(CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python calls it."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        super().__init__(function, targetoptions=dict(_OPTIONS))
        self._cache, self._name = KernelCache(function), name

    def compile(self, signature: tuple[Any, ...]) -> Any:
        with global_compiler_lock:
            rtsys.initialize(self.targetctx)  # all that loading needs, unlike the compiler
            with ahead.turn_of(Form(self._name, signature)), _linking(self.targetctx.codegen()):
                return super().compile(signature)

    def _compilation_chain_init_hook(self) -> None:
        """Skip the search of every installed package for Numba's plug-ins; no kernel uses one."""

    def cache_file(self, signature: tuple[Any, ...]) -> str:
        return str(self._cache.file_name(signature, self.targetctx.codegen()))


class Callee(CPUDispatcher):  # type: ignore[misc]
    """A kernel as other kernels call it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=_OPTIONS | {"no_cpython_wrapper": True})

    def get_call_template(self, arguments: Any, named: Any) -> Any:
        # Or it would be compiled anew for each constant that it is given.
        return super().get_call_template(tuple(map(types.unliteral, arguments)), named)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """Code that is left for its callers to finish, unless Python is to call it."""

    _wrapper: str | None = None
    _is_new = False  # and not read from the cache

    def add_ir_module(self, module: Any) -> None:
        self._is_new = True
        for function in module.functions:
            if function.name.startswith(_WRAPPER):  # which is long, and takes no time to run
                self._wrapper = function.name
                function.attributes.update(["noinline", "optnone"])
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not (function.is_declaration or function.name == self._wrapper):
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)

    def _optimize_final_module(self) -> None:
        if self._wrapper:
            for function in self._final_module.functions:
                if not (function.is_declaration or function.name == self._wrapper):
                    function.linkage = "internal"  # so one that is inlined goes
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._wrapper or not self._is_new:
            super()._finalize_final_module()
        self._finalized = True

    def serialize_using_object_code(self) -> Any:
        """Leave out the code for callers, which is slow to read, but for the name that it has."""
        names = binding.parse_assembly(f'define void @"{self._wrapper}"() {{ ret void }}')
        return self.name, "object", (self._get_compiled_object(), names.as_bitcode())


@contextmanager
def _linking(codegen: Any) -> Iterator[None]:
    """Have Numba make libraries of our kind for a while."""

    def set_env(name: str, environment: Any) -> None:
        if codegen._engine.get_global_value_address(name):  # unfinished code has no address
            type(codegen).set_env(codegen, name, environment)

    codegen._library_class, codegen.set_env = _Library, set_env
    try:
        yield
    finally:
        del codegen._library_class, codegen.set_env
