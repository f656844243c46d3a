"""Finding the documents whose title is a query."""

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch_item
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.index import Index, localise
from dendrosearch.indexer.segment import GAP_BITS, KeyedText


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
    """Keep the documents whose title is this text, but for spacing."""
    title, rows = " ".join(text.split()), index.locate_each(documents)
    return documents.compress([part.segment.title(row) == title for part, row in rows])


@kernel
def _with_title(text: KeyedText, title_counts: Rows, wanted: Array) -> Array:
    (tokens, offsets, terms), starts, rarest = text, title_counts.offsets, wanted[0]
    for term in wanted:
        if term < 0:
            return title_counts.columns[:0].copy()
        if starts[term + 1] - starts[term] < starts[rarest + 1] - starts[rarest]:
            rarest = term
    rows = title_counts.columns[starts[rarest] : starts[rarest + 1]]
    is_kept = np.zeros(len(rows), np.bool_)
    for row in rows:
        prefetch_item(tokens, offsets[2 * row])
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
