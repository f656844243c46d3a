import json

import numpy as np
from nltk.stem import PorterStemmer
from scipy.cluster.hierarchy import cophenet, is_valid_linkage
from scipy.spatial.distance import squareform

from tests.corpus import make_records


def test_the_joint_tree_holds_the_stored_one_and_the_terms(build, cli):
    collection = build(make_records())
    export = "export", collection._snapshot.folder.path, "--terms", "--format"
    assert "shcoclust" in cli(*export, "linkage").stderr
    collection.cluster("co", method="shcoclust")
    joint, size = json.loads(cli(*export, "linkage", "--tree", "co").stdout), len(collection)
    assert joint["terms"] == collection.term_matrix().terms
    linkage = np.array(joint["linkage"])
    assert is_valid_linkage(linkage)
    heights = squareform(cophenet(linkage))
    assert heights.shape[0] == size + len(joint["terms"])
    assert np.allclose(heights[:size, :size], squareform(cophenet(collection.linkage("co")[1])))
    nearest = heights[size + joint["terms"].index("gambit"), :size].argmin()
    assert joint["leaves"][nearest].startswith("chess")
    assert "'term:gambit'" in cli(*export, "newick", "--tree", "co").stdout
    collection.remove("chess-1")
    assert "run `cluster`" in cli(*export, "newick", "--tree", "co").stderr


def test_the_dendrograms_scale_is_the_trees_heights(collection):
    figure = collection.overview(6, cut="plain").plot_dendrogram()
    drawn = sorted(line.get_xdata()[1] for line in figure.axes[0].lines)
    assert np.allclose(drawn, collection.linkage()[1][-5:, 2]) and len(figure.axes[0].get_xticks())


def test_the_thesis_preset_has_nltks_stems(build):
    words = ["dying", "days", "skies", "generously"]
    collection = build(texts=words, preset="thesis", cluster=False)
    assert collection.term_matrix(counts=True).terms == sorted(map(PorterStemmer().stem, words))
    assert [hit.id for hit in collection.search("die").hits] == ["0"]
