"""What is stored compressed comes back whole."""

import random
import zlib

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from dendrosearch.base.arrays import Strings
from dendrosearch.indexer.texts import FRAME_BYTES, Texts, unpacking_once
from dendrosearch.indexer.whoosh_index.deflate import HASH_BITS, deflate

RUNS = st.lists(st.tuples(st.binary(max_size=9), st.integers(1, 300)), max_size=12)


def deflated(plain, latest):
    out = np.empty(len(plain) * 9 // 8 + 30, np.uint8)
    end = deflate(np.frombuffer(bytearray(plain + bytes(8)), np.uint8), len(plain), out, 3, latest)
    return out[3:end].tobytes()


@given(RUNS)
@example(
    [(random.Random(0).randbytes(size), 2) for size in (*range(4, 260), *range(260, 2100, 37))]
)
def test_zlib_reads_what_deflate_writes(runs):
    latest = np.zeros(1 << HASH_BITS, np.int32)
    for plain in (b"".join(piece * count for piece, count in own) for own in (runs, runs[::-1])):
        assert zlib.decompress(deflated(plain, latest)) == plain
    assert len(deflated(b"abc" * 1000, latest)) < 50


@given(st.lists(st.tuples(st.text(max_size=5), st.sampled_from([1, 700, FRAME_BYTES])), max_size=6))
def test_texts_are_read_across_frames(runs):
    strings = [text * count for text, count in runs]
    texts, whole = Texts.of(Strings.of(strings)), "".join(strings).encode()
    assert [texts[at] for at in reversed(range(len(strings)))] == strings[::-1]
    assert (
        texts.between(len(whole) // 3, len(whole) // 2) == whole[len(whole) // 3 : len(whole) // 2]
    )


def test_a_count_too_high_for_16_bits_is_kept(build):
    collection = build(texts=["otter " * 70_000, "otter river"], cluster=False)
    assert collection.term_matrix(counts=True).matrix.max() == 70_000
    assert collection.search('"otter river"').total == 1


def test_the_last_rows_of_a_full_segment_are_found(build):
    collection = build(texts=["a"] * 64_000 + ["river otter"] + ["b"] * 2000, cluster=False)
    assert [hit.id for hit in collection.search('"river otter" OR title:x').hits] == ["64000"]
    assert collection.info()["segments"] == 2


def test_frames_that_are_kept_are_not_taken_for_those_of_other_texts():
    with unpacking_once():
        for word in ("otter", "heron", "crane"):
            assert Texts.of(Strings.of([word * 3000, word]))[1] == word
