"""The best cluster of an answer, and the few that are best together, named and listed."""

from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.retrieval.answers import Cluster
from dendrosearch.retrieval.clusters.chances import Evidence
from dendrosearch.retrieval.clusters.several import candidates, together
from dendrosearch.retrieval.clusters.strategies import choose
from dendrosearch.retrieval.hits import mentions
from dendrosearch.retrieval.options import Request
from dendrosearch.retrieval.query.terms import Terms
from dendrosearch.retrieval.ranking.scoring import cosine
from dendrosearch.topics.naming.labels import Label, Labeller
from dendrosearch.trees.stored import StoredTree

LISTED_MEMBERS, SHOWN_MEMBERS = 1000, 5
LABELLED_MEMBERS, LARGEST_BY_ITS_BEST = 15, 300  # a larger cluster is named by an even sample


@dataclass(frozen=True)
class ClusterFinder:
    stored: StoredTree
    labeller: Labeller
    options: Request
    top: int  # the node above which none is sought
    terms: Terms
    scores: Array  # by which a cluster's members are listed

    def find(self, known: Evidence, guessed: Evidence) -> tuple[Cluster, list[Cluster]]:
        """Pick the best node by what is `known`, and the others by what is `guessed` too."""
        stored, options, index = self.stored, self.options, self.labeller.index
        tree, cosines = stored.tree, partial(cosine, index, self.terms)
        best, can_widen = choose(stored, cosines, known, options, self.top)
        met = candidates(stored, cosines, guessed, options, self.top)
        chosen = together(tree, met, best, guessed, options).tolist()

        nodes = list(dict.fromkeys([best, *chosen]))
        members = list(map(self._best_first, nodes))
        shown = iter(mentions(index, np.concatenate([own[:SHOWN_MEMBERS] for own in members])))
        clusters = {}
        for node, own, label in zip(nodes, members, self._labels(nodes, members)):
            ids = index.catalog.ids.take(own[:LISTED_MEMBERS])
            clusters[node] = Cluster(
                id=stored.node_id(node),
                label=stored.name(node) or label.text,
                terms=label.terms,
                size=len(own),
                doc_ids=ids,
                top_documents=list(islice(shown, min(len(own), SHOWN_MEMBERS))),
                can_widen=can_widen and node == best,
                unlikely_ids=ids[np.count_nonzero(self.scores[own] >= guessed.least_score) :],
            )
        return clusters[best], [clusters[node] for node in chosen]

    def _best_first(self, node: int) -> Array:
        members = np.sort(self.stored.tree.leaves(node))
        ordered: Array = members[(-self.scores[members]).argsort(kind="stable")]
        return ordered

    def _labels(self, nodes: list[int], members: list[Array]) -> list[Label]:
        samples = [
            own if len(own) > LARGEST_BY_ITS_BEST else own[:LABELLED_MEMBERS] for own in members
        ]
        leaves = list(map(self.stored.term_leaves, nodes))
        return self.labeller.found(samples, leaves, self.terms.numbers.tolist())
