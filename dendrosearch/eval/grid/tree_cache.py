"""Building a grid's trees: each step once for all that share it, and each tree once for good."""

import hashlib
import json
import secrets
import time
import tracemalloc
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks
from dendrosearch.base.errors import InputError
from dendrosearch.base.progress import reporting_to
from dendrosearch.base.version import VERSION
from dendrosearch.clustering.fuzzy.triadic import Sentences
from dendrosearch.clustering.methods import AnyMethod
from dendrosearch.clustering.options import KERNELS, FTSimOptions
from dendrosearch.clustering.tree.tree import Tree
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.store.packs import map_file, read_pack, write_pack
from dendrosearch.trees.inputs import DocumentInputs

COSTS = ("embedding_seconds", "similarity_seconds", "merging_seconds", "peak_bytes", "kept_pairs")


class TimedTree(NamedTuple):
    tree: Tree
    costs: Array  # in the order of COSTS


class Step(NamedTuple):
    result: Any
    seconds: float
    retained_bytes: int
    peak_bytes: int


@dataclass
class TreeCache:
    """Builds and saves a grid's trees. Of each shared step, only the latest result is kept."""

    collection: EvaluatedCollection
    folder: Path
    reused: int = 0
    _latest: dict[str, tuple[object, Step]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vectors, index = self.collection.vectors, self.collection.index
        self._digest = hashlib.blake2b(repr((VERSION, vectors.shape)).encode(), digest_size=10)
        for array in (vectors.indptr, vectors.indices, vectors.data, index.catalog.fingerprints):
            self._digest.update(array.tobytes())
        if index.embeddings:
            self._digest.update(index.embeddings.marks().tobytes())

    def tree(self, method: AnyMethod) -> TimedTree:
        """Load or build a tree. Its file is named by all that it depends on, so none is stale."""
        digest = self._digest.copy()
        digest.update(json.dumps(method.settings(), default=float).encode())
        path = self.folder / f"{digest.hexdigest()}.pack"
        try:
            timed = deepcopy(read_pack(map_file(path), TimedTree))
            self.reused += 1
        except (OSError, ValueError, KeyError):  # not there yet, or cut short by a crash
            with reporting_to(None):
                timed = self._build(method)
            self._save(timed, path)
        return timed

    def _build(self, method: AnyMethod) -> TimedTree:
        _warm_up(method)
        unlinked = replace(method.options, linkage="average")
        kernel = unlinked.kernel if unlinked.kernel not in KERNELS else None
        vectors = Blocks.of(self.collection.vectors)
        inputs = DocumentInputs(self.collection.index, self.collection.weighting, vectors)
        embedding = self._shared("embed", (method.name, kernel), lambda: method.embed(inputs))
        key = method.name, unlinked
        compared = self._shared("compare", key, lambda: method.compare(embedding.result))
        similarities = deepcopy(compared.result) if unlinked.keeps_every_pair else compared.result
        merged = _measured(lambda: method.merge(similarities))
        steps = [embedding, compared, merged]
        retained = np.cumsum([0, embedding.retained_bytes, compared.retained_bytes])
        peak = max(retained + [step.peak_bytes for step in steps])
        pairs = sum(each.pairs for each in method.kept(compared.result))
        costs = [*(step.seconds for step in steps), peak, pairs]
        return TimedTree(merged.result.tree, np.array(costs))

    def _shared(self, step: str, key: object, work: Callable[[], Any]) -> Step:
        if self._latest.get(step, (None,))[0] != key:
            self._latest.pop(step, None)  # free its memory first
            self._latest[step] = key, _measured(work)
        return self._latest[step][1]

    def _save(self, timed: TimedTree, path: Path) -> None:
        draft = path.with_suffix(f".{secrets.token_hex(8)}")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_pack(draft, timed)
            draft.replace(path)
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from error


def _measured(work: Callable[[], Any]) -> Step:
    """Time a step and trace what it allocates, which no earlier tree's leftovers can hide."""
    tracemalloc.start()
    try:
        started = time.perf_counter()
        result = work()
        return Step(result, time.perf_counter() - started, *tracemalloc.get_traced_memory())
    finally:
        tracemalloc.stop()


_warm: set[object] = set()


def _warm_up(method: AnyMethod) -> None:
    """Run the same code on a toy, so that no tree's time includes loading or compiling it."""
    options = method.options
    path = method.name, options.kernel, options.keeps_every_pair, options.n_neighbors is None
    if path not in _warm:
        _warm.add(path)
        small = method.of(options, method.settings() | {"n_clusters": 2})
        small.merge(small.compare(small.embed(_Toy())))


class _Toy:
    vectors = Blocks([sparse.random(40, 20, 0.5, "csr", np.float32, 0)])

    def embeddings(self) -> Blocks:
        return Blocks([self.vectors.joined().toarray()])

    def sentences(self, options: FTSimOptions) -> Sentences:
        return Sentences(self.vectors.joined(), self.vectors.joined()[:20])
