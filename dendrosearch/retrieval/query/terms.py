"""The terms by which a query's hits are ranked, and their weights."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.words import Word

MAX_QUERY_LENGTH = 20_000
UNKNOWN = -1

Weighted = tuple[Array, Array]  # some terms, and a weight for each


class Terms(NamedTuple):
    numbers: Array  # of those that some document holds; sorted, so that sums run in one order
    weights: Array
    sequence: Array  # the words but for stop words, with UNKNOWN for those that none holds


def check_query(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"A query must be a string, not {type(text).__name__}.")
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(f"A query can have at most {MAX_QUERY_LENGTH:,} characters.")


def terms_of(index: Index, words: list[Word], extra: Iterable[Weighted] = ()) -> Terms:
    """Gather the terms of some words and any `extra` ones. Each use of a word counts once."""
    searched, weights = [word for word in words if word.stem], defaultdict[int, float](float)
    sequence = [word.terms[0] if word.terms else UNKNOWN for word in searched]
    for term in sequence:
        weights[term] += 1
    others = (as_variants(index, word.terms[1:], word) for word in searched if word.terms[1:])
    for terms, worths in chain(extra, others):
        for term, worth in zip(terms.tolist(), worths.tolist()):
            weights[term] += worth
    numbers = sorted(weights.keys() - {UNKNOWN})
    totals = np.array([weights[term] for term in numbers], np.float32)
    return Terms(np.array(numbers, np.int32), totals, np.array(sequence, np.int32))


def as_variants(index: Index, terms: Array | tuple[int, ...], word: Word | None = None) -> Weighted:
    """Weigh the terms that stand in for one word, so that a rare one is worth no more."""
    numbers = np.asarray(terms, np.int32)
    idf = index.bm25_idf[numbers]
    usual = index.bm25_idf[word.terms[0]] if word and word.terms else np.inf
    return numbers, idf.min(initial=usual) / idf
