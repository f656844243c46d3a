import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from dendrosearch.base.arrays import Strings
from dendrosearch.base.blocks import Blocks, compacted, spans_between
from dendrosearch.base.hashing import crc32_of_each
from dendrosearch.base.sorting import concatenated, numbered

WORDS = st.lists(
    st.builds(str.__add__, st.sampled_from(["", "12345678"]), st.text("ab\0é", max_size=3))
)


@given(WORDS, WORDS, st.randoms())
def test_strings_are_numbered_in_pythons_order(first, second, random):
    words = first + second
    is_kept = np.array([random.random() < 0.8 for _ in words], bool)
    distinct, places = numbered(concatenated([Strings.of(first), Strings.of(second)]), is_kept)
    expected = sorted({word for word, is_it in zip(words, is_kept) if is_it})
    assert distinct.tolist() == expected
    assert places.tolist() == [
        expected.index(w) if is_it else -1 for w, is_it in zip(words, is_kept)
    ]


@pytest.fixture(params=range(8))
def split(request):
    """A matrix, and the same in uneven blocks, of which some are empty."""
    rng = np.random.default_rng(request.param)
    matrix = sparse.random(30, 300, 0.05, "csr", rng=rng)
    spans = spans_between([0, *np.sort(rng.integers(0, 31, 12)), 30])
    return matrix, Blocks([matrix[span] for span in spans])


@pytest.mark.parametrize("rows", [[], [0], [29, 3, 3, 17], range(30)])
def test_blocks_give_the_rows_that_the_matrix_does(split, rows):
    (matrix, blocks), rows = split, np.array(rows, int)
    np.testing.assert_array_equal(blocks.take(rows).toarray(), matrix.toarray()[rows])
    dense = blocks.map(lambda part: part.toarray())
    np.testing.assert_array_equal(dense.select(rows).joined(), matrix.toarray()[rows])


def test_blocks_transpose_and_compact(split):
    matrix, blocks = split
    assert len(blocks.transposed().parts) > 1
    np.testing.assert_array_equal(blocks.transposed().joined().toarray(), matrix.toarray().T)
    compact, used = compacted(matrix)
    assert compact.nnz == matrix.nnz and compact.getnnz(axis=0).all()
    np.testing.assert_array_equal(compact.toarray(), matrix.toarray()[:, used])


def test_helper_processes_end_with_a_parent_that_is_killed():
    program = """
import os, signal
from dendrosearch.base.parallel.processes import Processes
next(results := Processes().map(bytes, [10**7] * 9))
os.kill(os.getpid(), signal.SIGKILL)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert ended.returncode == -9  # and they have all let go of its output


@given(st.lists(st.text().filter(lambda word: "\n" not in word)), st.binary(max_size=3))
def test_words_are_strings_like_any_others(words, prefix):
    strings = Strings.of_words(words)
    assert strings.tolist() == Strings.of(words).words() == words
    expected = [zlib.crc32(prefix + word.encode()) for word in words]
    assert crc32_of_each(strings, prefix).tolist() == expected
