"""What both reproductions need: the user's files, the published figures and one kind of grid."""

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

Cell = dict[str, Any]


class Files:
    """The files at or just below a folder, by their names in any case."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        if not self.folder.is_dir():
            raise InputError(f"There is no folder {self.folder}.")
        paths = [path for depth in ("*/*", "*") for path in sorted(self.folder.glob(depth))]
        self._paths = {path.name.lower(): path for path in paths}

    def find(self, *names: str) -> Path | None:
        """The first of the names, as it is or compressed."""
        spellings = (name.lower() + end for name in names for end in ("", ".gz", ".bz2", ".xz"))
        return next((self._paths[name] for name in spellings if name in self._paths), None)


@contextmanager
def indexed(name: str, sources: Any, **options: Any) -> Iterator[Collection]:
    with TemporaryDirectory(prefix="dendrosearch-", ignore_cleanup_errors=True) as place:
        with reporting_to(None):
            folder = Path(place) / name
            collection = Collection.build(
                sources, folder, cluster=False, preset="thesis", **options
            )
        yield collection


def published(name: str) -> list[dict[str, str]]:
    lines = files(__package__).joinpath(f"published/{name}.csv").read_text("utf-8").splitlines()
    return list(csv.DictReader(lines))


def with_relative_costs(cells: list[Cell], dataset: str) -> list[Cell]:
    """Add each cell's time and kept similarities as shares of the dense tree's.

    As in the thesis, the time is that of merging, and the memory that of the similarities.
    """
    dense = {_family(cell): cell for cell in cells if cell["kept"] == DENSE}
    completed = []
    for cell in cells:
        cell = {"dataset": dataset} | cell
        if baseline := dense.get(_family(cell)):
            cell["relative_time"] = cell["merging_seconds"] / baseline["merging_seconds"]
            cell["relative_memory"] = cell["kept_pairs"] / max(1, baseline["kept_pairs"])
        completed.append(cell)
    return completed


def _family(cell: Cell) -> tuple[str, ...]:
    return cell["method"], cell["similarity"], cell["linkage"]
