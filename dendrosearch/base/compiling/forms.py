"""The forms in which kernels are called: each is a kernel with the types of its arguments.

`forms.json` lists them by the features that need them, so that they can be compiled before they
are called. `make generated` writes it. A form that it lacks is simply compiled on first use.
"""

import json
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

import numpy as np
from numba import from_dtype, types

LIST = Path(__file__).with_name("forms.json")
FIRST, PAGES, REST = GROUPS = "index and search", "pages", "the rest"


class Form(NamedTuple):
    kernel: str  # as module:name
    types: tuple[Any, ...]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        return cls(stored[0], tuple(map(_type_from, stored[1:])))

    def to_json(self) -> list[Any]:
        return [self.kernel, *map(_described, self.types)]

    @property
    def entry(self) -> Any:
        return resolve_name(self.kernel).entry


def listed(groups: Iterable[str]) -> list[list[Any]]:
    """List some groups' forms in the order of their first use, as JSON."""
    return [form for group in groups for form in _stored()[group]]


@cache
def _stored() -> dict[str, list[list[Any]]]:
    return dict(json.loads(LIST.read_bytes()))


def _described(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return f"{_described(kind.dtype)} {kind.ndim} {kind.layout} {'rw' if kind.mutable else 'r'}"
    if isinstance(kind, types.Record):  # by the name of the constant that is its dtype
        modules = (own for name, own in sys.modules.items() if name.startswith("dendrosearch."))
        members = ((own, *member) for own in list(modules) for member in vars(own).items())
        return min(
            f"{module.__name__}:{name}"
            for module, name, value in members
            if isinstance(value, np.dtype) and value.names == tuple(kind.fields)
        )
    if isinstance(kind, types.BaseNamedTuple):
        own = kind.instance_class
        return {f"{own.__module__}:{own.__qualname__}": list(map(_described, kind))}
    return list(map(_described, kind)) if isinstance(kind, types.BaseTuple) else str(kind)


def _type_from(described: Any) -> Any:
    if isinstance(described, dict):
        [(name, members)] = described.items()
        return types.BaseTuple.from_types(list(map(_type_from, members)), resolve_name(name))
    if isinstance(described, list):
        return types.BaseTuple.from_types(list(map(_type_from, described)))
    if " " in described:
        item, dimensions, layout, access = described.split()
        return types.Array(_type_from(item), int(dimensions), layout, readonly=access == "r")
    if ":" in described:
        return from_dtype(resolve_name(described))
    return types.boolean if described == "bool" else getattr(types, described)
