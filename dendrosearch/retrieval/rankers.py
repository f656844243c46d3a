"""The ways of ranking documents for a query."""

from typing import NamedTuple

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import check_choice
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.neighborhoods import Neighborhoods
from dendrosearch.retrieval.query import Terms
from dendrosearch.retrieval.scoring import bm25

RANKERS = ("bm25",)
DEFAULT_RANKER = "bm25"


class Ranking(NamedTuple):
    scores: Array  # of every document; 0 for one that is no hit
    own: Array  # the part that comes from its own words


def rank(index: Index, neighborhoods: Neighborhoods | None, terms: Terms, ranker: str) -> Ranking:
    check_choice("ranker", ranker, RANKERS)
    scores = bm25(index, terms)
    return Ranking(scores, scores)
