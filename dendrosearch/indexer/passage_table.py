"""The passages of a segment's long documents, with postings of their own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings
from dendrosearch.data.passages.cutting import cut, may_be_long
from dendrosearch.data.passages.outline import Outline
from dendrosearch.indexer.analysis.tokenizer import Words
from dendrosearch.indexer.postings import invert, narrowed


class PassageTable(NamedTuple):
    """An entry for each passage, in order. A span is a row of a start and an end."""

    rows: Array  # of their documents
    kinds: Array
    characters: Array  # spans of the document's text
    bytes: Array  # spans of all the segment's text
    tokens: Array  # spans of the segment's tokens
    pages: Array  # 0 for none
    headings: Strings
    counts: Rows  # term by passage; a document's title counts as part of its first
    lengths: Array
    excess: Array  # for each term, how many more of these hold it than of their documents


_NONE, _NO_SPANS = np.zeros(0, np.int32), np.zeros((0, 2), np.int64)
NO_PASSAGES = PassageTable(
    rows=_NONE, kinds=_NONE, characters=_NO_SPANS, bytes=_NO_SPANS, tokens=_NO_SPANS, pages=_NONE,
    headings=Strings.of([]), counts=narrowed(Rows(np.zeros(1, np.int64), _NONE, _NONE)),
    lengths=_NONE, excess=_NONE,
)  # fmt: skip


def passage_table(
    texts: Sequence[str], outlines: Sequence[str], joined: Strings, words: Words, terms: Array,
    n_terms: int,
) -> PassageTable:  # fmt: skip
    """Cut and index the texts that are long. `joined` has each one after its title."""
    entries, headings, places = [], [], []
    for row in np.flatnonzero(list(map(may_be_long, texts, outlines))).tolist():
        outline = Outline.of(outlines[row], texts[row])
        if cuts := cut(texts[row], outline):
            entries += [(row, *own, outline.page_at(own.start) or 0) for own in cuts]
            headings += [outline.heading_at(own.start) or "" for own in cuts]
            places.append(_in_bytes(np.array(cuts)[:, :2], joined, 2 * row + 1))
    if not entries:
        return NO_PASSAGES
    table, spans = np.array(entries, np.int64), np.concatenate(places)
    rows, tokens = table[:, 0].astype(np.int32), np.searchsorted(words.starts, spans)
    starts, is_first = tokens[:, 0].copy(), np.diff(rows, prepend=-1) > 0
    starts[is_first] = words.offsets[2 * rows[is_first]]
    counts, _, lengths = invert(terms, starts, tokens[:, 1].copy(), n_terms)
    whole = invert(terms, starts[is_first], words.offsets[2 * rows[is_first] + 2], n_terms).counts
    return PassageTable(
        rows=rows,
        kinds=table[:, 3].astype(np.int32),
        characters=table[:, 1:3],
        bytes=spans,
        tokens=tokens,
        pages=table[:, 4].astype(np.int32),
        headings=Strings.of(headings),
        counts=narrowed(counts),
        lengths=lengths,
        excess=(np.diff(counts.offsets) - np.diff(whole.offsets)).astype(np.int32),
    )


def _in_bytes(positions: Array, joined: Strings, number: int) -> Array:
    start, end = joined.offsets[number : number + 2]
    firsts = np.flatnonzero(joined.utf8[start:end] & 0xC0 != 0x80)  # of each character
    places: Array = start + np.append(firsts, end - start)[positions]
    return places
