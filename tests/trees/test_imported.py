"""Other programs' clusterings coming in, and the term matrix going out."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy

from dendrosearch import DendrosearchError
from tests.corpus import make_records, topic_of


@pytest.fixture
def own(build):
    return build(make_records(10))


def test_the_term_matrix_has_its_ids_and_terms(build):
    collection = build(texts=["running foxes run", "the fox", "a lone run"])
    matrix, ids, terms = collection.term_matrix(counts=True)
    assert (ids, terms) == (["0", "1", "2"], ["fox", "lone", "run"])
    assert matrix.toarray().tolist() == [[1, 0, 2], [1, 0, 0], [0, 1, 1]]
    weighted = collection.term_matrix()
    assert weighted.terms == ["fox", "run"]
    np.testing.assert_allclose(weighted.matrix.power(2).sum(axis=1), 1, rtol=1e-6)


def test_stems_stop_words_and_cutoffs_are_options(build):
    texts = ["the foxes", "the foxes", "the hens", "the hens", "the hens"]
    assert build(texts=texts, stem=False, stop_words=False).term_matrix().terms == [
        "foxes",
        "hens",
        "the",
    ]
    assert build(texts=texts, min_share=0.5, max_share=1).term_matrix().terms == ["hen"]
    with pytest.raises(DendrosearchError, match="below its highest"):
        build(texts=texts, min_share=0.6)


@pytest.mark.parametrize("form", ["array", "npy", "txt", "shuffled json"])
def test_a_linkage_comes_back_as_it_went_in(own, tmp_path, form):
    matrix, ids, _ = own.term_matrix()
    source = linkage = hierarchy.ward(matrix.toarray())
    if form == "npy":
        np.save(source := tmp_path / "z.npy", linkage)
    elif form == "txt":
        np.savetxt(source := tmp_path / "z.txt", linkage)
    elif form != "array":
        backwards = hierarchy.ward(matrix.toarray()[::-1]).tolist()
        (source := tmp_path / "z.json").write_text(
            json.dumps({"leaves": ids[::-1], "linkage": backwards})
        )
    stored = own.linkage(own.import_tree(source, "theirs"))[1]
    np.testing.assert_allclose(hierarchy.cophenet(stored), hierarchy.cophenet(linkage))


def test_a_flat_clustering_can_be_searched_and_shown(own, cli, tmp_path):
    ids = own.term_matrix().ids
    frame = pd.DataFrame(
        {"id": ids, "Topic": ["-1" if key == "river-0" else topic_of(key) for key in ids]}
    )
    frame.to_csv(tmp_path / "flat.csv", sep=";", index=False)
    for source in (frame, tmp_path / "flat.csv", frame.set_index("id").Topic):
        own.import_tree(source, "flat")
        assert own.search("otters", tree="flat").best.size == 9
        assert len(own.overview(tree="flat").topics) == 4


def test_without_ids_the_order_is_the_one_in_which_the_clusters_cohere(own):
    own.import_tree([record["topic"] for record in make_records(10)])
    assert {topic_of(key) for key in own.search("otters").best.doc_ids} == {"river otters"}
    with pytest.raises(DendrosearchError, match="not clear in which order"):
        own.import_tree([-1] + [number // 10 for number in range(1, 40)])


def test_an_export_can_be_imported(own, cli, tmp_path):
    folder = tmp_path / "built-0"
    for form, name in [("linkage", "t.json"), ("csv", "t.csv")]:
        (tmp_path / name).write_text(cli("export", folder, "--format", form, "-k", 4).stdout)
        assert cli("cluster", folder, "--from", tmp_path / name, "--name", form).exit_code == 0
    assert own.open(folder).linkage("linkage")[1].tolist() == own.linkage()[1].tolist()
    assert "no options" in cli("cluster", folder, "--from", tmp_path / name, "--dense").stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"nobody": 1}, "no document with the id 'nobody'"),
        ([1, 2], "2 items, but the collection has 40"),
        ({"solar-1": -1}, "no document in any cluster"),
        ([{"id": "solar-1", "cluster": 1}] * 2, "twice"),
        ({"leaves": ["solar-1", "solar-2"], "linkage": [[0, 5, 1, 2]]}, "not a SciPy linkage"),
        ({"leaves": ["solar-1", "solar-2"], "linkage": [[0, 1, None, 2]]}, "NaN"),
        ({"leaves": ["solar-1"], "linkage": [[0, 1]]}, "four numbers"),
        ([0.123456] * 40, "a measurement"),
        (np.array(7), "Expected a path"),
    ],
)
def test_a_bad_clustering_changes_nothing(own, source, message):
    before = own.info()
    with pytest.raises(DendrosearchError, match=message):
        own.import_tree(source)
    assert own.info() == before
