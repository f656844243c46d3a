"""The runs of terms that documents share, which are FT-Sim's sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array
from dendrosearch.clustering.fuzzy.triadic import Sentences
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.catalog import DELETED, Part
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import GAP_BITS, GAP_MASK
from dendrosearch.indexer.vectors import Weighting


def phrases_of(
    index: Index, weighting: Weighting, lengths: Sequence[int]
) -> tuple[Sentences, Array]:
    """Count the phrases that two documents or more share. Also return each word column's term.

    A phrase runs across stop words, but not punctuation or a term that similarity leaves out.
    """
    terms = weighting.kept_terms(index)
    columns = np.full(len(index.catalog.terms), -1)
    columns[terms] = np.arange(len(terms))
    tokens = (_tokens(part, columns, weighting.title_weight) for part in index.parts)
    words, documents, weights, goes_on = map(np.concatenate, zip(*tokens))
    goes_on = np.append(goes_on, False)

    in_documents, in_phrases = [], []
    starts = np.flatnonzero(words >= 0)
    keys = words[starts]
    for length in range(1, max(lengths) + 1):
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        counts = counted_pairs(
            weights[starts], documents[starts], numbers, (len(index), len(firsts))
        )
        is_shared = counts.getnnz(axis=0) >= 2
        if length in lengths:
            in_documents.append(counts[:, is_shared])
            runs = words[starts[firsts[is_shared], None] + np.arange(length)]
            rows, shape = np.repeat(np.arange(len(runs)), length), (len(runs), len(terms))
            in_phrases.append(counted_pairs(np.ones(runs.size), rows, runs.ravel(), shape))
        grows = is_shared[numbers] & goes_on[starts + length]
        starts = starts[grows]
        keys = numbers[grows] * len(terms) + words[starts + length]
    return Sentences(sparse.hstack(in_documents, "csr"), sparse.vstack(in_phrases, "csr")), terms


def _tokens(part: Part, columns: Array, title_weight: int) -> tuple[Array, Array, Array, Array]:
    """Return each token's column, document and weight, and whether it continues a phrase."""
    segment = part.segment
    local = segment.lexicon.form_terms[segment.tokens >> GAP_BITS]
    positions = np.flatnonzero(local != STOP_WORD)
    passages = np.searchsorted(segment.token_offsets, positions, side="right") - 1
    documents = part.documents[passages // 2]
    words = np.where(documents == DELETED, -1, columns[part.terms[local[positions]]])
    breaks = np.cumsum(segment.tokens & GAP_MASK >= Gap.BREAK)[positions]
    goes_on = (np.diff(breaks, prepend=-1) == 0) & (words >= 0)
    return words, documents, np.where(passages % 2, 1.0, title_weight), goes_on


def counted_pairs(weights: Array, rows: Array, columns: Array, shape: tuple[int, int]) -> Any:
    return sparse.csr_matrix((weights, (rows, columns)), shape)
