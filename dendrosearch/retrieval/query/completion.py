"""Completing the word that is being typed."""

import re
from collections import Counter

import numpy as np

from dendrosearch.base.selecting import best_first
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.analysis.word_roles import Role
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.terms import Terms, check_query, terms_of
from dendrosearch.retrieval.query.words import read_words
from dendrosearch.retrieval.ranking.scoring import BM25, bm25
from dendrosearch.topics.naming.excerpts import NO_TERM, read_excerpts

CANDIDATES, CONTEXT_HITS = 100, 200
FOLLOWING = 20  # times as telling as being anywhere in a hit


def completions(index: Index, text: str, count: int) -> list[str]:
    """List ways to finish a text's last word: by words that suit the others, or common ones."""
    check_query(text)
    start = len(text) - len(re.split(r"\W", text[-100:])[-1])
    before, typed = text[:start], "".join(index.analyzer.fold([text[start:]]))
    if not typed or re.search(r"(?<!title)(?<!text):\S*$", before[-100:]):  # a filter's value
        return []
    context = terms_of(index, read_words(index, before))
    candidates = _commonest_words(index, typed)
    candidates = {term: word for term, word in candidates.items() if term not in context.numbers}
    terms = list(candidates)
    if len(context.numbers):
        support = _support(index, context)
        terms = sorted(filter(support.get, terms), key=lambda term: -support[term]) or terms
    return [before + candidates[term] for term in terms[:count]]


def _commonest_words(index: Index, prefix: str) -> dict[int, str]:
    """Find the commonest word with a prefix for each of the commonest terms, in that order."""
    counts: Counter[tuple[int, str]] = Counter()
    for (segment, _, numbers), uses in zip(index.parts, index.word_counts):
        lexicon = segment.lexicon
        found = lexicon.words.starting_with(prefix)
        order = np.argsort(-uses[found.start : found.stop], kind="stable")
        for word in (found.start + order[: 2 * CANDIDATES]).tolist():
            if (term := lexicon.word_terms[word]) != STOP_WORD and uses[word]:
                counts[int(numbers[term]), lexicon.words[word]] += int(uses[word])
    words: dict[int, str] = {}
    for (term, written), _ in sorted(counts.items(), key=lambda each: (-each[1], each[0])):
        if index.catalog.frequencies[term] and len(words) < CANDIDATES:
            words.setdefault(term, written)
    return words


def _support(index: Index, context: Terms) -> dict[int, float]:
    """Weigh each term by its use in the best hits so far, above all right after the last word."""
    hits = best_first(bm25(index, context, BM25()), CONTEXT_HITS)
    excerpts = read_excerpts(index, hits, [])
    words = excerpts.words
    terms = np.append(excerpts.terms, NO_TERM)[words["term"]]
    follows = (np.roll(terms, 1) == context.sequence[-1]) & (words["gap"] < Gap.BREAK)
    weights = np.where(words["role"] == Role.HEAD, 1, 0) + FOLLOWING * follows
    is_term = terms != NO_TERM
    totals = np.bincount(words["term"][is_term], weights[is_term], len(excerpts.terms))
    return dict(zip(excerpts.terms.tolist(), totals.tolist()))
