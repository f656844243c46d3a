"""The opening words of a few documents, gathered from their segments for grouping and labelling."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import GAP_BITS, GAP_MASK
from dendrosearch.indexer.tokenizer import Gap

MAX_WORDS = 400  # of each document, so that the cost of an answer does not grow with their length
NO_TERM = -1

WORD = np.dtype(
    [("term", "i4"), ("form", "i4"), ("spelling", "u4"), ("role", "u1"), ("gap", "u1"),
     ("is_title", "?"), ("part", "i4")],
    align=True,
)  # fmt: skip


class Excerpts(NamedTuple):
    """Documents and terms have small numbers of their own here."""

    words: Array  # of WORD; a stop word has NO_TERM
    offsets: Array  # of each document's words
    counts: Rows  # document by term, with a title's words counted twice
    terms: Array  # the catalog's number for each term
    shares: Array  # of the collection's documents that hold each term


def read_excerpts(index: Index, documents: Array) -> Excerpts:
    parts, rows = index.locate(documents)
    held = [(part, np.flatnonzero(parts == part)) for part in set(parts.tolist())]
    lengths = np.zeros(len(documents), np.int64)
    for part, places in held:
        bounds = index.parts[part].segment.token_offsets[::2]
        lengths[places] = bounds[rows[places] + 1] - bounds[rows[places]]
    offsets = offsets_of(np.minimum(lengths, MAX_WORDS))
    words = np.empty(offsets[-1], WORD)
    for part, places in held:
        segment, _, numbers = index.parts[part]
        forms = segment.form_terms, segment.form_roles, segment.form_hashes
        tokens = segment.tokens, segment.token_offsets
        _copy_words(words, offsets, places, rows, part, *tokens, *forms, numbers)
    counts, terms = _count_terms(words, offsets, len(index.catalog.terms))
    return Excerpts(words, offsets, counts, terms, index.catalog.frequencies[terms] / len(index))


def spell(index: Index, words: Array) -> str:
    """Consecutive words of an excerpt, as they were written."""
    text = ""
    for _, form, _, _, gap, _, part in words.tolist():
        joint = {Gap.HYPHEN: "-", Gap.NOTHING: ""}.get(gap, " ") if text else ""
        text += joint + index.parts[part].segment.spellings[form]
    return text


@kernel
def _copy_words(
    words: Array,
    offsets: Array,
    places: Array,
    rows: Array,
    part: int,
    tokens: Array,
    token_offsets: Array,
    form_terms: Array,
    form_roles: Array,
    form_hashes: Array,
    numbers: Array,
) -> None:
    for place in places:
        title_start, text_start = token_offsets[2 * rows[place]], token_offsets[2 * rows[place] + 1]
        for i in range(offsets[place + 1] - offsets[place]):
            word, token = words[offsets[place] + i], tokens[title_start + i]
            form = token >> GAP_BITS
            word.term = numbers[form_terms[form]] if form_terms[form] >= 0 else NO_TERM
            word.form, word.spelling, word.role = form, form_hashes[form], form_roles[form]
            word.gap, word.is_title, word.part = (
                token & GAP_MASK,
                title_start + i < text_start,
                part,
            )


@kernel
def _count_terms(words: Array, offsets: Array, n_terms: int) -> tuple[Rows, Array]:
    """Renumber the words' terms as they first appear, and count them in each document."""
    numbers, terms = np.full(n_terms, NO_TERM, np.int32), np.empty(len(words), np.int32)
    entry_of = np.full(len(words), -1, np.int32)
    counts = Rows(np.zeros_like(offsets), np.empty(len(words), np.int32), np.zeros(len(words)))
    n_found = n_entries = 0
    for document in range(len(offsets) - 1):
        for word in words[offsets[document] : offsets[document + 1]]:
            if word.term == NO_TERM:
                continue
            if numbers[word.term] == NO_TERM:
                numbers[word.term], terms[n_found] = n_found, word.term
                n_found += 1
            word.term = numbers[word.term]
            if entry_of[word.term] < counts.offsets[document]:
                entry_of[word.term], counts.columns[n_entries] = n_entries, word.term
                n_entries += 1
            counts.values[entry_of[word.term]] += 1 + word.is_title
        counts.offsets[document + 1] = n_entries
    return Rows(counts.offsets, counts.columns[:n_entries], counts.values[:n_entries]), terms[
        :n_found
    ]
