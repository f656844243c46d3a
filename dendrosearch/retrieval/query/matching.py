"""The documents that obey a query's operators.

Postings give the candidates, and the token arrays settle order and spelling. A test holds the
result to what Whoosh's own matchers find in the Whoosh index.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.errors import InputError
from dendrosearch.indexer.analyzer import fold
from dendrosearch.indexer.catalog import Part
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import Segment
from dendrosearch.indexer.tokenizer import Gap, tokenize
from dendrosearch.retrieval.query import syntax
from dendrosearch.retrieval.query.filters import passing
from dendrosearch.retrieval.query.sequences import (
    PASSAGES,
    holders,
    holders_of_all,
    localise,
    with_sequence,
)
from dendrosearch.retrieval.query.terms import Terms, plain_terms
from dendrosearch.retrieval.query.vocabulary import expand

MAX_EXPANSIONS = 20  # prefixes and fuzzy words in one query
MAX_EXPANDED_TERMS = 5000
MAX_PAIRS = 100  # of ideographs; later ones still count towards the ranking


class Matcher:
    """Evaluates one query, and gathers the terms by which its matches are to be ranked."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._texts: list[str] = []
        self._expanded: dict[int, float] = defaultdict(float)
        self._expansions = 0

    def terms(self) -> Terms:
        return plain_terms(self._index, " ".join(self._texts), self._expanded)

    def matches(self, clause: syntax.Clause, is_wanted: bool = True) -> Array | None:
        """A mask of the documents, or None for a clause that asks nothing, as a stop word does."""
        match clause:
            case syntax.Loose(text):
                return self.matches(syntax.Words(text), is_wanted)
            case syntax.Words():
                return self._in_a_row(clause, is_wanted)
            case syntax.Expansion():
                return self._expansion(clause, is_wanted)
            case syntax.Filter() | syntax.Between():
                return passing(self._index, clause)
            case syntax.Not(inner):
                mask = self.matches(inner, not is_wanted)
                return None if mask is None else ~mask
            case syntax.Combination("", clauses):
                strict = [self.matches(c, is_wanted) for c in clauses if not syntax.is_loose(c)]
                words = " ".join(map(_words_of, filter(syntax.is_loose, clauses)))
                return _combined(np.logical_and, [*strict, self._any_of(words, is_wanted)])
            case syntax.Combination(operator, clauses):
                logic = np.logical_or if operator == "OR" else np.logical_and
                return _combined(logic, [self.matches(inner, is_wanted) for inner in clauses])

    def _read(self, text: str, is_wanted: bool) -> Array:
        if is_wanted:
            self._texts.append(text)
        return plain_terms(self._index, text).sequence

    def _any_of(self, text: str, is_wanted: bool) -> Array | None:
        """Of a run of ideographs, two in a row must be there: one alone means something else."""
        words, pairs = without_pairs(text)
        terms = np.unique(plain_terms(self._index, words).sequence)
        every = self._read(text, is_wanted)
        rows = (
            holders(part.segment.counts, localise(part.terms, terms)) for part in self._index.parts
        )
        masks = [
            self._index.mask(rows),
            *(self._in_a_row(syntax.Words(pair), False) for pair in pairs),
        ]
        return _combined(np.logical_or, masks) if len(every) else None

    def _in_a_row(self, clause: syntax.Words, is_wanted: bool) -> Array | None:
        sequence = self._read(clause.text, is_wanted)
        rows = (_rows_with_words(part, sequence, clause) for part in self._index.parts)
        return self._index.mask(rows) if len(sequence) else None

    def _expansion(self, clause: syntax.Expansion, is_wanted: bool) -> Array | None:
        self._expansions += 1
        if self._expansions > MAX_EXPANSIONS:
            raise InputError(f"A query can have at most {MAX_EXPANSIONS} prefixes and fuzzy words.")
        _, forms, spellings = tokenize(Strings.of([clause.word]))
        if not spellings:
            return None
        # In "covid-1*" only the last word is expanded; the others must be there too.
        *others, word = fold([spellings[form] for form in forms])
        words, terms = expand(self._index, word, clause.edits)
        if len(terms) > MAX_EXPANDED_TERMS:
            raise InputError(
                f"{word!r} expands to more than {MAX_EXPANDED_TERMS:,} terms; type more of it."
            )
        if is_wanted:
            idf = self._index.idf[terms]
            # A rare variant is worth no more than the usual one.
            for term, weight in zip(terms.tolist(), idf.min(initial=np.inf) / idf):
                self._expanded[term] += weight

        rows = (
            _rows_with_any(part.segment, own, clause.field)
            for part, own in zip(self._index.parts, words)
        )
        rest = self.matches(syntax.Words(" ".join(others), clause.field), is_wanted)
        return _combined(np.logical_and, [self._index.mask(rows), rest])


def without_pairs(text: str) -> tuple[str, list[str]]:
    """The words that stand alone, and each two that have nothing between them, as ideographs do."""
    if text.isascii():
        return text, []
    (_, _, gaps, _), forms, spellings = tokenize(Strings.of([text]))
    words = [spellings[form] for form in forms]
    # A Latin word beside an ideograph is still a word by itself.
    is_pair = [
        False,
        *(
            gap == Gap.NOTHING and not (a.isascii() or b.isascii())
            for a, b, gap in zip(words, words[1:], gaps[1:])
        ),
        False,
    ]
    alone = (word for at, word in enumerate(words) if not (is_pair[at] or is_pair[at + 1]))
    pairs = dict.fromkeys(words[at - 1] + words[at] for at in range(len(words)) if is_pair[at])
    return " ".join(alone), list(pairs)[:MAX_PAIRS]


def _rows_with_words(part: Part, sequence: Array, clause: syntax.Words) -> Array:
    segment, wanted = part.segment, localise(part.terms, sequence)
    rows = holders_of_all(
        segment.title_counts if clause.field == "title" else segment.counts, wanted
    )
    if len(wanted) == 1 and clause.field != "text":
        return rows
    return with_sequence(segment.as_terms, rows, PASSAGES[clause.field], wanted, clause.slop)


def _rows_with_any(segment: Segment, words: Array, field: str | None) -> Array:
    """A stem's documents may hold only its other words: "retrieve" is no "retrieva*"."""
    lexicon = segment.lexicon
    is_found = np.zeros(len(lexicon.words), np.int32)
    is_found[words] = 1
    rows = np.unique(holders(segment.counts, np.unique(lexicon.word_terms[words])))
    text = segment.as_terms._replace(keys=is_found[lexicon.form_words])
    return with_sequence(text, rows, PASSAGES[field], np.ones(1, np.int32), 1)


def _combined(logic: np.ufunc, masks: Iterable[Array | None]) -> Array | None:
    asked = [mask for mask in masks if mask is not None]
    return reduce(logic, asked) if asked else None


def _words_of(clause: syntax.Clause) -> str:
    if isinstance(clause, syntax.Combination):
        return " ".join(map(_words_of, clause.clauses))
    return clause.text if isinstance(clause, syntax.Loose) else ""
