"""What each similarity compares of a collection's documents."""

from typing import Any

from dendrosearch.base.blocks import Blocks
from dendrosearch.base.parallel.workers import delegate
from dendrosearch.clustering.graph.blending import Blend
from dendrosearch.clustering.options import Method
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import Weighting
from dendrosearch.trees.shared_phrases import phrases_of


def features_of(index: Index, weighting: Weighting, vectors: Blocks, method: Method) -> Any:
    """The input of `build_tree`, given the documents' TF-IDF `vectors`."""
    if triadic := method.triadic:
        return delegate(lambda: phrases_of(index, weighting, triadic.phrases)[0])
    if method.options.kernel != "semantic":
        return vectors
    return Blend.of(vectors, index.required_embeddings().blocks())
