import numpy as np
import pytest

from dendrosearch import DendrosearchError
from dendrosearch.indexer.vectors import Weighting, document_vectors


def test_norms_are_those_of_each_nodes_summed_vectors(collection):
    stored = collection._snapshot.tree(None)
    vectors = document_vectors(collection._snapshot.index, Weighting())[0].toarray()
    sums = [vectors[stored.tree.leaves(node)].sum(axis=0) for node in range(stored.tree.root + 1)]
    np.testing.assert_allclose(stored.arrays.norms, np.linalg.norm(sums, axis=1), rtol=1e-5)


def test_an_id_opens_its_own_node_and_no_other_builds(collection, build):
    stored = collection._snapshot.tree(None)
    assert stored.node(stored.node_id(130)) == 130
    other = build(texts=["one word", "another word"])._snapshot.tree(None)
    with pytest.raises(DendrosearchError, match="another build"):
        stored.node(other.node_id(2))
    for node_id in ("", "nonsense", f"{stored.build}-99999"):
        with pytest.raises(DendrosearchError, match="no cluster"):
            stored.node(node_id)
