"""The documents' embeddings, a byte for each number."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks, even_spans
from dendrosearch.base.errors import InputError
from dendrosearch.base.kernels import kernel
from dendrosearch.base.parallel.workers import distribute
from dendrosearch.indexer.catalog import Catalog
from dendrosearch.indexer.passages import Passages
from dendrosearch.indexer.semantic.model import Semantics

_QUERY_SCALE = 32_000


class Codes(NamedTuple):
    """A segment's vectors as bytes, which speeds up a search and moves a cosine by about 0.001."""

    numbers: Array  # int8, with a row for each of the segment's, and then for each of its passages
    scales: Array  # which give each row unit length; 0 for an empty one

    @classmethod
    def of(cls, vectors: Array) -> Self:
        peaks = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-30)
        numbers = np.rint(vectors / peaks * 127)
        lengths = np.linalg.norm(numbers, axis=1).astype(np.float32)
        return cls(numbers.astype(np.int8), np.where(lengths > 0, 1 / lengths.clip(1), lengths))


@dataclass(frozen=True)
class Embeddings:
    semantics: Semantics
    codes: Sequence[Codes]  # of each segment
    catalog: Catalog
    sizes: list[int]  # of the segments
    passages: Passages

    @property
    def dimensions(self) -> int:
        return int(self.codes[0].numbers.shape[1])

    def info(self) -> dict[str, object]:
        semantics = self.semantics
        origin = {"model": semantics.model, "vector_field": semantics.vector_field}
        return {**origin, "dimensions": self.dimensions, "revision": semantics.revision}

    def cosines(self, vector: Array) -> Array:
        """Compute the cosine of a unit vector with each document, or with its nearest passage."""
        return self.all_cosines(vector)[0]

    def all_cosines(self, vector: Array) -> tuple[Array, Array]:
        """Give those, and the cosine with each passage."""
        if len(vector) != self.dimensions:
            raise InputError(
                f"The query's vector has {len(vector):,} numbers, and the documents' have "
                f"{self.dimensions:,}."
            )
        numbers = np.rint(vector * _QUERY_SCALE).astype(np.int16)
        products = [_products(*codes, numbers) for codes in self.codes]
        by_row = np.concatenate([own[:size] for own, size in zip(products, self.sizes)])
        by_passage = np.concatenate([own[size:] for own, size in zip(products, self.sizes)])
        cosines = by_row.take(self.catalog.document_rows)
        if self.passages:
            cosines = np.where(self.passages.is_long, self.passages.best(by_passage), cosines)
        return cosines, by_passage

    def marks(self) -> Array:
        """Fingerprint each embedding by a number that all but surely changes if it does."""
        return self.cosines(np.sin(np.arange(1, self.dimensions + 1)) / self.dimensions**0.5)

    def vectors(self, documents: Array) -> Array:
        rows = self.catalog.document_rows[documents]
        numbers, scales = (
            Blocks([own[:size] for own, size in zip(each, self.sizes)]).take(rows)
            for each in zip(*self.codes)
        )
        vectors: Array = numbers * scales[:, None]
        return vectors

    def blocks(self) -> Blocks:
        spans = even_spans(len(self.catalog.ids))
        return Blocks(distribute(lambda span: self.vectors(np.r_[span]), spans))


@kernel
def _products(numbers: Array, scales: Array, query: Array) -> Array:
    """Multiply each row by a query. Integers add up in any order, so this can be vectorised."""
    products = np.empty(len(numbers), np.float32)
    for row in range(len(numbers)):
        total = np.int32(0)
        for i in range(len(query)):
            total = np.int32(total + np.int32(numbers[row, i]) * np.int32(query[i]))
        products[row] = total * scales[row] / _QUERY_SCALE
    return products
