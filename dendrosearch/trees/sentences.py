"""The documents' real sentences, as FT-Sim's paper has them."""

from itertools import pairwise

import numpy as np

from dendrosearch.base.arrays import Strings
from dendrosearch.clustering.fuzzy.triadic import Sentences
from dendrosearch.data.passages.sentences import sentence_starts
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.analysis.tokenizer import find_words
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import GAP_BITS
from dendrosearch.indexer.vectors import Weighting
from dendrosearch.trees.shared_phrases import counted_pairs


def sentences_of(index: Index, weighting: Weighting) -> Sentences:
    """Count the sentences. A title is one, and those that have the same terms are the same."""
    terms, numbers = weighting.kept_terms(index), dict[tuple[int, ...], int]()
    columns, uses = np.full(len(index.catalog.terms), -1), []
    columns[terms] = np.arange(len(terms))
    for document, (part, row) in enumerate(index.locate_each(np.arange(len(index)))):
        segment, text = part.segment, part.segment.passages[2 * row + 1]
        start, middle, end = segment.token_offsets[2 * row : 2 * row + 3]
        local = segment.lexicon.form_terms[segment.tokens[start:end] >> GAP_BITS]
        words = np.where(local == STOP_WORD, -1, columns[part.terms[local]])
        starts = [*sentence_starts(text), None]
        pieces = Strings.of(text[first:last] for first, last in pairwise(starts))
        borders = middle - start + find_words(pieces, index.analyzer.edition).offsets[:-1]
        for at, own in enumerate(np.split(words, borders)):
            if key := tuple(sorted(own[own >= 0].tolist())):
                weight = 1 if at else weighting.title_weight
                uses.append((weight, document, numbers.setdefault(key, len(numbers))))
    weights, documents, sentences = np.array(uses, np.int64).reshape(-1, 3).T
    owners = np.arange(len(numbers)).repeat(list(map(len, numbers)))
    words = np.array([word for key in numbers for word in key], np.int64)
    return Sentences(
        counted_pairs(weights * 1.0, documents, sentences, (len(index), len(numbers))),
        counted_pairs(np.ones(len(words)), owners, words, (len(numbers), len(terms))),
    )
