"""The cache that keeps compiled kernels on disk between runs.

Numba's own cache checks only a kernel's own file, and fails if it has nowhere to write. It has no
public way to be replaced, so this uses three private ones, and setup.cfg bounds Numba's version:
a dispatcher's `_cache`, and a compile result's `_reduce` and `_rebuild`.
"""

import os
import pickle
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import compiler, serialize
from numba.core.runtime import rtsys
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from dendrosearch.base.version import VERSION

PACKAGE = Path(__file__).parents[1]
_BESIDE_PACKAGE = PACKAGE / "__pycache__" / "kernels"
_IMPORT = re.compile(rb"\nfrom dendrosearch\.([\w.]+) import")
_DIGEST_BYTES = 8


class KernelCache:
    """One kernel's machine code. Each form has its own file, so processes can write at once."""

    cache_path = None  # which a dispatcher's `stats` asks for

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}".removeprefix("dendrosearch.")

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Loading needs only the runtime, and not the compiler's slow imports.
        rtsys.initialize(context)
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                if xxh3_64_digest(code := stored[_DIGEST_BYTES:]) == stored[:_DIGEST_BYTES]:
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        # The callees' environments go unused, and restoring them would import much of Numba.
        code = serialize.dumps((*result._reduce()[:-1], ()))
        name = self._file_name(signature, result.codegen)
        for folder in _folders():
            with suppress(OSError):
                _write(folder / name, xxh3_64_digest(code) + code)
                return

    def _file_name(self, signature: Any, codegen: Any) -> str:
        config = numba.config
        libraries = numba.__version__, llvmlite.__version__, np.__version__
        makers = sys.implementation.cache_tag, *libraries
        target = codegen.magic_tuple(), config.BOUNDSCHECK, int(config.OPT)  # with the processor
        return f"{self._name}-{xxh3_64_hexdigest(repr((signature, makers, target)).encode())}.nbc"


def _folders() -> Iterator[Path]:
    """Yield the cache's folders. All are read in turn, and the first writable one is written."""
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "dendrosearch", _source_key())
    else:
        yield _BESIDE_PACKAGE / _source_key()
        from platformdirs import user_cache_path

        with suppress(KeyError, RuntimeError):  # the user has no home
            if (folder := user_cache_path("dendrosearch", appauthor=False)).is_absolute():
                yield folder / "kernels" / _source_key()


@cache
def _source_key() -> str:
    """Digest each file that has a kernel, and all that those import, such as constants."""
    sources = {}
    for folder, below, names in os.walk(PACKAGE):
        below[:] = [name for name in below if name != "__pycache__"]
        for path in (Path(folder, name) for name in names if name.endswith(".py")):
            module = ".".join(path.parts[len(PACKAGE.parts) :]).removesuffix(".py")
            sources[module.removesuffix(".__init__")] = path.read_bytes()
    needed = [module for module, source in sources.items() if b"\n@kernel" in source]
    for module in needed:  # which grows
        imported = map(bytes.decode, _IMPORT.findall(sources[module]))
        needed += [other for other in set(imported) if other not in needed]
    contents = [sources[module] for module in sorted(needed)]
    return xxh3_64_hexdigest(b"\0".join([VERSION.encode(), *contents]))


def _write(path: Path, content: bytes) -> None:
    if not path.parent.exists() and path.is_relative_to(_BESIDE_PACKAGE):
        for other in _BESIDE_PACKAGE.glob("*"):
            if other != path.parent:  # it was for the source that this has replaced
                shutil.rmtree(other, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{secrets.token_hex(8)}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
