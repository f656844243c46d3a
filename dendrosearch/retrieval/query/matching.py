"""The documents that obey a query's operators."""

from collections.abc import Iterable
from functools import reduce
from itertools import chain, pairwise

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.index import Index, localise
from dendrosearch.retrieval.query import syntax
from dendrosearch.retrieval.query.compounds import Compounds
from dendrosearch.retrieval.query.filters import passing
from dendrosearch.retrieval.query.phrases import Phrase, holders, rows_with_any
from dendrosearch.retrieval.query.terms import Weighted, as_variants, terms_of
from dendrosearch.retrieval.query.vocabulary import expand
from dendrosearch.retrieval.query.words import Word, joined_runs, read_words

MAX_EXPANSIONS = 20  # wildcards and fuzzy words in one query
MAX_EXPANDED_TERMS = 5000
MAX_PAIRS = 100  # of ideographs; later ones still count towards the ranking
MAX_STOP_WORDS = 8  # that are searched one by one, each by reading all the text


class Matcher:
    """Evaluates one query, and gathers what its matches are to be ranked and highlighted by."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._expansions = 0
        self.words: list[Word] = []  # those that are wanted, and are in none of the phrases
        self.phrases: list[Phrase] = []  # those that are wanted
        self.joined: list[Phrase] = []  # compounds that end in a wildcard, which rank first
        self.expanded: list[Weighted] = []
        self.spelt: list[list[Array]] = []  # for each of those, the words that fit in each part
        self.notes: list[str] = []

    def matches(self, clause: syntax.Clause, is_wanted: bool = True) -> Array | None:
        """A mask of the documents, or None for a clause that asks nothing, as a dash does."""
        match clause:
            case syntax.PlainWord(text):
                words = read_words(self._index, text)
                if is_wanted and len(words) == 1:
                    return self._any_of(words, is_wanted)
                return self._in_a_row(Phrase(self._index, words), is_wanted)
            case syntax.Proximity(text, field, slop):
                words = read_words(self._index, text)
                return self._in_a_row(Phrase(self._index, words, field, slop), is_wanted)
            case syntax.Expansion():
                return self._expansion(clause, is_wanted)
            case syntax.Filter() | syntax.Between():
                mask, note = passing(self._index, clause)
                self.notes += filter(None, [note])
                return mask
            case syntax.Not(inner):
                excluded = self.matches(inner, not is_wanted)
                return None if excluded is None else ~excluded
            case syntax.Combination("", clauses):
                return self._side_by_side(clauses, is_wanted)
            case syntax.Combination(operator, clauses):
                logic = np.logical_or if operator == "OR" else np.logical_and
                return _combined(logic, [self.matches(inner, is_wanted) for inner in clauses])

    def _side_by_side(self, clauses: tuple[syntax.Clause, ...], is_wanted: bool) -> Array | None:
        masks = [self.matches(each, is_wanted) for each in clauses if not syntax.is_loose(each)]
        text = " ".join(map(_words_of, filter(syntax.is_loose, clauses)))
        words = read_words(self._index, text)
        # The stop words of `what is "heat flow"` ask for nothing, and those of `The Who` do.
        if any(word.stem for word in words) or not any(map(_asks_for_words, clauses)):
            masks.append(self._any_of(words, is_wanted))
        return _combined(np.logical_and, masks)

    def _any_of(self, words: list[Word], is_wanted: bool) -> Array | None:
        """Match any of the words. Ideographs must come in pairs, as one alone means otherwise."""
        index, (alone, pairs) = self._index, without_pairs(words)
        phrases = [Phrase(index, pair) for pair in pairs] + stop_phrases(index, words)
        if not is_wanted:  # to exclude few-shot is not to exclude every shot
            phrases += [Phrase(index, run) for run in joined_runs(alone) if len(run) > 1]
            alone = [run[0] for run in joined_runs(alone) if len(run) == 1]
        compounds = Compounds(index, alone * is_wanted).terms.numbers
        terms = np.append(terms_of(index, alone).numbers, compounds)
        local = ((part, localise(part.terms, terms).tolist()) for part in index.parts)
        rows = (holders(part.segment.counts, own) for part, own in local)
        masks = [index.mask(rows), *(self._in_a_row(phrase, is_wanted) for phrase in phrases)]
        self.words += alone * (is_wanted and any(word.stem for word in words))
        return _combined(np.logical_or, masks) if words else None

    def _in_a_row(self, phrase: Phrase, is_wanted: bool) -> Array | None:
        if not phrase.words:
            return None
        self.phrases += [phrase] * is_wanted
        return phrase.mask

    def _expansion(self, clause: syntax.Expansion, is_wanted: bool) -> Array | None:
        self._expansions += 1
        if self._expansions > MAX_EXPANSIONS:
            raise InputError(f"A query can have at most {MAX_EXPANSIONS} prefixes and fuzzy words.")
        # In "covid-1*" only the last word is expanded; the other must be there too.
        others, pattern = _with_wildcards(self._index, clause.word)
        if not pattern.strip("*"):
            return self._in_a_row(Phrase(self._index, others, clause.field), is_wanted)
        words, terms = expand(self._index, pattern, clause.edits)
        if len(terms) > MAX_EXPANDED_TERMS:
            raise InputError(
                f"{pattern!r} expands to more than {MAX_EXPANDED_TERMS:,} terms; type more of it."
            )
        self.expanded += [as_variants(self._index, terms)] * is_wanted
        self.spelt += [words] * is_wanted
        parts = zip(self._index.parts, words)
        rows = (rows_with_any(part.segment, own, clause.field) for part, own in parts)
        mask = self._index.mask(rows)
        rest = self._in_a_row(Phrase(self._index, others, clause.field), is_wanted)
        if others and is_wanted and 0 < len(terms) <= MAX_PAIRS:
            last = others[-1]._replace(text=pattern, stem=pattern, terms=tuple(terms.tolist()))
            self.joined.append(Phrase(self._index, [*others, last], clause.field))
        return _combined(np.logical_and, [mask, rest])


def stop_phrases(index: Index, words: list[Word]) -> list[Phrase]:
    """Make the phrases for a query of only stop words: all in a row or else each by itself."""
    if not words or any(word.stem for word in words):
        return []
    if len((whole := Phrase(index, words)).everywhere.documents):
        return [whole]
    distinct = list({word.text: word for word in words}.values())
    return [Phrase(index, [word]) for word in distinct[:MAX_STOP_WORDS]]


def without_pairs(words: list[Word]) -> tuple[list[Word], list[list[Word]]]:
    """Split words into those that stand alone, and pairs with no gap, as of ideographs."""
    # A Latin word beside an ideograph is still a word by itself.
    pairs = [
        [first, second]
        for first, second in pairwise(words)
        if second.gap == Gap.NOTHING and not (first.text.isascii() or second.text.isascii())
    ]
    paired = set(chain.from_iterable(pairs))
    distinct = {(first.text, second.text): [first, second] for first, second in pairs}
    return [word for word in words if word not in paired], list(distinct.values())[:MAX_PAIRS]


def _with_wildcards(index: Index, text: str) -> tuple[list[Word], str]:
    """Split a text into its earlier words, and its last with the stars in it or beside it."""
    words, utf8 = read_words(index, text), text.encode(errors="replace")
    pattern = "*" * text.endswith("*")
    while words:
        word = words.pop()
        between = utf8[words[-1].end if words else 0 : word.start]
        pattern = "*" * between.endswith(b"*") + word.text + pattern
        if not between or between.strip(b"*"):
            break
    return words, pattern


def _combined(logic: np.ufunc, masks: Iterable[Array | None]) -> Array | None:
    asked = [mask for mask in masks if mask is not None]
    return reduce(logic, asked) if asked else None


def _asks_for_words(clause: syntax.Clause) -> bool:
    """Whether a clause wants some text to be there, other than by loose words."""
    if isinstance(clause, syntax.Combination):
        return any(
            _asks_for_words(inner) or bool(clause.operator and syntax.is_loose(inner))
            for inner in clause.clauses
        )
    return isinstance(clause, syntax.Proximity | syntax.Expansion)


def _words_of(clause: syntax.Clause) -> str:
    if isinstance(clause, syntax.Combination):
        return " ".join(map(_words_of, clause.clauses))
    return clause.text if isinstance(clause, syntax.PlainWord) else ""
