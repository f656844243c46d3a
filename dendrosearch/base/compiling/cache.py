"""The cache that keeps compiled kernels on disk between runs.

Numba's own cache checks only a kernel's own file, and fails if it has nowhere to write.
"""

import os
import pickle
import re
import secrets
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
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from dendrosearch.base.version import VERSION

PACKAGE = Path(__file__).parents[2]
_BESIDE_PACKAGE = PACKAGE / "__pycache__" / "kernels"
_IMPORT = re.compile(rb"\nfrom (dendrosearch[\w.]*) import (\([^)]*|.*)")
_DIGEST_BYTES = 8


class KernelCache:
    """One kernel's machine code. Each form has its own file, so processes can write at once."""

    cache_path = None  # which a dispatcher's `stats` asks for

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._name = f"{self._module}.{function.__name__}".removeprefix("dendrosearch.")

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self.file_name(signature, context.codegen())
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
        if folder := writable_folder():
            with suppress(OSError):
                name = self.file_name(signature, result.codegen)
                _write(folder / name, xxh3_64_digest(code) + code)

    def file_name(self, signature: Any, codegen: Any) -> str:
        config = numba.config
        libraries = numba.__version__, llvmlite.__version__, np.__version__
        makers = sys.implementation.cache_tag, *libraries
        target = codegen.magic_tuple(), config.BOUNDSCHECK, int(config.OPT)  # with the processor
        form = xxh3_64_hexdigest(repr((signature, makers, target)).encode())
        return f"{self._name}-{_source_key(self._module)}-{form}.nbc"


def is_cached(name: str) -> bool:
    return any(os.path.exists(folder / name) for folder in _folders())  # noqa: PTH110 (never raises)


@cache
def writable_folder() -> Path | None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (probe := folder / secrets.token_hex(8)).touch()
            probe.unlink()
            return folder
    return None


def _folders() -> Iterator[Path]:
    """Yield the cache's folders. All are read in turn, and the first writable one is written."""
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "dendrosearch")
    else:
        yield _BESIDE_PACKAGE
        from platformdirs import user_cache_path

        with suppress(KeyError, RuntimeError):  # the user has no home
            if (folder := user_cache_path("dendrosearch", appauthor=False)).is_absolute():
                yield folder / "kernels"


@cache
def _source_key(module: str) -> str:
    """Digest a kernel's file and all that it imports, such as other kernels and constants."""
    needed = [module]
    for each in needed:  # which grows
        needed += sorted(_source(each)[1].difference(needed))
    return xxh3_64_hexdigest(b"".join([VERSION.encode(), *(_source(own)[0] for own in needed)]))


@cache
def _source(module: str) -> tuple[bytes, set[str]]:
    """Give a module's digest, and the modules that it imports."""
    source, imported = Path(str(sys.modules[module].__file__)).read_bytes(), set()
    for parent, names in _IMPORT.findall(source):
        below = (f"{parent.decode()}.{name}" for name in re.findall(r"\w+", names.decode()))
        imported |= {parent.decode(), *filter(sys.modules.__contains__, below)}
    return xxh3_64_digest(source), imported


def _write(path: Path, content: bytes) -> None:
    name, key, _ = path.name.split("-")
    for other in _BESIDE_PACKAGE.glob(f"{name}-*") if path.parent == _BESIDE_PACKAGE else ():
        if key not in other.name:  # it was for the source that this has replaced
            other.unlink(missing_ok=True)
    draft = path.with_suffix(f".{secrets.token_hex(8)}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
