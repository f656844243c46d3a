"""Clusterings that other programs made: a SciPy linkage, or a cluster for each document."""

import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import BadRecord, as_text
from dendrosearch.data.files import format_suffix, open_bytes, read_text
from dendrosearch.data.tables import DOCUMENT_NAMES, Layout, Table, is_path, read_table

_LINKAGE_COLUMNS = ("left", "right", "height", "size")


class Given(NamedTuple):
    ids: list[str] | None  # of the items; None if they are the documents in the order of their ids
    linkage: Array | None = None
    clusters: list[str] | None = None  # of each item; "" or "-1" for none


def read_clustering(source: Any) -> Given:
    suffix = format_suffix(Path(source)) if is_path(source) else None
    if suffix in (".npy", ".json"):
        source = _load(Path(source).expanduser(), suffix)
    if hasattr(source, "to_dict") and np.ndim(source) == 1:  # a pandas Series, indexed by id
        source = source.to_dict()
    if isinstance(source, Mapping):
        if "linkage" in source and "leaves" in source:
            return Given(_texts(source["leaves"]), _matrix(source["linkage"]))
        return Given(_texts(list(source)), clusters=_texts(list(source.values())))
    is_list = isinstance(source, list | tuple | np.ndarray) and len(source) > 0
    if is_list and not isinstance(source[0], Mapping):
        is_flat = not isinstance(source[0], list | tuple | np.ndarray)
        return Given(None, clusters=_texts(source)) if is_flat else Given(None, _matrix(source))
    return _from_table(read_table(source, _LAYOUT))


def _load(path: Path, suffix: str | None) -> Any:
    try:
        if suffix == ".json":
            return json.loads(text) if (text := read_text(path).lstrip())[:1] in "[{" else None
        with open_bytes(path) as file:
            return np.atleast_1d(np.load(io.BytesIO(file.read()), allow_pickle=False))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a valid {suffix} file: {error}.") from None


def _from_table(table: Table) -> Given:
    if "height" in table.columns:
        return Given(None, np.column_stack(list(map(table.numbers, _LINKAGE_COLUMNS))))
    return Given(table.ids("document"), clusters=table.columns["cluster"])


def _texts(values: Any) -> list[str]:
    if not isinstance(values, list | tuple | np.ndarray):
        raise InputError(f"Expected a list of ids, not {values!r:.40}.")
    if any(isinstance(value, list | Mapping) for value in values):
        raise InputError("Expected one cluster for each document's id, or 'leaves' and 'linkage'.")
    return list(map(as_text, values))


def _matrix(rows: Any) -> Array:
    try:
        return np.array(rows, np.float64).reshape(len(rows), 4)
    except (ValueError, TypeError):
        raise InputError("A linkage must have four numbers in each row, as SciPy's has.") from None


def _guess(columns: list[list[str]]) -> Sequence[str]:
    if len(columns) not in (2, 4):
        raise BadRecord("expected a document and its cluster on each line, or a SciPy linkage")
    return ("document", "cluster") if len(columns) == 2 else _LINKAGE_COLUMNS


_LAYOUT = Layout(
    "clusters",
    {
        "document": ("id", *DOCUMENT_NAMES),
        "cluster": ("cluster", "clusterid", "topic", "group", "label", "class"),
    },
    _guess,
    has_comments=False,
)
