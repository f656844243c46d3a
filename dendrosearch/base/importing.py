"""Importing one module of a library without the rest."""

import builtins
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any


@cache
def import_alone(name: str) -> Any:
    """Load a private copy of a module and of those that it imports, but run no `__init__.py`.

    NLTK's imports SciPy's statistics, scikit-learn and pandas, which takes 1.5 s. This relies on
    how the library writes its imports, so setup.cfg bounds its version.
    """
    parent = name.rpartition(".")[0]
    spec = PathFinder.find_spec(name, import_alone(parent).__path__) if parent else find_spec(name)
    if not (spec and spec.loader):
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    def importing(wanted: str, *arguments: Any) -> Any:
        is_own = wanted.partition(".")[0] == name.partition(".")[0]
        return import_alone(wanted) if is_own else __import__(wanted, *arguments)

    module = module_from_spec(spec)
    if spec.submodule_search_locations:
        vars(module)["__getattr__"] = lambda member: import_alone(f"{name}.{member}")
    else:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": importing}
        spec.loader.exec_module(module)
    return module
