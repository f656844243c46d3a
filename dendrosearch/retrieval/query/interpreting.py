"""Turning the text of a query into its terms, its phrases and its constraints."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.analysis.word_roles import Role, roles_of
from dendrosearch.indexer.fields import ID
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.compounds import Compounds
from dendrosearch.retrieval.query.filters import in_path
from dendrosearch.retrieval.query.matching import Matcher, stop_phrases, without_pairs
from dendrosearch.retrieval.query.phrases import Phrase
from dendrosearch.retrieval.query.syntax import Combination, NotSyntax, PlainWord, parse
from dendrosearch.retrieval.query.terms import Terms, check_query, terms_of
from dendrosearch.retrieval.query.titles import titled, with_title
from dendrosearch.retrieval.query.words import Word, joined_runs, read_words

TERMS_OF_A_DOCUMENT = 30

STOP_WEIGHT = 1.0  # in place of a stop word's idf
MOST_COMPOUNDS = 4
MAIN_SHARE = 0.4  # of a query's weight; in a compound with less, only stop words matter
FEW_WORDS = 4
QUOTATION_WORDS = range(FEW_WORDS + 1, 100)
_GLUE = (Role.ARTICLE, Role.LINK, Role.PREPOSITION)

AS_TITLE = "That is a document's title, so it was searched as plain words."
AS_WORDS = "The operators of the query do not fit together, so it was searched as plain words."
AS_PHRASE = "These words are all very common, so they were searched as a phrase."


class WeightedPhrase(NamedTuple):
    """A phrase of a query, which lifts the documents that have it."""

    phrase: Phrase
    share: float  # how much of the query it is; with 1, those that have it come before all others
    is_sought_everywhere: bool = True  # or else only among the top hits


class Query(NamedTuple):
    text: str
    terms: Terms  # what the hits are ranked by
    compounds: Compounds  # of its loose words
    phrases: Sequence[WeightedPhrase] = ()
    marked: Terms | None = None  # if other terms are to be highlighted only as phrases or as spelt
    spelt: Sequence[list[Array]] = ()  # each wildcard's or fuzzy word's words, in each part
    matches: Array | None = None  # if it has operators, a mask of the only possible hits
    vector: Array | None = None  # its embedding, if that is not to be made from the text
    files: Array | None = None  # a mask of those that it names
    notes: Sequence[str] = ()  # on what was not used as it was typed
    is_title: bool = False  # of a document, so that no sign in it is a slip


def plain_query(index: Index, text: str) -> Query:
    """Read a text as words alone, with no operators."""
    check_query(text)
    return _plain(index, text, read_words(index, text))


def interpret(index: Index, text: str) -> Query:
    check_query(text)
    words, notes = read_words(index, text), []
    try:
        clause = parse(text, {ID, *index.fields})
    except NotSyntax:
        clause, notes = None, [AS_WORDS]
    # A pasted title is no syntax, whatever it holds: "BANK WILL NOT CUT RATES".
    is_title = bool(clause or notes) and _is_title(index, text, words)
    if is_title:
        clause, notes = None, [AS_TITLE] * bool(clause)
    if is_unspaced := clause is None and not is_title and bool(without_pairs(words)[1]):
        clause = Combination("", (PlainWord(text),))
    if clause is None:
        plain = _plain(index, text, words)
        notes += plain.notes
        return plain._replace(files=in_path(index, text), notes=notes, is_title=is_title)

    matcher = Matcher(index)
    matches = matcher.matches(clause)
    quoted = [word for phrase in matcher.phrases for word in phrase.words]
    spread = [word for phrase in matcher.phrases if phrase.slop > 1 for word in phrase.words]
    is_all = len(matcher.phrases) == 1 and not (matcher.words or matcher.expanded or spread)
    phrases = [WeightedPhrase(phrase, float(is_all)) for phrase in matcher.phrases]
    phrases += [WeightedPhrase(phrase, 1) for phrase in matcher.joined]
    if is_unspaced and not is_all:  # the runs of ideographs are its compounds
        phrases += _joined_phrases(index, words, [])
    elif not is_all:
        phrases += _joined_phrases(index, matcher.words, quoted)
    return Query(
        text=text,
        terms=terms_of(index, words if is_unspaced else quoted + matcher.words, matcher.expanded),
        compounds=Compounds(index, matcher.words),
        phrases=phrases,
        marked=terms_of(index, spread + matcher.words),
        spelt=matcher.spelt,
        matches=matches,
        notes=matcher.notes,
    )


def like(index: Index, document: int) -> Query:
    """A query for more documents like this one: its heaviest terms that others have too."""
    [((segment, _, catalog_numbers), row)] = index.locate_each(np.array([document]))
    own = segment.terms_in(2 * row), segment.terms_in(2 * row + 1)
    local, counts = np.unique(np.concatenate([own[0], *own]), return_counts=True)  # the title twice
    numbers, weights = catalog_numbers[local], 1 + np.log(counts)
    worth = weights * index.idf[numbers] * (index.catalog.frequencies[numbers] > 1)
    best = np.argsort(-worth, kind="stable")[:TERMS_OF_A_DOCUMENT]
    terms = terms_of(index, [], extra=[(numbers[best], weights[best])])
    vector = index.embeddings.vectors(np.array([document]))[0] if index.embeddings else None
    return Query("", terms, Compounds(index, []), vector=vector)


def _plain(index: Index, text: str, words: list[Word]) -> Query:
    terms, compounds = terms_of(index, words), Compounds(index, words)
    if stops := stop_phrases(index, words):
        is_phrase = len(joined_runs(stops[0].words)) > 1
        wanted = [WeightedPhrase(phrase, float(len(stops) == 1)) for phrase in stops]
        return Query(text, terms, compounds, wanted, notes=[AS_PHRASE] * is_phrase)
    phrases = _joined_phrases(index, words, []) or _if_short(index, text, words)
    if index.passages and len(words) in QUOTATION_WORDS:  # which picks out its passage
        phrases.append(WeightedPhrase(Phrase(index, words), 1))
    return Query(text, terms, compounds, phrases)


def _if_short(index: Index, text: str, words: list[Word]) -> list[WeightedPhrase]:
    """Make a phrase of a short query that may mean its stop word: vitamin A, not working."""
    stops = [word for word in words if not word.stem]
    if not stops or len(words) > FEW_WORDS:
        return []
    utf8 = re.sub("^A ", "a ", text).encode(errors="replace")  # that capital only opens a sentence
    is_name = any(utf8[word.start : word.end].isupper() for word in stops)
    if not is_name and all(role in _GLUE for role in roles_of([word.text for word in stops])):
        return []
    return [WeightedPhrase(Phrase(index, words), 1 if len(words) == 2 else 0.5, is_name)]


def _joined_phrases(index: Index, words: list[Word], others: list[Word]) -> list[WeightedPhrase]:
    """Make phrases of the joined words, such as off-policy, that terms alone would rank badly."""

    def weight(run: list[Word]) -> float:
        known = (float(index.bm25_idf[word.terms[0]]) for word in run if word.stem and word.terms)
        return sum(known) + STOP_WEIGHT * sum(not word.stem for word in run)

    runs, wanted = joined_runs(words), []
    if len(runs) == len(words):
        return []
    # A stop word that stands alone is no part of what is asked for.
    total = weight(others) + sum(weight(run) for run in runs if len(run) > 1 or run[0].stem)
    for run in {tuple(word.text for word in run): run for run in runs if len(run) > 1}.values():
        share, stems = weight(run) / (total or 1), [word.stem for word in run]
        # The top hits by the terms alone have most holders, unless a stop word matters: off-policy.
        is_main = share >= MAIN_SHARE or (len(runs) <= FEW_WORDS and not any(stems))
        if is_main or not all(stems):
            is_everywhere = is_main and (len(runs) == 1 or not all(stems))
            wanted.append(WeightedPhrase(Phrase(index, run), share, is_everywhere))
    return sorted(wanted, key=lambda each: -each.share)[:MOST_COMPOUNDS]


def _is_title(index: Index, text: str, words: list[Word]) -> bool:
    sequence = terms_of(index, words).sequence
    return len(with_title(index, titled(index, sequence), text)) > 0
