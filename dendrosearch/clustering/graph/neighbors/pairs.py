"""The products of chosen pairs of vectors."""

import numpy as np

from dendrosearch.base.arrays import Array, Rows
from dendrosearch.base.blocks import Blocks, Entries, Matrix, by_block, spans_between
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch

_LOOK_AHEAD = 8  # pairs; waiting for their rows would otherwise take half the time


def pair_products(queries: Matrix, offsets: Array, others: Array, vectors: Blocks) -> Rows:
    """Multiply each query by its range of `others`, reading one block of vectors at a time."""
    slots = np.arange(len(others), dtype=np.int32)
    pairs, cuts = by_block(Rows(offsets, others, slots), 0, vectors.starts)
    products, width = np.empty(len(others), np.float32), vectors.shape[1]
    for part, span in zip(vectors.parts, spans_between(cuts)):
        here = pairs.only(span)
        if vectors.is_dense:
            products[here.values] = _dense_products(queries, part, here)
        else:
            products[here.values] = _sparse_products(Rows.of(queries), Rows.of(part), here, width)
    return Rows(offsets, others, products)


@kernel
def _dense_products(queries: Array, block: Array, pairs: Entries) -> Array:
    products = np.zeros(len(pairs.rows), np.float32)
    for pair, (query, other) in enumerate(zip(pairs.rows, pairs.columns)):
        total = np.float32(0)
        for i in range(block.shape[1]):
            total += queries[query, i] * block[other, i]
        products[pair] = total
    return products


@kernel
def _sparse_products(queries: Rows, block: Rows, pairs: Entries, width: int) -> Array:
    offsets, columns, values = block
    starts, stops = offsets[pairs.columns], offsets[pairs.columns + 1]
    spread, products = np.zeros(width, np.float32), np.empty(len(starts), np.float32)
    pair = 0
    while pair < len(products):
        query = pairs.rows[pair]
        entries = range(np.uint64(queries.offsets[query]), np.uint64(queries.offsets[query + 1]))
        for entry in entries:
            spread[np.uint32(queries.columns[entry])] = queries.values[entry]
        while pair < len(products) and pairs.rows[pair] == query:
            later = min(pair + _LOOK_AHEAD, len(products) - 1)
            prefetch(columns, starts[later], stops[later])
            prefetch(values, starts[later], stops[later])
            products[pair] = _dot(spread, columns, values, starts[pair], stops[pair])
            pair += 1
        for entry in entries:
            spread[np.uint32(queries.columns[entry])] = 0
    return products


@kernel
def _dot(spread: Array, columns: Array, values: Array, start: int, stop: int) -> np.float32:
    """Multiply a sparse row by a dense one, in four sums so that no addition waits for another."""

    def product(entry: int) -> np.float32:
        return np.float32(spread[np.uint32(columns[np.uint64(entry)])] * values[np.uint64(entry)])

    a = b = c = d = np.float32(0)
    while start + 4 <= stop:
        a, b = a + product(start), b + product(start + 1)
        c, d = c + product(start + 2), d + product(start + 3)
        start += 4
    for entry in range(start, stop):
        a += product(entry)
    return a + b + c + d
