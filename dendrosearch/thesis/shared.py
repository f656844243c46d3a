"""The parts that both reproductions share: the user's files, published figures and costs."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.base.progress import reporting_to
from dendrosearch.collection.collection import Collection
from dendrosearch.eval.grid.experiment import DENSE

KERNELS = ("linear", "gaussian")
PERCENTILES = (10, 25, 50, 75, 90)

TreeRow = dict[str, Any]  # an experiment's row: one tree's settings, measures and costs


class Files:
    """Finds the files at or just below a folder, by their names in any case."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        if not self.folder.is_dir():
            raise InputError(f"There is no folder {self.folder}.")
        paths = [path for depth in ("*/*", "*") for path in sorted(self.folder.glob(depth))]
        self._paths = {path.name.lower(): path for path in paths}

    def find(self, *names: str) -> Path | None:
        """Find the first of the names that is there, as it is or compressed."""
        spellings = (name.lower() + end for name in names for end in ("", ".gz", ".bz2", ".xz"))
        return next((self._paths[name] for name in spellings if name in self._paths), None)


@contextmanager
def indexed(name: str, sources: Any, **options: Any) -> Iterator[Collection]:
    with TemporaryDirectory(prefix="dendrosearch-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch) / name
        with reporting_to(None):
            built = Collection.build(sources, folder, cluster=False, preset="thesis", **options)
        yield built


def published(name: str) -> list[dict[str, str]]:
    lines = files(__package__).joinpath(f"published/{name}.csv").read_text("utf-8").splitlines()
    return list(csv.DictReader(lines))


def with_relative_costs(trees: list[TreeRow], dataset: str) -> list[TreeRow]:
    """Add each tree's time and kept similarities as shares of the dense tree's.

    As in the thesis, the time is that of merging, and the memory that of the similarities.
    """
    dense = {_family(tree): tree for tree in trees if tree["kept"] == DENSE}
    completed = []
    for tree in trees:
        tree = {"dataset": dataset} | tree
        if baseline := dense.get(_family(tree)):
            tree["relative_time"] = tree["merging_seconds"] / baseline["merging_seconds"]
            tree["relative_memory"] = tree["kept_pairs"] / max(1, baseline["kept_pairs"])
        completed.append(tree)
    return completed


def _family(tree: TreeRow) -> tuple[str, ...]:
    return tree["method"], tree["similarity"], tree["linkage"]
