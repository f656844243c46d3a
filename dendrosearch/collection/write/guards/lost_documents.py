"""Finding the documents that a change loses, alike for `sync`, `add` and `index --replace`."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.index import Index

FEW = 5  # what befalls more documents than this, all alike, is a mistake


class Losses(NamedTuple):
    """The old documents whose words are in no document afterwards, by what became of each."""

    gone: Array
    emptied: Array  # its id stays, with no text or with a placeholder
    edited: Array  # its id stays, with other words; it is not lost

    @property
    def lost(self) -> Array:
        return np.append(self.gone, self.emptied)


def find_losses(old: Index, removed: Array, new: Index | None) -> Losses:
    """Find what is lost if `removed` documents go, and `new` ones replace any with their ids."""
    heirs = new.catalog.ids.find_all(old.catalog.ids) if new else np.full(len(old), -1)
    is_leaving, words = heirs >= 0, old.catalog.fingerprints
    is_leaving[removed] = True
    leaving = np.flatnonzero(is_leaving)
    if len(leaving):
        after = np.append(words[~is_leaving], new.catalog.fingerprints if new else words[:0])
        leaving = leaving[~np.isin(words[leaving], after)]
    gone, changed = leaving[heirs[leaving] < 0], leaving[heirs[leaving] >= 0]
    is_emptied = np.zeros(len(changed), np.bool_)
    if new and len(changed):
        is_filled = _is_placeholder(_texts(old, changed), _texts(new, heirs[changed]))
        is_emptied = old.has_text[changed] & (is_filled | ~new.has_text[heirs[changed]])
    return Losses(gone, changed[is_emptied], changed[~is_emptied])


def _is_placeholder(before: list[int], after: list[int]) -> Array:
    """Whether each text has become one that many different texts have, such as "N/A"."""
    replaced: dict[int, set[int]] = defaultdict(set)
    for old, new in zip(before, after):
        if len(replaced[new]) <= FEW:
            replaced[new].add(old)
    return np.array([old != new and len(replaced[new]) > FEW for old, new in zip(before, after)])


def _texts(index: Index, documents: Array) -> list[int]:
    """A digest of each document's text, without its title."""
    texts = (
        part.segment.passages.encoded_at(2 * row + 1) for part, row in index.locate_each(documents)
    )
    return list(map(xxh3_64_intdigest, texts))
