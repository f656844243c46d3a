"""The documents that obey a query's operators.

Postings give the candidates, and the token arrays settle order and spelling. A test holds the
result to what Whoosh's own matchers find in the Whoosh index.
"""

from collections import defaultdict
from functools import reduce

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings
from dendrosearch.base.errors import InputError
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analyzer import fold
from dendrosearch.indexer.index import Index, local_term
from dendrosearch.indexer.lexicon import STOP_WORD
from dendrosearch.indexer.segment import GAP_BITS
from dendrosearch.indexer.tokenizer import tokenize
from dendrosearch.retrieval.query import syntax
from dendrosearch.retrieval.query.filters import passing
from dendrosearch.retrieval.query.terms import Terms, plain_terms
from dendrosearch.retrieval.query.vocabulary import spelt_like, starting_with

MAX_EXPANSIONS = 20  # prefixes and fuzzy words in one query
MAX_EXPANDED_TERMS = 5000

_PASSAGES = {None: (0, 2), "title": (0, 1), "text": (1, 2)}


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
            case syntax.Words(text, field, slop):
                self._texts += [text] * is_wanted
                return self._in_a_row(text, field, slop)
            case syntax.Expansion():
                return self._expand(clause, is_wanted)
            case syntax.Filter() | syntax.Between():
                return passing(self._index, clause)
            case syntax.Not(inner):
                mask = self.matches(inner, not is_wanted)
                return None if mask is None else ~mask
            case syntax.Combination(operator, clauses):
                loose = [] if operator else list(filter(syntax.is_loose, clauses))
                masks = [
                    self.matches(c, is_wanted)
                    for c in clauses
                    if operator or not syntax.is_loose(c)
                ]
                masks.append(self._any_of(" ".join(map(_text_of, loose)), is_wanted))
                asked = [mask for mask in masks if mask is not None]
                return (
                    reduce(np.logical_or if operator == "OR" else np.logical_and, asked)
                    if asked
                    else None
                )

    def _any_of(self, text: str, is_wanted: bool) -> Array | None:
        self._texts += [text] * is_wanted
        terms = plain_terms(self._index, text)
        if len(terms.sequence) == 0:
            return None
        mask = self._blank()
        for segment, documents, numbers in self._index.parts:
            mask[documents[_holders(segment.counts, _localise(numbers, terms.numbers))]] = True
        return mask[:-1]

    def _in_a_row(self, text: str, field: str | None, slop: int) -> Array | None:
        sequence = plain_terms(self._index, text).sequence
        if len(sequence) == 0:
            return None
        mask = self._blank()
        for segment, documents, numbers in self._index.parts:
            wanted = _localise(numbers, sequence)
            counts = segment.title_counts if field == "title" else segment.counts
            rows = _holders_of_all(counts, wanted, len(segment))
            if len(wanted) > 1 or field == "text":
                tokens = segment.tokens, segment.token_offsets, segment.lexicon.form_terms
                rows = _with_sequence(*tokens, rows, *_PASSAGES[field], wanted, slop)
            mask[documents[rows]] = True
        return mask[:-1]

    def _expand(self, clause: syntax.Expansion, is_wanted: bool) -> Array | None:
        self._expansions += 1
        if self._expansions > MAX_EXPANSIONS:
            raise InputError(f"A query can have at most {MAX_EXPANSIONS} prefixes and fuzzy words.")
        # In "covid-1*" only the last word is expanded; the rest must be there too.
        tokens = tokenize(Strings.of([clause.word]))
        if not tokens.spellings:
            return None
        *before, word = (tokens.spellings[form] for form in tokens.forms)
        [word], edits = fold([word]), clause.edits
        found = []
        for segment, _, _ in self._index.parts:
            lexicon = segment.lexicon
            words = (
                starting_with(lexicon, word)
                if edits is None
                else spelt_like(lexicon, word, edits)[0]
            )
            found.append(words[lexicon.word_terms[words] != STOP_WORD])
        parts = list(zip(self._index.parts, found))
        terms = np.unique(
            np.concatenate([p.terms[p.segment.lexicon.word_terms[w]] for p, w in parts])
        )
        terms = terms[self._index.catalog.frequencies[terms] > 0]
        if len(terms) > MAX_EXPANDED_TERMS:
            raise InputError(
                f"{word!r} expands to more than {MAX_EXPANDED_TERMS:,} terms; type more of it."
            )
        for term in (
            terms.tolist() if is_wanted else []
        ):  # a rare variant weighs no more than the usual
            self._expanded[term] += self._index.idf[terms].min() / self._index.idf[term]

        mask = self._blank()
        for (segment, documents, _), words in parts:
            # A stem's documents may hold only its other words: "retrieve" is no "retrieva*".
            is_found = np.zeros(len(segment.lexicon.words), np.int32)
            is_found[words] = 1
            rows = np.unique(_holders(segment.counts, np.unique(segment.lexicon.word_terms[words])))
            forms = segment.tokens, segment.token_offsets, is_found[segment.lexicon.form_words]
            one = np.ones(1, np.int32)
            mask[documents[_with_sequence(*forms, rows, *_PASSAGES[clause.field], one, 1)]] = True
        rest = self.matches(syntax.Words(" ".join(before), clause.field), is_wanted)
        return mask[:-1] if rest is None else mask[:-1] & rest

    def _blank(self) -> Array:
        return np.zeros(len(self._index) + 1, np.bool_)  # the extra place takes deleted rows


def titled(index: Index, sequence: Array) -> Array:
    """The documents whose title has exactly these terms."""
    found = [np.empty(0, np.int32)]
    for segment, documents, numbers in index.parts if len(sequence) else []:
        tokens = segment.tokens, segment.token_offsets, segment.lexicon.form_terms
        found.append(documents[_with_title(*tokens, segment.title_counts, numbers, sequence)])
    everyone = np.concatenate(found)
    return np.sort(everyone[everyone >= 0])


def with_title(index: Index, documents: Array, text: str) -> Array:
    """Those of the documents whose title is this text, but for spacing."""
    title, places = " ".join(text.split()), zip(*map(np.ndarray.tolist, index.locate(documents)))
    is_same = [index.parts[part].segment.title(row) == title for part, row in places]
    return documents.compress(is_same)


def _text_of(clause: syntax.Clause) -> str:
    if isinstance(clause, syntax.Combination):
        return " ".join(map(_text_of, clause.clauses))
    return clause.text if isinstance(clause, syntax.Loose) else ""


@kernel
def _localise(segment_terms: Array, terms: Array) -> Array:
    local = np.empty(len(terms), np.int32)
    for i, term in enumerate(terms):
        local[i] = local_term(segment_terms, term)
    return local


def _holders(counts: Rows, terms: Array) -> Array:
    """The rows of each term's postings, end to end."""
    offsets, rows, _ = counts
    return np.concatenate(
        [rows[:0], *(rows[offsets[t] : offsets[t + 1]] for t in terms.tolist() if t >= 0)]
    )


def _holders_of_all(counts: Rows, terms: Array, n_rows: int) -> Array:
    distinct = np.unique(terms)
    held = np.bincount(_holders(counts, distinct), minlength=n_rows)
    return np.flatnonzero(held == len(distinct)).astype(np.int32)


@kernel
def _with_sequence(
    tokens: Array,
    offsets: Array,
    keys: Array,
    rows: Array,
    first: int,
    last: int,
    wanted: Array,
    slop: int,
) -> Array:
    """The rows in which a passage has the `wanted` keys in order. A negative key takes no place."""
    is_kept, reached = np.zeros(len(rows), np.bool_), np.empty(len(wanted), np.int64)
    is_part = np.zeros(wanted.max() + 2, np.bool_)
    is_part[np.maximum(wanted, 0)] = True
    for i, row in enumerate(rows):
        for passage in range(2 * row + first, 2 * row + last):
            reached[:], position = -slop - 1, 0  # where each start of the sequence last ended
            for at in range(offsets[passage], offsets[passage + 1]):
                key = keys[tokens[at] >> GAP_BITS]
                position += key >= 0
                if is_part[min(key, len(is_part) - 1)]:
                    for j in range(len(wanted) - 1, -1, -1):
                        if wanted[j] == key and (j == 0 or position - reached[j - 1] <= slop):
                            reached[j] = position
                    if reached[-1] > 0:
                        is_kept[i] = True
                        break
    return rows[is_kept]


@kernel
def _with_title(
    tokens: Array,
    offsets: Array,
    form_terms: Array,
    title_counts: Rows,
    numbers: Array,
    sequence: Array,
) -> Array:
    wanted, starts = _localise(numbers, sequence), title_counts.offsets
    rarest = wanted[0]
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
            term = form_terms[tokens[at] >> GAP_BITS]
            if term != STOP_WORD:
                if matched == len(wanted) or term != wanted[matched]:
                    break
                matched += 1
        else:
            is_kept[i] = matched == len(wanted)
    return rows[is_kept]
