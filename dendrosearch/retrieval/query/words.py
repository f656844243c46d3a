"""A query's words, each with the terms of the index that it stands for."""

from typing import NamedTuple

from dendrosearch.base.arrays import Strings
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.analysis.tokenizer import Gap, tokenize
from dendrosearch.indexer.index import Index


class Word(NamedTuple):
    text: str  # without case and accents
    stem: str  # "" for a stop word
    terms: tuple[int, ...]  # those that some document holds, the commonest first
    start: int  # in the query's bytes
    end: int
    gap: int  # before it
    is_joined: bool  # to the word before, with no space, as in few-shot or and/or


def read_words(index: Index, text: str) -> list[Word]:
    encoded, analyzer = Strings.of([text]), index.analyzer
    (starts, ends, gaps, _), forms, spellings = tokenize(encoded, analyzer.edition)
    words = analyzer.normalize(spellings)
    stems = analyzer.terms_of(words)
    terms = [(term,) * (term >= 0) for term in index.find_terms(stems).tolist()]
    if analyzer.stems_accents:
        words = analyzer.fold(words)
        terms = _with_accents(index, words, terms)
    utf8 = encoded.utf8.tobytes()
    spans, found = zip(starts.tolist(), ends.tolist(), gaps.tolist(), [0, *ends.tolist()]), []
    for form, (start, end, gap, last) in zip(forms.tolist(), spans):
        is_joined = last > 0 and _joins(utf8[last:start], gap)
        found.append(Word(words[form], stems[form], terms[form], start, end, gap, is_joined))
    return found


def joined_runs(words: list[Word]) -> list[list[Word]]:
    """Group the words into runs that have no space inside, such as few-shot or a lone word."""
    runs: list[list[Word]] = []
    for word in words:
        if word.is_joined and runs:
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _joins(between: bytes, gap: int) -> bool:
    return gap in (Gap.HYPHEN, Gap.NOTHING) or (gap == Gap.SYMBOL and b" " not in between)


def _with_accents(
    index: Index, words: list[str], own: list[tuple[int, ...]]
) -> list[tuple[int, ...]]:
    """Add the terms of each word's other spellings, since a stem depends on the accents."""
    found, wanted, frequencies = list(map(set, own)), Strings.of(words), index.catalog.frequencies
    for segment, _, numbers in index.parts:
        for terms, start, stop in zip(found, *segment.lexicon.words.spans_of(wanted).tolist()):
            local = segment.lexicon.word_terms[start:stop].tolist()
            terms.update(int(numbers[term]) for term in local if term != STOP_WORD)
    in_use = ((term for term in terms if frequencies[term]) for terms in found)
    return [tuple(sorted(terms, key=lambda term: (-frequencies[term], term))) for terms in in_use]
