"""Finding the documents that a table of marks means."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.data.documents import Document, find_doi, is_row_id
from dendrosearch.data.testsets.layouts import find_ids
from dendrosearch.data.testsets.marks import Marked
from dendrosearch.indexer.copies import DOI
from dendrosearch.indexer.index import Index

_OPENING = 300  # characters, since a spreadsheet may have cut a text short


def find_marked(index: Index, rows: Sequence[Marked]) -> Array:
    """Find each row's document by its id, or else by its DOI or its words; or give -1."""
    found = find_ids(index.catalog.ids, [row.id for row in rows])
    doubtful = [at for at, row in enumerate(rows) if found[at] >= 0 and is_row_id(row.id)]
    for at, document in zip(doubtful, index.documents(found[doubtful])):
        if not _fits(rows[at], document):  # the file has gained or lost a row since
            found[at] = -1
    lost = {at: keys for at in np.flatnonzero(found < 0).tolist() if (keys := _keys_of(rows[at]))}
    holders = _holders(index, {key for keys in lost.values() for key in keys})
    for at, keys in lost.items():
        for key in keys:
            fitting = [number for number, own in holders[key] if _fits(rows[at], own)]
            chosen = fitting or [number for number, _ in holders[key] if key == _doi(key)]
            if found[at] < 0 and len(set(index.originals[chosen])) == 1:
                found[at] = chosen[0]
    return found


def _holders(index: Index, wanted: set[str]) -> dict[str, list[tuple[int, Document]]]:
    holders = defaultdict(list)
    for number, own in enumerate(index.every_document() if wanted else ()):
        for key in wanted & {_doi(own.fields.get(DOI)), _plain(own.title), _plain(own.text)}:
            holders[key].append((number, own))
    return holders


def _keys_of(row: Marked) -> list[str]:
    return list(filter(None, [_doi(row.doi or row.id), _plain(row.title or row.text)]))


def _fits(row: Marked, document: Document) -> bool:
    pairs = (row.title, document.title), (row.text, document.text)
    return all(_plain(given) == _plain(own) for given, own in pairs if given)


def _doi(value: object) -> str:
    return (find_doi(value) or "").casefold()


def _plain(text: str) -> str:
    """Keep the first letters and digits, which saving a table does not change."""
    return "".join(filter(str.isalnum, text[: 4 * _OPENING])).casefold()[:_OPENING]
