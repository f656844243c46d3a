import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.vectors import Weighting, document_vectors
from tests.corpus import make_records


def test_vectors_are_sublinear_tf_idf_with_the_title_counted_twice(collection):
    index = collection._snapshot.index
    vectors, terms = document_vectors(index, Weighting())
    records = sorted(make_records(), key=lambda record: record["id"])
    reference = TfidfVectorizer(analyzer=Analyzer().terms, min_df=2, max_df=0.5, sublinear_tf=True)
    expected = reference.fit_transform(f"{r['title']} {r['title']} {r['text']}" for r in records)
    assert index.catalog.terms.take(terms) == list(reference.get_feature_names_out())
    np.testing.assert_allclose(vectors.toarray(), expected.toarray(), atol=1e-6)


def test_numbers_and_lone_letters_are_searchable_but_make_nothing_similar(build):
    collection = build(texts=["x 12 b52", "x 12 b52", "other"])
    index = collection._snapshot.index
    assert index.catalog.terms.take(document_vectors(index, Weighting())[1]) == ["b52"]
    assert len(collection.rank("12", ranker="bm25")) == 2
