import pytest
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch.base.arrays import Strings
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.analysis.tokenizer import MAX_WORD_BYTES, Gap, tokenize


def tokens_of(texts):
    return tokenize(Strings.of(texts), Analyzer().edition)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The flow of Running heat", "flow run heat"),
        ("café cafe\u0301 CAFÉ Straße ﬁsh", "cafe cafe cafe strass fish"),
        ("C++, C#, C and g++", "c++ c# c g++"),
        ("covid-19 snake_case", "covid 19 snake case"),
        ("don’t touch O'Brien's", "don't touch o'brien"),
        ("the U.S. e.g. end.Next", "us end next"),
        ("co\u00adoperate", "cooper"),
        ("信息abc", "信 息 abc"),
        ("แมวกินปลา", "แม ว กิ น ป ลา"),
        ("Smith¹ CO₂", "smith 1 co2"),
        ("a\0b \ud800c", "b c"),
    ],
)
def test_terms(text, terms):
    assert Analyzer().terms(text) == terms.split()


def test_gaps_tell_phrases_from_punctuation_and_markup():
    gaps = tokens_of(["a b-c, d\ne\n\nf \\emph - g"]).words.gaps
    names = "BREAK SPACE HYPHEN BREAK SPACE BREAK SYMBOL BREAK"
    assert [Gap(gap).name for gap in gaps] == names.split()


def test_a_huge_word_is_cut_and_harms_nothing_after_it():
    assert tokens_of(["x" * 100_000, "next"]).spellings == ["x" * MAX_WORD_BYTES, "next"]


@given(st.lists(st.text() | st.text("ab.+#' -"), max_size=5))
def test_texts_tokenize_together_as_they_do_alone(texts):
    words, forms, spellings = tokens_of(texts)
    joined = "".join(texts).encode()
    assert [spellings[form] for form in forms] == [
        joined[a:b].decode() for a, b in zip(words.starts, words.ends)
    ]
    assert len(set(spellings)) == len(spellings)
    for text, start, end in zip(texts, words.offsets, words.offsets[1:]):
        alone = tokens_of([text])
        assert [spellings[f] for f in forms[start:end]] == [alone.spellings[f] for f in alone.forms]


def test_many_distinct_words_keep_their_own_numbers():
    words = [f"{prefix}{number}" for number in range(100_000) for prefix in ("w", "overeightbytes")]
    tokens = tokens_of([" ".join(words * 2)])
    assert tokens.spellings == words
    assert tokens.forms.tolist() == list(range(len(words))) * 2


@given(
    st.lists(st.text("aé1", min_size=1, max_size=20) | st.sampled_from(["C++", "U.S.", "don't"]))
)
def test_words_of_any_length_are_found_wherever_they_lie(words):
    """Most of a text is read eight bytes at a time, but not its end."""
    tokens = tokenize(Strings.of([" ".join(words * 2)]), Analyzer().edition)
    assert tokens.spellings == list(dict.fromkeys(words))
    assert [tokens.spellings[form] for form in tokens.forms] == words * 2
