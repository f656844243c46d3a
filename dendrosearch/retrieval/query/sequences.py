"""Finding the documents that have some terms in a row, from a segment's postings and tokens."""

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.index import Index, local_term
from dendrosearch.indexer.lexicon import STOP_WORD
from dendrosearch.indexer.segment import GAP_BITS, KeyedText

PASSAGES = {None: (0, 2), "title": (0, 1), "text": (1, 2)}  # of a row, by the field asked for


def holders(counts: Rows, terms: Array) -> Array:
    """The rows of each term's postings, end to end."""
    offsets, rows, _ = counts
    spans = (rows[offsets[term] : offsets[term + 1]] for term in terms.tolist() if term >= 0)
    return np.concatenate([rows[:0], *spans])


def holders_of_all(counts: Rows, terms: Array) -> Array:
    distinct = np.unique(terms)
    return np.flatnonzero(np.bincount(holders(counts, distinct)) == len(distinct)).astype(np.int32)


def titled(index: Index, sequence: Array) -> Array:
    """The documents whose title has exactly these terms."""
    if len(sequence) == 0:
        return sequence
    found = [
        documents[_with_title(segment.as_terms, segment.title_counts, localise(numbers, sequence))]
        for segment, documents, numbers in index.parts
    ]
    everyone = np.sort(np.concatenate(found))
    return everyone.compress(everyone >= 0)


def with_title(index: Index, documents: Array, text: str) -> Array:
    """Those of the documents whose title is this text, but for spacing."""
    title, places = " ".join(text.split()), index.places(documents)
    return documents.compress([part.segment.title(row) == title for part, row in places])


@kernel
def localise(segment_terms: Array, terms: Array) -> Array:
    local = np.empty(len(terms), np.int32)
    for i, term in enumerate(terms):
        local[i] = local_term(segment_terms, term)
    return local


@kernel
def with_sequence(
    text: KeyedText, rows: Array, passages: tuple[int, int], wanted: Array, slop: int
) -> Array:
    """The rows in which a passage has the `wanted` keys in order. A negative key takes no place."""
    tokens, offsets, keys = text
    is_kept, reached = np.zeros(len(rows), np.bool_), np.empty(len(wanted), np.int64)
    is_wanted = np.zeros(max(wanted.max(), 0) + 2, np.bool_)  # the last stands for all other keys
    for key in wanted:
        is_wanted[key] = key >= 0
    for i, row in enumerate(rows):
        for passage in range(2 * row + passages[0], 2 * row + passages[1]):
            reached[:], position = -slop - 1, 0  # where each start of the sequence last ended
            for at in range(offsets[passage], offsets[passage + 1]):
                key = keys[tokens[at] >> GAP_BITS]
                position += key >= 0
                if is_wanted[min(key, len(is_wanted) - 1)]:
                    for j in range(len(wanted) - 1, -1, -1):
                        if wanted[j] == key and (j == 0 or position - reached[j - 1] <= slop):
                            reached[j] = position
                    if reached[-1] > 0:
                        is_kept[i] = True
                        break
    return rows[is_kept]


@kernel
def _with_title(text: KeyedText, title_counts: Rows, wanted: Array) -> Array:
    (tokens, offsets, terms), starts, rarest = text, title_counts.offsets, wanted[0]
    for term in wanted:
        if term < 0:
            return np.empty(0, np.int32)
        if starts[term + 1] - starts[term] < starts[rarest + 1] - starts[rarest]:
            rarest = term
    rows = title_counts.columns[starts[rarest] : starts[rarest + 1]]
    is_kept = np.zeros(len(rows), np.bool_)
    for i, row in enumerate(rows):
        matched = 0
        for at in range(offsets[2 * row], offsets[2 * row + 1]):
            term = terms[tokens[at] >> GAP_BITS]
            if term != STOP_WORD:
                if matched == len(wanted) or term != wanted[matched]:
                    break
                matched += 1
        else:
            is_kept[i] = matched == len(wanted)
    return rows[is_kept]
