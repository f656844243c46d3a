"""Checking that a file belongs with a collection: its ids must fit, and its hits beat chance."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.data.testsets.layouts import find_ids
from dendrosearch.eval.testbed.collection import EvaluatedCollection

ALMOST_NONE = 0.1  # a smaller share of matching ids means that two files do not belong together
_TELLING_HITS = 200


class JudgedTopic(NamedTuple):
    id: str  # as the judgments have it
    words: str
    grades: dict[str, int]
    relevant: frozenset[str]
    findable: Array  # the relevant documents that the collection has


class IdMatcher:
    """Finds ids in a collection, also those that another file has padded with zeros."""

    def __init__(self, collection: EvaluatedCollection, keys: Iterable[str]) -> None:
        found = find_ids(collection.index.catalog.ids, listed := list(keys)).tolist()
        self.numbers = {key: number for key, number in zip(listed, found) if number >= 0}
        self._ids = collection.ids

    def id(self, key: str) -> str:
        return self._ids[self.numbers[key]] if key in self.numbers else key

    def foreign(self, lister: str, keys: Iterable[str]) -> InputError:
        """The error for a file whose documents are not this collection's."""
        return InputError(
            f"{lister} documents such as {some(keys)}, and the collection has almost none of them; "
            f"its ids are like {some(self._ids)}."
        )


class ChanceTest(NamedTuple):
    """A test of hits against chance. Small collections number from 1, so ids fit by accident."""

    listed: int
    found: int  # the relevant ones among those
    expected: float  # by chance

    @classmethod
    def of(
        cls, collection: EvaluatedCollection, topics: list[JudgedTopic], tops: Iterable[list[str]]
    ) -> Self:
        pairs = list(zip(topics, tops))
        return cls(
            sum(len(top) for _, top in pairs),
            sum(len(topic.relevant.intersection(top)) for topic, top in pairs),
            sum(len(top) * len(topic.findable) for topic, top in pairs) / len(collection.index),
        )

    @property
    def is_chance(self) -> bool:
        most = self.expected + 3 * self.expected**0.5
        return self.listed >= _TELLING_HITS and self.found <= most < self.listed / 4

    @staticmethod
    def refusal(finder: str, remedy: str = "pass --topic-numbers id") -> InputError:
        return InputError(
            f"{finder} the relevant documents no better than chance, so the files seem not to "
            f"belong together; if they do, {remedy}."
        )


def some(keys: Iterable[str]) -> str:
    return ", ".join(f"{key!r:.40}" for key, _ in zip(keys, range(3)))
