"""What a clustering method is given of a collection's documents."""

from typing import NamedTuple

from dendrosearch.base.blocks import Blocks
from dendrosearch.base.options import as_list
from dendrosearch.base.parallel.workers import delegate
from dendrosearch.clustering.fuzzy.triadic import Sentences
from dendrosearch.clustering.options import FTSimOptions
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.vectors import Weighting
from dendrosearch.trees.sentences import sentences_of
from dendrosearch.trees.shared_phrases import phrases_of


class DocumentInputs(NamedTuple):
    documents: Index
    weighting: Weighting
    vectors: Blocks  # TF-IDF

    def embeddings(self) -> Blocks:
        return self.documents.required_embeddings().blocks()

    def sentences(self, options: FTSimOptions) -> Sentences:
        index, weighting = self.documents, self.weighting
        if options["sentences"]:
            return delegate(lambda: sentences_of(index, weighting))
        return delegate(lambda: phrases_of(index, weighting, as_list(options["phrases"]))[0])
