"""What a clustering method is given of a collection's documents."""

from collections.abc import Sequence
from typing import NamedTuple

from dendrosearch.base.blocks import Blocks
from dendrosearch.base.parallel.workers import delegate
from dendrosearch.clustering.fuzzy.triadic import Sentences
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import Weighting
from dendrosearch.trees.shared_phrases import phrases_of


class DocumentInputs(NamedTuple):
    documents: Index
    weighting: Weighting
    vectors: Blocks  # TF-IDF

    def embeddings(self) -> Blocks:
        return self.documents.required_embeddings().blocks()

    def sentences(self, lengths: Sequence[int]) -> Sentences:
        index, weighting = self.documents, self.weighting
        return delegate(lambda: phrases_of(index, weighting, lengths)[0])
