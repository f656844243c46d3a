"""The classic tests of the cluster hypothesis, which need similarities but no tree.

overlap  How much the cosines of two relevant documents overlap with those of a relevant and another
         one (Jardine and van Rijsbergen 1971), as 1 minus the largest gap between their CDFs.
NN@5     The share of a relevant document's five nearest that are relevant (Voorhees 1985).
nMRD     How short the paths between relevant documents are, where a step costs the rank of its end
         among its start's neighbours (Smucker and Allan 2009).
density  The share of the term matrix that is filled (El-Hamdouchi and Willett 1987).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import shortest_path

from dendrosearch.base.arrays import Array
from dendrosearch.base.parallel.threads import in_parallel
from dendrosearch.base.progress import stage
from dendrosearch.base.selecting import best_first
from dendrosearch.clustering.graph.scorers import SparseProducts
from dendrosearch.eval.testbed.collection import EvaluatedCollection
from dendrosearch.eval.testbed.consistency import JudgedTopic

TESTS = ("overlap", "NN@5", "NN@5-distinct", "nMRD")
NEAREST = 5
LONGEST_STEP = 1000  # a longer one would add less than a thousandth
COSINE_EDGES = np.linspace(0, 1, 101)

# Each relevant document is compared with the whole collection, so past these a sample stands in.
MOST_PER_TOPIC, MOST_IN_ALL, MOST_OTHERS = 1000, 10_000, 5000


class HypothesisScores(NamedTuple):
    values: dict[str, Array]  # of each test for each topic; NaN where it does not apply
    histograms: Array  # of the cosines of relevant pairs, and then of the other pairs
    density: float
    skipped: int  # topics that the sample left out


def run_tests(collection: EvaluatedCollection, topics: list[JudgedTopic]) -> HypothesisScores:
    vectors, rng = collection.vectors, np.random.default_rng(0)
    testable = rng.permutation([at for at, topic in enumerate(topics) if len(topic.findable) > 1])
    costs = np.cumsum([min(len(topics[at].findable), MOST_PER_TOPIC) for at in testable])
    chosen = testable[costs <= MOST_IN_ALL]
    tester = _Tester(collection, rng.permutation(vectors.shape[0])[:MOST_OTHERS])
    values = np.full((len(TESTS), len(topics)), np.nan)
    histograms = np.zeros((2, len(COSINE_EDGES) - 1))
    with stage("Testing the hypothesis", len(chosen)) as advance:
        results = in_parallel(tester.test, (topics[at].findable for at in chosen))
        for at, (own, counts) in zip(chosen, results):
            values[:, at] = own
            histograms += counts
            advance(1)
    density = vectors.nnz / max(1, vectors.shape[0] * vectors.shape[1])
    skipped = len(testable) - len(chosen)
    return HypothesisScores(dict(zip(TESTS, values)), histograms, density=density, skipped=skipped)


class _Tester:
    def __init__(self, collection: EvaluatedCollection, sample: Array) -> None:
        self._vectors, self._products = collection.vectors, SparseProducts(collection.vectors)
        self._fingerprints, self._sample = collection.index.catalog.fingerprints, sample

    def test(self, relevant: Array) -> tuple[list[float], Array]:
        slots = np.full(len(self._fingerprints), -1, np.int32)  # among the relevant documents
        relevant = np.random.default_rng(0).permutation(relevant)
        slots[relevant] = np.arange(len(relevant))
        sources, others = relevant[:MOST_PER_TOPIC], self._sample[slots[self._sample] < 0]
        steps, nearest = np.zeros((len(sources), len(relevant))), np.zeros(2)
        together, apart = [], []
        for row, cosines in enumerate(self._products.scores_of(self._vectors[sources])):
            together.append(np.delete(cosines[relevant], row))
            apart.append(cosines[others])
            cosines[sources[row]] = 0
            ranked = best_first(cosines, LONGEST_STEP)
            is_relevant = slots[ranked] >= 0
            is_distinct = self._fingerprints[ranked] != self._fingerprints[sources[row]]
            nearest += is_relevant[:NEAREST].sum(), is_relevant[is_distinct][:NEAREST].sum()
            steps[row, slots[ranked[is_relevant]]] = 1 + np.flatnonzero(is_relevant)
        pairs = [np.sort(np.concatenate(cosines)) for cosines in (together, apart)]
        navigability = nmrd(steps) if len(sources) == len(relevant) else np.nan
        edges = COSINE_EDGES[:-1]
        counts = [np.diff(np.searchsorted(own, edges), append=len(own)) for own in pairs]
        return [overlap(*pairs), *nearest / len(sources) / NEAREST, navigability], np.array(counts)


def overlap(together: Array, apart: Array) -> float:
    """How far two sorted samples overlap: 0 if the first is all higher, and 1 if no higher."""
    if len(apart) == 0:
        return np.nan
    below = [np.searchsorted(sample, together) / len(sample) for sample in (apart, together)]
    return float(1 - (below[0] - below[1]).max())


def nmrd(steps: Array) -> float:
    """The normalised mean reciprocal distance of a graph, in which 0 is no edge."""
    n = len(steps)
    distances = shortest_path(steps)[~np.eye(n, dtype=np.bool_)]
    # At best a document has one other at distance 1, two at 2, four at 3, and so on.
    best = np.sum(1 / (np.floor(np.log2(np.arange(1, n))) + 1))
    return float(np.sum(1 / distances) / (n * best))
