import logging
import re

import numpy as np
import pytest
from scipy import sparse

from dendrosearch.base.parallel.workers import Workers, working_with
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.clustering.ahc.sim_ahc import sim_ahc
from dendrosearch.clustering.options import TreeOptions
from tests.clustering.helpers import GEOMETRIC, assert_same_tree, random_documents


@pytest.fixture
def within(caplog):
    """The linkage matrix under a budget of bytes, and how many rounds that took."""
    caplog.set_level(logging.INFO, "dendrosearch")

    def cluster(budget, X, options):
        workers = Workers()
        workers.driver_budget = budget
        caplog.clear()
        with working_with(workers):
            linkage = sim_ahc(X, options).tree.linkage_matrix()
        return linkage, sum(map(int, re.findall(r"(\d+) rounds? of merging", caplog.text)))

    return cluster


@pytest.mark.parametrize("budget", [0, 30_000])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("linkage", LINKAGES)
def test_rounds_give_the_tree_of_one_merge_at_a_time(within, linkage, seed, budget):
    X = random_documents(400, seed)
    X = sparse.vstack([X, X[:20], X[:5], sparse.csr_matrix((2, 300))])  # copies and empty rows
    options = TreeOptions(linkage, n_neighbors=8)
    (found, rounds), (expected, none) = within(budget, X, options), within(np.inf, X, options)
    assert none == 0 and (rounds == 0 if linkage in GEOMETRIC else rounds > 1)
    assert_same_tree(found, expected, atol=1e-12)


def test_a_path_of_equal_links_takes_few_rounds(within):
    path = sparse.diags([np.full(1999, 0.5)] * 2, [-1, 1], format="csr")
    found, rounds = within(0, path, TreeOptions("single", "precomputed"))
    assert rounds < 100 and set(found[:, 2]) == {1.0}


def test_a_star_is_left_to_the_driver_instead_of_a_round_for_each_ray(within):
    rays = np.arange(1, 3000)
    star = sparse.csr_matrix((np.linspace(0.1, 0.9, 2999), (rays, 0 * rays)), (3000, 3000))
    options = TreeOptions("average", "precomputed")
    found, rounds = within(0, star, options)
    assert rounds == 1
    np.testing.assert_allclose(found[:, 2:], within(np.inf, star, options)[0][:, 2:])
