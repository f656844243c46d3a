import pytest
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch.indexer.analyzer import Analyzer
from dendrosearch.indexer.tokenizer import MAX_WORD_LENGTH, Gap, tokenize


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The flow of Running heat", "flow run heat"),
        ("café cafe\u0301 CAFÉ Straße ﬁsh", "cafe cafe cafe strass fish"),
        ("C++, C#, C and g++", "c++ c# c g++"),
        ("covid-19 snake_case", "covid 19 snake case"),
        ("don’t touch O'Brien's", "touch o'brien"),
        ("the U.S. e.g. end.Next", "us end next"),
        ("co\u00adoperate", "cooper"),
        ("信息abc", "信 息 abc"),
        ("a\0b \ud800c", "b c"),
    ],
)
def test_terms(text, terms):
    assert Analyzer().terms(text) == terms.split()


def test_gaps_tell_phrases_from_punctuation_and_markup():
    gaps = tokenize(["a b-c, d\ne\n\nf \\emph - g"]).words.gaps
    names = "BREAK SPACE HYPHEN BREAK SPACE BREAK SYMBOL BREAK"
    assert [Gap(gap).name for gap in gaps] == names.split()


def test_a_huge_word_is_cut_and_harms_nothing_after_it():
    assert tokenize(["x" * 100_000, "next"]).spellings == ["x" * MAX_WORD_LENGTH, "next"]


@given(st.lists(st.text() | st.text("ab.+#' -"), max_size=5))
def test_texts_tokenize_together_as_they_do_alone(texts):
    words, forms, spellings = tokenize(texts)
    joined = "".join(texts)
    assert [spellings[form] for form in forms] == [
        joined[a:b] for a, b in zip(words.starts, words.ends)
    ]
    assert len(set(spellings)) == len(spellings)
    for text, start, end in zip(texts, words.offsets, words.offsets[1:]):
        alone = tokenize([text])
        assert [spellings[f] for f in forms[start:end]] == [alone.spellings[f] for f in alone.forms]
