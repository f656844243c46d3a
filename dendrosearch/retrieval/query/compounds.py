"""The identifiers and compounds that have a word inside them: getUserName, Finanzkrise."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.analysis.languages import COMPOUNDING
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.terms import Terms
from dendrosearch.retrieval.query.words import Word

_SHORTEST_PART, _SHORTEST_STEM = 4, 3  # shorter words lie in others by accident
_LONGEST_LINK = 4  # the letters that a word has past its stem: Kris-en-stab
_MOST_WORDS = 30


@dataclass(frozen=True)
class Compounds:
    """The compounds that hold some words. They are looked up only if a ranker asks for them."""

    index: Index
    words: list[Word]

    @cached_property
    def terms(self) -> Terms:
        """The compounds' terms, each worth as much as the word inside it."""
        found, idf = list(_find(self.index, self.words)), self.index.bm25_idf
        terms = np.concatenate([np.empty(0, np.int32), *(own for _, own in found)])
        usual = [idf[word.terms[0]] if word.terms else idf[own].min() for word, own in found]
        worths = np.array(usual, np.float32).repeat([len(own) for _, own in found])
        numbers, firsts = np.unique(terms, return_index=True)
        weights = np.minimum(worths[firsts] / idf[numbers], 1)
        return Terms(numbers, weights, numbers[:0])


def _find(index: Index, words: list[Word]) -> Iterator[tuple[Word, Array]]:
    """Yield each word that is a part of others, with the terms of those others."""
    distinct = list({word.stem: word for word in words if word.stem}.values())
    table, is_compounding = index.catalog.identifiers, index.analyzer.stemmer in COMPOUNDING
    for at, (word, part) in enumerate(zip(distinct, table.parts.find(w.stem for w in distinct))):
        terms = table.holding(part) if part >= 0 else table.wholes.columns[:0]
        is_long = len(word.text) >= _SHORTEST_PART and len(word.stem) >= _SHORTEST_STEM
        if is_compounding and at < _MOST_WORDS and is_long:
            terms = np.union1d(terms, _compounds(index, word.stem))
        if len(terms):
            yield word, terms


def _compounds(index: Index, stem: str) -> Array:
    """Find the terms made of a stem and other words. Only the collection says what is a word."""
    candidates = index.catalog.terms.containing(stem)
    candidates = candidates[index.catalog.frequencies[candidates] > 0]
    texts = zip(candidates.tolist(), index.catalog.terms.take(candidates))
    splits = [(term, *split) for term, text in texts for split in _splits(text, stem)]
    if not splits:
        return candidates[:0].astype(np.int32)
    terms, befores, owns, afters = map(list, zip(*splits))

    def is_word(pieces: list[str]) -> Array:
        # A linking s, as in Wohnung-s-markt, is no ending that a stemmer knows.
        forms = pieces, index.analyzer.terms_of([piece.removesuffix("s") for piece in pieces])
        is_known = np.maximum(*map(index.find_terms, forms)) >= 0
        is_fine: Array = is_known | (np.array(pieces) == "")
        return is_fine

    stems = index.analyzer.terms_of([own.removesuffix("s") for own in owns])
    is_own = [stem in (own, own[:-1] * own.endswith("s"), its) for own, its in zip(owns, stems)]
    return np.unique(np.array(terms, np.int32)[is_word(befores) & is_own & is_word(afters)])


def _splits(text: str, stem: str) -> Iterator[tuple[str, str, str]]:
    """The ways to cut a term into what comes before, the stem with any link, and what follows."""
    start = text.rfind(stem) if text.endswith(stem) else text.find(stem)
    end = start + len(stem)
    for cut in range(end, min(end + _LONGEST_LINK, len(text)) + 1):
        # Only the last part has lost its ending to the stemmer.
        *whole, last = [size for size in (start, cut - start, len(text) - cut) if size]
        if min(whole, default=0) >= _SHORTEST_PART and last >= _SHORTEST_STEM:
            yield text[:start], text[start:cut], text[cut:]
