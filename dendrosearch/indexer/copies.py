"""Records of one paper from several databases, which seldom give it in quite the same words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from dendrosearch.base.arrays import Array

if TYPE_CHECKING:
    from dendrosearch.indexer.index import Index

DOI = "doi"
MOST_RECORDS = 20  # with one DOI; more are the parts of something
SHARED_TERMS = 0.8  # of the shorter record's


def with_same_papers(index: "Index", originals: Array) -> Array:
    """Join the sets of copies that are one paper. Its fullest record stands for them all.

    A DOI alone will not do, since a conference's abstracts share one, as a paper's chunks do.
    """
    leaders = np.arange(len(index))
    for records in _sharing_a_doi(index, originals):
        fullest, *others = sorted(records, key=lambda own: -int(index.catalog.lengths[own]))
        terms = _terms_of(index, fullest)
        for other in others:
            if len(own := _terms_of(index, other)) and np.isin(own, terms).mean() >= SHARED_TERMS:
                leaders[other] = fullest
    while (leaders[leaders] != leaders).any():  # copies can have different DOIs, which makes chains
        leaders = leaders[leaders]
    joined: Array = leaders[originals]
    return joined


def _sharing_a_doi(index: "Index", originals: Array) -> Iterator[list[int]]:
    if DOI not in index.fields:
        return
    values, offsets, documents = index.fields[DOI].holders
    for at in np.flatnonzero(np.diff(offsets) > 1):
        records = np.unique(originals[documents[offsets[at] : offsets[at + 1]]])
        if "10." in values[at] and 1 < len(records) <= MOST_RECORDS:
            yield records.tolist()


def _terms_of(index: "Index", document: int) -> Array:
    [(part, row)] = index.locate_each(np.array([document]))
    halves = [part.segment.terms_in(passage) for passage in (2 * row, 2 * row + 1)]
    return np.unique(part.terms[np.concatenate(halves)])
