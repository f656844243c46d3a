"""Completing the word that is being typed."""

import re
from collections import Counter

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.analyzer import fold
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.lexicon import STOP_WORD
from dendrosearch.retrieval.query.sequences import holders, localise
from dendrosearch.retrieval.query.terms import check_query, plain_terms
from dendrosearch.retrieval.ranking.rankers import SHARPNESS
from dendrosearch.retrieval.ranking.scoring import BM25, bm25

CANDIDATES = 30


def completions(index: Index, text: str, count: int) -> list[str]:
    """The text with its last word finished: by words that go with the others, or by common ones."""
    check_query(text)
    start = len(text) - len(re.split(r"\W", text[-100:])[-1])
    before, typed = text[:start], "".join(fold([text[start:]]))
    if not typed or re.search(r"(?<!title)(?<!text):\S*$", before[-100:]):  # a filter's value
        return []
    context, candidates = plain_terms(index, before), _commonest_words(index, typed)
    candidates = {term: word for term, word in candidates.items() if term not in context.numbers}
    terms = list(candidates)
    if len(context.numbers):
        strengths = bm25(index, context, BM25()) ** SHARPNESS
        terms.sort(key=lambda term: -_support(index, term, strengths))
    return [before + candidates[term] for term in terms[:count]]


def _commonest_words(index: Index, prefix: str) -> dict[int, str]:
    """The commonest word of each of the commonest terms that start so, the commonest first."""
    counts: Counter[tuple[int, str]] = Counter()
    for segment, _, numbers in index.parts:
        lexicon = segment.lexicon
        found = lexicon.words.starting_with(prefix)
        order = np.argsort(-lexicon.word_counts[found.start : found.stop], kind="stable")
        for word in (found.start + order[: 2 * CANDIDATES]).tolist():
            if (term := lexicon.word_terms[word]) != STOP_WORD:
                counts[int(numbers[term]), lexicon.words[word]] += int(lexicon.word_counts[word])
    words: dict[int, str] = {}
    for (term, written), _ in sorted(counts.items(), key=lambda each: (-each[1], each[0])):
        if index.catalog.frequencies[term] and len(words) < CANDIDATES:
            words.setdefault(term, written)
    return words


def _support(index: Index, term: int, strengths: Array) -> float:
    """How strong the hits that hold a term are, allowing for how many documents do."""
    total = 0.0
    for segment, documents, numbers in index.parts:
        own = documents[holders(segment.counts, localise(numbers, np.array([term], np.int32)))]
        total += float(strengths[own[own >= 0]].sum())
    return total * float(index.idf[term]) ** 2
