"""From the text of a query to its terms and its constraints."""

import re
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.indexer.fields import TEXT_FIELDS
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.filters import ID, in_path
from dendrosearch.retrieval.query.matching import Matcher, without_pairs
from dendrosearch.retrieval.query.sequences import titled, with_title
from dendrosearch.retrieval.query.syntax import Combination, Loose, parse
from dendrosearch.retrieval.query.terms import Terms, check_query, plain_terms

TERMS_OF_A_DOCUMENT = 30

_QUOTES = str.maketrans("“”„«»", '"""""')  # as phones and word processors type them


class Query(NamedTuple):
    text: str
    terms: Terms  # what the hits are ranked by
    matches: Array | None = None  # if it has operators, a mask of the only possible hits
    vector: Array | None = None  # its embedding, if that is not to be made from the text
    files: Array | None = None  # a mask of those that it names


def plain_query(index: Index, text: str) -> Query:
    """Words alone, with no operators."""
    check_query(text)
    return Query(text, plain_terms(index, text))


def interpret(index: Index, text: str) -> Query:
    plain = plain_query(index, text)
    # A pasted title is no syntax, whatever it holds: "BANK WILL NOT CUT RATES".
    clause = parse(text.translate(_QUOTES), {ID, *index.field_names})
    if clause is None and without_pairs(text)[1]:
        clause = Combination("", (Loose(text),))
    if clause is None or len(with_title(index, titled(index, plain.terms.sequence), text)):
        return plain._replace(files=in_path(index, text))
    matcher = Matcher(index)
    matches = matcher.matches(clause)
    return Query(text, matcher.terms(), matches)


def with_known_fields(index: Index, text: str) -> str:
    """The query with each `name:` that is nearly a field's corrected. As typed, it is a word."""
    fields = {ID, *TEXT_FIELDS, *index.field_names}

    def corrected(name: re.Match[str]) -> str:
        nearest = get_close_matches(name[0].casefold(), fields, 1, cutoff=0.8)
        return nearest[0] if nearest and name[0].casefold() not in fields else name[0]

    return re.sub(r"\b\w{1,40}(?=:[^\s/:])", corrected, text, count=10)


def like(index: Index, document: int) -> Query:
    """A query for more documents like this one: its heaviest terms that others have too."""
    [((segment, _, catalog_numbers), row)] = index.places(np.array([document]))
    own = segment.terms_in(2 * row), segment.terms_in(2 * row + 1)
    local, counts = np.unique(np.concatenate([own[0], *own]), return_counts=True)  # the title twice
    numbers, weights = catalog_numbers[local], 1 + np.log(counts)
    worth = weights * index.idf[numbers] * (index.catalog.frequencies[numbers] > 1)
    best = np.argsort(-worth, kind="stable")[:TERMS_OF_A_DOCUMENT]
    terms = plain_terms(index, "", dict(zip(numbers[best].tolist(), weights[best])))
    vector = index.embeddings.vectors(np.array([document]))[0] if index.embeddings else None
    return Query("", terms, vector=vector)
