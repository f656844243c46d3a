"""Clusterings that other programs made: a SciPy linkage, or a cluster for each document."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import as_text
from dendrosearch.data.sources.files import File, format_suffix
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.paths import is_path
from dendrosearch.data.sources.records import USUAL_NAMES
from dendrosearch.data.testsets.layouts import DOCUMENT_NAMES, Layout, Table, loaded, read_table

_LINKAGE_COLUMNS = ("left", "right", "height", "size")
_INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__")  # as pandas saves an index with no name


class ImportedClustering(NamedTuple):
    ids: list[str] | None  # of the items, if they are given
    linkage: Array | None = None
    clusters: list[str] | None = None  # of each item
    names: list[str] | None = None  # of each item's cluster, if they have a column of their own


def read_clustering(source: Any) -> ImportedClustering:
    is_npy = is_path(source) and format_suffix(Path(source)) == ".npy"
    source = _load_array(Path(source).expanduser()) if is_npy else loaded(source)
    if hasattr(source, "to_dict") and np.ndim(source) == 1:  # a pandas Series, indexed by id
        source = source.to_dict()
    elif hasattr(source, "columns") and list(source.columns) == [0, 1, 2, 3]:
        source = source.to_numpy()
    elif hasattr(source, "itertuples") and source.index.names == [None]:
        source = source.rename_axis(_INDEX_NAMES[-1])
    if isinstance(source, np.ndarray):
        source = source.tolist()
    if isinstance(source, Mapping) and "linkage" in source and "leaves" in source:
        return ImportedClustering(_texts(source["leaves"]), _matrix(source["linkage"]))
    if isinstance(source, list | tuple) and source and not isinstance(source[0], Mapping):
        if not isinstance(source[0], list | tuple | np.ndarray):
            return ImportedClustering(None, clusters=_texts(source))
        if len(source[0]) != 2:
            return ImportedClustering(None, _matrix(source))
    return _from_table(read_table(source, _LAYOUT))


def _load_array(path: Path) -> Any:
    with File.at(path).open() as file:
        content = io.BytesIO(file.read())
    try:
        return np.load(content, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a NumPy array of numbers or text: {error}") from None


def _from_table(table: Table) -> ImportedClustering:
    if "height" not in table.columns:
        ids = table.ids("document") if "document" in table.columns else None
        return ImportedClustering(
            ids, clusters=table.columns["cluster"], names=table.columns.get("name")
        )
    first = [column[0] for column in table.columns.values()]
    has_header = first == list("0123") or not re.match(r"[\d.]", first[0])
    columns = {role: cells[has_header:] for role, cells in table.columns.items()}
    rows = Table(table.source, table.unit, table.lines[has_header:], columns)
    return ImportedClustering(None, np.column_stack(list(map(rows.numbers, _LINKAGE_COLUMNS))))


def _texts(values: Any) -> list[str]:
    if isinstance(values, str | Mapping) or not hasattr(values, "__len__"):
        raise InputError(f"Expected a list of ids, not {values!r:.40}.")
    return list(map(as_text, values))


def _matrix(rows: Any) -> Array:
    try:
        return np.array(rows, np.float64).reshape(len(rows), 4)
    except (ValueError, TypeError):
        raise InputError("A linkage must have four numbers in each row, as SciPy's has.") from None


def _guess(columns: list[list[str]]) -> Sequence[str]:
    by_width = {1: ["cluster"], 2: ["document", "cluster"], 4: _LINKAGE_COLUMNS}
    if len(columns) not in by_width:
        raise BadRecord("expected a document and its cluster on each line, or a SciPy linkage")
    return by_width[len(columns)]


_LAYOUT = Layout(
    "clusters",
    {
        "document": (*USUAL_NAMES["id"], "UT", *DOCUMENT_NAMES, *_INDEX_NAMES),
        "cluster": ("cluster", "clusterid", "topic", "group", "label", "class"),
    },
    _guess,
    has_comments=False,
    extras={"name": ("clustername", "topicname", "customname", "label", "name")},
)
